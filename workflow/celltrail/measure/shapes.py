"""Cells' sizes and shapes. Lengths are in pixel widths.

The definitions are scikit-image's, whose `regionprops` would take longer than tracking does.
"""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from celltrail.core.indexing import strides
from celltrail.core.masks import Masks
from celltrail.core.table import Table

STEPS = np.zeros(50)
"""The length of outline that a pixel of it stands for, by 1 + 2 for each of its neighbours on the outline
that shares a side + 10 for each that shares a corner (Benkrid and Crookes)."""
STEPS[[5, 7, 15, 17, 25, 27]], STEPS[[21, 33]], STEPS[[13, 23]] = 1, 2**0.5, (1 + 2**0.5) / 2


def _perimeters(masks: Masks, labels: np.ndarray) -> np.ndarray:
    padded = np.pad(labels, 1)
    inner = (padded[:-2, 1:-1] == labels) & (padded[2:, 1:-1] == labels)
    inner &= (padded[1:-1, :-2] == labels) & (padded[1:-1, 2:] == labels)
    padded[1:-1, 1:-1] *= ~inner
    flat, width = padded.ravel(), padded.shape[1]
    index = np.flatnonzero(flat != 0)
    own, code = flat[index], np.ones(len(index), np.uint8)
    for step, worth in ((1, 2), (width, 2), (width - 1, 10), (width + 1, 10)):
        code += np.uint8(worth) * (
            (flat[index + step] == own).view(np.uint8) + (flat[index - step] == own)
        )
    return np.bincount(own, STEPS[code], len(masks) + 1)[1:]


def _bare_faces(masks: Masks, labels: np.ndarray, spacing: Sequence[float]) -> np.ndarray:
    """The area of the voxels' faces that border on something else."""
    total, steps = np.zeros(len(masks)), strides(np.array(labels.shape))
    for part in masks.batches():
        owner, index = masks.take(part).flat_pixels(labels.shape)
        own = labels.ravel()[index]
        for step, length in zip(steps, spacing, strict=True):
            bare = labels.take(index + step, mode="wrap") != own
            total[part] += (
                np.bincount(owner, bare, len(total[part])) * 2 * np.prod(spacing) / length
            )
    return total


def _hulls(masks: Masks, reach: float) -> list[np.ndarray]:
    """Within a plane, of each mask's pixels: of their sides' middles if `reach` is 0.5, or their own if 0."""
    y, first, stop = masks.runs[:, -3:].T.astype(np.float32)
    left, right = first, stop - 1
    ends = [(y, left - reach), (y, right + reach)]
    ends += [(y + side, x) for side in (-reach, reach) for x in (left, right) if reach]
    points = np.ascontiguousarray(np.transpose(ends, (2, 0, 1))).reshape(-1, 2)
    bounds = np.r_[0, np.cumsum(masks.counts)] * len(ends)
    return [cv2.convexHull(points[a:b])[:, 0] for a, b in pairwise(bounds.tolist())]


def _corners(masks: Masks) -> list[np.ndarray]:
    """For each mask with depth, the middles of its voxels' faces that can lie on its convex hull."""
    if not len(masks):
        return []
    sections, rows, depths = masks.sections()
    sides, middles = _hulls(sections, 0.5), _hulls(sections, 0)
    planes = [plane for each in zip(middles, sides, middles, strict=True) for plane in each]
    counts = np.array(list(map(len, planes)))
    z = np.repeat((depths[:, None] + [-0.5, 0, 0.5]).ravel(), counts)
    ends = np.cumsum(np.bincount(np.repeat(rows, 3), counts)).astype(int)
    return np.split(np.column_stack([z, np.concatenate(planes)]), ends[:-1])


def _hull(points: np.ndarray, spacing: Sequence[float]) -> tuple[float, float]:
    """Its volume; and its surface, over the faces that voxels would give it."""
    from scipy.spatial import ConvexHull

    # Joggled by a billionth, which is twice as quick as merging the many faces that share a plane.
    hull = ConvexHull(points * spacing, qhull_options="QJ")
    a, b, c = hull.points[hull.simplices].swapaxes(0, 1)
    return hull.volume / np.prod(spacing), hull.area / (np.abs(np.cross(b - a, c - a)).sum() / 2)


def outlines(masks: Masks, labels: np.ndarray, spacing: Sequence[float]) -> Table:
    """Of one frame's masks, which `labels` number from 1. Other numbers there are higher."""
    if masks.axes == 2:
        hulls = np.array(list(map(cv2.contourArea, _hulls(masks, 0.5))))
        perimeter = _perimeters(masks, labels)[: len(masks)]
        return {"perimeter": perimeter, "solidity": (masks.areas() / (hulls + 0.5)).clip(max=1)}
    hulls, smoothing = np.reshape([_hull(points, spacing) for points in _corners(masks)], (-1, 2)).T
    surface = _bare_faces(masks, labels, spacing) * smoothing
    return {"surface_area": surface, "solidity": (masks.areas() / hulls).clip(max=1)}


def sizes(masks: Masks) -> Table:
    """In 3D, a cell's area is that of its widest slice."""
    if masks.axes == 2:
        return {"area": masks.areas()}
    sections, rows, _ = masks.sections()
    widest = np.zeros(len(masks), np.int64)
    np.maximum.at(widest, rows, sections.areas())
    return {"area": widest, "volume": masks.areas()}


def ellipses(masks: Masks, spacing: Sequence[float]) -> Table:
    """Of the ellipse, or ellipsoid, with the same second moments."""
    spreads = masks.moments()[1] * np.outer(spacing, spacing)
    (yy, yx), (_, xx) = spreads[:, -2:, -2:].T
    minor, *_, major = 2 * np.sqrt((masks.axes + 2) * np.linalg.eigvalsh(spreads).clip(0)).T
    return {
        "major_axis": major,
        "minor_axis": minor,
        "eccentricity": np.sqrt((1 - np.square(minor / np.maximum(major, 1e-9))).clip(0))
        * (major > 0),
        "orientation": np.degrees(np.arctan2(2 * yx, xx - yy) / 2),
    }
