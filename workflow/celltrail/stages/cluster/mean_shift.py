"""Mean shift with a flat kernel, compiled, and linear in the number of points.

A point is a unit embedding e and a position x, already multiplied by the coordinate weight. The
distance between two is (1 - e·e') + |x - x'|² / 2, which is what the cosine distance of the joined
vectors (e, x) comes to near the origin. The kernel holds the points within `bandwidth`; they are at
most sqrt(2 bandwidth) away in x, so a grid of that size finds them.
"""

from itertools import product

import numpy as np
from numba import njit

from celltrail.core.indexing import strides

ITERATIONS = 12
SAME_PATH = 0.2
"""Points within this share of the bandwidth from a seed are taken to climb where it does."""


@njit(cache=True, nogil=True, fastmath=True)
def _distance(points: np.ndarray, i: int, centre: np.ndarray) -> float:
    """For unit embeddings, half the squared Euclidean distance is the distance above."""
    total = np.float32(0)
    for k in range(len(centre)):
        total += (points[i, k] - centre[k]) ** 2
    return total / 2  # type: ignore[return-value]


@njit(cache=True, nogil=True, fastmath=True)
def _shift(
    points: np.ndarray,
    starts: np.ndarray,
    steps: np.ndarray,
    lines: np.ndarray,
    seeds: np.ndarray,
    bandwidth: float,
) -> np.ndarray:
    """`points` (n, axis + d) are sorted by grid square, and `starts` has each square's first. `steps`
    lead to the next square on each axis, and `lines` to the middle of each line of squares around."""
    (count, size), axes = points.shape, len(steps)
    radius = np.sqrt(2 * bandwidth)
    labels, following = np.zeros(count, np.int32), np.empty(count, np.int64)
    modes, found = np.empty((count + 1, size), np.float32), 0
    centre, total = np.empty(size, np.float32), np.empty(size, np.float32)
    for seed in seeds:
        if labels[seed]:
            continue
        centre[:], label, followers = points[seed], 0, 0
        for step in range(ITERATIONS):
            square = 0
            for k in range(axes):
                square += int(centre[k] / radius) * steps[k]
            total[:], held, checked, closest = 0, 0, 0, bandwidth
            for line in lines:
                for i in range(starts[square + line - 1], starts[square + line + 2]):
                    distance = _distance(points, i, centre)
                    if distance <= bandwidth:
                        held += 1
                        if not step and not labels[i] and distance <= SAME_PATH * bandwidth:
                            following[followers] = i
                            followers += 1
                        for k in range(size):
                            total[k] += points[i, k]
                        # A climb ends once its kernel holds a mode that is known.
                        if labels[i] and labels[i] != checked:
                            checked = labels[i]
                            apart = _distance(modes, checked, centre)
                            if apart < closest:
                                label, closest = checked, apart
            if label or not held:
                break
            length, moved = np.float32(1e-12), np.float32(0)
            for k in range(axes, size):
                length += total[k] ** 2
            for k in range(size):
                mean = total[k] / (held if k < axes else np.sqrt(length))
                moved += (mean - centre[k]) ** 2
                centre[k] = mean
            if moved < 0.002 * bandwidth:
                break
        if not label:
            found += 1
            label, modes[found] = found, centre
        labels[following[:followers]] = label
    return labels


def load() -> None:
    """Numba's first call takes half a second, which this lets a process spend ahead of time."""
    mean_shift(np.zeros((2, 1), np.float32), np.ones((2, 1), np.float32), 0.5)


def mean_shift(positions: np.ndarray, embeddings: np.ndarray, bandwidth: float) -> np.ndarray:
    """A label from 1 for each point; positions are (axis, n) and unit embeddings (d, n)."""
    if not positions.size:
        return np.zeros(0, np.int32)
    radius = np.float32(np.sqrt(2 * bandwidth))
    positions = positions - positions.min(1, keepdims=True) + 2 * radius
    places = (positions / radius).astype(np.int64)
    sides = places.max(1) + 3
    steps = np.ascontiguousarray(strides(sides))
    lines = np.array(list(product((-1, 0, 1), repeat=len(sides) - 1))) @ steps[:-1]
    square = np.ravel_multi_index(tuple(places), sides)
    order = np.argsort(square, kind="stable")
    sizes = np.bincount(square, minlength=sides.prod())
    points = np.concatenate([positions, embeddings], dtype=np.float32).T.take(order, axis=0)
    # Crowded squares first: they are nearest to the modes.
    seeds = np.argsort(-sizes[square[order]].clip(max=30000).astype(np.int16), kind="stable")
    labels = np.empty(len(order), np.int32)
    labels[order] = _shift(points, np.r_[0, np.cumsum(sizes)], steps, lines, seeds, bandwidth)
    return labels
