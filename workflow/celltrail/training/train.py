"""Train a model on a user's labels, and keep it if it is better than the one it started from."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from celltrail.errors import InputError
from celltrail.frames import Cells
from celltrail.model import Model
from celltrail.network.fit import fit
from celltrail.network.weights import arrays, build
from celltrail.params import Preprocess, Train
from celltrail.stages.preprocess import Normaliser, plan, spread
from celltrail.training import self_taught
from celltrail.training.batches import Batches, Source
from celltrail.training.footage import Footage
from celltrail.training.lesson import CONTEXT, Lesson
from celltrail.truth import covering


@dataclass
class Outcome:
    model: Model
    losses: list[float]
    before: float | None  # scores on the labels kept aside
    after: float | None
    partly_outlined: int  # frames

    @property
    def improved(self) -> bool:
        return self.before is None or self.after is None or self.after >= self.before


def learn(
    model: Model,
    source: Source,
    params: Train,
    checkpoint: Path,
    threads: int,
    seconds_spent: float = 0,
) -> tuple[Model, list[float]]:
    """The model after training, and the loss at each step. Shows a progress bar."""
    net, losses = build(model, params.seed), list[float]()
    batches = Batches(source, params, model.network.grid)
    layout = "training {percentage:3.0f}% |{bar:24}| {remaining} left{postfix}"
    with tqdm(total=1, bar_format=layout, mininterval=2, smoothing=0.05) as bar:
        for progress in fit(net, batches, params, checkpoint, threads, losses, seconds_spent):
            bar.set_postfix_str(
                f"step {len(losses)}, loss {np.mean(losses[-50:]):.3f}", refresh=False
            )
            bar.update(progress - bar.n)
        bar.update(1 - bar.n)
    return replace(model, weights=arrays(net)), losses


def _kept_aside(lesson: Lesson, frames: list[int], share: float) -> dict[int, np.ndarray]:
    """The last `share` of the cells, counted frame after frame and from left to right: whole frames
    where there are many, and part of one where there are few."""
    outlines = lesson.outlines or lesson.markers
    frames = [t for t in frames if t in outlines]
    left, hidden = round(share * sum(len(outlines[t][0]) for t in frames)), {}
    for t in reversed(frames):
        if left > 0:
            x = outlines[t][0].moments()[0][:, 1]
            hidden[t], left = np.argsort(np.argsort(-x)) < left, left - len(x)
    return hidden


def _tally(
    lesson: Lesson,
    found: dict[int, Cells],
    hidden: dict[int, np.ndarray],
    complete: dict[int, bool],
) -> tuple[float, int]:
    """The sum of IoU over the cells kept aside, and their number plus that of false cells among them.
    With markers alone, a marker that has a cell to itself counts as 1."""
    total, count = 0.0, 0
    for t, aside in hidden.items():
        masks, cells = (lesson.outlines or lesson.markers)[t][0], found[t]
        i, j, iou = covering(masks, cells.masks)
        total += (iou if lesson.outlines else np.bincount(j)[j] == 1)[aside[i]].sum()
        false = lesson.markers.get(t, (masks,))[0].best_match(cells.masks, 0.3) < 0
        place, margin = cells.centres(), lesson.border + lesson.diameter / 2
        false &= ((place > margin) & (place < np.subtract(lesson.movie.shape, margin))).all(1)
        false &= cells["x"] >= masks.moments()[0][aside, 1].min()
        count += aside.sum() + false.sum() * complete.get(t, True)
    return total, count


def _score(tallies: Sequence[tuple[float, int]]) -> float | None:
    total, count = np.sum([(0, 0), *tallies], 0)
    return round(float(total / count), 4) if count else None


def train(
    lessons: Sequence[Lesson],
    start: Model,
    preprocess: Preprocess,
    params: Train,
    checkpoint: Path,
    threads: int,
) -> Outcome:
    """`start` has no weights if the network is new."""
    began, preprocess = time.monotonic(), start.complete(preprocess)
    if all(lesson.self_taught for lesson in lessons):
        params = replace(params, steps=params.steps or self_taught.STEPS)
    footage, exams, before = Footage(), [], []
    for lesson in lessons:
        movie = lesson.movie
        geometry = plan(movie.shape, lesson.diameter, preprocess)
        frames = lesson.frames(float(geometry.scale.mean()) * len(lessons) ** 0.5)
        found = lesson.segment(start, frames, threads) if start.weights else {}
        complete = {
            t: lesson.is_complete(t, found.get(t), params.outlined)
            for t in frames
            if t in lesson.outlines
        }
        hidden = _kept_aside(lesson, frames, 0 if lesson.self_taught else params.hold_out)
        normalise = Normaliser(map(movie.image, spread(movie.count, 5)), geometry, preprocess)
        noise = normalise.noise / normalise.contrast if preprocess.normalise == "contrast" else None
        for clip in lesson.footage(normalise, frames, found, complete, hidden):
            footage.add(clip, noise)
        exams.append((lesson, hidden, complete))
        before += [_tally(lesson, found, hidden, complete)] if found else []
    if not footage.outlined and not footage.marked:
        raise InputError(
            "No cell is left to train on. Outline a few cells; markers alone need a `start` model that finds some."
        )

    settings = {key: getattr(preprocess, key) for key in (*start.preprocess, "resize")}
    model = replace(
        start,
        preprocess=settings,
        glow=0.0,
        diameter=float(np.median([lesson.diameter for lesson in lessons])),
    )
    model, losses = learn(model, footage, params, checkpoint, threads, time.monotonic() - began)

    def examined(candidate: Model) -> float | None:
        tallies = []
        for lesson, hidden, complete in (exam for exam in exams if exam[1]):
            frames = sorted({max(0, t - k) for t in hidden for k in range(CONTEXT + 1)})
            tallies.append(
                _tally(lesson, lesson.segment(candidate, frames, threads), hidden, complete)
            )
        return _score(tallies)

    after = examined(model)
    if start.weights and after is not None:
        # Halfway back to the start often beats both, where there were too few labels to go round.
        blend = model.blended(start)
        if (score := examined(blend) or 0) > after:
            model, after = blend, score
    partly = sum(
        not whole
        for lesson, _, complete in exams
        if not lesson.self_taught
        for whole in complete.values()
    )
    outcome = Outcome(model, losses, _score(before), after, partly)
    return (
        outcome
        if outcome.improved
        else replace(outcome, model=replace(start, diameter=model.diameter))
    )
