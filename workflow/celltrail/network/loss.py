"""The cosine embedding loss, and the losses of the other heads."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from celltrail.core import heads
from celltrail.network.hourglass import Output, at

EMBEDDING_WEIGHT = 0.6
FOREGROUND_WEIGHT = 4.0
"""Beside the weights of the heads, which come with the targets."""


class Targets(NamedTuple):
    """What to teach for a batch of clips. A point is a square of the output grid inside a cell."""

    foreground: Tensor  # (frame * clip, y, x): true inside cells
    foreground_weight: Tensor  # likewise; 0 where nothing is known
    points: Tensor  # (point,): flat index into (frame * clip, grid y, grid x), track after track
    heads: Tensor  # (point, heads.COUNT)
    head_weight: Tensor  # likewise
    sizes: Tensor  # (track,): the number of its points, over the tracks of all clips
    neighbours: Tensor  # (pair, 2): tracks that must differ, both ways round, in order


def _sums(values: Tensor, lengths: Tensor) -> Tensor:
    """Of consecutive runs of rows. Unlike `index_add`, this rounds alike each time on a GPU."""
    return (
        torch.segment_reduce(values, "sum", lengths=lengths, unsafe=True)
        if len(lengths)
        else values
    )


def cosine_loss(embedding: Tensor, sizes: Tensor, neighbours: Tensor) -> Tensor:
    """For each track with mean embedding m, over points' embeddings e of shape (point, d):

    mean of 1 - cos²(m, e) over its points  +  mean of cos²(m, e) over its neighbours' points.

    Over a track's points, the sum of cos²(m, e) is m'Sm, where S is the sum of ee'.
    """
    unit = F.normalize(embedding)
    mean = F.normalize(_sums(unit, sizes))
    scatter = _sums(unit[:, :, None] * unit[:, None], sizes)
    outer = mean[:, :, None] * mean[:, None]
    track, other = neighbours.T
    degrees = torch.searchsorted(
        track.contiguous(), torch.arange(len(sizes) + 1, device=track.device)
    ).diff()
    around = (
        _sums(scatter[other], degrees)
        / _sums(sizes[other].float(), degrees).clamp(min=1)[:, None, None]
    )
    return 1 + (outer * (around - scatter / sizes[:, None, None])).sum((1, 2))


def embedding_loss(embedding: Tensor, targets: Targets, background: bool) -> Tensor:
    """The mean over tracks; with `background`, that must point along (1, 0, ..., 0)."""
    each = cosine_loss(at(embedding, targets.points).float(), targets.sizes, targets.neighbours)
    loss = each.sum() / max(len(each), 1)
    if background:
        along = F.normalize(embedding.float(), dim=-1)[..., 0].square()
        step = targets.foreground.shape[-1] // along.shape[-1]
        inside = targets.foreground[:, ::step, ::step]
        known = targets.foreground_weight[:, ::step, ::step] > 0
        for error, where in ((1 - along, known & ~inside), (along, known & inside)):
            loss = loss + (error * where).sum() / where.sum().clamp(min=1)
    return loss


def total_loss(first: Tensor, output: Output, targets: Targets, first_weight: float) -> Tensor:
    """`first` is the first hourglass's embedding."""
    background = output.foreground is None
    embedding = first_weight * embedding_loss(first, targets, background)
    embedding = embedding + embedding_loss(output.embedding, targets, background)
    if output.foreground is None or output.heads is None:
        return embedding
    logit = output.foreground.float()
    foreground = (F.softplus(logit) - logit * targets.foreground) * targets.foreground_weight
    found = at(output.heads, targets.points).float()
    errors = F.smooth_l1_loss(found, targets.heads, reduction="none", beta=0.05)
    logits = slice(heads.NEWBORN, heads.DIVIDING + 1)
    errors[:, logits] = F.softplus(found[:, logits]) - found[:, logits] * targets.heads[:, logits]
    return (
        EMBEDDING_WEIGHT * embedding
        + FOREGROUND_WEIGHT * foreground.mean()
        + (errors * targets.head_weight).sum()
    )
