"""The cells that are picked, and the correction that an action makes of them."""

import numpy as np

from celltrail.core.corrections import ACTIONS, LINK_ACTIONS, Correction, Refused
from celltrail.report.review import KEYS
from celltrail.viewer.session import Session


class Picks:
    """Of one lineage. The first pick on a side of a doubt replaces what the doubt had picked there."""

    def __init__(
        self, session: Session, before: int = -1, after: int = -1, sister: int = -1
    ) -> None:
        self.session, self.cells = session, session.lineage.cells
        self.rows = [row for row in (before, after, sister) if row >= 0]
        self.offered = set(self.rows)
        self.spot: list[float] | None = None
        """An empty place, at which to add a cell."""
        self.keys: dict[str, int] = {}
        self.earlier = -1
        if self.rows:
            frames = self.cells["frame"]
            self.earlier = int(frames[before] if before >= 0 else frames[after] - 1)
            later = {int(frames[row]) for row in (after, sister) if row >= 0} or {self.earlier + 1}
            for keys, times in zip(KEYS, ({self.earlier}, later), strict=True):
                self.keys |= dict(zip(keys, self._nearest(times), strict=False))
            if min(before, after) < 0:
                self.spot = [self.earlier + (after < 0), *session.place(self.rows[0])[1:]]

    def _nearest(self, frames: set[int]) -> list[int]:
        rows = np.concatenate([self.cells.rows(t) for t in sorted(frames)])
        ways = (
            self.cells["centre"][rows] - self.cells["centre"][self.rows[0]]
        ) * self.session.lineage.spacing
        distance = np.linalg.norm(ways, axis=1) * ~np.isin(rows, self.rows)
        return [
            int(rows[i])
            for i in np.argsort(distance, kind="stable")
            if distance[i] < 3 * self.session.diameter
        ]

    def pick(self, row: int) -> None:
        """Or drop it, if the user had picked it."""
        frames = self.cells["frame"]
        replaced = {
            other
            for other in self.offered
            if (frames[other] > self.earlier) == (frames[row] > self.earlier)
        }
        again = row in self.rows and row not in self.offered
        self.rows = [other for other in self.rows if other not in replaced | {row}][-2:] + [row] * (
            not again
        )
        self.offered -= replaced

    def _halves(self, row: int) -> list[list[float]]:
        """Two places in a cell, towards the ends of its longest extent."""
        spacing, (centres, spreads) = (
            self.session.lineage.spacing,
            self.cells.masks.take([row]).moments(),
        )
        sizes, ways = np.linalg.eigh(spreads[0] * np.outer(spacing, spacing))
        step = 0.9 * np.sqrt(sizes[-1]) * ways[:, -1] / spacing
        return [
            [float(self.cells["frame"][row]), *(centres[0] + sign * step).round(1).tolist()]
            for sign in (1, -1)
        ]

    def affirmed(self) -> str:
        """The action that says that the cells are related as they are now picked."""
        if len(self.rows) == 1:
            return "start" if self.cells["frame"][self.rows[0]] > self.earlier else "end"
        return "link" if len(self.rows) == 2 else "divide"

    def line(self, action: str) -> Correction:
        if action == "add":
            if self.spot is None:
                raise Refused("first click an empty place.")
            return Correction(0, action, [self.spot])
        frames, count = (
            self.cells["frame"],
            1 if action.startswith("split") else ACTIONS[action].places,
        )
        by_time = sorted(self.rows, key=lambda row: frames[row])
        rows, side = self.rows[-count:], ACTIONS[action].side
        if self.offered and side is not None:
            rows = [by_time[-side]]
        elif action in LINK_ACTIONS and count > 1:
            rows = (
                by_time[:1]
                + [row for row in self.rows if frames[row] > frames[by_time[0]]][1 - count :]
            )
        if len(rows) < count or (action == "join" and frames[rows[0]] != frames[rows[1]]):
            wanted = {
                "link": "a cell and a later one",
                "unlink": "a cell and a later one",
                "divide": "the mother and two daughters",
                "join": "two cells in one frame",
                "join_tracks": "a cell of each track",
            }
            raise Refused(f"first pick {wanted.get(action, 'a cell')}.")
        places = (
            self._halves(rows[0])
            if action.startswith("split")
            else list(map(self.session.place, rows))
        )
        return Correction(0, action, places)
