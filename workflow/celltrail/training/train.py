"""Train a model on a user's labels, and keep it if it is better than the one it started from."""

import os
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from celltrail.core.errors import InputError
from celltrail.core.params import PreprocessParams, TrainParams
from celltrail.network.fit import fit
from celltrail.network.model import Model
from celltrail.network.weights import arrays, build
from celltrail.stages.preprocess import plan, spread
from celltrail.stages.preprocess.normaliser import Normaliser
from celltrail.training.batches import Batches, ClipMaker
from celltrail.training.general_stacks import simulated
from celltrail.training.held_out import HeldOut, HeldOutScore, kept_aside
from celltrail.training.labelled import LabelledMovie
from celltrail.training.labelled_clips import clips_of, stacks_of
from celltrail.training.slabs import Slabs, Stack
from celltrail.training.user_clips import UserClips

REHEARSED = 40
"""Simulated stacks that make up a quarter of what a model for 3D is trained on."""
WIDENINGS = (-0.6, 0.5)
"""Logits. Augmentation blurs and dims cells, which can leave real outlines a little tight or loose."""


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
    make_clip: ClipMaker,
    params: TrainParams,
    checkpoint: Path,
    threads: int,
    seconds_spent: float = 0,
) -> tuple[Model, list[float]]:
    """The model after training, and the loss at each step. Shows a progress bar."""
    net, losses = build(model, params.seed), list[float]()
    batches = Batches(make_clip, params, model.network.grid)
    layout = "training {percentage:3.0f}% |{bar:24}| {remaining} left{postfix}"
    steps = fit(net, batches, params, checkpoint, threads, losses, seconds_spent)
    resumed_at = next(steps, 1)
    with tqdm(
        total=1,
        initial=resumed_at,
        bar_format=layout,
        mininterval=2,
        smoothing=0.05,
        disable=False if os.environ.get("CELLTRAIL_PROGRESS") else None,
    ) as bar:
        tenths = int(10 * resumed_at)
        for progress in steps:
            if bar.disable and tenths < (tenths := int(10 * progress)):  # in a log or a pipe
                print(f"training {progress:.0%}, step {len(losses)}", file=sys.stderr, flush=True)
            bar.set_postfix_str(
                f"step {len(losses)}, loss {np.mean(losses[-50:]):.3f}", refresh=False
            )
            bar.update(progress - bar.n)
        bar.update(1 - bar.n)
    return replace(model, weights=arrays(net)), losses


def _study(
    labelled: LabelledMovie,
    start: Model,
    preprocess: PreprocessParams,
    params: TrainParams,
    user_clips: UserClips,
    stacks: list[Stack],
    sharing: int,
    threads: int,
) -> HeldOut:
    """Add a movie, one of `sharing` that share the memory, to `user_clips` or `stacks`, less what is kept aside."""
    movie = labelled.movie
    geometry = plan(movie.shape, labelled.diameter, preprocess, movie.spacing)
    frames = labelled.frames(float(np.prod(geometry.resampled)) * sharing)
    found = labelled.segment(start, frames, threads) if start.weights else {}
    outlined = [t for t in frames if t in labelled.outlines]
    complete = {t: labelled.is_complete(t, found.get(t), params.outlined) for t in outlined}
    hidden = kept_aside(labelled, frames, params.hold_out)
    normalise = Normaliser(map(movie.image, spread(movie.count, 5)), geometry, preprocess)
    noise = normalise.noise / normalise.contrast if preprocess.normalise != "range" else None
    clips = clips_of(labelled, normalise, frames, found, complete, hidden)
    if movie.depth.is_volume:
        stacks += stacks_of(labelled, clips, frames, geometry.working_spacing[0], noise or 0)
    else:
        for clip in clips:
            user_clips.add(clip, noise)
    return HeldOut(labelled, hidden, complete)


def _refined(model: Model, start: Model, aside: HeldOutScore) -> tuple[Model, float | None]:
    """The variant of a trained model that scores best, and its score."""

    def best(*variants: Model) -> tuple[Model, float | None]:
        scored = [(model, after), *((m, aside.score(m)) for m in variants)]
        return max(scored, key=lambda pair: pair[1] or 0)

    after = aside.score(model)
    if start.glow:
        model, after = best(replace(model, glow=start.glow))
    if start.weights:
        # Halfway back to the start often beats both, where there were too few labels to go round.
        model, after = best(model.blended(start))
    return best(*map(model.widened, WIDENINGS if model.network.heads else ()))


def train(
    movies: Sequence[LabelledMovie],
    start: Model,
    preprocess: PreprocessParams,
    params: TrainParams,
    checkpoint: Path,
    threads: int,
) -> Outcome:
    """`start` has no weights if the network is new."""
    began, preprocess = time.monotonic(), start.complete(preprocess)
    user_clips = UserClips(preprocess.normalise == "flat")
    stacks: list[Stack] = []
    held_out = [
        _study(
            labelled.for_outlines(),
            start,
            preprocess,
            params,
            user_clips,
            stacks,
            len(movies),
            threads,
        )
        for labelled in movies
    ]
    if not (user_clips.outlined or user_clips.marked or stacks):
        raise InputError(
            "No cell is left to train on. Outline a few more, or lower `train.hold_out`."
        )
    aside = HeldOutScore(held_out, start, threads)

    model = replace(
        start,
        preprocess={key: getattr(preprocess, key) for key in (*start.preprocess, "resize")},
        glow=0.0,
        diameter=float(np.median([labelled.diameter for labelled in movies])),
    )
    make_clip: ClipMaker = user_clips
    if stacks:
        # Single slices say nothing of where a cell's centre lies in depth, so the simulator goes on teaching that.
        rehearsed = [simulated(seed) for seed in range(REHEARSED)]
        make_clip = Slabs(
            stacks * (3 * REHEARSED // len(stacks) + 1) + rehearsed, model.network.slices
        )
    model, losses = learn(model, make_clip, params, checkpoint, threads, time.monotonic() - began)
    model, after = _refined(model, start, aside)
    partly = sum(list(part.complete.values()).count(False) for part in held_out)
    outcome = Outcome(model, losses, aside.before, after, partly)
    if not outcome.improved:
        outcome.model = replace(start, diameter=model.diameter)
    return outcome
