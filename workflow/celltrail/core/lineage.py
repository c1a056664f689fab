"""The type that holds a movie's result. Every export, score and picture is made from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import pick
from celltrail.core.table import Table, stack, take

BEGINNINGS = ("first_frame", "division", "entered", "appeared")
FATES = ("last_frame", "divided", "left", "vanished", "died")


def chain_heads(before: np.ndarray) -> np.ndarray:
    """The first element of each one's chain, where `before` gives the one before it, or -1."""
    heads = np.where(before < 0, np.arange(len(before)), before)
    while not np.array_equal(heads, further := heads[heads]):
        heads = further
    return heads


def child_counts(source: np.ndarray) -> np.ndarray:
    return np.bincount(source[source >= 0], minlength=len(source))


def divisions(source: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of each mother, and of her two daughters."""
    daughters = np.flatnonzero(pick(child_counts(source), source, 0) == 2)
    first, second = daughters[np.argsort(source[daughters], kind="stable")].reshape(-1, 2).T
    return source[first], first, second


def same_track(source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's neighbours before and after it in its own track, or -1: a division ends a track."""
    before = np.where(pick(child_counts(source), source, 0) == 1, source, -1)
    after = np.full(len(source), -1)
    after[before[before >= 0]] = np.flatnonzero(before >= 0)
    return before, after


@dataclass
class Lineage:
    """Frames and pixels are counted as in the whole movie, even if only a part was tracked.

    `cells` are in order of frames. Beside their usual columns they have: track; source, the row of
    the same cell or its mother in an earlier frame, or -1; filled, if drawn and not seen; redrawn, if
    split or joined; and confidence, the probability of that source or of having none.

    `tracks` has track (from 1, in order); number, by which the user knows it, and which corrections leave
    alone; parent (0 for none; a parent means a division), start,
    end, began, fate, start_confidence and end_confidence. A track may skip frames.
    """

    cells: Cells
    tracks: Table
    shape: Sequence[int]
    frames: np.ndarray  # (frame,) those that were tracked
    usable: np.ndarray  # (frame,) False where blank or out of focus
    drift: np.ndarray  # (frame, axis) of the scene, in pixels
    problems: np.ndarray  # text: the corrections that could not be applied
    spacing: Sequence[float]
    outside: Cells  # those that `border` left out, in order of frames

    def counts(self) -> dict[str, int]:
        fates = self.tracks["fate"]
        return {
            "cells": len(self.cells),
            "tracks": len(fates),
            "divisions": int((fates == "divided").sum()),
        }

    def numbers(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Of these cells' tracks."""
        return self.tracks["number"][self.cells["track"][rows] - 1]

    def root_numbers(self) -> np.ndarray:
        """For each cell, that of its family's first track."""
        return self.tracks["number"][self.families()[0] - 1][self.cells["track"] - 1]

    def labels(self, frame: int, ids: np.ndarray | None = None) -> np.ndarray:
        """A label image of the tracks' numbers, or of any other `ids` (cell,)."""
        rows = self.cells.rows(frame)
        return self.cells.masks.take(rows).paint(
            self.shape, self.numbers(rows) if ids is None else ids[rows]
        )

    def track_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of each track's first and last cell."""
        track = self.cells["track"]
        first, last = (np.unique(rows, return_index=True)[1] for rows in (track, track[::-1]))
        return first, len(track) - 1 - last

    def families(self) -> tuple[np.ndarray, np.ndarray]:
        """Each track's founding ancestor, and its number of divisions since."""
        parents = self.tracks["parent"]
        generation = np.zeros(len(parents), np.int32)
        for row in np.flatnonzero(parents):
            generation[row] = generation[parents[row] - 1] + 1
        return chain_heads(parents - 1) + 1, generation

    def decisions(self) -> Table:
        """Every link, division, start and end, least confident first: kind, confidence, and the rows
        of the cell before, the cell after and that one's sister, each -1 where there is none.
        The first and last frames force their starts and ends, so those are not decisions."""
        source, confidence, track = (
            self.cells["source"],
            self.cells["confidence"],
            self.cells["track"] - 1,
        )
        counts = child_counts(source)
        _, first, second = divisions(source)
        linked = np.flatnonzero(pick(counts, source, 0) == 1)
        starts = np.flatnonzero((source < 0) & (self.tracks["began"] != "first_frame")[track])
        ends = np.flatnonzero((counts == 0) & (self.tracks["fate"] != "last_frame")[track])

        def rows(kind: str, sure: np.ndarray, *cells: np.ndarray | int) -> Table:
            named = zip(("before", "after", "sister"), cells, strict=True)
            return {"kind": np.full(len(sure), kind), "confidence": sure} | {
                name: np.full(len(sure), c) for name, c in named
            }

        table = stack(
            [
                rows("link", confidence[linked], source[linked], linked, -1),
                rows(
                    "division",
                    np.minimum(confidence[first], confidence[second]),
                    source[first],
                    first,
                    second,
                ),
                rows("start", confidence[starts], -1, starts, -1),
                rows("end", self.tracks["end_confidence"][track[ends]], ends, -1, -1),
            ]
        )
        return take(table, np.argsort(table["confidence"], kind="stable"))
