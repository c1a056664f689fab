"""Labels that training keeps aside, and a model's score on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.masks import Masks
from celltrail.evaluate.scores import covering
from celltrail.network.model import Model
from celltrail.stages.preprocess import spread
from celltrail.training.labelled import LabelledMovie

MOST_FRAMES = 12


def kept_aside(labelled: LabelledMovie, frames: list[int], share: float) -> dict[int, np.ndarray]:
    """The last `share` of the cells, counted frame after frame and from left to right: whole frames
    where there are many, and part of one where there are few."""
    outlines = labelled.outlines or labelled.markers
    frames = [t for t in frames if t in outlines]
    left, hidden = round(share * sum(len(outlines[t][0]) for t in frames)), {}
    for t in reversed(frames):
        if left > 0:
            x = outlines[t][0].moments()[0][:, -1]
            hidden[t], left = np.argsort(np.argsort(-x)) < left, left - len(x)
    return hidden


@dataclass
class HeldOut:
    labelled: LabelledMovie
    hidden: dict[int, np.ndarray]  # for each frame, whether each of its labels is kept aside
    complete: dict[int, bool]  # whether an outlined frame outlines all its cells

    def _false(self, t: int, left: float, cells: Cells) -> int:
        """Cells that match no label, clear of the border, in the part of the frame kept aside."""
        labelled = self.labelled
        known = (labelled.markers.get(t) or labelled.outlines[t])[0]
        place, margin = cells["centre"], labelled.border + labelled.diameter / 2
        place, shape = place[:, -2:], labelled.movie.shape[-2:]
        inland = ((place > margin) & (place < np.subtract(shape, margin))).all(1)
        unmatched = known.best_match(cells.masks, 0.3) < 0
        return int((unmatched & inland & (place[:, 1] >= left)).sum())

    def _outlines(self) -> dict[int, Masks]:
        """The truth's, if there are any besides the labels: a model that copies the flaws of
        computed labels comes ever closer to them, and further from the truth."""
        labelled = self.labelled
        if times := sorted(labelled.reference):
            return {
                times[i]: labelled.reference[times[i]][0] for i in spread(len(times), MOST_FRAMES)
            }
        outlined = self.hidden if labelled.outlines else {}
        return {
            t: labelled.outlines[t][0].take(np.flatnonzero(aside)) for t, aside in outlined.items()
        }

    def tally(self, model: Model, threads: int) -> np.ndarray:
        """(2, 2): a sum and a count, for the outlines' IoU and for the cells found.

        Markers count as well as outlines, which tend to leave out the dim cells that a model must
        not forget. As in the challenge's DET, a miss costs ten times as much as a false cell."""
        labelled, outlines, tally = self.labelled, self._outlines(), np.zeros((2, 2))
        frames = {
            max(0, t - k) for t in [*self.hidden, *outlines] for k in range(labelled.context + 1)
        }
        found = labelled.segment(model, sorted(frames), threads)
        for t, masks in outlines.items():
            tally[0] += covering(masks, found[t].masks)[2].sum(), len(masks)
        for t, aside in self.hidden.items():
            left = (labelled.outlines or labelled.markers)[t][0].moments()[0][aside, -1].min()
            known = (labelled.markers.get(t) or labelled.outlines[t])[0]
            known = known.take(np.flatnonzero(known.moments()[0][:, -1] >= left - 1))
            _, j, _ = covering(known, found[t].masks)
            false = self._false(t, left, found[t]) if self.complete.get(t, True) else 0
            tally[1] += (1 / np.bincount(j)[j]).sum(), len(known) + false / 10
        return tally


class HeldOutScore:
    """Scores models on all that is kept aside, beside the one that training starts from."""

    def __init__(self, held_out: Sequence[HeldOut], start: Model, threads: int) -> None:
        self.parts, self.threads = [part for part in held_out if part.hidden], threads
        self._start = self._shares(start) if start.weights else np.full(2, np.nan)
        self.before = self._mean(self._start)

    def _shares(self, model: Model) -> np.ndarray:
        totals, counts = sum(
            (part.tally(model, self.threads) for part in self.parts), np.zeros((2, 2))
        ).T
        return totals / np.where(counts, counts, np.nan)

    @staticmethod
    def _mean(shares: np.ndarray) -> float | None:
        return round(float(np.nanmean(shares)), 4) if np.isfinite(shares).any() else None

    def score(self, model: Model) -> float | None:
        """The mean of the outlines' IoU and the share of cells found; None if nothing is kept aside.
        Outlines that are too wide cover more markers, so finding more counts only with no loss of IoU."""
        shares = self._shares(model)
        return self._mean(np.minimum(shares, self._start) if shares[0] < self._start[0] else shares)
