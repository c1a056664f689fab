"""The points of a field that are likely enough to be a cell's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from celltrail.core import heads, intensity
from celltrail.core.frames import HEAD_STEPS, Field
from celltrail.core.geometry import FLAT
from celltrail.stages.cluster.drawing import components

BRIGHTNESS = intensity.expand(np.arange(256).astype(np.int8) / np.float32(intensity.LEVELS))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("dn,dn->n", vectors, vectors)) + np.float32(1e-6))


def _columns(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return table.take(rows, axis=0).T.astype(np.float32, order="C")


@dataclass
class Points:
    """The foreground points of a field. Lengths are in resampled pixels."""

    field: Field
    index: np.ndarray  # (n,) into the flattened grid
    logit: np.ndarray  # (n,) the highest in the point's square
    position: np.ndarray  # (axis, n), moved by the offsets if they are used
    embedding: np.ndarray  # (d, n)
    heads: np.ndarray  # (heads.COUNT, n)
    brightness: np.ndarray
    spacing: tuple[float, ...]  # from one point to the next

    @classmethod
    def of(
        cls, field: Field, least: float, offsets: bool, spacing: Sequence[float] = FLAT
    ) -> Points:
        grid, index = field.grid, np.flatnonzero(field.is_point)
        margins = [(0, 0)] * (len(spacing) - 2) + [
            (0, -side % grid) for side in field.foreground.shape[-2:]
        ]
        whole = np.pad(field.foreground, margins, "edge")
        corners = (whole[..., y::grid, x::grid] for y in range(grid) for x in range(grid))
        logit = reduce(np.maximum, corners).ravel()[index]
        kept = np.flatnonzero(logit > least)
        values = _columns(field.heads, kept) / np.float32(HEAD_STEPS)
        steps = (*spacing[:-2], grid, grid)
        position = np.array(np.unravel_index(index[kept], field.is_point.shape), np.float32)
        position *= np.array(steps, np.float32)[:, None]
        if offsets:
            position[-2:] += values[heads.OFFSET] * heads.LENGTH
            position[:-2] += values[heads.DEPTH :] * heads.LENGTH
        embedding = unit_length(_columns(field.embedding, kept))
        brightness = BRIGHTNESS[field.image[kept].view(np.uint8)]
        return cls(field, index[kept], logit[kept], position, embedding, values, brightness, steps)

    def parts(self, labels: np.ndarray, least: float) -> np.ndarray:
        """An image of the labels' connected parts, of at least that many points."""
        image = np.zeros(self.field.is_point.shape, np.int32)
        image.ravel()[self.index] = labels
        return components(image.reshape(-1, *image.shape[-2:]), least).reshape(image.shape)
