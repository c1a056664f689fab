"""Teach the linker's scorer, on the options that the linker itself meets.

The loss is the negative log likelihood of the true set of options. Its slope for an option's gain is
the option's probability less its truth, and belief propagation gives that probability.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from celltrail.core.indexing import pick, rank_within
from celltrail.core.lineage import child_counts
from celltrail.core.table import Table
from celltrail.evaluate.judge import Marks
from celltrail.network.scorer import Inputs, Scorer, gathered
from celltrail.network.scorer_fit import Arrays, Descent, new_weights
from celltrail.stages.lineage.joint import SPECK
from celltrail.stages.lineage.options import KINDS, Options
from celltrail.stages.lineage.packing import Contest, slots_of

MOST_DECISIONS = 1500
"""Of one movie, that confidence is learned from."""
BLUR = 0.12
"""Noise on every feature, so that the scorer leans on nothing that is exact only in simulation."""


def _taken(inputs: Inputs, cases: np.ndarray) -> Inputs:
    """With only the rows of each matrix that those cases use."""
    used = [np.unique(rows[cases], return_inverse=True) for _, rows in inputs]
    return [
        (part[kept], rows.astype(np.int32))
        for (part, _), (kept, rows) in zip(inputs, used, strict=True)
    ]


@dataclass
class Example:
    inputs: dict[str, Inputs]
    truth: np.ndarray
    options: Options | None = None  # none where it is decisions that are right or wrong
    contest: Contest | None = None

    def slopes(self, scores: Arrays) -> Arrays:
        if not self.options or not self.contest:
            return {"right": 1 / (1 + np.exp(-scores["right"].clip(-30))) - self.truth}
        options = self.options
        slope = self.contest.probabilities(options.gains(scores)) - self.truth
        start, end = (
            -side[is_open]
            for side, is_open in zip(options.by_slot(slope), options.is_open, strict=True)
        )
        return {"start": start, "end": end} | {
            name: slope[options.kind == k] for k, name in enumerate(KINDS)
        }


def _true_options(
    options: Options, marks: Marks, unmarked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which options are true, and of which the truth can tell. It says nothing of `unmarked` cells."""
    cells, members, run, is_open = options.cells, options.members, options.run, options.is_open
    marker, _ = marks.match(cells)
    false = (np.bincount(run, np.where(marker < 0, 1, -1)) > 0)[run]
    marker[false] = -1
    source, is_speck = marks.sources(marker), options.kind == SPECK
    tail, heads = members[:, 0], members[:, 1:]
    fits = ((heads < 0) | (source[heads] == tail[:, None])).all(1) & ~is_speck
    # If the true division is not on offer, a link to the first daughter is the best that can be had.
    merit = 100 * options.kind - (cells["frame"][heads[:, 0]] - cells["frame"][tail])
    truth = fits & (rank_within(tail, np.where(fits, merit, -np.inf)) == 0) | is_speck & false[tail]

    unknown = np.tile((marker < 0) & ~false | unmarked, (2, 1))
    unknown[0] |= ~pick(is_open[1] & ~unknown[1], source, True)
    unknown[1] |= child_counts(np.where(is_open[0] & ~unknown[0], -1, source)) > 0
    known = ~pick(unknown.ravel(), slots_of(members, len(cells)), False).any(1)
    # Where false cells cannot be dropped, they may as well follow each other.
    return truth, known & (is_speck.any() | ~pick(false, members, True).all(1))


def among(decisions: Table, inside: np.ndarray) -> np.ndarray:
    """Whether all the cells of each decision are marked `inside`."""
    return np.all(
        [pick(inside, decisions[name], True) for name in ("before", "after", "sister")], 0
    )


@dataclass
class Collector:
    """Collects examples from what its `scorer` is asked on one movie. The truth marks every cell of
    these `frames` that reaches into the box `field`."""

    marks: Marks
    frames: Sequence[int]
    field: np.ndarray
    weights: Mapping[str, np.ndarray]
    rng: np.random.Generator
    specks: bool = True  # whether to learn which cells are false

    def __post_init__(self) -> None:
        self.rounds: list[Example] = []
        self.outcomes: list[Example] = []

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.weights, self._watch)

    def _watch(self, subject: Any, inputs: dict[str, Inputs]) -> None:
        if isinstance(subject, Options):
            self._add_round(subject, inputs)
        else:
            lineage, decisions = subject
            right, rows = (
                self.marks.right(lineage.cells, decisions),
                among(decisions, np.isin(lineage.cells["frame"], self.frames)),
            )
            if len(cases := self.rng.permutation(np.flatnonzero(rows))[:MOST_DECISIONS]):
                self.outcomes.append(
                    Example({"right": _taken(inputs["right"], cases)}, right[cases])
                )

    def _add_round(self, options: Options, inputs: dict[str, Inputs]) -> None:
        cells = options.cells
        unmarked = ~np.isin(cells["frame"], self.frames) | (
            cells.masks.areas_within(self.field) == 0
        )
        if not self.specks:
            unmarked |= self.marks.match(cells)[0] < 0
        truth, kept = _true_options(options, self.marks, unmarked)
        kept &= self.specks | (options.kind != SPECK)
        # Most options are hopeless; a few of those are enough to keep them so.
        likely = Contest(options.members).probabilities(
            options.gains(Scorer(self.weights)(options, inputs))
        )
        kept &= truth | (likely > 2e-5) | (self.rng.random(len(kept)) < 0.04)
        if kept.any():
            own = {
                name: _taken(inputs[name], kept[options.kind == k]) for k, name in enumerate(KINDS)
            }
            left = replace(
                options,
                cells=options.cells.take(slice(0)),
                members=options.members[kept],
                kind=options.kind[kept],
            )
            self.rounds.append(Example(inputs | own, truth[kept], left, Contest(left.members)))


def _cases(example: Example, noise: np.ndarray, rng: np.random.Generator) -> Arrays:
    """A row of features gets the same noise in each case that it is part of. Drawing is slow, so
    it comes from a random place in `noise`."""
    blurred = {}
    for part in (part for parts in example.inputs.values() for part, _ in parts):
        drawn = np.resize(noise[rng.integers(len(noise) // 2) :][: part.size], part.shape)
        blurred[id(part)] = part + drawn
    return {
        name: gathered([(blurred[id(part)], rows) for part, rows in parts], slice(None))
        for name, parts in example.inputs.items()
    }


def fit(
    weights: Mapping[str, np.ndarray],
    examples: Sequence[Example],
    steps: int,
    rate: float,
    rng: np.random.Generator,
    batch: int,
    decay: float = 0.0,
) -> Arrays:
    """The weights after some steps, each on `batch` examples. Perceptrons that they lack are made anew."""
    weights = dict(weights)
    for name in examples[0].inputs:
        if f"{name}.mean" not in weights:
            cases = [gathered(example.inputs[name], slice(300)) for example in examples]
            weights |= new_weights(name, np.concatenate(cases), rng)
    descent, noise = Descent(weights, decay), BLUR * rng.standard_normal(1 << 21, np.float32)
    for step in range(steps):
        for example in (examples[i] for i in rng.integers(len(examples), size=batch)):
            descent.add(_cases(example, noise, rng), example.slopes)
        descent.step(rate * min((step + 1) / 20, 1, 1.5 * (1 - step / steps)))
    return descent.weights()
