"""From tiles to their fields, by whichever engine suits the machine and the model."""

from typing import Any, Protocol

import numpy as np

from celltrail.core import intensity
from celltrail.core.frames import Field
from celltrail.core.geometry import slices_around
from celltrail.core.gpu import may_take_gpu
from celltrail.core.params import EmbedParams
from celltrail.network.fields import Maps, fields, piled
from celltrail.network.model import Model

Memory = dict[Any, Any]
"""What an engine remembers of one tile's frames so far. Empty at the start."""
AT_ONCE = {False: 1 << 17, True: 1 << 22}
"""Pixels of a stack's slices that go through the network together: on a CPU, and on a GPU."""


class Engine(Protocol):
    on_gpu: bool

    def __call__(
        self, images: np.ndarray, states: list[Memory], jolt: np.ndarray
    ) -> tuple[Maps, list[Memory]]:
        """A step on padded int8 tiles (tile, [slice,] y, x), whose scene has jumped by `jolt`."""


def _engine(model: Model, device: str, pixels: float) -> Engine:
    from celltrail.network import integer

    if may_take_gpu(device, pixels) or not integer.suits(model):
        from celltrail.network.floating import Floating

        engine = Floating(model, device)
        if engine.on_gpu or not integer.suits(model):
            return engine
    from celltrail.network.sparing import Sparing

    return integer.Integer(model) if model.network.slices else Sparing(integer.Integer(model))


class Predictor:
    """Each call uses one thread, so results do not depend on the cores. Calls may run side by side."""

    def __init__(self, model: Model, params: EmbedParams, pixels: float = 0) -> None:
        """`pixels` are those of the whole movie."""
        self.sizes, self.glow = model.network, model.glow
        self.engine = _engine(model, params.device, pixels)
        # On a CPU, a tile at a time stays in the cache.
        self.batch = params.batch if self.engine.on_gpu else 1

    def __call__(
        self,
        frame: int,
        images: np.ndarray,
        boxes: np.ndarray,
        states: list[Memory],
        jolt: np.ndarray,
    ) -> tuple[list[Field], list[Memory]]:
        """Tiles (tile, y, x) of int8, each with its state, to their fields and their new states."""
        done: list[Field] = []
        after: list[Memory] = []
        while len(done) < len(images):
            batch = self.batch
            part = slice(len(done), len(done) + batch)
            padded = self._padded(images[part])
            try:
                maps, reached = self.engine(padded, states[part], jolt)
            except MemoryError:
                if batch == 1:
                    raise
                self.batch = batch // 2
                continue
            done += fields(maps, padded, frame, boxes[part], self.glow)
            after += reached
        return done, after

    def stack(self, frame: int, image: np.ndarray, box: np.ndarray, z_step: float) -> Field:
        """A tile (z, y, x) of int8, slice by slice, each with those around it."""
        beyond = intensity.BEYOND * intensity.LEVELS
        padded = np.pad(self._padded(image), [(0, 1), (0, 0), (0, 0)], constant_values=beyond)
        seen = np.arange(len(image))[:, None] + slices_around(self.sizes.slices, z_step)
        seen[(seen < 0) | (seen >= len(image))] = -1
        count, found = max(1, AT_ONCE[self.engine.on_gpu] // image[0].size), []
        for z in range(0, len(image), count):
            rows = seen[z : z + count]
            boxes = np.tile(box.reshape(2, 3)[:, 1:].ravel(), (len(rows), 1))
            maps, _ = self.engine(padded[rows], [{} for _ in rows], np.zeros(2))
            found += fields(maps, padded[z : z + len(rows)], frame, boxes, self.glow)
        return piled(found, box)

    def _padded(self, images: np.ndarray) -> np.ndarray:
        margins = [(0, 0)] + [(0, -side % self.sizes.multiple) for side in images.shape[1:]]
        return np.pad(images, margins, "symmetric")
