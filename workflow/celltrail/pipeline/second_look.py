"""Outline parts of a movie again, mirrored and smaller. Outlines that are right come out the same."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from celltrail.core.cells import Cells, SecondLook
from celltrail.core.frames import Frames
from celltrail.core.geometry import Geometry, Window
from celltrail.core.masks import Masks
from celltrail.pipeline.diameter import busiest
from celltrail.stages.preprocess import spread

PARTS = 3
SIDE = 16
"""Of a part, in diameters."""
SHRINK = 0.83
"""What a diameter 30 % larger does to the network's pixels."""


def _detail(image: np.ndarray) -> np.ndarray:
    blurred = [cv2.GaussianBlur(image.astype(np.float32), (0, 0), s) for s in (1, 2, 5, 12)]
    bands = np.array([cv2.norm(a - b) for a, b in pairwise(blurred)])
    return bands[:-1] / (bands[1:] + 1e-6)


def second_look(
    frames: Frames, outline: Callable[[Frames], Cells] | None, finer: float
) -> SecondLook:
    """`outline` gives the cells of some frames; masks made elsewhere have none."""
    geometry, seen = frames.geometry, np.flatnonzero(frames.usable)
    times, boxes, found = [], [], [Cells.of(Masks.none(2), 0)]
    for i in spread(len(seen), PARTS) if outline else []:
        assert outline
        images = np.stack([frame.image for frame in frames.read(seen[max(i - 1, 0) : i + 1])])
        box = busiest(images[-1], round(SIDE * geometry.working_diameter))
        low, high = np.rint(box / geometry.scale).astype(int)
        shape = np.maximum(np.rint((box[1] - box[0])[::-1] * SHRINK).astype(int), 1).tolist()
        parts = images[:, *map(slice, *box)].transpose(0, 2, 1).astype(np.float32, order="C")
        shrunk = [cv2.resize(part, shape[::-1], interpolation=cv2.INTER_AREA) for part in parts]
        mirrored = Geometry((high - low)[::-1].tolist(), shape, geometry.diameter)
        count = len(shrunk)
        cells = outline(
            replace(
                frames,
                geometry=mirrored,
                window=Window(mirrored.shape, (0, 0)),
                images=np.rint(shrunk).astype(np.int8),
                usable=np.ones(count, bool),
                jolts=np.zeros((count, 2)),
            )
        )
        labels = cells.masks.take(cells.rows(count - 1)).paint(mirrored.shape)
        found.append(Cells.of(Masks.from_image(labels.T, low)[0], seen[i]))
        times.append(seen[i])
        boxes.append([low, high])
    detail = [
        _detail(frame.image[:1024, :1024]) for frame in frames.read(spread(len(frames.usable), 7))
    ]
    return SecondLook(
        np.array(times, int),
        np.array(boxes, int).reshape(-1, 2, 2),
        Cells.join(found),
        np.array(detail),
        finer,
    )
