"""Decide the links, learn the movie's habits from them, mend the masks that they show to be wrong,
and decide again."""

from dataclasses import replace

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import marked, rank_within
from celltrail.core.links import renumber
from celltrail.core.table import Table, stack, take
from celltrail.stages.lineage import repair
from celltrail.stages.lineage.graph import Scene, edited, links_between
from celltrail.stages.lineage.joint import Linker
from celltrail.stages.lineage.parting import until_parted

MENDINGS = 2
"""Most times that masks are mended and links decided again."""
PLAIN_OVERLAP = 0.25
"""IoU from which the `overlap` method joins a mended cell to its best match."""


def _plain(cells: Cells, links: Table) -> np.ndarray:
    source = np.full(len(cells), -1)
    source[links["target"][links["joined"]]] = links["source"][links["joined"]]
    return source


def _mutual(links: Table, score: np.ndarray) -> np.ndarray:
    """Whether each link is the best of both its cells."""
    return np.maximum(*(rank_within(links[end], score) for end in ("source", "target"))) == 0


def _guess(cells: Cells, links: Table, scene: Scene) -> None:
    """For the first round to measure habits on: the cells that are each other's best match."""
    place = cells["centre"] - scene.drift[cells["frame"]]
    distance = scene.length(place[links["target"]] - place[links["source"]]) / scene.diameter
    best = take(links, _mutual(links, 2 * links["overlap"] - distance))
    cells["source"][best["target"]] = best["source"]
    sure = (0.55 + best["overlap"]).clip(max=1)
    cells["sure_before"][best["target"]] = cells["sure_after"][best["source"]] = sure


def _decide(cells: Cells, links: Table, linker: Linker) -> None:
    if linker.params.method == "joint":
        linker.decide(cells, links, _plain(cells, links))
    else:
        from celltrail.stages.lineage.parents import adopt  # its imports are slow

        cells["source"][:] = _plain(cells, links)
        adopt(cells, linker.scene, linker.params)


def _relink(cells: Cells, links: Table, fresh: np.ndarray, scene: Scene) -> Table:
    """For the `overlap` method: the links, and the plain matches of the cells marked `fresh`."""
    plain, scene = take(links, links["joined"]), replace(scene, reach=scene.diameter)
    tails, heads = (~marked(len(cells), plain[end]) for end in ("source", "target"))
    new = stack(
        [
            links_between(cells, np.flatnonzero(before), np.flatnonzero(after), range(1, 2), scene)
            for before, after in ((fresh, heads), (tails & ~fresh, fresh))
        ]
    )
    new["joined"] = _mutual(new, new["overlap"]) & (new["overlap"] > PLAIN_OVERLAP)
    return stack([links, new])


def settle(cells: Cells, links: Table, linker: Linker) -> Cells:
    """The mended cells, each with its `source`, and without the specks."""
    scene, params = linker.scene, linker.params
    if params.method == "joint":
        _guess(cells, links, scene)
        linker.decide(cells, links, _plain(cells, links), first=True)
    _decide(cells, links, linker)
    for mending in range(MENDINGS):
        count = len(cells)
        gone, new = np.zeros(count, bool), list[Cells]()
        if params.repair and not linker.given:
            gone, new = repair.mend(cells, scene, params)
        # The joint method learns from its last round, so it always has a third.
        if not new and (mending or params.method == "overlap"):
            break
        cells, rows = edited(cells, gone, new)
        links = renumber(links, rows, rows)
        if params.method == "overlap":
            links = _relink(cells, links, marked(len(cells), rows[count:]), scene)
        _decide(cells, links, linker)
    cells = edited(cells, cells["speck"])[0]
    mends = params.repair and params.method == "joint" and not linker.given
    return until_parted(cells, scene) if mends else cells
