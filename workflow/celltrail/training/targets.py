"""From labelled clips to what the loss compares the network's output with."""

from typing import NamedTuple

import cv2
import numpy as np

from celltrail.core import heads
from celltrail.core.indexing import key_pairs, pair_keys
from celltrail.training.clips import LIKELY_EMPTY, UNKNOWN, Clip
from celltrail.training.simulate.filters import rims

GUESS_WEIGHT = 0.1
"""Of a model's own outline or background, beside one that a person drew."""


class _Cells(NamedTuple):
    """Each of a clip's tracks in each of its frames, (frame, track, ...)."""

    present: np.ndarray
    radius: np.ndarray
    centre: np.ndarray

    @classmethod
    def of(cls, ranks: np.ndarray, count: int) -> _Cells:
        """`ranks` (frame, y, x) numbers the tracks from 1."""
        sums = np.zeros((3, len(ranks), count))
        for t, frame in enumerate(ranks):
            pixels = np.flatnonzero(frame > 0)
            rank = frame.take(pixels)
            for i, weights in enumerate(
                (None, *np.divmod(pixels.astype(np.int32), frame.shape[1]))
            ):
                sums[i, t] = np.bincount(rank, weights, count + 1)[1:]
        area = sums[0].clip(1)
        centre = np.moveaxis(sums[1:] / area, 0, -1)
        return cls(sums[0] > 0, np.sqrt(area / np.pi, dtype=np.float32), centre.astype(np.float32))

    def near(self, gap: float) -> np.ndarray:
        """(track, track): whether two outlines, taken as circles, ever come within `gap`."""
        apart = sum(np.square(x[:, :, None] - x[:, None]) for x in np.moveaxis(self.centre, -1, 0))
        close = apart < np.square(self.radius[:, :, None] + self.radius[:, None] + gap)
        return (close & self.present[:, :, None] & self.present[:, None]).any(0)


