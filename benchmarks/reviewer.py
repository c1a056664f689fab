"""A reviewer who knows the truth: answers the queue with corrections."""

from collections import defaultdict

import numpy as np

from celltrail.core.lineage import Lineage
from celltrail.core.table import Table
from celltrail.evaluate.scores import covering
from celltrail.evaluate.truth import Truth

Marker = tuple[int, int]
"""(frame, true track)"""


class Reviewer:
    def __init__(self, lineage: Lineage, truth: Truth) -> None:
        self.cells = cells = lineage.cells
        self.markers: dict[int, list[Marker]] = defaultdict(list)  # that each cell covers
        self.cell: dict[Marker, int] = {}
        self.place: dict[Marker, tuple[float, ...]] = {}
        for t, (masks, ids) in truth.markers.items():
            rows = cells.rows(t)
            self.place |= {
                (t, label): (t, *centre)
                for label, centre in zip(
                    ids.tolist(), masks.moments()[0].round(1).tolist(), strict=True
                )
            }
            for i, j, _ in zip(*covering(masks, cells.masks.take(rows)), strict=True):
                self.markers[int(rows[j])].append((t, int(ids[i])))
                self.cell[t, int(ids[i])] = int(rows[j])
        last = {label: end for label, _, end, _ in truth.tracks.tolist()}
        self.before: dict[Marker, Marker] = {}
        for label, first, end, parent in truth.tracks.tolist():
            self.before |= {(t, label): (t - 1, label) for t in range(first + 1, end + 1)}
            self.before |= {(first, label): (last[parent], parent)} if parent else {}
        self.after: dict[Marker, list[Marker]] = defaultdict(list)
        for marker, earlier in self.before.items():
            self.after[earlier].append(marker)

    def _at(self, row: int) -> tuple[float, ...]:
        return (
            int(self.cells["frame"][row]),
            *self.cells["centre"][row].round(1).tolist(),
        )

    def _find(self, marker: Marker, lines: list[tuple[object, ...]]) -> tuple[float, ...]:
        """Where a true cell is, after adding it or splitting it off if need be."""
        if marker not in self.cell:
            lines.append(("add", *self.place[marker]))
        elif len(shared := self.markers[self.cell[marker]]) > 1:
            lines.append(("split", *self.place[shared[0]], *self.place[shared[1]]))
        else:
            return self._at(self.cell[marker])
        return self.place[marker]

    def answer(self, before: int, after: int, sister: int) -> list[tuple[object, ...]]:
        """Corrections for one item of the queue: what is wrong with its own cells, and what truly
        follows the earlier one and precedes the later ones."""
        lines: list[tuple[object, ...]] = []
        sources = []
        covered = self.markers[after] + self.markers[sister]
        if (
            sister >= 0
            and self.markers[before]
            and {label for _, label in covered} <= {self.markers[before][0][1]}
        ):
            return [("join", *self._at(after), *self._at(sister))]  # the mother is still one cell
        for row in (row for row in (before, after, sister) if row >= 0):
            if not self.markers[row]:
                track = np.flatnonzero(self.cells["track"] == self.cells["track"][row]).tolist()
                lines.append(
                    (
                        "remove" if any(self.markers[cell] for cell in track) else "remove_track",
                        *self._at(row),
                    )
                )
            for marker in self.markers[row]:
                if row == before or marker in self.before:
                    sources.append(marker if row == before else self.before[marker])
                else:
                    lines.append(("start", *self._find(marker, lines)))
        for source in sources:
            family = [source, *self.after[source][:2]]
            places = [value for marker in family for value in self._find(marker, lines)]
            lines.append((("end", "link", "divide")[len(family) - 1], *places))
        return lines


def triples(decisions: Table) -> list[tuple[int, int, int]]:
    return list(
        zip(*(decisions[name].tolist() for name in ("before", "after", "sister")), strict=True)
    )
