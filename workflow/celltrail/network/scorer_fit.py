"""Gradient descent on the scorer's weights."""

from collections.abc import Callable, Mapping

import numpy as np
import torch

from celltrail.network.scorer import WIDTHS, forward

Arrays = dict[str, np.ndarray]


def new_weights(name: str, cases: np.ndarray, rng: np.random.Generator) -> Arrays:
    """Of a perceptron for inputs like `cases` (case, feature)."""
    weights, sizes = {f"{name}.mean": cases.mean(0)}, (cases.shape[1], *WIDTHS)
    for layer, shape in enumerate(zip(sizes, WIDTHS, strict=False)):
        weights[f"{name}.{layer}.weight"] = rng.normal(0, shape[0] ** -0.5, shape)
        weights[f"{name}.{layer}.bias"] = np.zeros(shape[1])
    return {key: value.astype(np.float32) for key, value in weights.items()}


class Descent:
    def __init__(self, weights: Mapping[str, np.ndarray], decay: float) -> None:
        torch.set_num_threads(1)
        self.tensors = {
            key: torch.tensor(value, requires_grad=not key.endswith("mean"))
            for key, value in weights.items()
        }
        self.free = [tensor for tensor in self.tensors.values() if tensor.requires_grad]
        self.optimiser = torch.optim.AdamW(
            self.free, betas=(0.9, 0.99), weight_decay=decay, fused=True
        )

    def add(self, cases: Arrays, slopes: Callable[[Arrays], Arrays]) -> None:
        """To the next step's gradient. `slopes` gives the loss's, for each perceptron's scores."""
        scores = {
            name: forward(self.tensors, name, torch.from_numpy(x)) for name, x in cases.items()
        }
        found = slopes({name: score.detach().double().numpy() for name, score in scores.items()})
        torch.autograd.backward(
            list(scores.values()), [torch.from_numpy(found[name]).float() for name in scores]
        )

    def step(self, rate: float) -> None:
        # Clipped, so that one hard movie weighs no more than several ordinary ones.
        torch.nn.utils.clip_grad_norm_(self.free, 100.0)
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.optimiser.zero_grad()

    def weights(self) -> Arrays:
        return {key: tensor.detach().numpy().copy() for key, tensor in self.tensors.items()}
