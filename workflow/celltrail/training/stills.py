"""Clips made from one labelled frame, by moving and warping its cells and dividing some."""

import cv2
import numpy as np

from celltrail.training.clips import Clip, warp
from celltrail.training.simulate.filters import blur, smooth_noise


def _divide(
    rng: np.random.Generator, image: np.ndarray, labels: np.ndarray, mother: int, first: int
) -> None:
    """Replace the mother, in place, by two smaller copies labelled `first` and `first + 1`."""
    mask = (labels == mother).astype(np.float32)
    pixels = np.argwhere(mask)
    centre, radius = pixels.mean(0), np.sqrt(len(pixels) / np.pi)
    cover = (
        np.minimum(blur(cv2.dilate(mask, np.ones((3, 3), np.uint8)), 1.0) * 2, 1) * (labels <= 0)
        + mask
    )
    empty = (labels <= 0) * (1 - cover)
    background = blur(image * empty.astype(np.float32), radius) / (
        blur(empty.astype(np.float32), radius) + 1e-3
    )
    cell = (image - background) * cover
    image -= cell
    labels[mask > 0] = 0
    angle = rng.uniform(0, 2 * np.pi)
    step = np.array([np.sin(angle), np.cos(angle)]) * radius * rng.uniform(0.75, 1.4)
    for daughter, place in enumerate((centre + step, centre - step), first):
        matrix = cv2.getRotationMatrix2D(
            centre[::-1].tolist(), rng.uniform(0, 360), rng.uniform(0.62, 0.75)
        )
        matrix[:, 2] += (place - centre)[::-1]
        free = labels <= 0
        image += cv2.warpAffine(cell.astype(np.float32), matrix, image.shape[::-1]) * free
        labels[free & (cv2.warpAffine(mask, matrix, image.shape[::-1]) > 0.5)] = daughter


def animate(rng: np.random.Generator, still: Clip, frames: int) -> Clip:
    """`still` has one frame. Each cell wanders on its own, and drags its surroundings along."""
    image, labels = np.array(still.images[0]), np.array(still.labels[0])
    size, top = still.diameter, max(int(labels.max()), 0)
    speed = size * np.exp(rng.uniform(np.log(0.006), np.log(0.16)))
    paths = np.zeros((top + 3, 2), np.float32)
    rows, columns = np.indices(image.shape, np.float32)
    births: dict[int, tuple[int, int]] = {}
    division = rng.integers(1, frames) if rng.random() < 0.25 else -1
    images, masks = [], []
    for t in range(frames):
        if t == division and (present := np.unique(labels[labels > 0])).size:
            mother = int(rng.choice(present))
            _divide(rng, image, labels, mother, top + 1)
            births = {top + 1: (mother, t), top + 2: (mother, t)}
            paths[top + 1 :] = paths[mother]
        if t:
            paths = 0.7 * paths + rng.standard_normal(paths.shape, np.float32) * np.float32(speed)
        inside = (labels > 0).astype(np.float32)
        weight = blur(inside, size * 0.35) + 0.02
        dy, dx = (
            blur(path[labels.clip(0)] * inside, size * 0.35) / weight
            + smooth_noise(rng, image.shape, size) * np.float32(0.2 * speed)
            for path in paths.T
        )
        moved, ids = warp(image, labels, columns + dx, rows + dy)
        images.append(moved)
        masks.append(ids)
    # A mother here shows no sign of mitosis, so the clip says nothing of who is about to divide.
    return Clip(np.stack(images), np.stack(masks), size, births, knows_mothers=False)
