"""Decide all open links, divisions, starts, ends and specks together.

Each cell has two slots: what came before it, and what comes after. A link fills two slots, a
division three, and dropping a run of cells the two at its ends. An empty slot is a track's start or
end, which has a cost; an option gains the costs of the slots it fills, less its own.
"""

import numpy as np

from celltrail.frames import Cells
from celltrail.lineage import chain_heads, child_counts
from celltrail.params import Lineage
from celltrail.stages.lineage import packing
from celltrail.stages.lineage.costs import Costs
from celltrail.stages.lineage.graph import Scene, links_between
from celltrail.table import Table, ranges, stack, take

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


def decide(
    cells: Cells,
    links: Table,
    scene: Scene,
    params: Lineage,
    drop: bool,
    forbidden: np.ndarray | None = None,
    loose: np.ndarray | None = None,
    barren: np.ndarray | None = None,
) -> None:
    """Complete the cells' `source`, in place, and set their `speck` and `sure_` columns.

    `links` are the candidates between consecutive frames. The user's corrections come as
    `forbidden`, (n, 2) pairs of cells, with -1 for any; and `loose`, (2, cell): only options that
    fill one of these slots, before and after, are weighed. `barren` cells may not divide.
    """
    count, source, frames = len(cells), cells["source"], cells["frame"]
    costs = Costs(cells, links, scene, params)
    is_open = np.stack([source < 0, child_counts(source) == 0])
    if loose is None:
        fixed = take(links, source[links["target"]] == links["source"])
        sure = 1 / (1 + np.exp((costs.link(fixed) - 2 * params.end_cost) / TEMPERATURE))
        cells["sure_before"][fixed["target"]] = sure
    pairs = np.zeros((0, 2), int) if forbidden is None else forbidden
    is_open[0, pairs[pairs[:, 0] < 0, 1]] = is_open[1, pairs[pairs[:, 1] < 0, 0]] = False

    heads, tails = (np.flatnonzero(side) for side in is_open)
    links = take(links, is_open[1, links["source"]] & is_open[0, links["target"]])
    gaps = links_between(cells, tails, heads, range(2, params.max_gap + 2), scene)
    links = stack([gaps, links])
    links = take(
        links, ~np.isin(links["source"].astype(int) * count + links["target"], pairs @ [count, 1])
    )
    mother, a, b = _daughter_pairs(links, frames)
    if barren is not None:
        mother, a, b = (rows[~barren[mother]] for rows in (mother, a, b))
    run = chain_heads(source)
    worth = np.bincount(run, params.cell_reward * costs.clearness(), count)
    doubtful = tails if drop else tails[:0]

    # Columns: the cell whose after-slot is filled, and one or two whose before-slots are.
    none = np.full(max(len(links["source"]), len(doubtful)), -1)
    members = np.concatenate(
        [
            np.stack([links["source"], links["target"], none[: len(links["source"])]], 1),
            np.stack([mother, a, b], 1),
            np.stack([doubtful, run[doubtful], none[: len(doubtful)]], 1),
        ]
    )
    is_drop = np.arange(len(members)) >= len(members) - len(doubtful)
    slots = np.where(members < 0, -1, members + [count, 0, 0])
    empty = np.r_[costs.loose_end(-1), costs.loose_end(1), 0]
    gain = (
        empty[slots].sum(1)
        - np.r_[costs.link(links), costs.division(mother, a, b), worth[run[doubtful]]]
    )
    weighed = gain > HOPELESS
    if loose is not None:
        weighed &= np.append(loose, False)[slots].any(1)
    members, slots, gain, is_drop = (column[weighed] for column in (members, slots, gain, is_drop))

    likely, stays_empty = packing.probabilities(slots, gain / TEMPERATURE, 2 * count)
    chosen = packing.choose(slots, gain * (likely > NEGLIGIBLE), frames[members[:, :2]].min(1))
    for name, side, sure in zip(
        ("sure_before", "sure_after"),
        is_open if loose is None else loose & is_open,
        stays_empty.reshape(2, count),
        strict=True,
    ):
        cells[name][side] = sure[side]
    cells["speck"][np.isin(run, members[chosen & is_drop, 1])] = True
    for column in (1, 2):
        made = chosen & ~is_drop & (members[:, column] >= 0)
        source[members[made, column]] = members[made, 0]
        cells["sure_before"][members[made, column]] = likely[made]
        cells["sure_after"][members[made, 0]] = likely[made]
