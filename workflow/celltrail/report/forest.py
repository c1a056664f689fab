"""Where each track lies in the lineage trees, and the measures that can colour it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from celltrail.core.lineage import chain_heads
from celltrail.core.table import Table
from celltrail.measure.digest import Measured, preferred, quantities
from celltrail.report.plots import limits


def tree_rows(tracks: Table, included: np.ndarray) -> tuple[np.ndarray, int]:
    """The first two fields of a `Forest`."""
    parents, count = (tracks["parent"] - 1).tolist(), len(included)
    leaves = (tracks["fate"] != "divided").astype(int).tolist()
    for row in reversed(range(count)):
        if parents[row] >= 0:
            leaves[parents[row]] += leaves[row]
    roots = np.flatnonzero(tracks["parent"] == 0)
    sizes = np.array(leaves, int)[roots] + 1
    passed = np.bincount(chain_heads(tracks["parent"] - 1), included, count)[roots] > 0
    order = np.lexsort(((tracks["start"] - tracks["end"])[roots], -sizes, ~passed))
    free, rows = np.zeros(count), np.zeros(count)
    free[roots[order]] = np.cumsum(sizes[order]) - sizes[order]
    for row, parent in enumerate(parents):
        if parent >= 0:
            free[row], free[parent] = free[parent], free[parent] + leaves[row]
    for row in reversed(range(count)):
        rows[row] = rows[row] if leaves[row] > 1 else free[row]
        if parents[row] >= 0:
            rows[parents[row]] += rows[row] / 2
    return rows, int(sizes[passed].sum())


@dataclass
class Colouring:
    name: str
    label: str
    values: np.ndarray  # (track,)
    limits: tuple[float, float]


@dataclass
class Forest:
    """The largest families come first, and last those of which the filters let no track through."""

    rows: (
        np.ndarray
    )  # (track,): a leaf has a row to itself, and a mother lies between her daughters
    shown: int  # rows that hold the families that were let through
    colourings: list[Colouring]

    @classmethod
    def of(cls, measured: Measured, digest: dict[str, Any]) -> Forest:
        tracks = measured.tracks
        known = preferred(
            quantities(digest["channels"]), {k for k, v in digest["samples"].items() if v}
        )
        columns = {
            name.removeprefix("median_"): (q.title, tracks[q.column] * q.factor)
            for name, q in known.items()
        }
        columns["confidence"] = "Confidence", tracks["confidence"]
        colourings = [
            Colouring(name, label, values, limits(values))
            for name, (label, values) in columns.items()
        ]
        return cls(*tree_rows(tracks, measured.included), colourings)
