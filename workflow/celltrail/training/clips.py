"""Labelled clips, and random views of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

UNKNOWN = -1
"""Label of a pixel that may be cell or background."""
LIKELY_EMPTY = -2
"""Label of a pixel that no one looked at, and that the starting model takes for background."""


@dataclass
class Clip:
    """Frames at the network's scale, with what is known of them."""

    images: Sequence[np.ndarray] | np.ndarray  # (frame, y, x): linear, median 0, contrast 1
    labels: Sequence[np.ndarray] | np.ndarray  # (frame, y, x): track, 0 or UNKNOWN
    diameter: float
    births: dict[int, tuple[int, int]] = field(default_factory=dict)  # daughter: (mother, frame)
    knows_births: bool = True  # whether `births` is complete
    knows_mothers: bool = True  # whether mothers look as they do before a real division
    guessed: frozenset[int] = frozenset()  # frames whose outlines are a model's
    solids: np.ndarray | None = None
    """Where the frames are slices of a stack, each with its neighbours: (frame, track, 4), each cell's
    centre, in z from that slice, and its radius; NaN if it is known only in the slice."""


def view_matrix(
    rng: np.random.Generator, centre: np.ndarray, side: int, zoom: float, turn: bool = True
) -> np.ndarray:
    """An affine map from a square of `side` pixels to the source round `centre` (y, x)."""
    angle = rng.uniform(0, 2 * np.pi) if turn else rng.integers(4) * np.pi / 2
    squeeze = rng.lognormal(0, 0.08)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation * [squeeze, rng.choice([-1, 1]) / squeeze] / zoom
    return np.c_[linear, centre[::-1] - linear.sum(1) * (side - 1) / 2]


def warp(
    image: np.ndarray, labels: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sample both at (y, x). Past the edge the image is mirrored and the labels are unknown."""
    # Linear interpolation would blur every clip, and the network would outline sharp cells too tightly.
    pixels = cv2.remap(
        np.asarray(image, np.float32), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    ids = cv2.remap(np.asarray(labels, np.float32), x, y, cv2.INTER_NEAREST, borderValue=UNKNOWN)
    return pixels, ids.astype(np.int32)


def view(
    rng: np.random.Generator,
    clip: Clip,
    frames: Sequence[int],
    side: int,
    zoom: float,
    centre: np.ndarray | None = None,
    elastic: float = 0.04,
    turn: bool = True,
) -> Clip:
    """A turned, scaled and elastically bent crop of some frames, which must be evenly spaced."""
    shape = np.array(clip.images[0].shape)
    room = np.maximum(shape - side / zoom, 0)
    if centre is None:
        centre = rng.random(2) * shape
    centre = np.clip(centre, (shape - room - 1) / 2, (shape + room - 1) / 2)
    matrix = view_matrix(rng, centre, side, zoom, turn).astype(np.float32)
    rows, columns = np.indices((side, side), np.float32)
    bends = rng.standard_normal((4, 4, 2), np.float32) * np.float32(elastic * clip.diameter)
    bend = cv2.resize(bends, (side, side), interpolation=cv2.INTER_CUBIC)
    x, y = (
        matrix[i, 0] * columns + matrix[i, 1] * rows + matrix[i, 2] + bend[..., i] for i in (0, 1)
    )
    shake = rng.normal(0, 2.0 * (rng.random() < 0.2), (len(frames), 2)).astype(np.float32)
    pairs = [
        warp(clip.images[t], clip.labels[t], x + dx, y + dy)
        for t, (dx, dy) in zip(frames, shake, strict=True)
    ]
    step = max(frames[1] - frames[0], 1) if len(frames) > 1 else 1
    births = {
        daughter: (mother, -((frames[0] - frame) // step))
        for daughter, (mother, frame) in clip.births.items()
        if frames[0] < frame <= frames[-1] + step
    }
    images, labels = (np.stack(part) for part in zip(*pairs, strict=True))
    guessed = frozenset(i for i, t in enumerate(frames) if t in clip.guessed)
    return replace(
        clip,
        images=images,
        labels=labels,
        diameter=clip.diameter * zoom,
        births=births,
        guessed=guessed,
    )
