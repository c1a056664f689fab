"""The network in torch: for a GPU, and for architectures that int8 does not suit."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import Lock

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from celltrail.core import intensity
from celltrail.core.frames import HEAD_STEPS, LOGIT_STEPS
from celltrail.network.device import pick_device
from celltrail.network.fields import Maps, carried
from celltrail.network.graphs import Graphed, Step
from celltrail.network.hourglass import Output, State
from celltrail.network.model import Model
from celltrail.network.weights import folded


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _shifted(memory: Tensor, jolt: np.ndarray, height: int) -> Tensor:
    before, after = carried(jolt, height, memory.shape[2:])
    moved = torch.zeros_like(memory)
    moved[:, :, after[0], after[1]] = memory[:, :, before[0], before[1]]
    return moved


def _quantised(values: Tensor, steps: float) -> np.ndarray:
    return (values.float() * steps).round_().clamp_(-127, 127).to(torch.int8).cpu().numpy()


def _maps(output: Output, grid: int) -> Maps:
    unit, logit = F.normalize(output.embedding.float(), dim=-1), output.foreground
    if logit is None:  # such a network points its background along the embedding's first axis
        logit = (0.5 - unit[..., 0].square()) * 12
        logit = logit.repeat_interleave(grid, 1).repeat_interleave(grid, 2)
    told = None if output.heads is None else _quantised(output.heads, HEAD_STEPS)
    return Maps(_quantised(logit, LOGIT_STEPS), _quantised(unit, 127), told)


class Floating:
    """An `Engine`."""

    def __init__(self, model: Model, device: str) -> None:
        self.device, self.dtype = pick_device(device)
        self.on_gpu, self.net = self.device.type == "cuda", folded(model)
        self.net.to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.graphs: dict[torch.Size, Step] = {}
        self.turn = Lock() if self.on_gpu else nullcontext()  # a graph has one input and output

    @torch.inference_mode()
    @_one_thread()
    def __call__(
        self, images: np.ndarray, states: list[State], jolt: np.ndarray
    ) -> tuple[Maps, list[State]]:
        try:
            with self.turn:
                state = {key: torch.cat([each[key] for each in states]) for key in states[0]}
                if jolt.any():
                    state = {key: _shifted(h, jolt, images.shape[-2]) for key, h in state.items()}
                output, state = self._replayed(torch.from_numpy(images).to(self.device), state)
                maps = _maps(output, self.net.sizes.grid)
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error
        return maps, [{key: h[i : i + 1] for key, h in state.items()} for i in range(len(images))]

    def _replayed(self, batch: Tensor, state: State) -> tuple[Output, State]:
        """`_step`, on a GPU through a CUDA graph."""
        if not (self.on_gpu and state):
            return self._step(batch, state)
        if batch.shape not in self.graphs:
            if len(self.graphs) == 2:  # enough for a full batch and for the last, smaller one
                del self.graphs[next(iter(self.graphs))]
            self.graphs[batch.shape] = Graphed(self._step, batch, state)
        return self.graphs[batch.shape](batch, state)

    def _step(self, batch: Tensor, state: State) -> tuple[Output, State]:
        after, images = dict(state), batch.to(self.dtype).div_(intensity.LEVELS)
        return self.net.output(self.net.features(images[None], after)[1]), after
