"""Spare the network the parts of a tile in which it last saw no cell, and nothing has changed since."""

from dataclasses import dataclass, replace

import numpy as np

from celltrail.core.frames import LOGIT_STEPS
from celltrail.network.fields import LEAST_LOGIT, Maps
from celltrail.network.integer import Integer, Memory

MARGIN = 64
"""Pixels round a cell or a change that the network sees with it."""
EVERY = 8
"""Frames, from one look at the whole tile to the next."""
MOST = 0.6
"""Share of a tile past which all of it is looked at."""
PATCH = 8
"""Pixels a side over which a change is averaged: about a third of a cell."""
CHANGE = 8.0
"""In median changes of the tile, which are those of its noise: over five standard deviations."""


@dataclass
class _Watch:
    memory: Memory
    maps: Maps  # of the last frame
    reference: np.ndarray  # the image at the last whole look
    age: int  # frames seen
    busy: np.ndarray  # squares that may have held a cell since then


def _busy(maps: Maps, side: int) -> np.ndarray:
    marked = maps.foreground[0] > int(LEAST_LOGIT * LOGIT_STEPS)
    rows = marked.reshape(-1, side, marked.shape[1]).any(1)
    return rows.reshape(len(rows), -1, side).any(2)


def _windows(watch: _Watch, image: np.ndarray, side: int) -> list[np.ndarray] | None:
    """Boxes (2, axis) that do not overlap, in squares of that side; None if little would be spared."""
    busy = watch.busy.copy()
    if busy.mean() > MOST / 4 or min(image.shape) < MARGIN:  # the margins would cover it
        return None
    import cv2

    step = np.subtract(image, watch.reference, dtype=np.float32)
    step = cv2.resize(step, None, fx=1 / PATCH, fy=1 / PATCH, interpolation=cv2.INTER_AREA)
    change = np.abs(cv2.blur(step, (2, 2)))
    y, x = np.nonzero(change > CHANGE * np.median(change))
    busy[y * PATCH // side, x * PATCH // side] = True
    covered = cv2.dilate(busy.view(np.uint8), np.ones((2 * -(-MARGIN // side) + 1,) * 2, np.uint8))
    while covered.mean() <= MOST:
        parts = cv2.connectedComponentsWithStats(covered, connectivity=4)[2][1:]
        boxes = [np.array([[y, x], [y + height, x + width]]) for x, y, width, height, _ in parts]
        if (parts[:, 2] * parts[:, 3] == parts[:, 4]).all():
            return boxes
        for box in boxes:
            covered[*map(slice, *box)] = 1
    return None


class Sparing:
    """An `Engine` for one flat tile at a time. What it does not look at keeps its state and its maps."""

    on_gpu = False

    def __init__(self, engine: Integer) -> None:
        self.engine = engine

    def __call__(
        self, images: np.ndarray, states: list[dict[str, _Watch]], jolt: np.ndarray
    ) -> tuple[Maps, list[dict[str, _Watch]]]:
        watch, side = states[0].get("watch"), self.engine.sizes.multiple
        # The first two frames are seen whole, since a faint cell may show only once the state is warm.
        spares = watch and watch.age > 1 and watch.age % EVERY and not jolt.any()
        boxes = _windows(watch, images[0], side) if watch and spares else None
        if watch is None or boxes is None:
            maps, (memory,) = self.engine(images, [watch.memory if watch else {}], jolt)
            age = watch.age + 1 if watch else 1
            return maps, [{"watch": _Watch(memory, maps, images[0], age, _busy(maps, side))}]

        def part(array: np.ndarray, box: np.ndarray) -> np.ndarray:
            return array[:, *map(slice, *(box * side * array.shape[1] // images.shape[1]))]

        for box in boxes:
            before = {name: part(whole, box) for name, whole in watch.memory.items()}
            maps, (after,) = self.engine(np.ascontiguousarray(part(images, box)), [before], jolt)
            for name, own in before.items():
                own[:] = after[name]
            for whole, new in zip(watch.maps, maps, strict=True):
                assert whole is not None
                part(whole, box)[:] = new
        busy = watch.busy | _busy(watch.maps, side)
        return watch.maps, [{"watch": replace(watch, age=watch.age + 1, busy=busy)}]
