"""What a user can say about a result, naming cells by frame and position."""

from dataclasses import dataclass

LINK_ACTIONS = {
    "link": 2,
    "unlink": 2,
    "divide": 3,
    "undivide": 1,
    "start": 1,
    "end": 1,
    "death": 1,
}
MASK_ACTIONS = {"remove": 1, "remove_track": 1, "add": 1, "split": 2, "join": 2}
ACTIONS = LINK_ACTIONS | MASK_ACTIONS
"""Each action, and how many places it names."""


@dataclass(frozen=True)
class Correction:
    number: int  # of its line in the file
    action: str
    places: list[list[float]]  # each a frame, and then a position


class Refused(Exception):
    """A line that cannot be applied, and why."""
