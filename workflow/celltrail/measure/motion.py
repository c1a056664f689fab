"""How cells move, apart from how the stage does. Lengths are in pixel widths."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from celltrail.core.indexing import pair_keys, pick
from celltrail.core.lineage import Lineage, chain_heads, same_track
from celltrail.core.table import Table

AROUND = 3
"""Frames on each side whose common step says what is usual."""
EVERY_LAG = 40
"""Frames, after which lags grow by a tenth at a time."""


def seen_before(lineage: Lineage) -> np.ndarray:
    """For each cell that was seen, the last one of its track that was; or -1."""
    before, filled = same_track(lineage.cells["source"])[0], lineage.cells["filled"]
    found = pick(chain_heads(np.where(filled, before, -1)), before, -1)
    return np.where(filled | pick(filled, found, True), -1, found)


@dataclass
class Shifts:
    """What moves all cells at once: (frame, axis), in pixels, since the first tracked frame."""

    stage: np.ndarray  # sudden jumps
    flow: np.ndarray  # the steady rest: a migrating sheet, or a stage that creeps

    @classmethod
    def of(cls, lineage: Lineage) -> Shifts:
        """A jump is a step that all cells share, three at least, far beyond both their own steps and
        those they shared just before and after."""
        cells, before, spacing = lineage.cells, seen_before(lineage), np.array(lineage.spacing)
        seen = np.flatnonzero(lineage.usable)
        common = np.diff(lineage.drift[seen], axis=0)
        if not len(common):
            return cls(0 * lineage.drift, 0 * lineage.drift)
        counts, spreads = np.zeros(len(common)), []
        for i, (earlier, t) in enumerate(
            zip(lineage.frames[seen[:-1]], lineage.frames[seen[1:]], strict=True)
        ):
            rows = cells.rows(t)
            rows = rows[(before[rows] >= 0) & (cells["frame"][before[rows]] == earlier)]
            if len(rows):
                steps = cells["centre"][rows] - cells["centre"][before[rows]]
                common[i], counts[i] = np.median(steps, 0), len(rows)
            if len(rows) >= 3:
                spreads.append(np.median(np.linalg.norm((steps - common[i]) * spacing, axis=1)))
        spans = np.diff(seen)[:, None]
        padded = np.pad(common / spans, [(AROUND, AROUND), (0, 0)], constant_values=np.nan)
        around = np.delete(sliding_window_view(padded, 2 * AROUND + 1, 0), AROUND, -1)
        sudden = common - spans * (np.nanmedian(around, -1) if len(common) > 2 else 0)
        least = 0.5 + np.median(spreads or [0]) * (1.5 + 6 / np.sqrt(counts.clip(1)))
        jumps, flow = np.zeros((2, *lineage.drift.shape))
        jumped = (counts >= 3) & (np.linalg.norm(sudden * spacing, axis=1) > least)
        jumps[seen[1:]] = sudden * jumped[:, None]
        flow[seen[1:]] = common - jumps[seen[1:]]
        return cls(np.cumsum(jumps, 0), np.cumsum(flow, 0))


class Motion:
    def __init__(self, lineage: Lineage, times: np.ndarray | None) -> None:
        cells, self.shifts = lineage.cells, Shifts.of(lineage)
        self.frame, self.track, self.seen = cells["frame"], cells["track"], ~cells["filled"]
        self.place = (
            cells["centre"] - self.shifts.stage[self.frame - lineage.frames[0]]
        ) * lineage.spacing
        self.time = np.full(len(cells), np.nan) if times is None else times[self.frame]
        self.before = seen_before(lineage)
        self.step = self._since(self.place)

    def _since(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(float)
        return values - pick(values, self.before, np.nan)

    @cached_property
    def of_cells(self) -> Table:
        length, earlier = np.linalg.norm(self.step, axis=1), pick(self.step, self.before, np.nan)
        both = length * np.linalg.norm(earlier, axis=1)
        cosine = (self.step * earlier).sum(1) / np.where(both > 0, both, np.nan)
        return {
            "speed": length / self._since(self.frame),
            "speed_per_s": length / self._since(self.time),
            "turn": np.degrees(np.arccos(cosine.clip(-1, 1))),
        }

    def of_tracks(self, count: int) -> Table:
        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(self.track - 1, np.nan_to_num(values), count)

        def over(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return a / np.where(b > 0, b, np.nan)

        path, turn = total(np.linalg.norm(self.step, axis=1)), self.of_cells["turn"]
        net = np.linalg.norm([total(steps) for steps in self.step.T], axis=0)
        return {
            "path_length": path,
            "displacement": net,
            "straightness": over(net, path).clip(max=1),
            "mean_turn": over(total(turn), total(np.isfinite(turn))),
            "mean_speed": over(path, total(self._since(self.frame))),
            "mean_speed_per_s": over(path, total(self._since(self.time))),
        }

    def msd(self, included: np.ndarray) -> Table:
        """Over all pairs of cells that many frames apart, in the tracks that are `included`."""
        rows = np.flatnonzero(self.seen & included[self.track - 1])
        rows = rows[np.lexsort((self.frame[rows], self.track[rows]))]
        keys, found, lag = pair_keys(self.track[rows], self.frame[rows]), [], 1
        longest = np.ptp(self.frame[rows]) if len(rows) else 0
        while lag <= longest:
            later = np.searchsorted(keys, keys + lag).clip(max=len(keys) - 1)
            a, b = rows[keys[later] == keys + lag], rows[later[keys[later] == keys + lag]]
            if len(a):
                squares = np.square(self.place[b] - self.place[a]).sum(1)
                tracks = 1 + np.count_nonzero(np.diff(self.track[a]))
                found.append((lag, np.mean(self.time[b] - self.time[a]), squares.mean(), tracks))
            lag += 1 if lag < EVERY_LAG else lag // 10
        lags, seconds, msd, counts = np.array(found, float).reshape(-1, 4).T
        return {"lag": lags.astype(int), "lag_s": seconds, "msd": msd, "tracks": counts.astype(int)}
