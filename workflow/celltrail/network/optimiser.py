"""Orthogonalised momentum (Muon) for convolution weights."""

from collections.abc import Iterable

import torch
from torch import Tensor


def orthogonalised(matrix: Tensor) -> Tensor:
    """Move all singular values towards 1, by Newton-Schulz iteration."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    """Unlike torch's own, takes 4-d weights, and needs no bfloat16, which many CPUs lack."""

    def __init__(self, weights: Iterable[Tensor], lr: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                gradient = weight.grad.permute(0, 2, 3, 1).flatten(1)
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(gradient))
                momentum.lerp_(gradient, 0.07)
                update = orthogonalised(gradient.lerp(momentum, 0.93).to(self.dtype))
                # This scale gives updates the size of AdamW's, so one learning rate serves both.
                rate = group["lr"] * 0.2 * max(update.shape) ** 0.5
                target = weight.permute(0, 2, 3, 1)
                target.mul_(1 - 0.05 * group["lr"]).sub_(update.reshape(target.shape), alpha=rate)
