"""Everything that might fill the open slots: links, divisions, and dropping a run of cells as a speck.

Each cell has two slots: what came before it, and what comes after. An empty slot is a track's start or end.
"""

from dataclasses import dataclass, replace

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import marked, pair_keys, pick, ranges, rank_within
from celltrail.core.lineage import chain_heads, child_counts
from celltrail.core.links import look_up
from celltrail.core.table import Table, stack, take
from celltrail.network.scorer import Inputs
from celltrail.stages.lineage import features
from celltrail.stages.lineage.graph import links_between
from celltrail.stages.lineage.habits import Habits, norm
from celltrail.stages.lineage.packing import slots_of

KINDS = ("link", "division", "speck")
SURE = 0.9
"""A slot that the last round filled more surely than this is offered no link across a gap."""
MOST_LINKS, GAP_RIVALS = 14, 2
"""Of one cell: its links of all kinds, and its nearest cells in each frame after a gap."""
MOST_PAIRS = (6, 3)
"""Of daughters, for one mother: in the next frame, and after a gap."""


@dataclass
class Options:
    cells: Cells
    run: np.ndarray  # (cell,) the first of its run of links that stay
    is_open: np.ndarray  # (2, cell)
    members: np.ndarray  # (option, 3), as in `packing`
    kind: np.ndarray  # (option,) in `KINDS`, in their order

    def gains(self, scores: dict[str, np.ndarray]) -> np.ndarray:
        """Each option's log odds against leaving its slots empty."""
        empty = np.zeros(self.is_open.size)
        empty[self.is_open.ravel()] = np.r_[scores["start"], scores["end"]]
        own = np.concatenate([scores[kind] for kind in KINDS])
        return own - pick(empty, slots_of(self.members, len(self.run)), 0).sum(1)

    def by_slot(self, values: np.ndarray) -> np.ndarray:
        """(2, cell): the sum over the options that fill each slot."""
        slots = slots_of(self.members, len(self.run)).ravel()
        return np.bincount(slots + 1, values.repeat(3), self.is_open.size + 1)[1:].reshape(2, -1)


def _links(
    h: Habits, known: Table, is_open: np.ndarray, forbidden: np.ndarray, max_gap: int
) -> Table:
    cells, source = h.cells, h.cells["source"]
    across = (source >= 0) & (h.clock - h.clock[source] > 1)
    unsure = np.stack(
        [
            (source < 0) | across | (h.sure < SURE),
            (child_counts(source) == 0)
            | marked(len(cells), source[across])
            | (cells["sure_after"] < SURE),
        ]
    )
    scene = replace(
        h.scene, reach=h.scene.reach or min(2.2 + 4 * h.usual_step, 6) * h.scene.diameter
    )
    flow, own = h.flow / h.unit, (h.expected - h.flow) / h.unit
    heads, tails = map(np.flatnonzero, is_open)
    near = links_between(cells, tails, heads, range(1, 2), scene, flow, own)
    near["similarity"] = look_up(known, "similarity", near["source"], near["target"], np.nan)
    heads, tails = map(np.flatnonzero, is_open & unsure)
    gaps = links_between(cells, tails, heads, range(2, max_gap + 2), scene, flow, rivals=GAP_RIVALS)
    links = stack([near, gaps])
    i, j = links["source"], links["target"]
    closeness = links["overlap"] - norm(h.place[j] - h.place[i]) - 0.3 * h.clock[j]
    kept = (rank_within(i, closeness) < MOST_LINKS) & ~np.isin(
        pair_keys(i, j), pair_keys(*forbidden.T)
    )
    return take(links, np.flatnonzero(kept)[np.argsort(i[kept], kind="stable")])


def _daughter_pairs(h: Habits, links: Table, barren: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of two links from one cell, to cells at most a frame apart, the larger first."""
    source, target = links["source"], links["target"]
    a, b = ranges(np.arange(len(source)) + 1, np.searchsorted(source, source, "right"))
    missed, way = (
        h.clock[target] - h.clock[source] - 1,
        h.place[target] - h.flow[target] - h.place[source],
    )
    close = (np.abs(missed[a] - missed[b]) <= 1) & ~barren[source[a]]
    a, b = a[close], b[close]
    distance, gaps = norm(way), missed[a] + missed[b]
    awkward = norm(way[a] + way[b]) / 2 + 0.5 * (distance[a] + distance[b]) + 0.3 * gaps
    late = 1 * (gaps > 0)
    kept = rank_within(2 * source[a] + late, -awkward) < np.take(MOST_PAIRS, late)
    a, b = a[kept], b[kept]
    first = h.size[target[a]] >= h.size[target[b]]
    return np.where(first, a, b), np.where(first, b, a)


def offered(
    h: Habits,
    known: Table,
    fixed: np.ndarray,
    is_open: np.ndarray,
    forbidden: np.ndarray,
    barren: np.ndarray,
    max_gap: int,
    given: bool,
    drop: bool,
) -> tuple[Options, dict[str, Inputs]]:
    """The options, and the scorer's inputs for them and for the open slots. `known` are links with
    their similarity, `fixed` is the `source` that stays, and `forbidden` are (n, 2) pairs of cells."""
    links, run = _links(h, known, is_open, forbidden, max_gap), chain_heads(fixed)
    i, j = links["source"], links["target"]
    a, b = _daughter_pairs(h, links, barren)
    heads, tails = map(np.flatnonzero, is_open)
    lasts = tails[: len(tails) * drop]
    kinds = [(i, j, -1), (i[a], j[a], j[b]), (lasts, run[lasts], -1)]
    members = [np.stack(np.broadcast_arrays(*kind), 1) for kind in kinds]
    kind = np.repeat(np.arange(len(KINDS)), list(map(len, members)))

    movie, pair = features.of_movie(h, given), features.of_links(h, links)
    before, after = (
        features.of_slots(h, links, heads, -1, given),
        features.of_slots(h, links, tails, 1, given),
    )
    head, tail = np.cumsum(is_open, 1) - 1

    def of(own: np.ndarray, *others: tuple[np.ndarray, np.ndarray]) -> Inputs:
        return [(own, np.arange(len(own))), *others, (movie, np.zeros(len(own), int))]

    inputs = {
        "start": of(before),
        "end": of(after),
        "link": of(pair, (after, tail[i]), (before, head[j])),
        "division": of(
            features.of_divisions(h, i[a], j[a], j[b]),
            (pair, a),
            (pair, b),
            (after, tail[i[a]]),
            (before, head[j[a]]),
            (before, head[j[b]]),
        ),
        "speck": of(
            features.of_runs(h, run, run[lasts]), (after, tail[lasts]), (before, head[run[lasts]])
        ),
    }
    return Options(h.cells, run, is_open, np.concatenate(members), kind), inputs
