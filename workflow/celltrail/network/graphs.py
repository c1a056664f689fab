"""A step of the network as a CUDA graph: this network is so small that launching its kernels one
by one would take longer than running them."""

from collections.abc import Callable

import torch
from torch import Tensor

from celltrail.network.hourglass import Output, State

Step = Callable[[Tensor, State], tuple[Output, State]]


class Graphed:
    """A `Step` for inputs of one shape. Its output is valid until the next call."""

    def __init__(self, step: Step, batch: Tensor, state: State) -> None:
        self.batch, self.state = batch.clone(), {key: h.clone() for key, h in state.items()}
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            step(
                self.batch, self.state
            )  # cuDNN picks its kernels, which it cannot do during capture
        torch.cuda.current_stream().wait_stream(side)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.output, self.after = step(self.batch, self.state)

    def __call__(self, batch: Tensor, state: State) -> tuple[Output, State]:
        self.batch.copy_(batch)
        for key, h in state.items():
            self.state[key].copy_(h)
        self.graph.replay()
        return self.output, {key: h.clone() for key, h in self.after.items()}
