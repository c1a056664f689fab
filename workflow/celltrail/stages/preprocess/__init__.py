"""Steps 2 to 4: normalise, denoise and resample. Also finds unusable frames and stage jolts."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import cv2
import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.frames import Frame
from celltrail.core.geometry import Geometry
from celltrail.core.heads import NOMINAL_DIAMETER
from celltrail.core.params import PreprocessParams
from celltrail.core.streams import map_ahead
from celltrail.stages.preprocess.normaliser import Normaliser
from celltrail.stages.preprocess.steadiness import NEIGHBOURS, edges_of, in_focus, jolt_between

Read = Callable[[int], np.ndarray]
"""A frame's index to its raw pixels (y, x)."""

MAX_RESAMPLED_PIXELS = 150e6


def plan(shape: Sequence[int], diameter: float, params: PreprocessParams) -> Geometry:
    """Cells are brought most of the way to one size, and large ones keep some of their detail.
    Scales go in steps of 19 %, so a roughly known diameter gives the same result as an exact one."""
    assert params.working_diameter is not None
    # Small packed rods need nearly the full size. Models from before `flat` keep what they learned on.
    power = 0.1 if params.normalise == "flat" and diameter < NOMINAL_DIAMETER else 0.3
    wanted = params.working_diameter * (diameter / NOMINAL_DIAMETER) ** power
    scale = 2 ** (round(4 * np.log2(wanted / diameter)) / 4)
    resampled = list(params.resize or [max(1, round(side * scale)) for side in shape])
    if np.prod(resampled) > MAX_RESAMPLED_PIXELS:
        raise InputError(
            f"Cells of {diameter:g} px need frames of {resampled[0]} x {resampled[1]} px, over the limit "
            f"of {MAX_RESAMPLED_PIXELS / 1e6:g} megapixels. Check `diameter`, or set `crop`."
        )
    return Geometry(list(shape), resampled, diameter)


def spread(count: int, most: int) -> list[int]:
    """At most `most` frames, evenly through the movie."""
    return sorted({int(t) for t in (np.arange(most) + 0.5) * count / most})


def preprocess(
    read: Read, count: int, geometry: Geometry, params: PreprocessParams, threads: int = 1
) -> Iterator[Frame]:
    normalise = Normaliser(map(read, spread(count, 5)), geometry, params)

    def prepare(t: int) -> tuple[np.ndarray, np.ndarray]:
        image = normalise(read(t))
        return image, edges_of(image)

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
            usable, jolt = in_focus(sharpness, t, params.min_focus), np.zeros(2)
            if usable and params.jolts:
                jolt = jolt if last is None else jolt_between(last, edges)
                last = edges
            yield Frame(t, image, usable, jolt)
