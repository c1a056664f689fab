"""Tables of links, whose `source` and `target` are rows of cells; and the candidates for links."""

from collections.abc import Sequence

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import key_pairs, near_pairs, pair_keys, rank_within
from celltrail.core.masks import Layers
from celltrail.core.table import Table, take

RIVALS = 5
"""A link is a candidate if it is among this many nearest of its source or of its target."""


def no_links() -> Table:
    ends = {name: np.zeros(0, np.int32) for name in ("source", "target")}
    return ends | {name: np.zeros(0, np.float32) for name in ("similarity", "overlap")}


def renumber(links: Table, sources: np.ndarray, targets: np.ndarray) -> Table:
    """Links between other rows; those with an end that maps to -1 are dropped."""
    moved = links | {
        "source": sources[links["source"]].astype(np.int32),
        "target": targets[links["target"]].astype(np.int32),
    }
    return take(moved, (moved["source"] >= 0) & (moved["target"] >= 0))


def look_up(
    links: Table, column: str, source: np.ndarray, target: np.ndarray, missing: float
) -> np.ndarray:
    """The column's value in the row of `links` with that source and target."""
    if not len(links["source"]):
        return np.full(len(source), missing)
    keys, wanted = pair_keys(links["source"], links["target"]), pair_keys(source, target)
    order = np.argsort(keys, kind="stable")
    rows = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[rows] == wanted, links[column][rows], missing)


def candidate_links(
    before: Cells,
    after: Cells,
    drift: np.ndarray,
    back: np.ndarray,
    reach: float,
    spacing: Sequence[float],
    layers: Layers = None,
    rivals: int = RIVALS,
) -> Table:
    """source, target and overlap, for cells of two frames at most `reach` apart.

    `drift`, for all or for each later cell, is how far the scene moved between the frames. `back`
    (cell, axis) takes each later cell to where it is expected in the earlier frame; the IoU is
    measured there. With `layers`, many pairs of frames are done at once.
    """
    here, there = before["centre"] * spacing, (after["centre"] - drift) * spacing
    if layers:
        here[:, 0] += layers[0] * 1e6
        there[:, 0] += layers[1] * 1e6
    i, j = near_pairs(here, there, reach)
    distance = np.linalg.norm(here[i] - there[j], axis=1)
    near = np.minimum(rank_within(i, -distance), rank_within(j, -distance)) < rivals
    a, b, shared = before.masks.overlaps(after.masks.moved(back), layers)
    overlaps = {
        "source": a,
        "target": b,
        "iou": shared / (before["area"][a] + after["area"][b] - shared),
    }
    keys = np.union1d(pair_keys(i[near], j[near]), pair_keys(a, b))
    i, j = (rows.astype(np.int32) for rows in key_pairs(keys))
    return {
        "source": i,
        "target": j,
        "overlap": look_up(overlaps, "iou", i, j, 0).astype(np.float32),
    }
