"""What is likely to be wrong in a result, and where a person's time is best spent."""

import numpy as np

from celltrail.core.indexing import pick
from celltrail.core.lineage import Lineage
from celltrail.core.table import Table


def _tracks_of(lineage: Lineage, decisions: Table) -> np.ndarray:
    """(3, decision): the rows of the tracks that each decision is part of, each once, or -1."""
    rows = np.array([decisions[name] for name in ("before", "after", "sister")])
    tracks = pick(lineage.cells["track"] - 1, rows, -1)
    tracks[1, tracks[1] == tracks[0]] = -1
    return tracks


def _log_right(decisions: Table) -> np.ndarray:
    return np.log(decisions["confidence"].astype(float).clip(0.01))


def whole_tracks(lineage: Lineage, decisions: Table) -> np.ndarray:
    """For each track, the chance that it is right from end to end, if its decisions are independent."""
    tracks, count = _tracks_of(lineage, decisions), len(lineage.tracks["track"])
    return np.exp(np.bincount(tracks.ravel() + 1, np.tile(_log_right(decisions), 3), count + 1)[1:])


def expected_wrong(lineage: Lineage) -> dict[str, float]:
    decisions = lineage.decisions()
    divisions = decisions["confidence"][decisions["kind"] == "division"]
    chances = {"tracks": whole_tracks(lineage, decisions), "divisions": divisions}
    return {name: round(float((1 - right).sum()), 1) for name, right in chances.items()}


def stakes(lineage: Lineage, decisions: Table) -> np.ndarray:
    """How much of the lineage hangs on each decision: its chance of being wrong, times the tracks
    that it would spoil, each by its chance of being right in all else and by the cells that descend from it."""
    tracks, parents = _tracks_of(lineage, decisions), lineage.tracks["parent"]
    cells = np.bincount(lineage.cells["track"] - 1, minlength=len(parents))
    for row in np.flatnonzero(parents)[::-1]:
        cells[parents[row] - 1] += cells[row]
    otherwise = pick(whole_tracks(lineage, decisions), tracks, 0) / np.exp(_log_right(decisions))
    worth = otherwise**0.25 * pick(np.log(2.0 + cells), tracks, 0)
    return (1 - decisions["confidence"]) * worth.sum(0)


def worth_labelling(lineage: Lineage, count: int = 3) -> list[int]:
    """The usable frame with most doubt in each of `count` stretches of the movie, since
    neighbouring frames teach the same thing."""
    cells, first = lineage.cells, lineage.frames[0]
    doubt = np.bincount(cells["frame"] - first, 1.01 - cells["confidence"], len(lineage.frames))
    stretches = np.array_split(np.flatnonzero(lineage.usable), count)
    return [int(first + frames[doubt[frames].argmax()]) for frames in stretches if len(frames)]
