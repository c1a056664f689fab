"""Labels that training keeps aside, and a model's score on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from celltrail.core.cells import Cells
from celltrail.evaluate.scores import covering
from celltrail.network.model import Model
from celltrail.training.labelled import CONTEXT, LabelledMovie


def kept_aside(labelled: LabelledMovie, frames: list[int], share: float) -> dict[int, np.ndarray]:
    """The last `share` of the cells, counted frame after frame and from left to right: whole frames
    where there are many, and part of one where there are few."""
    outlines = labelled.outlines or labelled.markers
    frames = [t for t in frames if t in outlines]
    left, hidden = round(share * sum(len(outlines[t][0]) for t in frames)), {}
    for t in reversed(frames):
        if left > 0:
            x = outlines[t][0].moments()[0][:, 1]
            hidden[t], left = np.argsort(np.argsort(-x)) < left, left - len(x)
    return hidden


@dataclass
class HeldOut:
    labelled: LabelledMovie
    hidden: dict[int, np.ndarray]  # for each frame, whether each of its labels is kept aside
    complete: dict[int, bool]  # whether an outlined frame outlines all its cells

    def _false(self, t: int, labels: np.ndarray, cells: Cells) -> int:
        """Cells that match no label, clear of the border, in the part of the frame kept aside."""
        labelled = self.labelled
        known = (labelled.markers.get(t) or labelled.outlines[t])[0]
        place, margin = cells["centre"], labelled.border + labelled.diameter / 2
        inland = ((place > margin) & (place < np.subtract(labelled.movie.shape, margin))).all(1)
        unmatched = known.best_match(cells.masks, 0.3) < 0
        return int((unmatched & inland & (place[:, 1] >= labels[:, 1].min())).sum())

    def tally(self, model: Model, threads: int) -> tuple[float, int]:
        """The sum of IoU over the cells kept aside, and their number plus that of false cells.
        With markers alone, a marker that has a cell to itself counts as 1."""
        labelled, total, count = self.labelled, 0.0, 0
        frames = sorted({max(0, t - k) for t in self.hidden for k in range(CONTEXT + 1)})
        found = labelled.segment(model, frames, threads)
        for t, aside in self.hidden.items():
            masks = (labelled.outlines or labelled.markers)[t][0]
            i, j, iou = covering(masks, found[t].masks)
            total += (iou if labelled.outlines else np.bincount(j)[j] == 1)[aside[i]].sum()
            count += aside.sum()
            if self.complete.get(t, True):
                count += self._false(t, masks.moments()[0][aside], found[t])
        return total, count


def mean_iou(held_out: Sequence[HeldOut], model: Model, threads: int) -> float | None:
    """None if nothing is kept aside, or the model has no weights yet."""
    tallies = [part.tally(model, threads) for part in held_out if part.hidden and model.weights]
    total, count = np.sum([(0, 0), *tallies], 0)
    return round(float(total / count), 4) if count else None
