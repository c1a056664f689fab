"""Decide the links, mend the masks that they show to be wrong, and decide again."""

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import marked, rank_within
from celltrail.core.lineage import chain_heads, child_counts, same_track
from celltrail.core.links import renumber
from celltrail.core.params import LineageParams
from celltrail.core.table import Table, stack, take
from celltrail.stages.lineage import joint, repair
from celltrail.stages.lineage.graph import Scene, edited, links_between

MENDINGS = 2
"""Most times that masks are mended and links decided again."""
PLAIN_OVERLAP = 0.25
"""IoU from which the `overlap` method joins a mended cell to its best match."""


def _decide(
    cells: Cells, links: Table, scene: Scene, params: LineageParams, given: bool, barren: np.ndarray
) -> None:
    """Set the cells' `source` and `speck` afresh, in place."""
    plain = take(links, links["joined"])
    cells["source"][:], cells["speck"][:] = -1, False
    cells["source"][plain["target"]] = plain["source"]
    if params.method == "joint":
        joint.decide(cells, links, scene, params, drop=not given, barren=barren)
    else:
        from celltrail.stages.lineage.parents import adopt  # its imports are slow

        adopt(cells, scene, params)


def _too_soon(cells: Cells, frames: int) -> np.ndarray:
    """Mothers to bar: of two divisions less than `frames` apart in one line, the less likely."""
    source = cells["source"]
    mothers = np.flatnonzero(child_counts(source) == 2)
    grandmothers = source[chain_heads(same_track(source)[0])[mothers]]
    soon = (grandmothers >= 0) & (cells["frame"][mothers] - cells["frame"][grandmothers] < frames)
    children_newborn = np.bincount(source[source >= 0], cells["newborn"][source >= 0], len(cells))
    signs = children_newborn + cells["dividing"]
    return np.where(signs[mothers] < signs[grandmothers], mothers, grandmothers)[soon]


def _relink(
    cells: Cells, links: Table, fresh: np.ndarray, scene: Scene, params: LineageParams
) -> Table:
    """The links, and candidates for the cells marked `fresh`."""
    plain = take(links, links["joined"])
    tails, heads = (~marked(len(cells), plain[end]) for end in ("source", "target"))
    new = stack(
        [
            links_between(cells, np.flatnonzero(before), np.flatnonzero(after), range(1, 2), scene)
            for before, after in ((fresh, heads), (tails & ~fresh, fresh))
        ]
    )
    best = np.maximum(*(rank_within(new[end], new["overlap"]) for end in ("source", "target"))) == 0
    new["joined"] = best & (new["overlap"] > PLAIN_OVERLAP) & (params.method == "overlap")
    return stack([links, new])


def settle(cells: Cells, links: Table, scene: Scene, params: LineageParams, given: bool) -> Cells:
    """The mended cells, each with its `source`, and without the specks."""
    barren = np.zeros(len(cells), bool)
    _decide(cells, links, scene, params, given, barren)
    for mending in range(1, MENDINGS + 1):
        count = len(cells)
        gone, new = np.zeros(count, bool), list[Cells]()
        if params.repair and not given:
            gone, new = repair.mend(cells, scene, params)
        soon = _too_soon(cells, params.min_cycle if params.method == "joint" else 0)
        if not new and not len(soon):
            break
        # Mending may do away with a false division, so barring it waits for the last chance.
        barren[soon] = mending == MENDINGS or not new
        cells, rows = edited(cells, gone, new)
        barren = marked(len(cells), rows[:count][barren])
        fresh = marked(len(cells), rows[count:])
        links = _relink(cells, renumber(links, rows, rows), fresh, scene, params)
        _decide(cells, links, scene, params, given, barren)
    return edited(cells, cells["speck"])[0]
