"""Measure the cells' diameter, by outlining a few frames at several scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import cv2
import numpy as np

from celltrail.core.background import spread_into
from celltrail.core.cells import Cells
from celltrail.core.frames import Frames
from celltrail.core.geometry import Geometry, Window, ball_area
from celltrail.core.params import PreprocessParams
from celltrail.stages.preprocess.normaliser import Normaliser, Scenery

GUESSES = (9.0, 14.0, 22.0, 35.0, 55.0, 88.0, 140.0, 220.0)
SIZES = np.geomspace(4, 400, 100)
LOOKS = 28.0
"""Pixels across that a rightly guessed cell is shown at."""
SIDE = 288
"""Resampled pixels of each frame that the network sees, for each guess."""
LEAST_SUPPORT = 1e-7


def busiest(image: np.ndarray, side: int) -> np.ndarray:
    """The box (2, axis) of that side with most going on, at about a twentieth of its size."""
    step = max(1, min(side // 24, *image.shape))
    small = _shrunk(image.astype(np.float32), step)
    known = np.isfinite(small)
    small = spread_into(np.where(known, small, 0), known.astype(np.float32))
    change = np.abs(small - cv2.GaussianBlur(small, (0, 0), 2))
    total = cv2.integral(np.minimum(change, np.percentile(change, 99.5)).astype(float))
    h, w = (min(side // step, n) for n in small.shape)
    sums = total[h:, w:] - total[:-h, w:] - total[h:, :-w] + total[:-h, :-w]
    low = np.multiply(np.unravel_index(sums.argmax(), sums.shape), step)
    return np.array([low, np.minimum(low + side, image.shape)])


def _shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    height, width = (max(1, side // factor) for side in image.shape)
    return cv2.resize(
        image[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA
    )


def scenes(frames: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The frames without their stamps, and with NaN for their padding."""
    cleaned = map(Scenery(frames).cleaned, frames)
    return [image if scene is None else np.where(scene, image, np.nan) for image, scene in cleaned]


def view(scene: np.ndarray, guess: float, side: int, params: PreprocessParams) -> Frames:
    """The busiest part of a frame, at most `side` of the network's pixels, for cells of that size."""
    scale = LOOKS / guess
    part = scene[*map(slice, *busiest(scene, round(side / scale)))]
    resampled = [max(1, round(n * scale)) for n in part.shape]
    factor = max(1, int(1 / scale))
    small = _shrunk(part, factor)
    image = Normaliser([small], Geometry(small.shape, resampled, guess / factor), params)(small)
    geometry, window = Geometry(resampled, resampled, LOOKS), Window(resampled, (0, 0))
    return Frames(geometry, window, "given", False, image[None], np.ones(1, bool), np.zeros((1, 2)))


def _near(sizes: np.ndarray, size: np.ndarray | float, octaves: float) -> np.ndarray:
    return np.exp(-0.5 * (np.log2(sizes / size) / octaves) ** 2)


class _Found(NamedTuple):
    """The cells that one guess finds in a view."""

    size: np.ndarray  # diameters, in the movie's pixels
    trust: np.ndarray  # that each is one whole cell
    cut: np.ndarray  # by the view's edge
    cover: np.ndarray  # share of the view
    contrast: np.ndarray
    part: float  # the view's share of its frame


@dataclass
class Ruler:
    """Measures on a few frames of a movie."""

    frames: Sequence[np.ndarray]  # from `scenes`
    params: PreprocessParams
    outline: Callable[[Frames], Cells]

    def _look(self, frame: np.ndarray, guess: float, side: int) -> _Found:
        seen = view(frame, guess, side, self.params)
        cells, shape = self.outline(seen), seen.geometry.shape
        boxes = cells.masks.boxes()
        return _Found(
            np.sqrt(cells["area"] / ball_area(1)) * guess / LOOKS,
            (2 * cells["quality"] - 1).clip(0) ** 4 * cells["whole"],
            ((boxes[:, 0] == 0) | (boxes[:, 1] == shape)).any(1),
            cells["area"] / prod(shape),
            np.abs(cells["brightness"]),
            min(prod(shape) * (guess / LOOKS) ** 2 / frame.size, 1),
        )

    def support(self, guesses: Sequence[float]) -> np.ndarray:
        """For each of `SIZES`, roughly the share of the picture that is convincing cells of that size.
        Each cell votes for the size that it was found to have, whichever guess found it."""
        total = np.zeros(len(SIZES))
        for guess, frame in product(guesses, self.frames[len(self.frames) // 4 :: 2]):
            found = self._look(frame, guess, SIDE)
            fits = _near(found.size, guess, 0.8)
            votes = found.cover * found.trust * fits * (0.15 + found.contrast).clip(max=1)
            # One or two large shapes are as likely to be colonies. And the busiest part of a frame
            # flatters a fine scale, at which a cell's grain can pass for cells.
            witnesses = (fits * np.where(found.cut, 0.3, 1)).sum()
            weight = witnesses / (witnesses + 8) * np.sqrt(found.part)
            total += weight * _near(SIZES[:, None], found.size, 0.3) @ votes
        # A colony covers as much as its cells do, and they are the better answer.
        return total * (LOOKS / SIZES) ** 0.4

    def settled(self, diameter: float) -> float:
        """The size of the cells that a diameter finds, measured again for as long as the two differ."""
        for _ in range(3):
            looks = [self._look(frame, diameter, 448) for frame in self.frames]
            size, trust, cut = (np.concatenate([look[i] for look in looks]) for i in range(3))
            weight = np.sqrt(trust) * np.where(cut, 0.2, 1) * np.minimum(size / diameter, 1) ** 2
            if not weight.any():
                break
            usual = np.quantile(size, 0.5, weights=weight, method="inverted_cdf")
            before, diameter = diameter, float(np.clip(usual, 3, max(min(self.frames[0].shape), 3)))
            if abs(np.log(diameter / before)) < 0.15:
                break
        return round(diameter, 1)

    def measure(self, usual: float | None = None) -> float | None:
        """In pixels, or None if no scale shows cells. A model's `usual` diameter is favoured."""
        support = self.support(
            [g for g in GUESSES if g <= min(self.frames[0].shape)] or GUESSES[:1]
        )
        if usual:
            support *= 1 + 4 * _near(SIZES, usual, 0.7)
        return self.settled(SIZES[support.argmax()]) if support.max() > LEAST_SUPPORT else None

    def finer(self, diameter: float) -> float:
        """The size of smaller cells that are more convincing than those of this diameter, or 0."""
        guesses = [guess for guess in (diameter / 2.5, diameter / 5.5) if guess >= 6]
        best = SIZES[self.support([diameter, *guesses]).argmax()] if guesses else diameter
        return self.settled(best) if SIZES[0] < best < diameter / 1.8 else 0.0
