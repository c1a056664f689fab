"""Between a network in torch and a `Model`'s arrays."""

import numpy as np
import torch

from celltrail.network.hourglass import Block, StackedHourglass
from celltrail.network.model import Model


def build(model: Model, seed: int = 0) -> StackedHourglass:
    """The model's network; with seeded random weights if it has none yet."""
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        net = StackedHourglass(model.network)
    if model.weights:
        net.load_state_dict({key: torch.from_numpy(array) for key, array in model.weights.items()})
    return net.eval()


def folded(model: Model) -> StackedHourglass:
    """For inference: with the batch norms folded into the weights."""
    net = build(model)
    for module in list(net.modules()):
        if isinstance(module, Block):
            module.fold()
    return net


def arrays(net: StackedHourglass) -> dict[str, np.ndarray]:
    """Kernels, which are nearly all of the file, are kept as float16."""
    return {
        key: (tensor.half() if tensor.ndim == 4 else tensor.clone()).cpu().contiguous().numpy()
        for key, tensor in net.state_dict().items()
    }
