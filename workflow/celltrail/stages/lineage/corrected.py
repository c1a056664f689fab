"""The user's corrections, as constraints on a finished lineage."""

from collections.abc import Sequence

import numpy as np

from celltrail.corrections import MASK_ACTIONS, Correction
from celltrail.frames import Cells
from celltrail.lineage import chain_heads, child_counts, same_track
from celltrail.masks import Masks
from celltrail.params import Lineage
from celltrail.stages.lineage import joint, shapes
from celltrail.stages.lineage.graph import Scene, edited, links_between
from celltrail.stages.lineage.repair import fill_gaps


class _Refused(Exception):
    """A line that cannot be applied, and why."""


class _Editor:
    """Edits masks by marking and appending, so that rows keep their numbers until `finish`."""

    def __init__(self, cells: Cells, scene: Scene) -> None:
        self.cells, self.scene = cells, scene
        self.gone_by = np.zeros(len(cells), int)  # the line that took each cell out
        self.removed: list[int] = []
        self.count = len(cells)

    def _nearest(self, place: Sequence[float]) -> int:
        """The cell centred there; or else the one that covers it, or the nearest. A removed cell
        still counts, or a line about it would fall on its neighbour."""
        cells, point = self.cells, np.array(place[1:])
        counts = self.gone_by == 0
        counts[self.removed] = True
        rows = np.flatnonzero((cells["frame"] == place[0]) & counts)[::-1]  # the newest first
        if len(rows):
            masks = cells.masks.take(rows)
            distance = np.linalg.norm(cells.centres(rows) - point, axis=1)
            (y, x), (row, first, stop) = np.rint(point), masks.runs.T
            covering = masks.owners()[(row == y) & (first <= x) & (x < stop)]
            if len(covering) and (distance.min() > 1 or self.gone_by[rows[distance.argmin()]]):
                return int(rows[covering[0]])
            if distance.min() <= 0.4 * self.scene.diameter:
                return int(rows[distance.argmin()])
        raise _Refused("no cell is at that place in that frame")

    def find(self, place: Sequence[float]) -> int:
        if number := self.gone_by[row := self._nearest(place)]:
            raise _Refused(f"contradicts line {number}, which takes that cell out")
        return row

    def _new(self, place: Sequence[float]) -> Cells:
        """Shaped like the nearest cell in the frames before and after, or else a disc."""
        cells, t, point = self.cells, int(place[0]), np.array(place[1:])
        present = self.gone_by == 0
        near = np.flatnonzero(present & (np.abs(cells["frame"] - t) == 1))
        distance = np.linalg.norm(cells.centres(near) - point, axis=1)
        if len(near) and distance.min() < 0.7 * self.scene.diameter:
            mask = cells.masks.take(near[[distance.argmin()]])
        else:
            radius = int(0.4 * self.scene.diameter)
            square = np.indices((2 * radius + 1,) * 2).reshape(2, -1).T
            mask = Masks.from_pixels(square[np.linalg.norm(square - radius, axis=1) <= radius])
        if not (
            0 <= t < len(self.scene.usable)
            and (point >= 0).all()
            and (point < self.scene.shape).all()
        ):
            raise _Refused("that place is outside the tracked part of the movie")
        taken = cells.masks.take(np.flatnonzero(present & (cells["frame"] == t)))
        drawn, _ = shapes.into_free_space(
            mask.moved(point - mask.moments()[0]), taken, self.scene.shape, t
        )
        if not drawn:
            raise _Refused("a cell is there already")
        return drawn

    def edit(self, line: Correction) -> None:
        cells, new = self.cells, None
        find = self._nearest if line.action.startswith("remove") else self.find
        rows = [] if line.action == "add" else list(map(find, line.places))
        if line.action == "add":
            new = self._new(line.places[0])
        elif line.action == "join":
            if rows[0] == rows[1]:
                return  # it is one cell already
            new = shapes.joined(cells, np.array([rows]))
        elif line.action == "split":
            if rows[0] != rows[1]:
                return  # they are two cells already
            new = shapes.split(cells, rows[0], np.array(line.places)[:, 1:], np.zeros((2, 3)))
            if new is None:
                raise _Refused("its two places do not divide the cell")
        else:
            if line.action == "remove_track":
                track = chain_heads(same_track(cells["source"])[0])
                rows = np.flatnonzero(track == track[rows[0]]).tolist()
            rows = [row for row in rows if not self.gone_by[row]]
            self.removed += rows
        self.gone_by[rows] = line.number
        if new:
            self.cells, self.gone_by = Cells.join([cells, new]), np.pad(self.gone_by, (0, len(new)))


