"""The user's corrections, each applied to the lineage that the ones before it made."""

from dataclasses import dataclass, replace

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.corrections import LINK_ACTIONS, Correction, NoCell, Refused
from celltrail.core.indexing import marked, near_pairs, pick
from celltrail.core.lineage import chain_heads, child_counts, same_track
from celltrail.core.links import no_links
from celltrail.stages.lineage.edits import EDITS
from celltrail.stages.lineage.gaps import fill_gaps
from celltrail.stages.lineage.graft import SAID, Graft
from celltrail.stages.lineage.graph import edited, open_slots
from celltrail.stages.lineage.joint import Linker

FRAMES, DIAMETERS = 4, 14
"""How far round a loose end, beyond `max_gap`, the linker looks to learn how cells behave there."""


def _decide_near(
    cells: Cells, loose: np.ndarray, apart: frozenset[tuple[int, int]], linker: Linker
) -> None:
    """In place, for `loose` slots (2, cell) that lie close in time."""
    scene, source, ends = linker.scene, cells["source"], np.flatnonzero(loose.any(0))
    clock, reach = scene.clock[cells["frame"]], linker.params.max_gap + FRAMES
    rows = np.flatnonzero(
        (clock >= clock[ends].min() - reach) & (clock <= clock[ends].max() + reach)
    )
    places = cells["centre"] * scene.spacing
    rows = rows[np.unique(near_pairs(places[ends], places[rows], DIAMETERS * scene.diameter)[1])]
    local = np.full(len(cells) + 1, -1)
    local[rows] = np.arange(len(rows))
    part = cells.take(rows)
    part.table["source"] = fixed = local[source[rows]]
    starts = np.flatnonzero((source[rows] >= 0) | (part["sure_before"] == SAID))
    stops = np.flatnonzero((child_counts(source)[rows] > 0) | (part["sure_after"] == SAID))
    tagged = {tag: row for row, tag in enumerate(part["tag"].tolist()) if tag}
    forbidden = [(tagged[a], tagged[b]) for a, b in apart if a in tagged and b in tagged]
    forbidden += [(-1, row) for row in starts.tolist()] + [(row, -1) for row in stops.tolist()]
    part.table["source"] = fixed.copy()
    linker.decide(
        part,
        no_links(),
        fixed,
        False,
        np.array(forbidden, int).reshape(-1, 2),
        part["barren"],
        loose[:, rows],
    )
    made = part["source"] != fixed
    source[rows[made]] = rows[part["source"][made]]
    for name in ("sure_before", "sure_after"):
        cells[name][rows] = part[name]


def _numbered(cells: Cells, field: np.ndarray, last: int) -> int:
    """In place. A track keeps the first number that it has, unless an earlier track claims that too; any
    other that reaches into the field gets a new one, above the `last`. Returns the last one now."""
    heads, number = chain_heads(same_track(cells["source"])[0]), cells["number"]
    own, known = np.zeros(len(cells), np.int32), np.flatnonzero(number)
    firsts = np.sort(known[np.unique(heads[known], return_index=True)[1]])
    firsts = firsts[np.unique(number[firsts], return_index=True)[1]]
    own[heads[firsts]] = number[firsts]
    lacking = np.flatnonzero(own[heads] == 0)
    seen = heads[lacking[cells.masks.take(lacking).areas_within(field) > 0]]
    new = seen[np.sort(np.unique(seen, return_index=True)[1])]
    own[new] = last + 1 + np.arange(len(new))
    number[:] = own[heads]
    return last + len(new)


@dataclass(frozen=True)
class Draft:
    """A lineage before its border is cut off, in the tracked part's frames and pixels."""

    cells: Cells
    linker: Linker
    field: np.ndarray  # the box of interest
    last_number: int
    removed: Cells
    apart: frozenset[tuple[int, int]] = frozenset()  # by the cells' tags
    refused: tuple[tuple[Correction, Refused], ...] = ()

    @classmethod
    def of(cls, cells: Cells, linker: Linker, field: np.ndarray) -> Draft:
        return cls(cells, linker, field, _numbered(cells, field, 0), cells.take(slice(0)))

    def problems(self) -> list[str]:
        return [
            f"Line {line.number} ({line.action}) was not applied: {why}."
            for line, why in self.refused
        ]

    def corrected(self, line: Correction) -> Draft:
        try:
            draft = self._applied(line)
        except Refused as why:
            return replace(self, refused=(*self.refused, (line, why)))
        if line.action in ("add", "draw"):
            # A file of format 1 may name a cell above the line that adds it.
            waiting = [
                e for e, why in draft.refused if e.action in LINK_ACTIONS and type(why) is NoCell
            ]
            draft = replace(
                draft, refused=tuple(pair for pair in draft.refused if pair[0] not in waiting)
            )
            for earlier in waiting:
                draft = draft.corrected(earlier)
        return draft

    def _applied(self, line: Correction) -> Draft:
        scene, sources = self.linker.scene, self.cells["source"]
        if len(line.places[0]) != 1 + len(scene.shape):
            raise Refused(
                "it lacks a z, and this movie is tracked in 3D"
                if len(scene.shape) > 2
                else "it has a z, and this movie is tracked in 2D"
            )
        graft = Graft(self.cells, self.removed, self.apart, scene)
        if line.action in LINK_ACTIONS:
            graft.relate(line.action, [graft.find(place) for place in line.places])
        else:
            EDITS[line.action](graft, line)
        cells, rows = graft.cells, np.r_[np.arange(len(sources)), -1]
        if len(cells) > len(sources) or graft.gone.any():
            cells, rows = edited(cells, graft.gone)

        # Only the ends that this line has left loose are decided anew.
        were_open = np.stack(
            [marked(len(cells), rows[np.flatnonzero(slots)]) for slots in open_slots(sources)]
        )
        free = np.stack([cells["sure_before"], cells["sure_after"]]) != SAID
        frames = np.unique(cells["frame"][(open_slots(cells["source"]) & ~were_open & free).any(0)])
        for close in np.split(frames, np.flatnonzero(np.diff(frames) > FRAMES) + 1):
            loose = open_slots(cells["source"]) & ~were_open & free & np.isin(cells["frame"], close)
            if loose.any():
                _decide_near(cells, loose, graft.apart, self.linker)
        before = np.full(len(cells) + 1, -1)
        before[rows[: len(sources)]] = pick(rows[:-1], sources, -1)
        cells = fill_gaps(cells, scene, cells["source"] != before[:-1], graft.removed)
        last = _numbered(cells, self.field, self.last_number)
        return replace(
            self, cells=cells, last_number=last, removed=graft.removed, apart=graft.apart
        )
