"""From labelled points to masks, compiled."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, inline="always")
def _claim(
    parts: np.ndarray, queue: np.ndarray, end: int, part: int, z: int, y: int, x: int
) -> int:
    parts[z, y, x], queue[end, 0], queue[end, 1], queue[end, 2] = part, z, y, x
    return end + 1


@njit(cache=True, nogil=True)
def components(labels: np.ndarray, least: float) -> np.ndarray:
    """Number the connected parts of each label in (z, y, x) from 1. Parts of fewer than `least` points
    are shared out among the parts they touch, or dropped if they touch none."""
    depth, height, width = labels.shape
    parts = np.zeros(labels.shape, np.int32)
    queue = np.empty((labels.size, 3), np.int16)
    count = end = 0
    for index, label in enumerate(labels.ravel()):
        if not label:
            continue
        level, top, left = index // (height * width), index // width % height, index % width
        if not parts[level, top, left]:
            first = at = end
            count += 1
            end = _claim(parts, queue, end, count, level, top, left)
            while at < end:
                cz, cy, cx = queue[at, 0], queue[at, 1], queue[at, 2]
                for z in range(max(cz - 1, 0), min(cz + 2, depth)):
                    for y in range(max(cy - 1, 0), min(cy + 2, height)):
                        for x in range(max(cx - 1, 0), min(cx + 2, width)):
                            if labels[z, y, x] == label and not parts[z, y, x]:
                                end = _claim(parts, queue, end, count, z, y, x)
                at += 1
            if end - first < least:
                for i in range(first, end):
                    parts[queue[i, 0], queue[i, 1], queue[i, 2]] = -1
                count, end = count - 1, first
    at = 0
    while at < end:
        cz, cy, cx = queue[at, 0], queue[at, 1], queue[at, 2]
        for dz, dy, dx in ((0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1), (-1, 0, 0), (1, 0, 0)):
            z, y, x = cz + dz, cy + dy, cx + dx
            if 0 <= z < depth and 0 <= y < height and 0 <= x < width and parts[z, y, x] < 0:
                end = _claim(parts, queue, end, parts[cz, cy, cx], z, y, x)
        at += 1
    return np.maximum(parts, 0)


@njit(cache=True, nogil=True, inline="always")
def _between(place: float, size: int) -> tuple[int, int, float]:
    place = min(max(place, 0.0), size - 1.0)
    return int(place), min(int(place) + 1, size - 1), place - int(place)


@njit(cache=True, nogil=True, fastmath=True)
def _draw(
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


def draw(
    labels: np.ndarray, grid: int, logit: np.ndarray, least: np.ndarray, places: list[np.ndarray]
) -> np.ndarray:
    """As `_draw`, at the `places` along each axis. Between two slices, the nearer one's cells come first."""
    if labels.ndim == 2:
        return _draw(labels, grid, np.ascontiguousarray(logit), least, *places)
    depths, rows, columns = places
    image = np.empty(list(map(len, places)), np.int32)
    for plane, z in zip(image, depths.clip(0, len(labels) - 1), strict=True):
        near = round(z)
        own, value = labels[near], np.ascontiguousarray(logit[near])
        if share := abs(z - near):
            far = near + (1 if z > near else -1)
            own = np.where(own, own, labels[far])
            value = (value * np.float32(1 - share) + logit[far] * np.float32(share)).astype(np.int8)
        plane[:] = _draw(own, grid, value, least, rows, columns)
    return image
