"""The network at inference: folded norms, channels-last, low precision, state kept between frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from celltrail.core import intensity
from celltrail.core.frames import Field
from celltrail.core.geometry import slices_around
from celltrail.core.params import EmbedParams
from celltrail.network.device import pick_device
from celltrail.network.fields import fields, piled
from celltrail.network.graphs import Graphed, Step
from celltrail.network.hourglass import Block, Output, State
from celltrail.network.model import Model
from celltrail.network.weights import build

AT_ONCE = {"cpu": 1 << 17, "cuda": 1 << 22}
"""Pixels of a stack's slices that go through the network together."""


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def shifted(state: State, shift: np.ndarray, height: int) -> State:
    """The state as if the scene had always been where a jolt left it. `height` is the input's."""
    moved = {}
    for module, memory in state.items():
        dy, dx = (
            int(np.clip(round(s * memory.shape[2] / height), 1 - n, n - 1))
            for s, n in zip(shift, memory.shape[2:], strict=True)
        )
        moved[module] = F.pad(memory, (dx, -dx, dy, -dy)).contiguous(
            memory_format=torch.channels_last
        )
    return moved


class _Fused(nn.Module):
    """A folded `Block` as one oneDNN call, with its weights already in oneDNN's layout."""

    GEOMETRY = ([1, 1], [1, 1], [1, 1], 1)  # padding, stride, dilation, groups

    def __init__(self, block: Block) -> None:
        super().__init__()
        weight, bias = (tensor.detach() for tensor in block.conv.parameters())
        shape = [1, weight.shape[1], 128, 128]
        self.weights = (
            torch.ops.mkldnn._reorder_convolution_weight(weight, *self.GEOMETRY, shape),
            bias,
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._convolution_pointwise(
            x, *self.weights, *self.GEOMETRY, "relu", [], None
        )


def fused(block: Block) -> nn.Module:
    """The faster form of a folded block; or, since that needs torch's private calls, the block
    itself where this torch lacks them or they give something else."""
    weight = block.conv.weight
    probe = weight.new_ones(1, weight.shape[1], 4, 4).contiguous(memory_format=torch.channels_last)
    with suppress(AttributeError, RuntimeError, TypeError), torch.no_grad():
        faster = _Fused(block)
        if torch.allclose(faster(probe), block(probe), 0.05, 0.05):
            return faster
    return block


class Predictor:
    """Each call uses one thread, so results do not depend on the cores; on a CPU, calls may run side by side."""

    def __init__(self, model: Model, params: EmbedParams) -> None:
        self.device, self.dtype = pick_device(params.device)
        # On a CPU, a tile at a time stays in the cache.
        self.batch = params.batch if self.device.type == "cuda" else 1
        self.graphs: dict[torch.Size, Step] = {}
        self.sizes, self.glow, self.net = model.network, model.glow, build(model)
        for module in list(self.net.modules()):
            if isinstance(module, Block):
                module.fold()
        self.net.to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        cpu_bfloat16 = self.device.type == "cpu" and self.dtype == torch.bfloat16
        if cpu_bfloat16:
            for name, module in list(self.net.named_modules()):
                if isinstance(module, Block):
                    self.net.set_submodule(name, fused(module))

    @torch.inference_mode()
    @_one_thread()
    def __call__(
        self,
        frame: int,
        images: np.ndarray,
        boxes: np.ndarray,
        states: list[State],
        jolt: np.ndarray,
    ) -> tuple[list[Field], list[State]]:
        """Tiles (tile, y, x) of int8, each with its state, to their fields and their new states."""
        done: list[Field] = []
        after: list[State] = []
        while len(done) < len(images):
            part = slice(len(done), len(done) + self.batch)
            group = states[part]
            state = (
                group[0]
                if len(group) == 1
                else {key: torch.cat([s[key] for s in group]) for key in group[0]}
            )
            try:
                found, state = self._batch(frame, images[part], boxes[part], state, jolt)
            except torch.OutOfMemoryError:
                if self.batch == 1:
                    raise
                self.batch //= 2
                continue
            done += found
            after += [{key: h[i : i + 1] for key, h in state.items()} for i in range(len(found))]
        return done, after

    @torch.inference_mode()
    @_one_thread()
    def stack(self, frame: int, image: np.ndarray, box: np.ndarray, z_step: float) -> Field:
        """A tile (z, y, x) of int8, slice by slice, each with those around it."""
        padded = torch.from_numpy(
            np.pad(
                self._padded(image),
                [(0, 1), (0, 0), (0, 0)],
                constant_values=intensity.BEYOND * intensity.LEVELS,
            )
        ).to(self.device)
        seen = np.arange(len(image))[:, None] + slices_around(self.sizes.slices, z_step)
        seen[(seen < 0) | (seen >= len(image))] = -1
        count, found = max(1, AT_ONCE[self.device.type] // image[0].size), []
        for z in range(0, len(image), count):
            rows = torch.from_numpy(seen[z : z + count]).to(self.device)
            boxes = np.tile(box.reshape(2, 3)[:, 1:].ravel(), (len(rows), 1))
            output, _ = self._step(padded[rows], {})
            found += fields(output, padded[z : z + len(rows)], frame, boxes, self.glow)
        return piled(found, box)

    def _padded(self, images: np.ndarray) -> np.ndarray:
        margins = [(0, 0)] + [(0, -side % self.sizes.multiple) for side in images.shape[1:]]
        return np.pad(images, margins, "symmetric")

    def step(self, batch: Tensor, state: State) -> tuple[Output, State]:
        """The network alone, on tiles (tile, y, x) of int8 that are padded and on its device."""
        if self.device.type == "cpu" or not state:
            return self._step(batch, state)
        if batch.shape not in self.graphs:
            if len(self.graphs) == 2:  # enough for a full batch and for the last, smaller one
                del self.graphs[next(iter(self.graphs))]
            self.graphs[batch.shape] = Graphed(self._step, batch, state)
        return self.graphs[batch.shape](batch, state)

    def _step(self, batch: Tensor, state: State) -> tuple[Output, State]:
        after, images = dict(state), batch.to(self.dtype).div_(intensity.LEVELS)
        return self.net.output(self.net.features(images[None], after)[1]), after

    def _batch(
        self, frame: int, images: np.ndarray, boxes: np.ndarray, state: State, jolt: np.ndarray
    ) -> tuple[list[Field], State]:
        batch = torch.from_numpy(self._padded(images)).to(self.device)
        output, state = self.step(
            batch, shifted(state, jolt, batch.shape[1]) if jolt.any() else state
        )
        return fields(output, batch, frame, boxes, self.glow), state
