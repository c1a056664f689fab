"""What the stages hand to each other once there are cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from celltrail.core.heads import UNSEEN
from celltrail.core.masks import Masks
from celltrail.core.table import Table, stack, take

EVIDENCE = {
    "quality": 1.0,
    "whole": 1.0,
    "brightness": np.nan,
    "motion": 0.0,
    "newborn": UNSEEN,
    "dividing": UNSEEN,
}
"""The network's columns of a cell table, and their values for a cell that it did not see.
quality is the probability of its pixels; whole is 1 where they all describe this one cell; motion is a vector back to the frame before, the last two are logits."""


@dataclass
class Cells:
    """Masks in the movie's pixels, with a row of the table for each: frame, centre, area, EVIDENCE."""

    table: Table
    masks: Masks

    @classmethod
    def of(cls, masks: Masks, frame: int | np.ndarray, **evidence: np.ndarray) -> Cells:
        centres, _ = masks.moments()
        table = {
            "frame": np.full(len(masks), frame, np.int32),
            "centre": centres,
            "area": masks.areas(),
        }
        for name, default in EVIDENCE.items():
            shape = centres.shape if name == "motion" else len(masks)
            table[name] = np.full(shape, evidence.get(name, default), np.float32)
        return cls(table, masks)

    @classmethod
    def join(cls, parts: Sequence[Cells]) -> Cells:
        return cls(
            stack([part.table for part in parts]), Masks.join([part.masks for part in parts])
        )

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, column: str) -> np.ndarray:
        return self.table[column]

    def take(self, rows: np.ndarray | slice) -> Cells:
        return Cells(take(self.table, rows), self.masks.take(rows))

    def coordinates(self) -> Table:
        """The centres as a column for each axis, by its name."""
        return dict(zip("zyx"[-self.masks.axes :], self["centre"].T, strict=True))

    def rows(self, frame: int) -> np.ndarray:
        """Of one frame, where the table is in order of frames."""
        frames = self["frame"]
        return np.arange(*np.searchsorted(frames, np.array([frame, frame + 1], frames.dtype)))


@dataclass
class FrameCells:
    """Out of `cluster` (one tile) and `merge` (all tiles): the cells of one frame.

    `links` scores them against the cells of the usable frame before: source and target (rows
    there and here), similarity (of embeddings), overlap (IoU through a clustered pair, or NaN).
    """

    frame: int
    cells: Cells
    links: Table
    cut: np.ndarray  # (cell,) whether it touches an edge of its tile that is not the image's


@dataclass
class Candidates:
    """Out of `propagate`: every cell of the movie, in order of frames, and the links they may have.

    `links` has source, target, similarity, overlap and joined (a plain match).
    """

    cells: Cells
    links: Table
    drift: np.ndarray  # (frame, axis): where the scene is, relative to the first frame, in pixels
    usable: np.ndarray  # (frame,) bool
    reach: float  # longest link, in pixels; 0 leaves it to `lineage`


@dataclass
class SecondLook:
    """A few parts of a movie, outlined once more in another way. Frames and pixels are the tracked part's."""

    frames: np.ndarray  # (part,)
    boxes: np.ndarray  # (part, 2, axis)
    cells: Cells
    detail: (
        np.ndarray
    )  # (frame, 2), of some frames: fine structure over middling, and that over coarse
    finer: float  # the diameter of smaller cells inside those that a given diameter finds, or 0
