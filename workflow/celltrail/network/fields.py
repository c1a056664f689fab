"""From the network's dense output to `Field`s, which keep only what may be a cell's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from celltrail.core import heads
from celltrail.core.frames import EMBEDDING_STEPS, HEAD_STEPS, LOGIT_STEPS, Field

LEAST_LOGIT = -1.5
"""Pixels less likely than this to be a cell's are not kept as points."""
LOGITS = (-3, 4)
"""They are clipped to this, so that plain background and the inside of cells compress to nothing."""


class Maps(NamedTuple):
    """The network's output for some tiles, as int8."""

    foreground: np.ndarray  # (tile, y, x) logit, in LOGIT_STEPS
    embedding: np.ndarray  # (tile, grid y, grid x, d), of any length
    heads: np.ndarray | None  # (tile, grid y, grid x, head), in HEAD_STEPS


def carried(
    jolt: np.ndarray, height: int, shape: Sequence[int]
) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The part of a state of that shape (y, x) that a jolt leaves in sight, and its new place.
    `height` is the input's."""
    steps = np.rint(jolt * shape[0] / height).clip(np.negative(shape), shape).astype(int).tolist()
    before, after = (
        tuple(
            slice(max(way * s, 0), n + min(way * s, 0)) for s, n in zip(steps, shape, strict=True)
        )
        for way in (-1, 1)
    )
    return before, after


def fields(
    maps: Maps, images: np.ndarray, frame: int, boxes: np.ndarray, glow: float
) -> list[Field]:
    """`images` (tile, y, x) is the input, which is padded past the size of the `boxes`."""
    grid, found = images.shape[1] // maps.embedding.shape[1], []
    height, width = (boxes[0, 2:] - boxes[0, :2]).tolist()
    logits = maps.foreground.clip(int(LOGITS[0] * LOGIT_STEPS), int(LOGITS[1] * LOGIT_STEPS))
    logits[:, height:], logits[:, :, width:] = -127, -127
    rows = reduce(np.maximum, (logits[:, y::grid] for y in range(grid)))
    highest = reduce(np.maximum, (rows[..., x::grid] for x in range(grid)))
    for i, is_point in enumerate(highest > int(LEAST_LOGIT * LOGIT_STEPS)):
        points = np.flatnonzero(is_point)
        embedding = maps.embedding[i].reshape(is_point.size, -1).take(points, 0).astype(np.float32)
        length = np.sqrt(np.einsum("nd,nd->n", embedding, embedding)) + np.float32(1e-6)
        embedding *= (np.float32(EMBEDDING_STEPS) / length)[:, None]
        if maps.heads is None:
            told = np.zeros((len(points), heads.COUNT), np.int8)
            told[:, [heads.NEWBORN, heads.DIVIDING]] = heads.UNSEEN * HEAD_STEPS
        else:
            told = maps.heads[i].reshape(is_point.size, -1).take(points, 0)
            # Only their means over a cell are used, and their last two bits are noise that would
            # make up a twelfth of the store.
            signs = told[:, heads.NEWBORN : heads.DIVIDING + 1]
            signs[:] = (np.minimum(signs, 125) + 2) & -4
        found.append(
            Field(
                frame,
                boxes[i],
                grid,
                logits[i, :height, :width],
                is_point[: -(-height // grid), : -(-width // grid)],
                np.rint(embedding, out=embedding).astype(np.int8),
                told,
                images[i, ::grid, ::grid].ravel().take(points),
                glow,
            )
        )
    return found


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
