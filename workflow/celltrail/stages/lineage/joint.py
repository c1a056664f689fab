"""Decide all open links, divisions, starts, ends and specks together."""

from dataclasses import dataclass

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import marked, pick
from celltrail.core.lineage import chain_heads, divisions, same_track
from celltrail.core.params import LineageParams
from celltrail.core.table import Table
from celltrail.network.scorer import Scorer
from celltrail.stages.lineage import packing
from celltrail.stages.lineage.graph import Scene, open_slots
from celltrail.stages.lineage.habits import Habits
from celltrail.stages.lineage.options import KINDS, Options, offered

DIVISION, SPECK = KINDS.index("division"), KINDS.index("speck")
CAUTION = 1.2
"""Log odds against dropping a cell, and up to twice that for a run: to lose a real one is worse than to keep a false one.
For a cell that the network hardly saw, it counts the other way."""
LASTING = 1.0
"""Log odds against each start and end; divisions are not favoured by it. The simulator is
made to break tracks often, so that the scorer meets enough of that."""
HOPELESS = -5.0
"""Options that gain less are not weighed."""


def _too_soon(cells: Cells, frames: int, chosen: np.ndarray) -> np.ndarray:
    """Mothers to bar: of two divisions less than `frames` apart in one line, the less likely of those
    that were `chosen` just now."""
    source = cells["source"]
    mothers = divisions(source)[0]
    born = chain_heads(same_track(source)[0])[mothers]
    soon = (source[born] >= 0) & (cells["frame"][mothers] - cells["frame"][born] + 1 < frames)
    mothers, grandmothers = mothers[soon], source[born[soon]]
    sure = np.where(marked(len(cells), chosen), cells["sure_after"], np.inf)
    weaker = np.where(sure[mothers] <= sure[grandmothers], mothers, grandmothers)
    return weaker[sure[weaker] < np.inf]


@dataclass(frozen=True)
class Linker:
    scene: Scene
    params: LineageParams
    scorer: Scorer
    given: bool  # whether the masks were made elsewhere

    def _shifts(self, options: Options) -> np.ndarray:
        """What the parameters add to the learned gains, by how far they are from their defaults."""
        params, usual, members = self.params, LineageParams(), options.members
        clock, is_speck = self.scene.clock[options.cells["frame"]], options.kind == SPECK
        loose = np.r_[clock > 0, clock < self.scene.clock[-1]]
        filled = pick(loose, packing.slots_of(members, len(clock)), False).sum(1)
        heads = members[:, 1:]
        missed = np.mean(clock[heads] - clock[members[:, :1]] - 1, 1, where=heads >= 0)
        run = options.run[members[:, 0]]
        length, quality = (
            np.bincount(options.run, w)[run] for w in (None, options.cells["quality"])
        )
        caution = CAUTION * ((quality / length - 0.68) / 0.12).clip(max=1)
        return (
            (params.end_cost - usual.end_cost + LASTING) * filled
            - (params.division_cost - usual.division_cost + LASTING) * (options.kind == DIVISION)
            - (params.gap_cost - usual.gap_cost) * missed * ~is_speck
            - (params.cell_reward - usual.cell_reward + caution)
            * np.sqrt(length.clip(max=4))
            * is_speck
        )

    def decide(
        self,
        cells: Cells,
        links: Table,
        fixed: np.ndarray,
        first: bool = False,
        forbidden: np.ndarray | None = None,
        barren: np.ndarray | None = None,
        loose: np.ndarray | None = None,
    ) -> None:
        """Set the cells' `source`, `speck` and `sure_` columns, in place. As they come, those hold
        the last round's decisions, from which the movie's habits are measured.

        `fixed` is the part of `source` that stays, and `links` give the embeddings' similarity. The
        user's corrections come as `forbidden`, (n, 2) pairs of cells, with -1 for any; `barren` cells,
        which may not divide; and `loose`, (2, cell): only options that fill one of these slots are weighed.
        """
        if not len(cells):
            return
        pairs = np.zeros((0, 2), int) if forbidden is None else forbidden
        is_open = open_slots(fixed)
        is_open[0, pairs[pairs[:, 0] < 0, 1]] = is_open[1, pairs[pairs[:, 1] < 0, 0]] = False
        options, inputs = offered(
            Habits(cells, links, is_open, self.scene, self.params, first),
            links,
            fixed,
            is_open,
            pairs,
            np.zeros(len(cells), bool) if barren is None else barren,
            self.params.max_gap,
            self.given,
            drop=not self.given and loose is None,
        )
        gain = options.gains(self.scorer(options, inputs)) + self._shifts(options)
        weighed = gain > HOPELESS
        if loose is None:
            cells["sure_before"][:] = cells["sure_after"][:] = 1
        else:
            weighed &= pick(
                loose.ravel(), packing.slots_of(options.members, len(cells)), False
            ).any(1)
        decided, is_division = (
            is_open if loose is None else loose & is_open,
            options.kind == DIVISION,
        )
        for attempt in range(len(cells)):
            chosen = _choose(options, gain, weighed, fixed, decided)
            soon = _too_soon(cells, self.params.min_cycle, options.members[chosen & is_division, 0])
            if not len(soon):
                break
            # A barred division tends to come back a frame later, so after some tries no new one may.
            weighed &= ~is_division | ~np.isin(options.members[:, 0], soon) & (
                chosen | (attempt < 2)
            )


def _choose(
    options: Options, gain: np.ndarray, weighed: np.ndarray, fixed: np.ndarray, decided: np.ndarray
) -> np.ndarray:
    """Which options are chosen. Writes what follows from that into their cells."""
    cells, members = options.cells, options.members
    likely, chosen = np.zeros(len(gain)), np.zeros(len(gain), bool)
    likely[weighed] = packing.Contest(members[weighed]).probabilities(gain[weighed])
    chosen[weighed] = packing.choose(members[weighed], gain[weighed], likely[weighed])
    stays_empty = (1 - options.by_slot(likely)).clip(0)
    for side, name in enumerate(("sure_before", "sure_after")):
        cells[name][decided[side]] = stays_empty[side, decided[side]]
    dropped = chosen & (options.kind == SPECK)
    cells["source"][:], cells["speck"][:] = fixed, np.isin(options.run, members[dropped, 1])
    for column in (1, 2):
        made = chosen & ~dropped & (members[:, column] >= 0)
        before, after = members[made, 0], members[made, column]
        cells["source"][after] = before
        cells["sure_before"][after] = cells["sure_after"][before] = likely[made]
    return chosen
