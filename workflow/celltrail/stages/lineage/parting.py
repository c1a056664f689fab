"""Date each division to the frame in which the sisters part, in a movie where they soon do.

The network may see two halves in a dividing cell some frames before there are two cells, and how many
frames depends on its looks. Where sisters stay in touch, as in a sheet or a colony, nothing changes.
"""

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.lineage import divisions, same_track
from celltrail.stages.lineage import shapes
from celltrail.stages.lineage.graph import Scene, edited

SOON = 3
"""Frames."""
MOST = 0.7
"""Share of the divisions whose sisters must have parted by then."""
CONTACT = 0.06
"""Diameters."""


def until_parted(cells: Cells, scene: Scene) -> Cells:
    """The cells, with sisters joined into their mother for as long as they touch."""
    source, frames = cells["source"], cells["frame"]
    mothers, *sisters = divisions(source)
    after = np.append(same_track(source)[1], -1)
    pairs = [np.array(sisters)]
    for _ in range(SOON):
        pairs.append(after[pairs[-1]])
    a, b = np.stack(pairs, 1)  # (age, division)
    seen = (a >= 0) & (b >= 0) & (frames[a] == frames[b])
    touching = seen & shapes.touch(
        cells, a.ravel(), b.ravel(), scene, CONTACT * scene.diameter
    ).reshape(a.shape)
    age, division = touching.argmin(0), np.arange(len(mothers))
    parts = (seen & ~touching)[age, division]
    if parts.sum() <= MOST * (parts | touching.all(0)).sum():
        return cells
    which, when = np.nonzero((np.arange(SOON + 1)[:, None] < age * parts).T)
    first, second = a[when, which], b[when, which]
    joined = shapes.joined(cells, np.stack([first, second], 1), scene)
    rows = len(cells) + np.arange(len(joined))
    joined["source"][:] = np.where(when == 0, mothers[which], rows - 1)
    last, source, sure = when == age[which] - 1, source.copy(), cells["sure_before"].copy()
    for half in (first, second):
        source[after[half[last]]], sure[after[half[last]]] = rows[last], sure[a[0, which[last]]]
    relinked = Cells(cells.table | {"source": source, "sure_before": sure}, cells.masks)
    return edited(relinked, np.isin(np.arange(len(cells)), [first, second]), [joined])[0]
