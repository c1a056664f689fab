"""Seeded movies with exact truth, for the demo, the tests and training."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from celltrail.training.simulate.optics import Microscope, Modality
from celltrail.training.simulate.world import Culture, live


@dataclass
class Simulation:
    images: np.ndarray  # (frame, y, x) float32, without noise, background near 0
    tracks: np.ndarray  # (frame, y, x) int32, 0 for background
    births: dict[int, tuple[int, int]]  # daughter to (mother, frame of birth), seen or not

    def recorded(self, seed: int = 0, noise: float = 0.04) -> np.ndarray:
        """The movie as a 16-bit camera gives it: bleaching, shot noise and read noise."""
        rng = np.random.default_rng(seed)
        frames = np.empty(self.images.shape, np.uint16)
        peak = max(float(np.abs(self.images[0]).max()), 1.0)
        for t, image in enumerate(self.images):
            signal = image * (0.998**t / peak)
            grain = rng.standard_normal(image.shape, np.float32) * np.sqrt(0.3 + np.abs(signal))
            frames[t] = np.clip(3000 + 2000 * (signal + noise * grain), 0, 65535)
        return frames


def births_among(cells: np.ndarray, frame: int) -> dict[int, tuple[int, int]]:
    """Entries for `Simulation.births`, of the cells that were born just now."""
    born = cells[(cells["age"] == 0) & (cells["parent"] > 0)]
    return {track: (mother, frame) for track, mother in born[["track", "parent"]].tolist()}


def simulate(
    seed: int,
    frames: int,
    shape: tuple[int, int],
    culture: Culture | None = None,
    modality: Modality = "fluorescence",
) -> Simulation:
    rng = np.random.default_rng(seed)
    culture = culture or Culture()
    microscope = Microscope(rng, modality, culture, shape)
    movie = Simulation(
        np.empty((frames, *shape), np.float32), np.empty((frames, *shape), np.int32), {}
    )
    # One frame more than is drawn, so that the last frame's mothers are known.
    for t, cells in enumerate(islice(live(rng, culture, shape), frames + 1)):
        movie.births |= births_among(cells, t)
        if t < frames:
            movie.images[t], movie.tracks[t] = microscope.look(cells)
    return movie