class _Constraints:
    """What the lines say of each cell's source and children, and which line said it."""

    def __init__(self) -> None:
        self.source: dict[int, tuple[int, int]] = {}
        self.children: dict[int, tuple[set[int], int]] = {}
        self.apart: dict[tuple[int, int], int] = {}
        self.barren: dict[int, int] = {}
        self.dead: list[int] = []

    def add(self, line: Correction, rows: list[int]) -> None:
        first, later = rows[0], set(rows[1:])
        if len(later) < len(rows) - 1:
            raise _Refused("both daughters are the same cell")
        if line.action == "unlink":
            said, number = self.source.get(rows[1], (-1, 0))
            self._agree(said != first, number)
            self.apart[first, rows[1]] = line.number
        elif line.action == "undivide":
            children, number = self.children.get(first, (set(), 0))
            self._agree(len(children) < 2, number)
            self.barren[first] = line.number
        elif line.action == "start":
            said, number = self.source.setdefault(first, (-1, line.number))
            self._agree(said == -1, number)
        else:
            children, number = self.children.get(first, (later, 0))
            self._agree(children == later, number)
            self._agree(len(later) < 2 or first not in self.barren, self.barren.get(first, 0))
            for child in later:
                said, number = self.source.get(child, (first, 0))
                self._agree(said == first, number)
                self._agree((first, child) not in self.apart, self.apart.get((first, child), 0))
            self.children[first] = (later, line.number)
            self.source |= dict.fromkeys(later, (first, line.number))
            if line.action == "death":
                self.dead.append(first)

    @staticmethod
    def _agree(agrees: bool, number: int) -> None:
        if not agrees:
            raise _Refused(f"contradicts line {number}")

    def impose(self, cells: Cells) -> list[tuple[int, int]]:
        """Change the cells' sources to fit; returns the links that may not be made."""
        source = cells["source"]
        cut = np.isin(source, list(self.children)) | np.isin(
            source, [c for c in self.barren if (source == c).sum() == 2]
        )
        for a, b in self.apart:
            cut[b] |= source[b] == a
        source[cut] = -1
        for child, (parent, _) in self.source.items():
            source[child] = parent
        cells["dead"][self.dead] = True
        ends = [(cell, -1) for cell, (children, _) in self.children.items() if not children]
        return [
            *self.apart,
            *ends,
            *((-1, cell) for cell, (parent, _) in self.source.items() if parent < 0),
        ]


def correct(
    cells: Cells, lines: Sequence[Correction], scene: Scene, params: Lineage
) -> tuple[Cells, list[str]]:
    """The corrected cells, and a message for each line that could not be applied. Masks are edited
    first, then links are set, and then only the ends that these left loose are decided anew."""
    editor, constraints, problems = _Editor(cells, scene), _Constraints(), []
    for line in sorted(lines, key=lambda line: line.action not in MASK_ACTIONS):
        try:
            if line.action in MASK_ACTIONS:
                editor.edit(line)
            else:
                constraints.add(line, [editor.find(place) for place in line.places])
        except _Refused as reason:
            problems.append(
                (line.number, f"Line {line.number} ({line.action}) was not applied: {reason}.")
            )
    cells = editor.cells
    removed = cells.take(np.array(sorted(editor.removed, key=lambda row: cells["frame"][row]), int))
    had = np.stack([cells["source"] >= 0, child_counts(cells["source"]) > 0])
    had[:, editor.count :] = True
    forbidden = np.array(constraints.impose(cells), int).reshape(-1, 2)
    cells["sure_before"][list(constraints.source)] = cells["sure_after"][
        list(constraints.children)
    ] = np.inf
    cells, rows = edited(cells, editor.gone_by > 0)
    kept = np.flatnonzero(rows[:-1] >= 0)
    is_open = np.stack([cells["source"] < 0, child_counts(cells["source"]) == 0])
    loose = is_open & had[:, kept[np.argsort(rows[kept])]]
    heads, tails = (np.flatnonzero(side) for side in is_open)
    barren = np.isin(np.arange(len(cells)), rows[list(constraints.barren)])
    links = links_between(cells, tails, heads, range(1, 2), scene)
    joint.decide(cells, links, scene, params, False, rows[forbidden], loose, barren)
    return fill_gaps(cells, scene, removed), [text for _, text in sorted(problems)]
