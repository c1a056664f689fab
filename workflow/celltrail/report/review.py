"""The queue of decisions that a person should look at."""

import numpy as np

from celltrail.core.indexing import pick
from celltrail.core.lineage import Lineage, chain_heads, same_track
from celltrail.core.table import Table, take
from celltrail.evaluate.doubts import stakes

SURE = 0.97
LENGTH = 200
NEARBY = 6
MOST_FRAMES = 8
KEYS = ("12345", "67890")
"""That pick the cells of the earlier frame, and of the later ones."""
QUESTIONS = {
    "link": "Is this the same cell in both frames?",
    "division": "Did this cell divide into these two?",
    "start": "Does this track really begin here?",
    "end": "Does this track really end here?",
}


def queue(lineage: Lineage, length: int = LENGTH) -> Table:
    """Rows of `Lineage.decisions`, those first on which most hangs. One that is within `NEARBY` frames of an
    earlier one, on the same track, is left out: fixing that usually settles it. Across a gap, the
    question is about the cells that were seen, and not about those filled in."""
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
    doubts, filled = take(decisions, np.array(rows, int)), lineage.cells["filled"]
    earlier, later = (
        chain_heads(np.where(filled, way, -1)) for way in same_track(lineage.cells["source"])
    )
    ways = {"before": earlier, "after": later, "sister": later}
    linked = (doubts["before"] >= 0) & (doubts["after"] >= 0)
    return doubts | {
        name: np.where(linked, pick(way, doubts[name], -1), doubts[name])
        for name, way in ways.items()
    }


def frames_of(lineage: Lineage, rows: list[int], kind: str) -> list[int]:
    """To show for a doubt about these cells: all from the one before the question to the one after it."""
    frames = lineage.cells["frame"][rows]
    first, last = frames.min() - 1 - (kind == "start"), frames.max() + 1 + (kind == "end")
    shown = list(range(max(first, lineage.frames[0]), min(last, lineage.frames[-1]) + 1))
    return (
        shown if len(shown) <= MOST_FRAMES else sorted({*shown[:3], *shown[-3:], *frames.tolist()})
    )
