"""Sizes and places. A position is a vector along the movie's axes, (y, x) or (z, y, x), in pixels;
times the spacing, it is in pixel widths, which is the unit of every length."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gamma, pi, prod

import numpy as np

FLAT = (1.0, 1.0)
"""The spacing of a movie without depth."""


def ball_area(diameter: float, spacing: Sequence[float] = FLAT) -> float:
    """The pixels in a disc, or the voxels in a ball."""
    half = len(spacing) / 2
    return pi**half / gamma(half + 1) * (diameter / 2) ** len(spacing) / prod(spacing)


def ball_diameter(areas: np.ndarray, spacing: Sequence[float] = FLAT) -> float:
    """Of a disc, or a ball, with the median area."""
    return float((np.median(areas) / ball_area(1, spacing)) ** (1 / len(spacing)))


def usual_diameter(areas: np.ndarray, spacing: Sequence[float] = FLAT) -> float:
    """Of found cells. Specks can outnumber cells, but not outweigh them."""
    return ball_diameter(areas[areas >= 0.25 * areas.mean()], spacing)


def slices_around(distances: Sequence[float], z_step: float) -> np.ndarray:
    """How many slices away, from the deepest above to the deepest below, lie those nearest to each
    distance. However far apart the slices are, the next ones are among them."""
    away = np.maximum(np.rint(np.divide(distances, z_step)), np.arange(len(distances)) > 0).astype(
        int
    )
    return np.r_[-away[::-1], 0, away]


@dataclass(frozen=True)
class Geometry:
    """The tracked part of a movie, before and after resampling."""

    shape: Sequence[int]  # in the movie's pixels
    resampled: Sequence[int]  # in the network's pixels
    diameter: float
    spacing: Sequence[float] = FLAT  # a pixel's length along each axis

    @property
    def scale(self) -> np.ndarray:
        return np.divide(self.resampled, self.shape)

    @property
    def working_diameter(self) -> float:
        """In the network's pixels, within a plane."""
        return float(self.diameter * np.sqrt(self.scale[-2:].prod()))

    @property
    def working_spacing(self) -> tuple[float, ...]:
        """The spacing after resampling, in the network's pixels."""
        steps = np.divide(self.spacing, self.scale)[:-2] * self.working_diameter / self.diameter
        return (*steps.tolist(), *FLAT)


@dataclass(frozen=True)
class Window:
    """Where the tracked part lies in the whole movie."""

    whole: Sequence[int]  # the shape of a whole frame
    origin: Sequence[int]
    first: int = 0  # frame

    def field(self, border: int) -> np.ndarray:
        """The box `border` inside the sides of the whole frame, in the tracked part's pixels:
        (2, axis), its first pixel and the one past its last. Depth has no border."""
        margin = np.r_[[0] * (len(self.whole) - 2), border, border].astype(int)
        return np.array([margin, self.whole - margin]) - self.origin
