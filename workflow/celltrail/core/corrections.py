"""What a user can say about a result, naming cells by frame and position."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from celltrail.core.masks import Masks


class Action(NamedTuple):
    places: int
    key: str = ""  # in the report and the viewer
    label: str = ""
    side: int | None = None  # where it is about only the earlier (0) or later (1) cell of a doubt


LINK_ACTIONS = {
    "link": Action(2, "l", "Link"),
    "unlink": Action(2, "u", "Unlink"),
    "divide": Action(3, "d", "Division"),
    "undivide": Action(1, "n", "No division", 0),
    "start": Action(1, "b", "Begins here", 1),
    "end": Action(1, "e", "Ends here", 0),
    "death": Action(1, "x", "Death", 0),
}
MASK_ACTIONS = {
    "remove": Action(1, "r", "Remove cell"),
    "add": Action(1, "a", "Add cell"),
    "split": Action(2, "s", "Split"),
    "join": Action(2, "j", "Join"),
    "remove_track": Action(1, "t", "Remove track"),
    "split_track": Action(2, "w", "Split track"),
    "join_tracks": Action(2, "k", "Join tracks"),
    "trim_before": Action(1, "[", "Trim before", 1),
    "trim_after": Action(1, "]", "Trim after", 0),
    "paint": Action(1),
    "draw": Action(1),
}
ACTIONS = LINK_ACTIONS | MASK_ACTIONS
PAINTED = ("paint", "draw")
"""These give a cell its pixels: the one at the place, and a new one."""


@dataclass(frozen=True)
class Correction:
    number: int = field(compare=False)  # of its line in the file
    action: str
    places: list[list[float]]  # each a frame, and then a position
    runs: tuple[int, ...] = ()  # of a painted mask, end to end as in `Masks`

    def mask(self) -> Masks:
        runs = np.reshape(self.runs, (-1, len(self.places[0]))).astype(np.int16)
        return Masks(runs, np.array([len(runs)], np.int32))


class Refused(Exception):
    """A line that cannot be applied, and why."""


class NoCell(Refused):
    pass
