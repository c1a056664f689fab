"""Draw a cell in each frame that a link skips, where there is room."""

from collections import defaultdict

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import pick
from celltrail.core.lineage import child_counts
from celltrail.core.masks import Masks
from celltrail.stages.lineage import shapes
from celltrail.stages.lineage.graph import Scene, edited


def _missed(cells: Cells, targets: np.ndarray | bool) -> dict[int, list[tuple[int, int]]]:
    """For each frame, the rows (origin, target) between which a cell is missing there."""
    source, frames = cells["source"], cells["frame"]
    children = child_counts(source)
    missed = defaultdict(list)
    for target in np.flatnonzero(targets & (source >= 0) & (frames - frames[source] > 1)).tolist():
        origin = int(source[target])
        between = origin, target
        if children[origin] == 2:
            # It is the mother that was missed, until her first daughter shows.
            if origin in source[origin:target]:
                continue
            between = origin, origin
        for t in range(frames[origin] + 1, frames[target]):
            missed[t].append(between)
    return missed


def _interpolated(
    cells: Cells, origins: np.ndarray, targets: np.ndarray, t: int, scene: Scene
) -> Masks:
    """The larger mask of each pair, where a steady walk from one to the other is in frame t."""
    frames = cells["frame"]
    share = (t - frames[origins]) / np.maximum(frames[targets] - frames[origins], 1)
    start, stop = (cells["centre"][rows] - scene.drift[frames[rows]] for rows in (origins, targets))
    place = start + (stop - start) * share[:, None] + scene.drift[t]
    larger = np.where(cells["area"][targets] > cells["area"][origins], targets, origins)
    return cells.masks.take(larger).moved(place - cells["centre"][larger])


def fill_gaps(
    cells: Cells, scene: Scene, links: np.ndarray | bool = True, keep_clear: Cells | None = None
) -> Cells:
    """The cells with the drawn ones linked in; with `links` (cell,), only before those cells. Nothing is
    drawn that would touch `keep_clear`."""
    latest = np.arange(len(cells))  # for each cell, the last one drawn after it so far, or itself
    new, count = [], len(cells)
    for t, pairs in sorted(_missed(cells, links).items()):
        origins, targets = np.array(pairs).T
        wanted = _interpolated(cells, origins, targets, t, scene)
        drawn, which = shapes.into_free_space(wanted, cells.masks.take(cells.rows(t)), scene, t)
        if keep_clear:
            removed = keep_clear.masks.take(np.flatnonzero(keep_clear["frame"] == t))
            clear = np.delete(np.arange(len(drawn)), drawn.masks.overlaps(removed)[0])
            drawn, which = drawn.take(clear), which[clear]
        drawn["source"][:] = latest[origins[which]]
        drawn["sure_before"][:] = cells["sure_before"][targets[which]]
        latest[origins[which]] = count + np.arange(len(drawn))
        count += len(drawn)
        new.append(drawn)
    if not new:
        return cells
    relinked = Cells(cells.table | {"source": pick(latest, cells["source"], -1)}, cells.masks)
    return edited(relinked, np.zeros(len(cells), bool), new)[0]
