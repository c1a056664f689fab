"""The training loop: resumable, and with the same result on any number of cores."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from celltrail.core.params import TrainParams
from celltrail.network.device import pick_device
from celltrail.network.hourglass import StackedHourglass, State
from celltrail.network.loss import Targets, total_loss
from celltrail.network.optimiser import Muon

ShardMaker = Callable[[int, int], tuple[np.ndarray, dict[str, np.ndarray]]]
"""(step, shard) to clips of shape (frame, clip, y, x) and the fields of `Targets`, as numpy."""

CHECKPOINT_SECONDS = 20
NORM_SHARE = 0.2
"""A new network's batch norms learn their statistics for this share of training, then freeze:
batches of a few unlike clips would otherwise train it for statistics it never meets again."""


def learning_rate(progress: float, step: int, params: TrainParams) -> float:
    warm = min(1.0, (step + 1) / 30)
    last = params.final_learning_rate
    return warm * (last + (params.learning_rate - last) * min(1.0, (1 - progress) / 0.7))


def _optimisers(net: nn.Module, params: TrainParams, dtype: torch.dtype) -> list[Any]:
    if params.optimiser == "adam":
        return [torch.optim.Adam(net.parameters(), params.learning_rate)]
    named = list(net.named_parameters())
    inner = {name: p for name, p in named if p.ndim == 4 and "head" not in name}
    others = [p for name, p in named if name not in inner]
    return [
        Muon(inner.values(), params.learning_rate, dtype),
        torch.optim.Adam(others, params.learning_rate, betas=(0.9, 0.99), fused=True),
    ]


class _Steps(Dataset[Any]):
    """Each step's shards."""

    def __init__(self, batches: ShardMaker, shards: int) -> None:
        self.batches, self.shards = batches, shards

    def __getitem__(self, step: int) -> list[Any]:
        return [self.batches(step, shard) for shard in range(self.shards)]


def fit(
    net: StackedHourglass,
    batches: ShardMaker,
    params: TrainParams,
    checkpoint: Path,
    threads: int,
    losses: list[float],
    seconds_spent: float = 0.0,
) -> Iterator[float]:
    """Train `net` in place, append each step's loss to `losses`, and yield the share done.

    A batch is a fixed number of shards. Each is computed on one thread and their gradients are
    summed in order, so the number of threads changes only the speed.
    """
    torch.set_num_threads(1)
    device, dtype = pick_device(params.device)
    net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    weights = list(net.parameters())
    optimisers = _optimisers(net, params, dtype)
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        net.load_state_dict(saved["net"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        losses[:], seconds_spent = saved["losses"], saved["seconds"]
    # While the batch norms learn, each shard has a replica with the same weights, so that only the
    # first shard writes to the running statistics that are kept.
    replicas = [net] + [
        copy.deepcopy(net, {id(w): w for w in weights}) for _ in range(params.shards - 1)
    ]

    def tensor(value: np.ndarray | Tensor) -> Tensor:
        return torch.as_tensor(value).to(device, non_blocking=True)

    def gradients(shard: int, ready: Any = None) -> tuple[Tensor, tuple[Tensor, ...]]:
        clips, fields = ready or batches(len(losses), shard)
        targets = Targets(**{name: tensor(value) for name, value in fields.items()})
        replica = replicas[shard] if net.training else net
        images, state = tensor(clips).to(dtype), State()
        # Autocast's cache of weights is shared between threads, and would mix the shards' graphs.
        precision = torch.autocast(device.type, dtype, dtype != torch.float32, cache_enabled=False)
        if len(losses) % 8 == 7 and net.sizes.remembers:
            # Played forth and back first, so that training also meets a state that has run for long.
            with precision, torch.no_grad():
                replica.features(torch.cat([images, images.flip(0)]), state)
        with precision:
            first, second = replica(images, state)
        loss = total_loss(first, second, targets, params.first_weight) / params.shards
        return loss.detach(), torch.autograd.grad(loss, weights, materialize_grads=True)

    def save() -> None:
        partial = checkpoint.with_suffix(".partial")
        state = {"net": net.state_dict(), "optimisers": [o.state_dict() for o in optimisers]}
        torch.save(state | {"losses": losses, "seconds": time.monotonic() - began}, partial)
        partial.replace(checkpoint)

    if device.type == "cuda":
        # A GPU is fed by processes that work ahead. On a CPU, each thread makes its own shard.
        steps = _Steps(batches, params.shards)
        options: Any = {"sampler": count(len(losses)), "num_workers": threads - 1}
        ahead = iter(DataLoader(steps, batch_size=None, pin_memory=True, **options))
        torch.backends.cudnn.deterministic = True

    saved_at = time.monotonic()
    began = saved_at - seconds_spent
    with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        while True:
            elapsed = (time.monotonic() - began) / (60 * params.minutes)
            progress = len(losses) / params.steps if params.steps else elapsed
            if progress >= 1 and losses:
                break
            for replica in replicas:
                if replica.training != (params.start is None and progress < NORM_SHARE):
                    replica.train(not replica.training)
            if device.type == "cuda":
                shards = list(map(gradients, count(), next(ahead)))
            else:
                shards = list(pool.map(gradients, range(params.shards)))
            for weight, *parts in zip(weights, *(parts for _, parts in shards), strict=True):
                weight.grad = reduce(Tensor.add_, parts, torch.zeros_like(weight))
            if math.isfinite(nn.utils.clip_grad_norm_(weights, 2.0, foreach=True)):
                for optimiser in optimisers:
                    for group in optimiser.param_groups:
                        group["lr"] = learning_rate(min(progress, 1), len(losses), params)
                    optimiser.step()
            losses.append(sum(loss.item() for loss, _ in shards))
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                save()
                saved_at = time.monotonic()
            yield min(progress, 1)
    save()
    net.eval()
