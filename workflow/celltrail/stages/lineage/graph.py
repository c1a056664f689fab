"""The lineage while it is being decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.geometry import ball_area
from celltrail.core.lineage import child_counts
from celltrail.core.links import RIVALS, candidate_links, no_links, renumber
from celltrail.core.table import Table, stack

STATE = {
    "source": np.int64(-1),  # row of the same cell, or its mother, in an earlier frame
    "sure_before": np.float32(1),  # probability of that source, or of having none
    "sure_after": np.float32(1),  # likewise, of what follows the cell
    "speck": np.False_,  # to be dropped
    "redrawn": np.False_,  # split or joined here
    "filled": np.False_,
    "dead": np.False_,
    # The rest serves corrections.
    "barren": np.False_,  # may not divide
    "number": np.int32(0),  # of its track, as the user knows it
    "tag": np.int32(0),  # by which two cells that must stay apart are found again
}


@dataclass(frozen=True)
class Scene:
    shape: Sequence[int]
    spacing: Sequence[float]
    diameter: float  # of the cells that were found
    reach: float  # longest step, or 0 to follow the cells' speed
    drift: np.ndarray  # (frame, axis)
    usable: np.ndarray  # (frame,)

    @cached_property
    def seen(self) -> np.ndarray:
        """The usable frames."""
        return np.flatnonzero(self.usable)

    @cached_property
    def clock(self) -> np.ndarray:
        """For each frame, its place among the usable ones."""
        return np.cumsum(self.usable) - 1

    @property
    def usual_area(self) -> float:
        return ball_area(self.diameter, self.spacing)

    def length(self, vectors: np.ndarray) -> np.ndarray:
        return np.linalg.norm(vectors * self.spacing, axis=-1)


def stain(cells: Cells) -> np.ndarray | None:
    """The cells' brightness, if it measures a stain: if nearly all are brighter than the background."""
    seen = cells["brightness"][np.isfinite(cells["brightness"])]
    return cells["brightness"].clip(0.003) if len(seen) and np.mean(seen > 0) > 0.95 else None


def open_slots(source: np.ndarray) -> np.ndarray:
    """(2, cell): whether a cell has nothing before it, and nothing after it."""
    return np.stack([source < 0, child_counts(source) == 0])


def undecided(cells: Cells, scene: Scene, **state: bool) -> Cells:
    """The cells with the columns of `STATE`, at their initial values unless given; and with their
    `spread`, the pixels' covariance, and `margin`, from the outline to the nearest edge of the image."""
    columns = {name: np.full(len(cells), value) for name, value in (STATE | state).items()}
    boxes = cells.masks.boxes()
    columns["margin"] = (np.minimum(boxes[:, 0], scene.shape - boxes[:, 1]) * scene.spacing).min(1)
    columns["spread"] = cells.masks.moments()[1].astype(np.float32)
    return Cells(cells.table | columns, cells.masks)


def edited(cells: Cells, gone: np.ndarray, new: Sequence[Cells] = ()) -> tuple[Cells, np.ndarray]:
    """Without the rows marked `gone` and with the new cells, in order of frames again.

    Also maps the old rows, and after them the new cells, to their rows now: -1 if gone. A last
    element maps -1 to itself.
    """
    both = Cells.join([cells, *new])
    kept = np.flatnonzero(~np.pad(gone, (0, len(both) - len(cells))))
    kept = kept[np.argsort(both["frame"][kept], kind="stable")]
    rows = np.full(len(both) + 1, -1)
    rows[kept] = np.arange(len(kept))
    result = both.take(kept)
    result.table["source"] = rows[result["source"]]
    return result, rows


def links_between(
    cells: Cells,
    tails: np.ndarray,
    heads: np.ndarray,
    steps: range,
    scene: Scene,
    flow: np.ndarray | None = None,
    own: np.ndarray | None = None,
    rivals: int = RIVALS,
) -> Table:
    """Candidate links from the rows `tails` to the rows `heads`, that many usable frames later.

    `flow` and `own`, (cell, axis), are the pixels that a cell is expected to have moved in a frame:
    with its neighbours, and beyond that.
    """
    found = [no_links()]
    before, after = cells.take(tails), cells.take(heads)
    now, then = scene.clock[before["frame"]], scene.clock[after["frame"]]
    for step in steps:
        drift = scene.drift[after["frame"]] - scene.drift[scene.seen[(then - step).clip(0)]]
        drift = drift if flow is None else drift + step * flow[heads]
        back = -drift if own is None else -drift - own[heads]
        links = candidate_links(
            before, after, drift, back, scene.reach, scene.spacing, (now, then - step), rivals
        )
        links["similarity"] = np.full(len(links["source"]), np.nan, np.float32)
        found.append(renumber(links, tails, heads))
    return stack(found)
