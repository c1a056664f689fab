"""The cosine embedding loss, and the losses of the other heads."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from celltrail import heads
from celltrail.network.hourglass import Output


class Targets(NamedTuple):
    """What to teach for a batch of clips. A point is a square of the output grid inside a cell."""

    foreground: Tensor  # (frame * clip, y, x): 1 inside cells
    foreground_weight: Tensor  # likewise; 0 where nothing is known
    points: Tensor  # (point,): flat index into (frame * clip, grid y, grid x), clip after clip
    heads: Tensor  # (point, heads.COUNT)
    head_weight: Tensor  # likewise
    instances: list[Tensor]  # for each clip, (its points,): the instance, from 0
    neighbours: list[Tensor]  # for each clip, (instance, instance): 1 where two must differ


def cosine_loss(embedding: Tensor, instance: Tensor, neighbours: Tensor) -> Tensor:
    """For each instance i with mean embedding m, over points' embeddings e of shape (point, d):

    mean of 1 - cos²(m, e) over i's points  +  mean of cos²(m, e) over its neighbours' points.
    """
    unit = F.normalize(embedding)
    zeros = unit.new_zeros(len(neighbours), unit.shape[1])
    mean = F.normalize(zeros.index_add(0, instance, unit))
    sizes = torch.bincount(instance, minlength=len(neighbours)).to(unit.dtype)
    # totals[j, i] sums cos²(m_i, e) over the points of j.
    totals = torch.zeros_like(neighbours).index_add(0, instance, (unit @ mean.T).square())
    own = 1 - totals.diagonal() / sizes
    return own + (totals * neighbours).sum(0) / (sizes @ neighbours).clamp(min=1)


def _at(maps: Tensor, points: Tensor) -> Tensor:
    return maps.flatten(0, 2).index_select(0, points).float()


def embedding_loss(embedding: Tensor, targets: Targets, background: bool) -> Tensor:
    """The mean over instances; with `background`, that must point along (1, 0, ..., 0)."""
    parts = _at(embedding, targets.points).split([len(i) for i in targets.instances])
    each = torch.cat(list(map(cosine_loss, parts, targets.instances, targets.neighbours)))
    loss = each.sum() / max(len(each), 1)
    if background:
        along = F.normalize(embedding.float(), dim=-1)[..., 0].square()
        step = targets.foreground.shape[-1] // along.shape[-1]
        inside = targets.foreground[:, ::step, ::step] > 0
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
    found = _at(output.heads, targets.points)
    errors = F.smooth_l1_loss(found, targets.heads, reduction="none", beta=0.05)
    logits = slice(heads.NEWBORN, heads.DIVIDING + 1)
    errors[:, logits] = F.softplus(found[:, logits]) - found[:, logits] * targets.heads[:, logits]
    return 0.3 * embedding + 3 * foreground.mean() + (errors * targets.head_weight).sum()
