"""Between a network in torch and a `Model`'s arrays."""

import numpy as np
import torch

from celltrail.network.hourglass import StackedHourglass
from celltrail.network.model import Model


def build(model: Model, seed: int = 0) -> StackedHourglass:
    """The model's network; with seeded random weights if it has none yet."""
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        net = StackedHourglass(model.network)
    if model.weights:
        net.load_state_dict({key: torch.from_numpy(array) for key, array in model.weights.items()})
    return net.eval()


def arrays(net: StackedHourglass) -> dict[str, np.ndarray]:
    """Kernels, which are nearly all of the file, are kept as float16."""
    return {
        key: (tensor.half() if tensor.ndim == 4 else tensor.clone()).cpu().contiguous().numpy()
        for key, tensor in net.state_dict().items()
    }
