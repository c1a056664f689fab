"""The user's corrections to masks."""

from collections.abc import Sequence

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.corrections import Correction, Refused
from celltrail.core.lineage import chain_heads, same_track
from celltrail.core.masks import Masks
from celltrail.stages.lineage import shapes
from celltrail.stages.lineage.graph import Scene

NEAR = 0.4
"""Diameters from a place to the centre of the cell that it names, if no cell covers it."""
LIKE = 0.7
"""Diameters from an added cell to one in the frame before or after whose shape it takes."""
BALL = 0.4
"""Radius, in diameters, of an added cell that has no such neighbour."""

Place = Sequence[float]
"""A frame, and then a position."""


def _ball(radius: int, scene: Scene) -> Masks:
    half = (radius / np.array(scene.spacing)).astype(int)
    box = np.argwhere(np.ones(2 * half + 1))
    return Masks.from_pixels(box[scene.length(box - half) <= radius])


class Editor:
    """Edits masks by marking and appending, so that rows keep their numbers."""

    def __init__(self, cells: Cells, scene: Scene) -> None:
        self.cells, self.scene = cells, scene
        self.gone_by = np.zeros(len(cells), int)  # the line that took each cell out
        self.removed: list[int] = []  # those of them that nothing replaces

    def find(self, place: Place) -> int:
        if number := self.gone_by[row := self._nearest(place)]:
            raise Refused(f"contradicts line {number}, which takes that cell out")
        return row

    def edit(self, line: Correction) -> None:
        if line.action == "add":
            self._replace([], self._drawn(line.places[0]), line)
        elif line.action == "join":
            first, second = map(self.find, line.places)
            if first != second:  # or it is one cell already
                joined = shapes.joined(self.cells, np.array([[first, second]]), self.scene)
                self._replace([first, second], joined, line)
        elif line.action == "split":
            first, second = map(self.find, line.places)
            if first == second:  # or they are two cells already
                centres = np.array(line.places)[:, 1:]
                halves = shapes.split(self.cells, first, centres, self.scene)
                if halves is None:
                    raise Refused("its two places do not divide the cell")
                self._replace([first], halves, line)
        else:
            self._remove(line)

    def _replace(self, rows: list[int], new: Cells, line: Correction) -> None:
        self.gone_by[rows] = line.number
        self.cells, self.gone_by = (
            Cells.join([self.cells, new]),
            np.pad(self.gone_by, (0, len(new))),
        )

    def _remove(self, line: Correction) -> None:
        rows = [self._nearest(line.places[0])]
        if line.action == "remove_track":
            track = chain_heads(same_track(self.cells["source"])[0])
            rows = np.flatnonzero(track == track[rows[0]]).tolist()
        rows = [row for row in rows if not self.gone_by[row]]
        self.removed += rows
        self.gone_by[rows] = line.number

    def _nearest(self, place: Place) -> int:
        """The cell centred there; or else the one that covers it, or the nearest. A removed cell
        still counts, or a line about it would fall on its neighbour."""
        cells, point = self.cells, np.array(place[1:])
        counts = self.gone_by == 0
        counts[self.removed] = True
        rows = np.flatnonzero((cells["frame"] == place[0]) & counts)[::-1]  # the newest first
        if len(rows):
            masks = cells.masks.take(rows)
            distance = self.scene.length(cells["centre"][rows] - point)
            nearest = int(rows[distance.argmin()])
            covering = np.flatnonzero(masks.areas_within(np.rint(point) + [[0], [1]]))
            if len(covering) and (distance.min() > 1 or self.gone_by[nearest]):
                return int(rows[covering[0]])
            if distance.min() <= NEAR * self.scene.diameter:
                return nearest
        raise Refused("no cell is at that place in that frame")

    def _drawn(self, place: Place) -> Cells:
        """Shaped like the nearest cell in the frames before and after, or else a ball."""
        cells, scene, t, point = self.cells, self.scene, int(place[0]), np.array(place[1:])
        if not (0 <= t < len(scene.usable) and (point >= 0).all() and (point < scene.shape).all()):
            raise Refused("that place is outside the tracked part of the movie")
        present = self.gone_by == 0
        near = np.flatnonzero(present & (np.abs(cells["frame"] - t) == 1))
        distance = scene.length(cells["centre"][near] - point)
        if len(near) and distance.min() < LIKE * scene.diameter:
            mask = cells.masks.take(near[[distance.argmin()]])
        else:
            mask = _ball(int(BALL * scene.diameter), scene)
        taken = cells.masks.take(np.flatnonzero(present & (cells["frame"] == t)))
        wanted = mask.moved(point - mask.moments()[0])
        drawn, _ = shapes.into_free_space(wanted, taken, scene, t)
        if not drawn:
            raise Refused("a cell is there already")
        return drawn
