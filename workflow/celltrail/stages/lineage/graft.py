"""The cells while one correction is applied to them, and what can be done to their links."""

from collections.abc import Iterable, Sequence

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.corrections import NoCell, Refused
from celltrail.core.lineage import same_track
from celltrail.stages.lineage.graph import Scene

NEAR = 0.4
"""Diameters from a place to the centre of the cell that it names, if no cell covers it."""
SAID = np.inf
"""As `sure_before` or `sure_after`: the user has decided that slot, and the linker leaves it alone."""

Place = Sequence[float]
"""A frame, and then a position."""


class Removed(NoCell):
    pass


class Graft:
    """Cells are marked as gone and appended, so that rows keep their numbers."""

    def __init__(
        self, cells: Cells, removed: Cells, apart: frozenset[tuple[int, int]], scene: Scene
    ) -> None:
        self.cells = Cells(
            {name: column.copy() for name, column in cells.table.items()}, cells.masks
        )
        self.removed, self.apart, self.scene = removed, apart, scene
        self.gone = np.zeros(len(cells), bool)

    def present(self, frame: float) -> np.ndarray:
        return np.flatnonzero((self.cells["frame"] == frame) & ~self.gone)

    def find(self, place: Place) -> int:
        """The cell centred there; or else the one that covers it, or the nearest. A removed cell
        still counts, or a line about it would fall on its neighbour."""
        rows, point = self.present(place[0]), np.array(place[1:])
        before = self.removed.take(np.flatnonzero(self.removed["frame"] == place[0]))
        both = Cells.join([self.cells.take(rows), before])
        distance = self.scene.length(both["centre"] - point)
        covering = both.masks.areas_within(np.rint(point) + [[0], [1]]) > 0
        live = np.arange(len(both)) < len(rows)
        for fits in (
            live & (distance <= 0.2 * max(self.scene.spacing)),
            live & covering,
            covering,
            distance <= NEAR * self.scene.diameter,
        ):
            if fits.any():
                if not live[best := np.flatnonzero(fits)[distance[fits].argmin()]]:
                    raise Removed("an earlier line has removed that cell")
                return int(rows[best])
        raise NoCell("no cell is at that place in that frame")

    def track(self, row: int) -> list[int]:
        """Its rows, in order."""
        before, after = same_track(self.cells["source"])
        while before[row] >= 0:
            row = before[row]
        rows = [int(row)]
        while after[rows[-1]] >= 0:
            rows.append(int(after[rows[-1]]))
        return rows

    def children(self, row: int) -> list[int]:
        return np.flatnonzero(self.cells["source"] == row).tolist()

    def cut(self, rows: Iterable[int]) -> None:
        """These cells from those before them."""
        cells = self.cells
        for row in rows:
            if (source := cells["source"][row]) >= 0:
                cells["sure_after"][source] = min(cells["sure_after"][source], 1)
            cells["source"][row], cells["sure_before"][row] = -1, min(cells["sure_before"][row], 1)

    def tie(self, parent: int, children: Sequence[int]) -> None:
        """These, and no others, follow the parent."""
        cells = self.cells
        self.cut([*self.children(parent), *children])
        cells["source"][children], cells["sure_before"][children] = parent, SAID
        cells["sure_after"][parent], cells["dead"][parent] = SAID, False

    def begin(self, row: int) -> None:
        self.cut([row])
        self.cells["sure_before"][row] = SAID

    def append(self, new: Cells) -> list[int]:
        self.cells, self.gone = Cells.join([self.cells, new]), np.pad(self.gone, (0, len(new)))
        return list(range(len(self.cells) - len(new), len(self.cells)))

    def drop(self, rows: Sequence[int]) -> None:
        self.cut([*rows, *np.flatnonzero(np.isin(self.cells["source"], rows))])
        self.gone[rows] = True

    def remove(self, rows: Sequence[int]) -> None:
        """For good: nothing is filled in there."""
        self.drop(rows)
        self.removed = Cells.join([self.removed, self.cells.take(np.array(rows, int))])

    def hand_over(self, old: int, new: int) -> None:
        """All that is known of a cell's links, to the one that replaces it."""
        cells = self.cells
        cells["source"][self.children(old)] = new
        for name in ("source", "sure_before", "sure_after", "dead", "barren", "number", "tag"):
            cells[name][new] = cells[name][old]
        cells["source"][old], self.gone[old] = -1, True

    def _way(self, earlier: int, later: int) -> list[int]:
        """The cells after `earlier` up to `later`, if that descends from it with no division between."""
        source, way = self.cells["source"], [later]
        while (
            source[way[0]] >= 0
            and self.cells["frame"][source[way[0]]] > self.cells["frame"][earlier]
        ):
            if len(self.children(source[way[0]])) > 1:
                return []
            way.insert(0, int(source[way[0]]))
        return way if source[way[0]] == earlier else []

    def relate(self, action: str, rows: list[int]) -> None:
        """One of `LINK_ACTIONS`. It wins over whatever earlier lines said."""
        cells, (first, *later) = self.cells, rows
        if len(set(later)) < len(later):
            raise Refused("both daughters are the same cell")
        if action == "unlink":
            pairs = [(first, later[0])]
            if self._way(first, later[0]):
                pairs.append((int(cells["source"][later[0]]), later[0]))
                self.cut(later)
            for row in {row for pair in pairs for row in pair}:
                cells["tag"][row] = (
                    cells["tag"][row] or max([cells["tag"].max(), *map(max, self.apart)]) + 1
                )
            self.apart |= {(int(cells["tag"][a]), int(cells["tag"][b])) for a, b in pairs}
        elif action == "undivide":
            cells["barren"][first] = True
            self.cut(children if len(children := self.children(first)) > 1 else [])
        elif action == "start":
            self.begin(first)
        else:
            # Cells that were filled in on the way stay on it.
            ways = [self._way(first, row) or [row] for row in later]
            ways = ways if len({way[0] for way in ways}) == len(ways) else [[row] for row in later]
            self.tie(first, [way[0] for way in ways])
            for way in ways:
                cells["sure_before"][way], cells["sure_after"][way[:-1]] = SAID, SAID
            cells["dead"][first] = action == "death"
