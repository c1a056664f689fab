"""The queue of decisions that a person should look at."""

import numpy as np

from celltrail.core.lineage import Lineage
from celltrail.core.table import Table, take

SURE = 0.9
LENGTH = 200
NEARBY = 6


def queue(lineage: Lineage, length: int = LENGTH) -> Table:
    """Rows of `Lineage.decisions`, least confident first. One that is within `NEARBY` frames of an
    earlier one, on the same track, is left out: fixing that usually settles it."""
    decisions = lineage.decisions()
    track, frame = lineage.cells["track"], lineage.cells["frame"]
    rows, seen = [], set[tuple[int, int]]()
    for row in np.flatnonzero(decisions["confidence"] < SURE):
        cells = [
            cell for name in ("before", "after", "sister") if (cell := decisions[name][row]) >= 0
        ]
        places = {(int(track[cell]), int(frame[cell])) for cell in cells}
        if not places & seen:
            rows.append(row)
            seen |= {
                (number, t + step) for number, t in places for step in range(-NEARBY, NEARBY + 1)
            }
        if len(rows) == length:
            break
    return take(decisions, np.array(rows, int))