def _side_by_side(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of labels above 0 that touch in an image (y, x), the lower first."""
    keys = []
    for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        meet = (a != b) & (a > 0) & (b > 0)
        keys.append(pair_keys(np.minimum(a[meet], b[meet]), np.maximum(a[meet], b[meet])))
    return key_pairs(np.unique(np.concatenate(keys)))


def _heads(
    clip: Clip, cells: _Cells, births: list[tuple[int, int, int]], solids: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Values and weights, (frame, track, heads.COUNT). The offset is that from the origin."""
    present, radius, centre = cells
    frames, count = present.shape
    if solids is not None:
        known = np.isfinite(solids[..., 3])
        radius = np.where(known, solids[..., 3], radius)
        centre = np.where(known[..., None], solids[..., 1:3], centre)
    values = np.zeros((frames, count, heads.COUNT + (solids is not None)), np.float32)
    source = np.tile(np.arange(count), (frames, 1))
    for daughter, mother, born in births:
        values[born - 1, mother, heads.DIVIDING] = 1
        if daughter >= 0 and born < frames:
            source[born, daughter], values[born, daughter, heads.NEWBORN] = mother, 1
    before = np.arange(frames - 1)[:, None], source[1:]
    values[..., heads.OFFSET] = centre / heads.LENGTH
    values[1:, :, heads.MOTION] = (centre[before] - centre[1:]) / heads.LENGTH
    values[..., heads.SIZE] = np.log2(2 * radius / heads.NOMINAL_DIAMETER)

    weights, newborn = np.zeros_like(values), values[1:, :, heads.NEWBORN]
    weights[..., heads.OFFSET] = (heads.LENGTH / np.maximum(radius, 0.3 * clip.diameter))[..., None]
    weights[1:, :, heads.MOTION] = (present[before] * (0.6 + 2 * newborn))[..., None]
    weights[1:, :, heads.NEWBORN] = clip.knows_births * present[before] * (1 + 2 * newborn)
    weights[..., heads.DIVIDING] = clip.knows_mothers * (0.5 + values[..., heads.DIVIDING])
    weights[..., heads.SIZE] = 0.3
    if solids is not None:
        values[..., heads.DEPTH] = np.nan_to_num(solids[..., 0]) / heads.LENGTH
        weights[..., heads.DEPTH] = known * weights[..., heads.OFFSET.start]
        weights[..., heads.SIZE] *= known
        weights[..., heads.MOTION] = 0
    # Between a vote for each pixel and a vote for each cell, so that small daughters count.
    return values, weights * (heads.LENGTH / np.maximum(radius, 5))[..., None]


def _clip_targets(clip: Clip, grid: int, reach: float) -> tuple[np.ndarray, ...]:
    """Of each point, track after track: its frame, its place in that, its heads and their weights.
    Then each track's number of points, and the pairs of neighbours."""
    labels = np.asarray(clip.labels).clip(0)
    tracks = np.flatnonzero(np.bincount(labels[:, ::grid, ::grid].ravel())[1:]) + 1
    lookup = np.zeros(labels.max() + 1, np.int16 if len(tracks) < 2**15 else np.int32)
    lookup[tracks] = np.arange(len(tracks)) + 1
    ranks, rank = lookup.take(labels), {track: i for i, track in enumerate(tracks.tolist())}
    births = [
        (rank.get(daughter, -1), rank[mother], born)
        for daughter, (mother, born) in clip.births.items()
        if mother in rank and 0 < born <= len(labels)
    ]
    cells = _Cells.of(ranks, len(tracks))
    neighbours = cells.near(reach * clip.diameter)
    solids = None if clip.solids is None else clip.solids[:, tracks]
    if solids is not None:  # cells above one another are neighbours too
        whole = _Cells(np.ones((1, len(tracks)), bool), solids[:1, :, 3], solids[:1, :, 1:3])
        neighbours |= whole.near(reach * clip.diameter)
    for frame in ranks[:, ::3, ::3]:  # long cells touch where their circles do not
        a, b = _side_by_side(frame)
        neighbours[a - 1, b - 1] = neighbours[b - 1, a - 1] = True
    for daughter, mother, _ in births:
        if daughter >= 0:
            neighbours[daughter, mother] = neighbours[mother, daughter] = True
    np.fill_diagonal(neighbours, False)

    coarse = np.ascontiguousarray(ranks[:, ::grid, ::grid])
    points = np.flatnonzero(coarse > 0).astype(np.int32)
    points = points[np.argsort(coarse.take(points), kind="stable")]
    track, (t, place) = coarse.take(points) - 1, np.divmod(points, coarse[0].size)
    values, weights = (
        table.reshape(-1, table.shape[2]).take(t * len(tracks) + track, axis=0)
        for table in _heads(clip, cells, births, solids)
    )
    for offset, index in zip(
        values[:, heads.OFFSET].T, np.divmod(place, coarse.shape[2]), strict=True
    ):
        offset -= (index * grid + (grid - 1) / 2) / heads.LENGTH
    return t, place, values, weights, np.bincount(track), np.argwhere(neighbours)


def _foreground_weight(labels: np.ndarray, guessed: bool) -> np.ndarray:
    weight = cv2.dilate(rims(labels).view(np.uint8), np.ones((3, 3), np.uint8)) + np.float32(1)
    weight[labels == UNKNOWN] = 0
    weight[guessed | (labels == LIKELY_EMPTY)] *= GUESS_WEIGHT
    return weight


def targets(clips: list[Clip], grid: int, neighbour_radius: float) -> dict[str, np.ndarray]:
    """The fields of `network.loss.Targets`, for clips of one shape."""
    images = [
        (clip.labels[t], t in clip.guessed) for t in range(len(clips[0].labels)) for clip in clips
    ]
    frames, places, values, weights, sizes, pairs = zip(
        *(_clip_targets(clip, grid, neighbour_radius) for clip in clips), strict=True
    )
    per_image = images[0][0].size // grid**2
    points = [(t * len(clips) + i) * per_image + places[i] for i, t in enumerate(frames)]
    firsts = np.cumsum([0, *map(len, sizes[:-1])])
    count = max(sum(map(len, points)), 0.1 * per_image * len(images))
    return {
        "foreground": np.stack([labels > 0 for labels, _ in images]),
        "foreground_weight": np.stack([_foreground_weight(*image) for image in images]),
        "points": np.concatenate(points),
        "heads": np.concatenate(values),
        "head_weight": np.concatenate(weights) / np.float32(count),
        "sizes": np.concatenate(sizes),
        "neighbours": np.concatenate([p + first for p, first in zip(pairs, firsts, strict=True)]),
    }
