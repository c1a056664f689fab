"""Measure the cells' diameter, by outlining a few frames at several scales."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from celltrail.core.busiest import busiest, busiest_part, shrunk
from celltrail.core.cells import Cells
from celltrail.core.frames import Frames
from celltrail.core.geometry import FLAT, Geometry, Window, ball_area
from celltrail.core.heads import NOMINAL_BALL
from celltrail.core.intensity import from_above
from celltrail.core.params import PreprocessParams
from celltrail.core.streams import map_ahead
from celltrail.stages.preprocess import resampled_shape
from celltrail.stages.preprocess.normaliser import Normaliser, Scenery

GUESSES = (9.0, 14.0, 22.0, 35.0, 55.0, 88.0, 140.0, 220.0)
SIZES = np.geomspace(4, 400, 100)
LOOKS = {2: 28.0, 3: NOMINAL_BALL}
"""Pixels across that a rightly guessed cell is shown at, by the number of axes."""
SIDES = {2: (288, 448), 3: (96, 144)}
"""Resampled pixels of each frame that the network sees: for each guess, and for the last measurement."""
STACK_SIDE = 640
"""Of a stack, no more is held."""
LEAST_SUPPORT = 1e-7


def scenes(raw: Iterable[np.ndarray]) -> list[np.ndarray]:
    """The frames without their stamps, and with NaN for their padding; of stacks, the busiest parts."""
    frames = [
        f if f.ndim == 2 else f[:, *map(slice, *busiest(from_above(f), STACK_SIDE))].copy()
        for f in raw
    ]
    if frames[0].ndim > 2:
        return frames
    cleaned = map(Scenery(frames).cleaned, frames)
    return [image if scene is None else np.where(scene, image, np.nan) for image, scene in cleaned]


def _shown(scene: np.ndarray, guess: float, side: int, spacing: Sequence[float]) -> np.ndarray:
    """The busiest part of a frame, at most `side` of the network's pixels, for cells of that size."""
    slices = round(4 * guess / spacing[0]) + 2
    return scene[
        *map(slice, *busiest_part(scene, round(side / (LOOKS[scene.ndim] / guess)), slices))
    ]


def _typical(part: np.ndarray, stack: np.ndarray) -> float:
    """The share of a stack that is stained, over that share in a part of it."""
    whole, part = stack[:, ::3, ::3], part[:, ::3, ::3]
    ground, top = np.nanpercentile(whole, [50, 99.9])
    level = (ground + top) / 2
    return float(min(1, np.mean(whole > level) / max(np.mean(part > level), 1e-9)))


def view(
    part: np.ndarray, guess: float, params: PreprocessParams, spacing: Sequence[float]
) -> Frames:
    """Part of a frame, as the network would see it if its cells were of that size."""
    axes, scale = part.ndim, LOOKS[part.ndim] / guess
    resampled = resampled_shape(part.shape, scale, spacing)
    factor = max(1, int(1 / scale)) if axes == 2 else 1
    small = shrunk(part, factor) if axes == 2 else part
    seen = Geometry(small.shape, resampled, guess / factor, spacing)
    image = Normaliser([small], seen, params)(small)
    geometry = Geometry(resampled, resampled, LOOKS[axes], seen.working_spacing)
    window = Window(resampled, (0,) * axes)
    return Frames(
        geometry, window, "given", False, image[None], np.ones(1, bool), np.zeros((1, axes))
    )


def _near(sizes: np.ndarray, size: np.ndarray | float, octaves: float) -> np.ndarray:
    return np.exp(-0.5 * (np.log2(sizes / size) / octaves) ** 2)


class _Found(NamedTuple):
    """The cells that one guess finds in a view."""

    size: np.ndarray  # diameters, in the movie's pixels
    trust: np.ndarray  # that each is one whole cell
    cut: np.ndarray  # by the view's edge
    cover: np.ndarray  # share of the view
    contrast: np.ndarray
    typical: float  # under 1, if the view is busier than its frame


