"""Cells' outlines as polygons."""

from collections.abc import Iterator

import numpy as np

from celltrail.core.indexing import counted
from celltrail.core.masks import Masks


def polygons(masks: Masks, tolerance: float) -> Iterator[list[np.ndarray]]:
    """For each piece of each mask, (corner, 2) as (x, y) along the middles of its outermost pixels, at most
    `tolerance` pixels off. Of a mask with depth, its shadow."""
    import cv2

    masks = masks.from_above()
    boxes = masks.boxes()
    for first in range(0, len(masks), 2000):
        part = slice(first, first + 2000)
        # All masks of a batch are painted at once, each into its own patch of one buffer.
        sizes = boxes[part, 1] - boxes[part, 0]
        stops = np.cumsum(sizes.prod(1))
        moved = masks.take(part).moved(-boxes[part, 0])
        owner, (y, left, right) = moved.owners(), moved.runs.T
        starts = (stops - sizes.prod(1))[owner] + y * sizes[owner, 1] + left
        patches = np.zeros(stops[-1], np.uint8)
        patches[counted(starts, right - left)] = 1
        for stop, (height, width), (top, side) in zip(
            stops.tolist(), sizes.tolist(), boxes[part, 0].tolist(), strict=True
        ):
            patch = patches[stop - height * width : stop].reshape(height, width)
            contours, _ = cv2.findContours(
                patch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(side, top)
            )
            yield [cv2.approxPolyDP(contour, tolerance, True)[:, 0] for contour in contours]
