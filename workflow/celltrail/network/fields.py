"""From the network's dense output to `Field`s, which keep only what may be a cell's."""

from dataclasses import replace
from functools import reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from celltrail.core import heads
from celltrail.core.frames import EMBEDDING_STEPS, HEAD_STEPS, LOGIT_STEPS, Field
from celltrail.network.hourglass import Output, at

LEAST_LOGIT = -1.5
"""Pixels less likely than this to be a cell's are not kept as points."""


def _quantised(values: Tensor, steps: float) -> Tensor:
    return (values * steps).round_().clamp_(-127, 127).to(torch.int8)


def _foreground(output: Output, grid: int) -> Tensor:
    """A network without heads points its background along the embedding's first axis."""
    if output.foreground is not None:
        return output.foreground
    along = F.normalize(output.embedding.float(), dim=-1)[..., 0].square()
    return ((0.5 - along) * 12).repeat_interleave(grid, 1).repeat_interleave(grid, 2)


def _on_host(*tensors: Tensor) -> list[np.ndarray]:
    copies = [tensor.to("cpu", non_blocking=True) for tensor in tensors]
    if tensors[0].is_cuda:
        torch.cuda.synchronize()
    return [copy.numpy() for copy in copies]


def fields(
    output: Output, images: Tensor, frame: int, boxes: np.ndarray, glow: float
) -> list[Field]:
    """`images` (tile, y, x) is the int8 input, which is padded past the size of the `boxes`."""
    grid = images.shape[1] // output.embedding.shape[1]
    height, width = (boxes[0, 2:] - boxes[0, :2]).tolist()
    # Clipped, so that plain background and the inside of cells compress to nothing.
    logit = _quantised(_foreground(output, grid).clamp(-3, 4), LOGIT_STEPS)
    logit[:, height:], logit[:, :, width:] = -127, -127
    rows = reduce(torch.maximum, logit.unflatten(1, (-1, grid)).unbind(2))
    is_point = reduce(torch.maximum, rows.unflatten(2, (-1, grid)).unbind(3)) > int(
        LEAST_LOGIT * LOGIT_STEPS
    )
    points = is_point.flatten().nonzero()[:, 0]
    embedding = F.normalize(at(output.embedding, points).float())
    if output.heads is None:
        values = embedding.new_zeros(len(points), heads.COUNT)
        values[:, [heads.NEWBORN, heads.DIVIDING]] = heads.UNSEEN
    else:
        values = at(output.heads, points).float()
    logits, are_points, *columns = _on_host(
        logit,
        is_point,
        _quantised(embedding, EMBEDDING_STEPS),
        _quantised(values, HEAD_STEPS),
        at(images[:, ::grid, ::grid], points),
    )
    ends = np.cumsum([np.count_nonzero(tile) for tile in are_points])
    return [
        Field(
            frame,
            box,
            grid,
            logits[i, :height, :width],
            are_points[i, : -(-height // grid), : -(-width // grid)],
            embeddings,
            told,
            pixels,
            glow,
        )
        for i, (box, embeddings, told, pixels) in enumerate(
            zip(boxes, *(np.split(column, ends[:-1]) for column in columns), strict=True)
        )
    ]


def piled(slices: list[Field], box: np.ndarray) -> Field:
    """A stack's field, from those of its slices. It was seen alone, and tells nothing of time."""
    maps = {
        name: np.stack([getattr(s, name) for s in slices]) for name in ("foreground", "is_point")
    }
    rows = {
        name: np.concatenate([getattr(s, name) for s in slices])
        for name in ("embedding", "heads", "image")
    }
    rows["heads"][:, heads.MOTION] = 0
    rows["heads"][:, [heads.NEWBORN, heads.DIVIDING]] = heads.UNSEEN * HEAD_STEPS
    return replace(slices[0], box=box, **maps, **rows)  # type: ignore[arg-type]
