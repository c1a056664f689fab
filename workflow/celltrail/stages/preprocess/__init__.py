"""Steps 2 to 4: normalise, denoise and resample. Also finds unusable frames and stage jolts."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import prod

import cv2
import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.frames import Frame
from celltrail.core.geometry import FLAT, Geometry
from celltrail.core.heads import NOMINAL_BALL, NOMINAL_DIAMETER
from celltrail.core.intensity import from_above
from celltrail.core.params import PreprocessParams, TileParams
from celltrail.core.streams import map_ahead
from celltrail.stages.preprocess.normaliser import Normaliser
from celltrail.stages.preprocess.steadiness import NEIGHBOURS, edges_of, in_focus, jolt_between

Read = Callable[[int], np.ndarray]
"""A frame's index to its raw pixels ([z,] y, x)."""

MAX_RESAMPLED = {2: 150e6, 3: 500e6}
"""Pixels of a frame, by its number of axes."""
FINEST_SLICES = 3.0
"""In the network's pixels. Slices that lie closer are averaged."""


def resampled_shape(shape: Sequence[int], scale: float, spacing: Sequence[float]) -> list[int]:
    together = [max(1, int(FINEST_SLICES / (step * scale))) for step in spacing[:-2]]
    depth = [max(1, round(count / n)) for count, n in zip(shape, together, strict=False)]
    return depth + [max(1, round(side * scale)) for side in shape[-2:]]


def plan(
    shape: Sequence[int], diameter: float, params: PreprocessParams, spacing: Sequence[float] = FLAT
) -> Geometry:
    """Cells are brought most of the way to one size, and large ones keep some of their detail.
    Scales go in steps of 19 %, so a roughly known diameter gives the same result as an exact one."""
    assert params.working_diameter is not None
    # Small cells need nearly the full size: at 0.7 of it, nuclei lose 0.02 in IoU and packed rods 0.14 in F1.
    # Models from before `flat` keep what they learned on.
    power = 0.1 if params.normalise == "flat" and diameter < NOMINAL_DIAMETER else 0.3
    usual = NOMINAL_DIAMETER if len(shape) == 2 else NOMINAL_BALL
    wanted = params.working_diameter * (diameter / usual) ** power
    scale = 2 ** (round(4 * np.log2(wanted / diameter)) / 4)
    resampled = resampled_shape(shape, scale, spacing)
    resampled[-2:] = params.resize or resampled[-2:]
    if np.prod(resampled) > (most := MAX_RESAMPLED[len(shape)]):
        raise InputError(
            f"Cells of {diameter:g} px need frames of {' x '.join(map(str, resampled))} px, over the limit "
            f"of {most / 1e6:g} megapixels. Check `diameter`, or set `crop`."
        )
    return Geometry(list(shape), resampled, diameter, tuple(spacing))


def spread(count: int, most: int) -> list[int]:
    """At most `most` frames, evenly through the movie."""
    return sorted({int(t) for t in (np.arange(most) + 0.5) * count / most})


def is_worth_storing(geometry: Geometry, depth: int) -> bool:
    """Frames that enlarging makes bigger than the movie's own, of `depth` bytes a pixel, are quicker to
    make again; unless they are so large that many jobs each need only a part."""
    pixels = prod(geometry.shape)
    return prod(geometry.resampled) <= pixels * depth or pixels > TileParams.region**2


@dataclass
class Remade:
    """In place of the stored `Frames.images`."""

    read: Read
    count: int
    geometry: Geometry
    params: PreprocessParams
    threads: int = 1

    @cached_property
    def normalise(self) -> Normaliser:
        samples = map(self.read, spread(self.count, 5))
        return Normaliser(samples, self.geometry, self.params, self.threads)

    def __getitem__(self, part: tuple[slice, ...]) -> np.ndarray:
        return np.stack(
            [self.normalise(self.read(t))[part[1:]] for t in range(self.count)[part[0]]]
        )


def preprocess(
    read: Read, count: int, geometry: Geometry, params: PreprocessParams, threads: int = 1
) -> Iterator[Frame]:
    threads = threads if np.prod(geometry.shape) < 1e8 else 1  # each holds a raw frame
    few = threads if np.prod(geometry.shape) < 1e7 else 1  # and more, to measure one
    normalise = Remade(read, count, geometry, params, few).normalise

    def prepare(t: int) -> tuple[np.ndarray, np.ndarray]:
        image = normalise(read(t))
        return image, edges_of(from_above(image))

    waiting: deque[tuple[np.ndarray, np.ndarray]] = deque()
    sharpness: list[float] = []
    last = None
    prepared = chain(map_ahead(prepare, range(count), threads), [None] * NEIGHBOURS)
    for t, ahead in enumerate(prepared, -NEIGHBOURS):
        if ahead is not None:
            waiting.append(ahead)
            sharpness.append(cv2.norm(ahead[1]))
        if t >= 0:
            image, edges = waiting.popleft()
            usable, jolt = in_focus(sharpness, t, params.min_focus), np.zeros(image.ndim)
            if usable and params.jolts:
                jolt[-2:] = 0 if last is None else jolt_between(last, edges)
                last = edges
            yield Frame(t, image, usable, jolt)
