"""From labelled points to masks, compiled."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def components(labels: np.ndarray, least: float) -> np.ndarray:
    """Number the connected parts of each label from 1. Parts of fewer than `least` points are
    shared out among the parts they touch, or dropped if they touch none."""
    height, width = labels.shape
    parts = np.zeros((height, width), np.int32)
    queue = np.empty((labels.size, 2), np.int64)
    count = end = 0
    for top in range(height):
        for left in range(width):
            if labels[top, left] and not parts[top, left]:
                first = at = end
                count += 1
                parts[top, left], queue[end, 0], queue[end, 1] = count, top, left
                end += 1
                while at < end:
                    for y in range(max(queue[at, 0] - 1, 0), min(queue[at, 0] + 2, height)):
                        for x in range(max(queue[at, 1] - 1, 0), min(queue[at, 1] + 2, width)):
                            if labels[y, x] == labels[top, left] and not parts[y, x]:
                                parts[y, x], queue[end, 0], queue[end, 1] = count, y, x
                                end += 1
                    at += 1
                if end - first < least:
                    for i in range(first, end):
                        parts[queue[i, 0], queue[i, 1]] = -1
                    count, end = count - 1, first
    at = 0
    while at < end:
        cy, cx = queue[at, 0], queue[at, 1]
        for y, x in ((cy - 1, cx), (cy + 1, cx), (cy, cx - 1), (cy, cx + 1)):
            if 0 <= y < height and 0 <= x < width and parts[y, x] < 0:
                parts[y, x], queue[end, 0], queue[end, 1] = parts[cy, cx], y, x
                end += 1
        at += 1
    return np.maximum(parts, 0)


@njit(cache=True, nogil=True, inline="always")
def _between(place: float, size: int) -> tuple[int, int, float]:
    place = min(max(place, 0.0), size - 1.0)
    return int(place), min(int(place) + 1, size - 1), place - int(place)


@njit(cache=True, nogil=True, fastmath=True)
def draw(
    labels: np.ndarray,
    grid: int,
    logit: np.ndarray,
    least: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """A label image sampled at `rows` x `columns`, which are in the pixels of `logit`.

    The logit is interpolated, so outlines are smooth at any scale; the four nearest points vote
    on whose pixel it is. `least` is each label's threshold.
    """
    image = np.zeros((len(rows), len(columns)), np.int32)
    across = [_between(x, logit.shape[1]) for x in columns]
    coarse = [_between((x - (grid - 1) / 2) / grid, labels.shape[1]) for x in columns]
    for i, y in enumerate(rows):
        y0, y1, v = _between(y, logit.shape[0])
        r0, r1, p = _between((y - (grid - 1) / 2) / grid, labels.shape[0])
        for j in range(len(columns)):
            c0, c1, q = coarse[j]
            corners = (labels[r0, c0], labels[r0, c1], labels[r1, c0], labels[r1, c1])
            if not (corners[0] | corners[1] | corners[2] | corners[3]):
                continue
            x0, x1, u = across[j]
            above = logit[y0, x0] * (1 - u) + logit[y0, x1] * u
            value = above * (1 - v) + (logit[y1, x0] * (1 - u) + logit[y1, x1] * u) * v
            owner = corners[0]
            if not corners[0] == corners[1] == corners[2] == corners[3]:
                weights, most = ((1 - p) * (1 - q), (1 - p) * q, p * (1 - q), p * q), 0.0
                for label in corners:
                    votes = 0.0
                    for k in range(4):
                        votes += weights[k] * (corners[k] == label)
                    if label and votes > most:
                        owner, most = label, votes
            if value > least[owner]:
                image[i, j] = owner
    return image
