"""Make one cell of touching parts that are its pieces.

The two ends of a long cell may each guess another centre, so mean shift parts them. But a cell's
embedding is the same from end to end, where a neighbour's was taught to be orthogonal; and each of its
points knows how large the whole should be.
"""

import numpy as np

from celltrail.core import heads
from celltrail.core.frames import LOGIT_STEPS
from celltrail.core.geometry import ball_area
from celltrail.core.indexing import key_pairs, marked, pair_keys, rank_within, strides
from celltrail.core.table import Table
from celltrail.stages.cluster.points import Points, unit_length

WEIGHTS = {
    "bias": -1.81,
    "alike": 0.52,
    "alike at the border": 0.02,
    "centres apart": -0.28,
    "jump at the border": -5.87,
    "smaller": -1.08,
    "larger": -1.24,
    "too large together": 2.1,
    "sizes differ": -0.42,
    "contact": 0.15,
    "dip": -0.45,
}
"""Log odds that two parts are one cell, for each of `features`. models/joining.py fits them."""
ROUNDS = 4


def _borders(parts: np.ndarray, points: Points) -> np.ndarray:
    """(2, pair) of points that lie side by side in two parts."""
    flat, pairs = parts.ravel(), []
    for step, side in zip(strides(np.array(parts.shape))[::-1], parts.shape[::-1], strict=True):
        first = points.index[points.index // step % side < side - 1]
        a, b = flat[first], flat[first + step]
        first = first[(a != b) & (a > 0) & (b > 0)]
        pairs.append(np.searchsorted(points.index, [first, first + step]))
    return np.concatenate(pairs, 1)


def features(parts: np.ndarray, points: Points) -> tuple[np.ndarray, np.ndarray, Table]:
    """Each two parts that touch, and what speaks for their being one cell."""
    part, count, axes = parts.ravel()[points.index], parts.max() + 1, parts.ndim
    p, q = _borders(parts, points)
    keys, pair = np.unique(
        pair_keys(np.minimum(part[p], part[q]), np.maximum(part[p], part[q])), return_inverse=True
    )
    (a, b), contact = key_pairs(keys), np.bincount(pair, minlength=len(keys))
    rows = np.flatnonzero(marked(count, np.r_[a, b])[part])
    part = part[rows]
    area = np.bincount(part, minlength=count).clip(1)
    a, b = np.where(area[a] <= area[b], [a, b], [b, a])  # the smaller first

    def mean(values: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(part, row[rows], count) for row in values]) / area

    def along_border(values: np.ndarray) -> np.ndarray:
        return np.bincount(pair, values, len(keys)) / contact

    direction, centre = unit_length(mean(points.embedding)), mean(points.position)
    size, logit = mean(np.array([points.heads[heads.SIZE], points.logit / LOGIT_STEPS]))
    both = (size[a] * area[a] + size[b] * area[b]) / (area[a] + area[b])
    diameter = heads.NOMINAL_DIAMETER * 2**both

    def filled(held: np.ndarray, told: np.ndarray) -> np.ndarray:
        """The log of an area over the one that its points expect."""
        return np.log(held / ball_area(heads.NOMINAL_DIAMETER, points.spacing)) - told * np.log(
            2**axes
        )

    jump = np.linalg.norm(points.position[:, p] - points.position[:, q], axis=0)
    turn = (points.embedding[:, p] * points.embedding[:, q]).sum(0)
    return (
        a,
        b,
        {
            "bias": np.ones(len(a)),
            "alike": -np.log(1.02 - (direction[:, a] * direction[:, b]).sum(0)),
            "alike at the border": -np.log(1.01 - along_border(turn)),
            "centres apart": np.linalg.norm(centre[:, a] - centre[:, b], axis=0) / diameter,
            "jump at the border": along_border(jump) / diameter,
            "smaller": filled(area[a], size[a]).clip(-3, 0.3),
            "larger": filled(area[b], size[b]).clip(-3, 0.3),
            "too large together": filled(area[a] + area[b], both).clip(0),
            "sizes differ": np.abs(size[a] - size[b]),
            "contact": np.log(contact / area[a] ** (1 - 1 / axes)),
            "dip": (logit[a] + logit[b]) / 2
            - along_border(np.minimum(points.logit[p], points.logit[q])) / LOGIT_STEPS,
        },
    )


def join_pieces(parts: np.ndarray, points: Points, least: float) -> np.ndarray:
    """`parts`, an image, with one number for those that are one cell with a probability over `least`."""
    for _ in range(ROUNDS * (least < 1)):
        a, b, found = features(parts, points)
        odds = np.sum([WEIGHTS[name] * values for name, values in found.items()], 0)
        # Only each part's best pair, so that what it has become is judged before it grows again.
        best = (rank_within(np.r_[a, b], np.r_[odds, odds]) == 0).reshape(2, -1).all(0)
        chosen = best & (odds > np.log(least / (1 - least)))
        if not chosen.any():
            break
        whole = np.arange(parts.max() + 1, dtype=parts.dtype)
        whole[a[chosen]] = b[chosen]
        parts = whole[parts]
    return parts
