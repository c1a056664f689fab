"""Decide all open links, divisions, starts, ends and specks together.

Each cell has two slots: what came before it, and what comes after. A link fills two slots, a
division three, and dropping a run of cells the two at its ends. An empty slot is a track's start or
end, which has a cost; an option gains the costs of the slots it fills, less its own.
"""

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import pair_keys, pick, ranges
from celltrail.core.lineage import chain_heads
from celltrail.core.params import LineageParams
from celltrail.core.table import Table, stack, take
from celltrail.stages.lineage import packing
from celltrail.stages.lineage.costs import Costs
from celltrail.stages.lineage.graph import Scene, links_between, open_slots

TEMPERATURE = 1.5
"""The evidence is not independent, so its log odds overstate certainty by about this much."""
HOPELESS = -6.0
"""Options that gain less are not weighed at all."""
NEGLIGIBLE = 0.004
"""Options less likely than this are kept from the solver, which they would only slow down."""


def _daughter_pairs(links: Table, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(mother, a, b) for every two links from one cell, to cells at most a frame apart."""
    order = np.argsort(links["source"], kind="stable")
    source, target = links["source"][order], links["target"][order]
    first, second = ranges(np.arange(len(source)) + 1, np.searchsorted(source, source, "right"))
    close = np.abs(frames[target[first]] - frames[target[second]]) <= 1
    return source[first[close]], target[first[close]], target[second[close]]


def _open_links(
    cells: Cells,
    links: Table,
    is_open: np.ndarray,
    forbidden: np.ndarray,
    scene: Scene,
    params: LineageParams,
) -> Table:
    """The candidates between open slots, with those across gaps and without the forbidden."""
    heads, tails = map(np.flatnonzero, is_open)
    gaps = links_between(cells, tails, heads, range(2, params.max_gap + 2), scene)
    links = stack([gaps, take(links, is_open[1, links["source"]] & is_open[0, links["target"]])])
    keys = pair_keys(links["source"], links["target"])
    return take(links, ~np.isin(keys, pair_keys(*forbidden.T)))


def _options(
    costs: Costs, links: Table, run: np.ndarray, droppable: np.ndarray, barren: np.ndarray
) -> Table:
    """Every link, division and drop. `run` is the first cell of each cell's plain run, and
    `droppable` are the last cells of those that may be specks.

    members (option, 3): the cell whose after-slot is filled, and one or two whose before-slots are;
    slots (option, 3): those, numbered with all before-slots first; gain; is_drop. -1 pads.
    """
    count = len(costs.cells)
    mother, a, b = _daughter_pairs(links, costs.cells["frame"])
    mother, a, b = (rows[~barren[mother]] for rows in (mother, a, b))
    worth = np.bincount(run, costs.params.cell_reward * costs.clearness(), count)
    kinds = [
        (links["source"], links["target"], -1),
        (mother, a, b),
        (droppable, run[droppable], -1),
    ]
    members = np.concatenate([np.stack(np.broadcast_arrays(*kind), 1) for kind in kinds])
    own = np.r_[costs.link(links), costs.division(mother, a, b), worth[run[droppable]]]
    slots = np.where(members < 0, -1, members + [count, 0, 0])
    empty = np.r_[costs.loose_end(-1), costs.loose_end(1)]
    return {
        "members": members,
        "slots": slots,
        "gain": pick(empty, slots, 0).sum(1) - own,
        "is_drop": np.arange(len(members)) >= len(members) - len(droppable),
    }


def decide(
    cells: Cells,
    links: Table,
    scene: Scene,
    params: LineageParams,
    drop: bool,
    barren: np.ndarray,
    forbidden: np.ndarray | None = None,
    loose: np.ndarray | None = None,
) -> None:
    """Complete the cells' `source`, in place, and set their `speck` and `sure_` columns.

    `links` are the candidates between consecutive frames. The user's corrections come as
    `forbidden`, (n, 2) pairs of cells, with -1 for any; and `loose`, (2, cell): only options that
    fill one of these slots, before and after, are weighed. `barren` cells may not divide.
    """
    count = len(cells)
    costs = Costs(cells, links, scene, params)
    if loose is None:
        fixed = take(links, cells["source"][links["target"]] == links["source"])
        sure = 1 / (1 + np.exp((costs.link(fixed) - 2 * params.end_cost) / TEMPERATURE))
        cells["sure_before"][fixed["target"]] = sure

    pairs = np.zeros((0, 2), int) if forbidden is None else forbidden
    is_open = open_slots(cells["source"])
    is_open[0, pairs[pairs[:, 0] < 0, 1]] = is_open[1, pairs[pairs[:, 1] < 0, 0]] = False
    links = _open_links(cells, links, is_open, pairs, scene, params)
    run = chain_heads(cells["source"])
    options = _options(costs, links, run, np.flatnonzero(is_open[1] & drop), barren)
    weighed = options["gain"] > HOPELESS
    if loose is not None:
        weighed &= pick(loose.ravel(), options["slots"], False).any(1)
    options = take(options, weighed)

    members, slots, gain = options["members"], options["slots"], options["gain"]
    likely, stays_empty = packing.probabilities(slots, gain / TEMPERATURE, 2 * count)
    first_frame = cells["frame"][members[:, :2]].min(1)
    chosen = packing.choose(slots, gain * (likely > NEGLIGIBLE), first_frame)

    decided = is_open if loose is None else loose & is_open
    for side, name in enumerate(("sure_before", "sure_after")):
        cells[name][decided[side]] = stays_empty.reshape(2, count)[side, decided[side]]
    cells["speck"][np.isin(run, members[chosen & options["is_drop"], 1])] = True
    for column in (1, 2):
        made = chosen & ~options["is_drop"] & (members[:, column] >= 0)
        before, after = members[made, 0], members[made, column]
        cells["source"][after] = before
        cells["sure_before"][after] = cells["sure_after"][before] = likely[made]
