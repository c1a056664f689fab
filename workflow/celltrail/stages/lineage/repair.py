"""Tracks correct the segmentation: step 12, and its opposite.

Where two tracks run into one mask, either one of them was a short-lived piece of the other, and
they are joined, or the mask covers two cells, and it is split. The same holds backwards in time.
"""

from dataclasses import dataclass

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.lineage import child_counts, same_track
from celltrail.core.params import LineageParams
from celltrail.stages.lineage import shapes
from celltrail.stages.lineage.graph import Scene

LONGEST = 8
"""Frames. A mask that covers two tracks for longer is left alone."""
COVER = 0.4
"""Share of a cell that a mask in the next frame must cover to have taken it in."""
SWELLING = 0.3
"""Share of the smaller cell's area by which a mask of two must exceed the larger."""
FIT = 0.6
"""Share of its area that each of two cells must keep in a split."""


def _collisions(
    cells: Cells, onward: np.ndarray, skip: np.ndarray, scene: Scene, direction: int
) -> list[tuple[int, int]]:
    """(cell, mask): the cell's track does not go on into the next frame, where the mask covers it."""
    clock = scene.clock[cells["frame"]]
    stops = np.flatnonzero(((onward < 0) | (clock[onward] != clock + direction)) & ~skip)
    found: list[tuple[int, int]] = []
    for now in np.unique(clock[stops]):
        if 0 <= now + direction < len(scene.seen):
            t, u = scene.seen[now], scene.seen[now + direction]
            rows, there = stops[clock[stops] == now], cells.rows(u)
            moved = cells.masks.take(rows).moved(scene.drift[u] - scene.drift[t])
            cover = cells.masks.take(there).best_match(moved, COVER)
            found += zip(rows[cover >= 0].tolist(), there[cover[cover >= 0]].tolist(), strict=True)
    return found


def _follow(first: int, step: np.ndarray, most: int) -> list[int]:
    rows = [first]
    while len(rows) < most and step[rows[-1]] >= 0:
        rows.append(int(step[rows[-1]]))
    return rows


@dataclass
class _Meeting:
    """Two tracks that run into one mask. Each list of rows leads away from that moment."""

    direction: int  # 1, or -1 where time is read backwards
    lost: list[int]  # the track that does not go on into the mask
    other: list[int]  # the one that does
    together: list[int]  # the masks that may cover both
    parted: bool  # whether two come out again

    @property
    def pair(self) -> list[int]:
        """The two cells just before they meet."""
        return [self.lost[0], self.other[0]]

    @property
    def shorter(self) -> list[int]:
        return min(self.lost, self.other, key=len)


class _Tracks:
    """Finds the meetings of the cells' tracks, and judges them."""

    def __init__(self, cells: Cells, scene: Scene, params: LineageParams) -> None:
        self.cells, self.scene, self.params = cells, scene, params
        self.joint = params.method == "joint"
        before, after = same_track(cells["source"])
        self.mothers = child_counts(cells["source"]) == 2
        self.daughters = (cells["source"] >= 0) & (before < 0)
        self.step = {1: after, -1: before}
        self.collisions = {
            1: _collisions(cells, after, self.mothers, scene, 1),
            -1: _collisions(cells, before, self.daughters, scene, -1),
        }

    def meetings(self, direction: int) -> list[_Meeting]:
        frames, onward, back = self.cells["frame"], self.step[direction], self.step[-direction]
        opens_again = {mask for _, mask in self.collisions[-direction]}
        found = []
        for lost, mask in self.collisions[direction]:
            other = int(back[mask])
            if other < 0 or frames[other] != frames[lost]:
                continue
            together = _follow(mask, onward, LONGEST + 1)
            if resumes := onward[lost] >= 0:
                until = frames[onward[lost]]
                together = [row for row in together if (until - frames[row]) * direction > 0]
            if openings := [k for k, row in enumerate(together) if row in opens_again]:
                together = together[: openings[0] + 1]
            divides = direction > 0 and self.mothers[together[-1]]
            first, second = (
                _follow(cell, back, LONGEST + self.params.merge_frames) for cell in (lost, other)
            )
            parted = bool(resumes or openings or divides)
            found.append(_Meeting(direction, first, second, together, parted))
        return found

    def were_one_cell(self, meeting: _Meeting) -> bool:
        cells, life, forwards = self.cells, meeting.shorter, meeting.direction > 0
        if len(life) > self.params.merge_frames:
            return False
        born = forwards and self.daughters[life[-1]] and cells["newborn"][life[-1]] > 0
        if self.joint and born and meeting.parted:
            return False
        # A track cut short by the movie's own start or end may have lived long.
        cut_short = cells["frame"][life[-1]] in self.scene.seen[[0, -1]]
        if cut_short and len(meeting.together) <= 2 * len(life):
            return False
        source = cells["source"]
        sisters = forwards and source[meeting.lost[-1]] == source[meeting.other[-1]] >= 0
        a, b = np.array(meeting.pair)[:, None]
        return bool(sisters or (self.joint and shapes.touch(cells, a, b, self.scene)[0]))

    def stay_two_cells(self, meeting: _Meeting) -> bool:
        area, together = self.cells["area"], meeting.together
        smaller, larger = sorted(area[meeting.pair])
        return (
            self.joint
            and not self.cells["speck"][meeting.lost[0]]
            and len(together) <= LONGEST
            and (meeting.parted or len(together) < len(meeting.shorter))
            and area[together[0]] > larger + SWELLING * smaller
        )


def _split_along(cells: Cells, meeting: _Meeting, scene: Scene) -> list[Cells]:
    """Each mask cut like the two cells in the frame before it; nothing if one does not fit."""
    pair = cells.take(np.array(meeting.pair))
    spreads, parts = pair.masks.moments()[1], []
    for row in meeting.together:
        middle = np.average(pair["centre"], 0, pair["area"])
        centres = pair["centre"] + cells["centre"][row] - middle
        halves = shapes.split(cells, row, centres, scene, spreads)
        if halves is None or (halves["area"] < FIT * pair["area"]).any():
            return []
        parts.append(pair := halves)
    return parts


def mend(cells: Cells, scene: Scene, params: LineageParams) -> tuple[np.ndarray, list[Cells]]:
    """Which cells to take out, and the cells to put in their place."""
    tracks, frames = _Tracks(cells, scene, params), cells["frame"]
    gone, new, pieces = np.zeros(len(cells), bool), [], []
    for meeting in tracks.meetings(1) + (tracks.meetings(-1) if tracks.joint else []):
        if gone[[*meeting.pair, meeting.together[0]]].any():
            continue
        if tracks.were_one_cell(meeting):
            abreast = zip(meeting.lost, meeting.other, strict=False)
            pairs = [(a, b) for a, b in abreast if frames[a] == frames[b]]
            if not gone[np.ravel(pairs)].any():
                gone[np.ravel(pairs)] = True
                pieces += pairs
        elif tracks.stay_two_cells(meeting) and not gone[meeting.together].any():
            parts = _split_along(cells, meeting, scene)
            gone[meeting.together] = bool(parts)
            new += parts
    return gone, new + ([shapes.joined(cells, np.array(pieces), scene)] if pieces else [])
