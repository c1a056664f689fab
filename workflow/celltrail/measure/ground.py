"""The light that a plane would have without its cells, and without their cytoplasm, which no mask shows."""

import cv2
import numpy as np

from celltrail.core.background import polynomial, surface
from celltrail.core.intensity import noise_level

DEGREES = (2, 4, 6, 6, 6, 8, 8, 8)
"""Of the polynomial in each round. It starts stiff, so that it cannot settle on a crowd of cells."""
NEAR = 3.0
"""Blocks over which what the polynomial misses is averaged."""


class Ground:
    """A smooth surface through the darker of the blocks that lie far from cells."""

    def __init__(self, distance: np.ndarray, diameter: float) -> None:
        """`distance` (y, x) is to the nearest cell."""
        self.block = int(np.clip(diameter / 2.5, 1, min(distance.shape)))
        self.grid = np.array(distance.shape) // self.block
        clear = self._blocks(distance) - 0.7 * self.block
        self.weights = np.square((clear / diameter).clip(0, 1))

    def _blocks(self, plane: np.ndarray) -> np.ndarray:
        height, width = self.grid * self.block
        return cv2.resize(
            plane[:height, :width].astype(np.float32, copy=False),
            tuple(self.grid[::-1].tolist()),
            interpolation=cv2.INTER_AREA,
        )

    def fitted(self, plane: np.ndarray) -> np.ndarray:
        """Its value in each block; NaN if there is no room between the cells."""
        values = self._blocks(plane)
        free = np.where(np.isfinite(values), self.weights, 0)
        if not free.any():
            return np.full(self.grid, np.nan)
        free /= free.max()
        level = np.median(values[free > 0])
        values, weights = np.where(free > 0, values - level, 0), free
        fit, noise = (
            np.zeros(self.grid),
            noise_level(plane[:: len(plane) // 64 + 1].astype(np.float32)) / self.block,
        )
        for degree in DEGREES:
            # Where nothing is known it keeps to the last fit, and does not run wild.
            total = weights + 1e-4
            wanted = fit + (values - fit) * weights / total
            fit = surface(
                polynomial(wanted, total, np.minimum(self.grid // 3, degree)), values.shape
            )
            rest = values - fit
            under = np.sqrt(np.average(np.square(rest.clip(max=0)), weights=weights))
            weights = free / (
                1
                + (rest.clip(0) / (max(4 * np.nan_to_num(noise), 0.7 * under) + 1e-9)).clip(max=1e3)
                ** 4
            )
        missed, share = (
            cv2.GaussianBlur(a.astype(np.float32), (0, 0), NEAR) for a in (rest * weights, weights)
        )
        return level + fit + missed / (share + 0.02)

    def at(self, fit: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Between the blocks, at pixels (n, 2)."""
        where = (np.nan_to_num(places) + 0.5) / self.block - 0.5
        low = np.floor(where).clip(0, np.maximum(self.grid - 2, 0)).astype(int)
        (y, x), (y1, x1), (v, u) = low.T, np.minimum(low + 1, self.grid - 1).T, (where - low).T
        return (fit[y, x] * (1 - u) + fit[y, x1] * u) * (1 - v) + (
            fit[y1, x] * (1 - u) + fit[y1, x1] * u
        ) * v
