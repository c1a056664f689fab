"""What the stages hand to each other while it is still pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from celltrail.core.geometry import Geometry, Window
from celltrail.core.params import PreprocessParams

LOGIT_STEPS = 8.0
HEAD_STEPS = 16.0
EMBEDDING_STEPS = 15.0


@dataclass
class Frame:
    """Out of `preprocess`."""

    index: int
    image: np.ndarray  # ([z,] y, x) int8, resampled; see intensity.quantise
    usable: bool  # False if blank or out of focus
    jolt: np.ndarray  # in resampled pixels: how far the scene jumped since the last usable frame


@dataclass
class Frames:
    """All of a movie's `Frame`s, in memory or in a store, and how they were made."""

    geometry: Geometry
    window: Window
    diameter_from: str  # "given", "masks", "measured" or "assumed"
    masks_given: bool
    images: Any  # (frame, [z,] y, x), in memory, in a store, or made when it is read
    usable: np.ndarray  # (frame,)
    jolts: np.ndarray  # (frame, axis)
    params: PreprocessParams = PreprocessParams()  # with the model's values filled in

    def read(self, indices: Iterable[int], part: tuple[slice, ...] = ()) -> Iterator[Frame]:
        depth, held, block = getattr(self.images, "chunks", [1])[0], -1, np.zeros(0)
        for t in indices:
            if t // depth != held:
                held = t // depth
                block = self.images[(slice(held * depth, (held + 1) * depth), *part)]
            yield Frame(t, block[t % depth], bool(self.usable[t]), self.jolts[t])


@dataclass
class Field:
    """Out of `embed`: the network's view of one tile in one frame, as int8. A point is a square of
    the output grid that may hold part of a cell. In 3D, arrays and boxes have z before y."""

    frame: int
    box: np.ndarray  # first y, first x, last y + 1, last x + 1, in resampled pixels
    grid: int
    foreground: np.ndarray  # (y, x) logit, in LOGIT_STEPS
    is_point: np.ndarray  # (grid y, grid x) bool
    embedding: np.ndarray  # (point, d) unit vectors, in EMBEDDING_STEPS
    heads: np.ndarray  # (point, heads.COUNT), in HEAD_STEPS
    image: np.ndarray  # (point,) of the frame's image
    glow: float = 0.0  # the model's
