"""New masks from old: join, split, and draw into free space."""

from collections.abc import Sequence

import numpy as np

from celltrail.frames import EVIDENCE, Cells
from celltrail.masks import Masks
from celltrail.stages.lineage.graph import undecided


def touch(cells: Cells, a: int, b: int) -> bool:
    around = cells.masks.take([b] * 4).moved(np.array([[0, 2], [0, -2], [2, 0], [-2, 0]]))
    return len(cells.masks.take([a]).overlaps(around)[0]) > 0


def joined(cells: Cells, pairs: np.ndarray) -> Cells:
    """One cell for each pair of rows, (n, 2)."""
    parts = cells.masks.take(pairs.ravel())
    masks = Masks(parts.runs, parts.counts.reshape(-1, 2).sum(1, np.int32))
    evidence = {name: np.average(cells[name][pairs], 1, cells["area"][pairs]) for name in EVIDENCE}
    return undecided(Cells.of(masks, cells["frame"][pairs[:, 0]], **evidence), redrawn=True)


def split(cells: Cells, row: int, centres: np.ndarray, spreads: np.ndarray) -> Cells | None:
    """Share a cell's pixels between two ellipses, of `centres` (2, 2) and covariances (2, 3)."""
    pixels = cells.masks.take([row]).pixels()[1]
    dy, dx = (pixels[:, None] - centres).transpose(2, 0, 1)
    yy, yx, xx = (spreads + [1, 0, 1]).T
    side = ((xx * dy * dy - 2 * yx * dy * dx + yy * dx * dx) / (yy * xx - yx * yx)).argmin(1)
    if side.min() == side.max():
        return None
    masks = Masks.join([Masks.from_pixels(pixels[side == k]) for k in (0, 1)])
    seen = {name: cells[name][row] for name in ("quality", "brightness")}
    return undecided(Cells.of(masks, cells["frame"][row], **seen), redrawn=True)


def into_free_space(
    wanted: Masks, taken: Masks, shape: Sequence[int], frame: int
) -> tuple[Cells, np.ndarray]:
    """The wanted masks less what is taken or outside, as filled-in cells; and which they are.
    One with less than a third of its area left is not drawn."""
    owner, pixels = wanted.pixels()
    inside = ((pixels >= 0) & (pixels < shape)).all(1)
    owner, pixels = owner[inside], pixels[inside]
    image = np.zeros(shape, np.int32)
    image[tuple(pixels.T)] = owner + 1
    image.ravel()[taken.take(np.unique(taken.overlaps(wanted)[0])).flat_pixels(shape[1])[1]] = 0
    rows = np.unique(pixels[:, 0])
    masks, ids = Masks.from_image(image[rows])
    masks.runs[:, 0] = rows[masks.runs[:, 0]]
    enough = np.flatnonzero(3 * masks.areas() >= wanted.areas()[ids - 1])
    return undecided(Cells.of(masks.take(enough), frame), filled=True), ids[enough] - 1
