"""Which cells and decisions are right, by a truth that marks every cell."""

from dataclasses import dataclass

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import pick, rank_within
from celltrail.core.lineage import child_counts
from celltrail.core.table import Table
from celltrail.evaluate.truth import Truth


@dataclass
class Marks:
    """A truth's markers as cells, each with the `source` that it has in a lineage."""

    cells: Cells

    @classmethod
    def of(cls, truth: Truth) -> Marks:
        frames = sorted(truth.markers.items())
        cells = Cells.join([Cells.of(masks, t) for t, (masks, _) in frames])
        parents, source = dict(truth.tracks[:, [0, 3]].tolist()), list[int]()
        latest: dict[int, int] = {}
        for _, (_, ids) in frames:
            row = len(source)
            source += [latest.get(i, latest.get(parents.get(i, 0), -1)) for i in ids.tolist()]
            latest |= {label: row + k for k, label in enumerate(ids.tolist())}
        return cls(Cells(cells.table | {"source": np.array(source, int)}, cells.masks))

    def within(self, box: np.ndarray) -> Marks:
        """Those that reach into a box. As in a result, a division counts only if all three do."""
        source, kept = self.cells["source"], self.cells.masks.areas_within(box) > 0
        whole = child_counts(np.where(kept, source, -1)) == child_counts(source)
        source = pick(np.where(kept & whole, np.cumsum(kept) - 1, -1), source, -1)
        return Marks(
            Cells(self.cells.table | {"source": source}, self.cells.masks).take(
                np.flatnonzero(kept)
            )
        )

    def match(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's marker, or -1; and whether it covers other markers too. A cell and a marker
        match if each is the other's best, and they share half of the smaller."""
        marks, found = self.cells, np.full(len(cells), -1)
        i, j, shared = marks.masks.overlaps(cells.masks, (marks["frame"], cells["frame"]))
        best = (rank_within(i, shared) == 0) & (rank_within(j, shared) == 0)
        best &= 2 * shared > np.minimum(marks["area"][i], cells["area"][j])
        found[j[best]] = i[best]
        return found, np.bincount(j, 2 * shared > marks["area"][i], len(cells)) > 1

    def sources(self, marker: np.ndarray) -> np.ndarray:
        """The `source` that cells with these markers should have: their nearest ancestor among them."""
        earlier, cell = self.cells["source"], np.full(len(self.cells), -1)
        cell[marker[marker >= 0]] = np.flatnonzero(marker >= 0)
        ancestor = pick(earlier, marker, -1)
        while len(rows := np.flatnonzero((ancestor >= 0) & (cell[ancestor] < 0))):
            ancestor[rows] = earlier[ancestor[rows]]
        return pick(cell, ancestor, -1)

    def right(self, cells: Cells, decisions: Table) -> np.ndarray:
        """For rows of `Lineage.decisions`: whether each of its cells is one true cell, and the truth
        has just that link, division, start or end."""
        marker, merged = self.match(cells)
        earlier, rows = (
            self.cells["source"],
            [decisions[name] for name in ("before", "after", "sister")],
        )
        right = np.all([pick((marker >= 0) & ~merged, row, True) for row in rows], 0)
        before, *heads = (pick(marker, row, -1) for row in rows)
        for head in heads:
            right &= (head < 0) | (earlier[head] == before)
        return right & (
            (before < 0) | (child_counts(earlier)[before] == np.sum(np.array(heads) >= 0, 0))
        )
