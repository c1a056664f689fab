"""The queue of decisions that a person should look at."""

import numpy as np

from celltrail.core.lineage import Lineage
from celltrail.core.table import Table, take
from celltrail.evaluate.doubts import stakes

SURE = 0.97
LENGTH = 200
NEARBY = 6


def queue(lineage: Lineage, length: int = LENGTH) -> Table:
    """Rows of `Lineage.decisions`, those first on which most hangs. One that is within `NEARBY` frames of an
    earlier one, on the same track, is left out: fixing that usually settles it."""
    decisions = lineage.decisions()
    track, frame = lineage.cells["track"], lineage.cells["frame"]
    rows, seen = [], set[tuple[int, int]]()
    order = np.argsort(-stakes(lineage, decisions), kind="stable")
    for row in order[decisions["confidence"][order] < SURE]:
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
