"""What is in the picture beside the cells, and stays where it is."""

import cv2
import numpy as np

from celltrail.training.simulate.filters import blur, log_uniform, smooth_noise


class Dish:
    """Maps (y, x), for cells that are `size` pixels across."""

    def __init__(self, rng: np.random.Generator, shape: tuple[int, int], size: float) -> None:
        self.rng, self.shape, self.size = rng, shape, size
        self.specks = self._specks()
        self.walls = self._walls()
        self.smudges = self._smudges()
        self.clouds = smooth_noise(rng, shape, size * rng.uniform(0.6, 2))
        threads = smooth_noise(rng, shape, max(3, size * rng.uniform(0.08, 0.25)))
        self.threads = (1 - 3 * np.abs(threads)).clip(0)

    def _places(self, density: float) -> list[list[int]]:
        """(x, y) of up to `density` things for each cell's worth of room."""
        count = self.rng.poisson(
            np.prod(self.shape) / self.size**2 * density * self.rng.random() ** 2
        )
        return (self.rng.random((count, 2)) * self.shape[::-1]).astype(int).tolist()

    def _specks(self) -> np.ndarray:
        """Debris in the plane of the cells, single or in clumps."""
        rng, specks = self.rng, np.zeros(self.shape, np.float32)
        for place in self._places(0.8):
            for _ in range(rng.integers(2, 6) if rng.random() < 0.1 else 1):
                centre = (16 * rng.normal(place, 0.07 * self.size)).astype(int).tolist()
                radius = self.size * rng.uniform(0.02, 0.07 if rng.random() < 0.8 else 0.13)
                cv2.circle(specks, centre, int(16 * radius), rng.uniform(0.1, 1), -1, shift=4)
        return blur(specks, 0.6)

    def _walls(self) -> np.ndarray:
        """Scratches, and the edges of wells and channels: straight or curved, thin or solid."""
        rng, walls, size = self.rng, np.zeros(self.shape, np.float32), self.size
        for place in self._places(0.015):
            end = rng.normal(place, 4 * size).astype(int).tolist()
            cv2.line(walls, place, end, rng.uniform(0.1, 0.6), max(1, int(size * 0.05)))
        for _ in range(rng.integers(1, 3) * (rng.random() < 0.25)):
            radius, turn = size * log_uniform(rng, 2.5, 60), rng.uniform(0, 2 * np.pi)
            centre = rng.random(2) * self.shape[::-1] + radius * np.array(
                [np.cos(turn), np.sin(turn)]
            )
            for _ in range(rng.integers(1, 4)):
                width = max(1, int(size * log_uniform(rng, 0.05, 0.7)))
                height = rng.uniform(-0.5, 1.2)
                cv2.circle(walls, centre.astype(int).tolist(), int(radius), height, width)
                radius += width * rng.uniform(0.5, 2)
        rough = np.exp(smooth_noise(rng, self.shape, max(3, size / 4)) * rng.uniform(0, 0.3))
        return blur(walls * rough, 0.6 + size * 0.08 * rng.random() ** 2)

    def _smudges(self) -> np.ndarray:
        """Rings and shadows from outside the plane of the cells."""
        rng, smudges, size = self.rng, np.zeros(self.shape, np.float32), self.size
        for place in self._places(0.25):
            outer, sign = size * log_uniform(rng, 0.2, 1.8), rng.normal(0, 0.5)
            for share in np.sort(rng.random(3))[::-1] * 0.9 + 0.1:
                sign *= -rng.uniform(0.6, 1.6)
                cv2.circle(smudges, place, int(outer * share), sign, -1)
        mottle = smooth_noise(rng, self.shape, max(2, size * rng.uniform(0.08, 1.5)))
        return blur(smudges, size * rng.uniform(0.04, 0.14)) + mottle * (0.2 * rng.random() ** 3)
