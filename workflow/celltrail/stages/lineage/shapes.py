"""New masks from old: join, split, and draw into free space."""

import numpy as np

from celltrail.core.cells import EVIDENCE, Cells
from celltrail.core.masks import Masks
from celltrail.stages.lineage.graph import Scene, undecided


def touch(cells: Cells, a: np.ndarray, b: np.ndarray, scene: Scene, gap: float = 2) -> np.ndarray:
    """Whether the cells of each pair are at most that many pixels apart."""
    steps = np.diag(np.ceil(max(gap, 2) / np.array(scene.spacing)))
    steps, pair = np.r_[steps, -steps], np.arange(len(a))
    around = cells.masks.take(np.tile(b, len(steps))).moved(steps.repeat(len(a), 0))
    return np.isin(pair, cells.masks.take(a).overlaps(around, (pair, np.tile(pair, len(steps))))[0])


def joined(cells: Cells, pairs: np.ndarray, scene: Scene) -> Cells:
    """One cell for each pair of rows, (n, 2)."""
    parts = cells.masks.take(pairs.ravel())
    masks = Masks(parts.runs, parts.counts.reshape(-1, 2).sum(1, np.int32))
    shares = cells["area"][pairs] / cells["area"][pairs].sum(1, keepdims=True)
    evidence = {name: np.einsum("np...,np->n...", cells[name][pairs], shares) for name in EVIDENCE}
    return undecided(Cells.of(masks, cells["frame"][pairs[:, 0]], **evidence), scene, redrawn=True)


def split(
    cells: Cells, row: int, centres: np.ndarray, scene: Scene, spreads: np.ndarray | float = 0
) -> Cells | None:
    """Share a cell's pixels between two ellipsoids, of `centres` (2, axis) and covariances
    `spreads` (2, axis, axis); without those, each goes to the nearer centre."""
    pixels = cells.masks.take([row]).pixels()[1]
    offsets = pixels - centres[:, None]
    inverse = np.linalg.inv(spreads + np.diag(np.power(scene.spacing, -2.0)))
    side = (offsets @ inverse * offsets).sum(2).argmin(0)
    if side.min() == side.max():
        return None
    masks = Masks.join([Masks.from_pixels(pixels[side == k]) for k in (0, 1)])
    seen = {name: cells[name][row] for name in ("quality", "whole", "brightness")}
    return undecided(Cells.of(masks, cells["frame"][row], **seen), scene, redrawn=True)


def into_free_space(
    wanted: Masks, taken: Masks, scene: Scene, frame: int
) -> tuple[Cells, np.ndarray]:
    """The wanted masks less what is taken or outside, as filled-in cells; and which they are.
    One with less than a third of its area left is not drawn."""
    shape, (owner, pixels) = scene.shape, wanted.pixels()
    inside = ((pixels >= 0) & (pixels < shape)).all(1)
    owner, pixels = owner[inside], pixels[inside]
    image = np.zeros(shape, np.int32)
    image[tuple(pixels.T)] = owner + 1
    image.ravel()[taken.take(np.unique(taken.overlaps(wanted)[0])).flat_pixels(shape)[1]] = 0
    # Only the lines that were drawn in are searched for runs.
    lines = np.unique(np.ravel_multi_index(tuple(pixels.T[:-1]), shape[:-1]))
    found, ids = Masks.from_image(image.reshape(-1, shape[-1])[lines])
    runs = np.column_stack(
        [*np.unravel_index(lines[found.runs[:, 0]], shape[:-1]), found.runs[:, 1:]]
    )
    masks = Masks(runs.astype(np.int16), found.counts)
    enough = np.flatnonzero(3 * masks.areas() >= wanted.areas()[ids - 1])
    return undecided(Cells.of(masks.take(enough), frame), scene, filled=True), ids[enough] - 1