@dataclass
class Ruler:
    """Measures on a few frames of a movie."""

    frames: Sequence[np.ndarray]  # from `scenes`
    params: PreprocessParams
    outline: Callable[[Frames], Cells]
    spacing: Sequence[float] = FLAT
    threads: int = 1

    def __post_init__(self) -> None:
        self.axes, self.widest = len(self.spacing), min(self.frames[0].shape[-2:])
        self.looks, self.sides = LOOKS[self.axes], SIDES[self.axes]

    def _look(self, frame: np.ndarray, guess: float, side: int) -> _Found:
        part = _shown(frame, guess, side, self.spacing)
        seen = view(part, guess, self.params, self.spacing)
        cells, shape = self.outline(seen), seen.geometry.shape
        boxes = cells.masks.boxes()[..., -2:]
        return _Found(
            (cells["area"] / ball_area(1, seen.geometry.spacing)) ** (1 / self.axes)
            * guess
            / self.looks,
            (2 * cells["quality"] - 1).clip(0) ** 4 * cells["whole"],
            ((boxes[:, 0] == 0) | (boxes[:, 1] == shape[-2:])).any(1),
            cells["area"] / prod(shape),
            np.abs(cells["brightness"]),
            min(prod(shape) * (guess / self.looks) ** 2 / frame.size, 1) ** 0.5
            if self.axes == 2
            else _typical(part, frame),
        )

    def support(self, guesses: Sequence[float]) -> np.ndarray:
        """For each of `SIZES`, roughly the share of the picture that is convincing cells of that size.
        Each cell votes for the size that it was found to have, whichever guess found it."""
        total = np.zeros(len(SIZES))
        cases = list(product(self.frames[len(self.frames) // 4 :: 2], guesses))
        looks = map_ahead(
            lambda case: self._look(case[0], case[1], self.sides[0]), cases, self.threads
        )
        for (_, guess), found in zip(cases, looks, strict=True):
            fits = _near(found.size, guess, 0.8)
            # In 3D cells are stained, so what is not bright is noise.
            clear = 0.15 + found.contrast if self.axes == 2 else np.square(2 * found.contrast)
            votes = found.cover * found.trust * fits * clear.clip(max=1)
            # One or two large shapes are as likely to be colonies. And the busiest part of a frame
            # flatters a fine scale, at which a cell's grain can pass for cells.
            witnesses = (fits * np.where(found.cut, 0.3, 1)).sum()
            weight = witnesses / (witnesses + 8) * found.typical
            total += weight * _near(SIZES[:, None], found.size, 0.3) @ votes
        # A colony covers as much as its cells do, and they are the better answer.
        return total * (LOOKS[2] / SIZES) ** 0.4

    def settled(self, diameter: float) -> float:
        """The size of the cells that a diameter finds, measured again for as long as the two differ."""
        for _ in range(3):
            look = partial(self._look, guess=diameter, side=self.sides[1])
            looks = list(map_ahead(look, self.frames, self.threads))
            size, trust, cut = (np.concatenate([each[i] for each in looks]) for i in range(3))
            weight = (
                np.sqrt(trust) * np.where(cut, 0.2, 1) * np.minimum(size / diameter, 1) ** self.axes
            )
            weight = weight * np.concatenate([each.contrast for each in looks]) ** (self.axes - 2)
            if not weight.any():
                break
            usual = np.quantile(size, 0.5, weights=weight, method="inverted_cdf")
            before, diameter = diameter, float(np.clip(usual, 3, max(self.widest, 3)))
            if abs(np.log(diameter / before)) < 0.15:
                break
        return round(diameter, 1)

    def measure(self, usual: float | None = None) -> float | None:
        """In pixels, or None if no scale shows cells. A model's `usual` diameter is favoured."""
        support = self.support(
            [g for g in GUESSES if g <= self.widest / (self.axes - 1)] or GUESSES[:1]
        )
        if usual:
            support *= 1 + 4 * _near(SIZES, usual, 0.7)
        return self.settled(SIZES[support.argmax()]) if support.max() > LEAST_SUPPORT else None

    def finer(self, diameter: float) -> float:
        """The size of smaller cells that are more convincing than those of this diameter, or 0."""
        guesses = [guess for guess in (diameter / 2.5, diameter / 5.5) if guess >= 6]
        best = SIZES[self.support([diameter, *guesses]).argmax()] if guesses else diameter
        return self.settled(best) if SIZES[0] < best < diameter / 1.8 else 0.0
