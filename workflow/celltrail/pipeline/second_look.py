"""Outline parts of a movie again, mirrored and smaller. Outlines that are right come out the same."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from celltrail.core.busiest import busiest_part
from celltrail.core.cells import Cells, SecondLook
from celltrail.core.frames import Frames
from celltrail.core.geometry import Geometry, Window
from celltrail.core.intensity import from_above
from celltrail.core.masks import Masks
from celltrail.stages.preprocess import spread

PARTS = 3
SIDES = {2: 16, 3: 7}
"""Of a part, in diameters, by the number of axes."""
SHRINK = 0.83
"""What a diameter 30 % larger does to the network's pixels."""


def _detail(image: np.ndarray) -> np.ndarray:
    fine = [cv2.GaussianBlur(image.astype(np.float32), (0, 0), s) for s in (1, 2)]
    # The wide blurs, of 5 and 12 px, need only every other pixel.
    half = fine[1][::2, ::2].copy()
    coarse = [half, *(cv2.GaussianBlur(half, (0, 0), (s**2 - 4) ** 0.5 / 2) for s in (5, 12))]
    bands = np.array(
        [cv2.norm(fine[0], fine[1]), *(2 * cv2.norm(a, b) for a, b in pairwise(coarse))]
    )
    return bands[:-1] / (bands[1:] + 1e-6)


def second_look(
    frames: Frames, outline: Callable[[Frames], Cells] | None, finer: float
) -> SecondLook:
    """`outline` gives the cells of some frames; masks made elsewhere have none."""
    geometry, seen = frames.geometry, np.flatnonzero(frames.usable)
    axes, before = len(geometry.shape), 1 if len(geometry.shape) == 2 else 0
    times, boxes, found = [], [], [Cells.of(Masks.none(axes), 0)]
    side = round(SIDES[axes] * geometry.working_diameter)
    for i in spread(len(seen), PARTS) if outline else []:
        assert outline
        images = np.stack([frame.image for frame in frames.read(seen[max(i - before, 0) : i + 1])])
        box = busiest_part(images[-1], side, round(side / geometry.working_spacing[0]))
        low, high = np.rint(box / geometry.scale).astype(int)
        parts = images[:, *map(slice, *box)].swapaxes(-1, -2).astype(np.float32, order="C")
        plane = np.maximum(np.rint(np.multiply(parts.shape[-2:], SHRINK)).astype(int), 1).tolist()
        slices = parts.reshape(-1, *parts.shape[-2:])
        shrunk = np.reshape(
            [cv2.resize(part, plane[::-1], interpolation=cv2.INTER_AREA) for part in slices],
            (*parts.shape[:-2], *plane),
        )
        *depth, height, width = (high - low).tolist()
        mirrored = Geometry(
            [*depth, width, height], shrunk.shape[1:], geometry.diameter, geometry.spacing
        )
        count = len(shrunk)
        cells = outline(
            replace(
                frames,
                geometry=mirrored,
                window=Window(mirrored.shape, (0,) * axes),
                images=np.rint(shrunk).astype(np.int8),
                usable=np.ones(count, bool),
                jolts=np.zeros((count, axes)),
            )
        )
        labels = cells.masks.take(cells.rows(count - 1)).paint(mirrored.shape)
        found.append(Cells.of(Masks.from_image(labels.swapaxes(-1, -2), low)[0], seen[i]))
        times.append(seen[i])
        boxes.append([low, high])
    detail = [
        _detail(from_above(frame.image)[:1024, :1024])
        for frame in frames.read(spread(len(frames.usable), 7))
    ]
    return SecondLook(
        np.array(times, int),
        np.array(boxes, int).reshape(-1, 2, axes),
        Cells.join(found),
        np.array(detail),
        finer,
    )
