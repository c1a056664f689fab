"""The queue of decisions that a person should look at."""

import numpy as np

from celltrail.lineage import Lineage
from celltrail.table import Table, take

SURE = 0.9
LENGTH = 200


def queue(lineage: Lineage, length: int = LENGTH) -> Table:
    """Rows of `Lineage.decisions`, least confident first. One that shares a cell with an earlier
    one is left out: fixing that usually settles it."""
    decisions = lineage.decisions()
    rows, seen = [], set[int]()
    for row in np.flatnonzero(decisions["confidence"] < SURE):
        cells = {int(decisions[name][row]) for name in ("before", "after", "sister")} - {-1}
        if not cells & seen:
            rows.append(row)
            seen |= cells
        if len(rows) == length:
            break
    return take(decisions, np.array(rows, int))
