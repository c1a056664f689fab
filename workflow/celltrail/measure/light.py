"""Each channel's intensity in, round and behind the cells of one frame."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from celltrail.core import intensity
from celltrail.core.masks import Masks
from celltrail.core.params import MeasureParams
from celltrail.core.table import Table, group_medians
from celltrail.measure.ground import Ground


def _means(owner: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    sizes = np.bincount(owner, minlength=count)
    return np.bincount(owner, values, count) / np.where(sizes, sizes, np.nan)


def _known(owner: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype.kind != "f":
        return owner, values
    return owner[np.isfinite(values)], values[np.isfinite(values)]


def _inside(masks: Masks, planes: np.ndarray) -> np.ndarray:
    """(channel, 3, cell): mean, total and median."""
    found = np.zeros((len(planes), 3, len(masks)))
    for part in masks.batches():
        owners, index = masks.take(part).flat_pixels(planes.shape[1:])
        for plane, columns in zip(planes, found[..., part], strict=True):
            owner, values = _known(owners, plane.ravel()[index])
            sizes = np.bincount(owner, minlength=columns.shape[1])
            total = np.where(sizes, np.bincount(owner, values, len(sizes)), np.nan)
            columns[:] = total / sizes.clip(1), total, group_medians(owner, values, len(sizes))
    return found


def _around(
    labels: np.ndarray,
    planes: np.ndarray,
    centres: np.ndarray,
    diameter: float,
    params: MeasureParams,
) -> np.ndarray:
    """(channel, 2, cell): the ring's mean and the local background, in one plane."""
    count, empty = len(centres), labels == 0
    distance, nearest = cv2.distanceTransformWithLabels(
        empty.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    gap = params.ring_gap * diameter
    index = np.flatnonzero(
        (distance > gap) & (distance <= gap + max(params.ring_width * diameter, 1.5))
    )
    owner = labels[~empty][nearest.ravel()[index] - 1] - 1
    index, owner = index[owner < count], owner[owner < count]
    y = index // labels.shape[1]
    middles = np.stack([_means(owner, x, count) for x in (y, index - y * labels.shape[1])], 1)
    ground, found = Ground(distance, diameter), []
    for plane in planes:
        fit = ground.fitted(plane)
        behind = ground.at(fit, centres)
        # A ring that a neighbour or the edge has cut lies to one side, where the light may differ.
        tilt = np.nan_to_num(ground.at(fit, middles) - behind)
        found.append([_means(*_known(owner, plane.ravel()[index]), count) - tilt, behind])
    return np.array(found)


def _widest_slices(masks: Masks, every: int) -> Iterator[tuple[int, np.ndarray]]:
    """Of every so many slices, each with the rows of the cells that are widest there."""
    sections, rows, depths = masks.sections()
    order = np.lexsort((sections.areas(), depths % every == 0))
    best = np.zeros(len(masks), int)
    best[rows[order]] = depths[order]
    return ((z, np.flatnonzero(best == z)) for z in np.unique(best).tolist())


def light(
    masks: Masks,
    labels: np.ndarray,
    planes: np.ndarray,
    diameter: float,
    spacing: Sequence[float],
    params: MeasureParams,
) -> Table:
    """`labels` number the masks from 1, and other cells higher; `planes` (channel, ...) are the same pixels.
    In 3D, ring and local background lie in a slice through the cell's middle, clear of its own blur."""
    centres, around = masks.moments()[0][:, -2:], np.full((len(planes), 2, len(masks)), np.nan)
    if masks.axes > 2:
        for z, rows in _widest_slices(masks, max(1, int(diameter / 3 / spacing[0]))):
            around[..., rows] = _around(labels[z], planes[:, z], centres, diameter, params)[
                ..., rows
            ]
    elif len(masks):
        around = _around(labels, planes, centres, diameter, params)
    table, empty = Table(), intensity.sample(labels) == 0
    for c, ((mean, total, median), (ring, behind)) in enumerate(
        zip(_inside(masks, planes), around, strict=True)
    ):
        outside = intensity.sample(planes[c])[empty]
        outside = outside[np.isfinite(outside)]
        columns = {
            "mean_intensity": mean,
            "total_intensity": total,
            "background": np.full(len(masks), np.median(outside) if len(outside) else np.nan),
            "median_intensity": median,
            "ring_mean": ring,
            "local_background": behind,
            "signal": mean - behind,
            # An outline that is a pixel too wide takes in cytoplasm, which the median ignores.
            "ring_ratio": (ring - behind) / np.where(median > behind, median - behind, np.nan),
        }
        table |= {f"{name}_{c}": column for name, column in columns.items()}
    return table
