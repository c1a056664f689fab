"""Fit the linker's scorer to a user's tracks, and keep it if it links their last frames better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from celltrail.core.params import StageParams
from celltrail.evaluate.judge import Marks
from celltrail.evaluate.truth import Truth
from celltrail.network.model import Model
from celltrail.network.scorer import Scorer, shipped_weights
from celltrail.network.scorer_fit import Arrays
from celltrail.pipeline.run import Run
from celltrail.training.labelled import LabelledMovie
from celltrail.training.linking import Collector, among, fit

MAX_MEGAPIXELS = 300
"""Of each movie, from its start."""
ROUNDS, STEPS, RATE = 2, 60, 0.0005


@dataclass
class _Tracked:
    run: Run
    marks: Marks
    taught: list[int]
    aside: list[int]

    @classmethod
    def of(cls, labelled: LabelledMovie, model: Model, hold_out: float, threads: int) -> _Tracked:
        assert labelled.tracks is not None
        movie = labelled.movie
        count = min(
            max(labelled.markers) + 1, max(3, int(MAX_MEGAPIXELS * 1e6 / np.prod(movie.shape)))
        )
        frames = [t for t in sorted(labelled.markers) if t < count]
        part = movie.only(range(count))
        run = Run(
            part,
            StageParams(),
            model,
            labelled.diameter,
            labelled.masks,
            labelled.border,
            threads=threads,
        )
        run.candidates()
        # Divisions are far fewer than outlines, so twice the share is kept aside.
        cut = len(frames) - round(min(2 * hold_out, 0.5) * len(frames))
        cut = cut if 2 <= cut <= len(frames) - 2 else len(frames)
        return cls(
            run, Marks.of(Truth(labelled.markers, {}, labelled.tracks)), frames[:cut], frames[cut:]
        )

    def collected(self, weights: Arrays, frames: list[int], rng: np.random.Generator) -> Collector:
        field = self.run.frames().window.field(self.run.border)
        # Truths differ in which dim cells they mark, so none is taught as a speck.
        collected = Collector(self.marks, frames, field, weights, rng, specks=False)
        self.run.changed(scorer=collected.scorer).lineage()
        return collected

    def errors(self, weights: Arrays) -> int:
        """In the frames kept aside: wrong decisions about marked cells, and markers with no cell."""
        counts = []

        # The scorer sees the result in the tracked part's frames and pixels, as the markers are.
        def watch(subject: object, _: object) -> None:
            if isinstance(subject, tuple):
                lineage, decisions = subject
                marker, _ = self.marks.match(lineage.cells)
                judged = among(
                    decisions, np.isin(lineage.cells["frame"], self.aside) & (marker >= 0)
                )
                missed = np.delete(self.marks.cells["frame"], marker[marker >= 0])
                counts.append((judged & ~self.marks.right(lineage.cells, decisions)).sum())
                counts.append(np.isin(missed, self.aside).sum())

        self.run.changed(scorer=Scorer(weights, watch)).lineage()
        return int(sum(counts))


def teach_linker(
    movies: Sequence[LabelledMovie], model: Model, hold_out: float, seed: int, threads: int
) -> tuple[Model, bool | None]:
    """The model, with a scorer of its own if that is better; and whether it is, or None without tracks."""
    tracked = [
        _Tracked.of(labelled, model, hold_out, threads)
        for labelled in movies
        if labelled.tracks is not None and len(labelled.markers) > 1 and model.network.heads
    ]
    start, rng = model.linker or shipped_weights(), np.random.default_rng(seed)
    weights = start
    for _ in range(ROUNDS):
        if not (
            examples := [
                e for part in tracked for e in part.collected(weights, part.taught, rng).rounds
            ]
        ):
            return model, None
        weights = fit(weights, examples, STEPS, RATE, rng, batch=1)
    judges = [part for part in tracked if part.aside]
    before, after = (sum(part.errors(each) for part in judges) for each in (start, weights))
    # A gain that chance would give is no reason to leave a scorer that has seen far more.
    if judges and before - after <= np.sqrt(before):
        return model, False
    if outcomes := [
        e
        for part in tracked
        for e in part.collected(weights, part.taught + part.aside, rng).outcomes
    ]:
        weights = fit(weights, outcomes, STEPS, RATE, rng, batch=1)
    return replace(model, linker=weights), True
