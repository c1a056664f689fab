"""The recipe of linker.npz.

    python models/linker.py OUT.npz [LINEAGE ...]

A LINEAGE is a folder in the challenge's layout whose TRA holds whole masks; linker.md says which were
used. The simulated movies go through the shipped network, so make that first.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import tifffile

from celltrail.core.cells import Candidates, Cells
from celltrail.core.geometry import Geometry, Window
from celltrail.core.masks import Masks
from celltrail.core.params import LineageParams
from celltrail.evaluate.judge import Marks
from celltrail.evaluate.truth import Truth
from celltrail.io.readers.labels import Labels
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.network.model import DEFAULT, Model
from celltrail.network.scorer_fit import Arrays
from celltrail.pipeline.run import Run
from celltrail.stages.lineage import draft, finished
from celltrail.training.general_clips import SCENES
from celltrail.training.linking import Collector, Example, fit
from celltrail.training.simulate import Simulation
from celltrail.training.simulate.export import visible_tracks
from celltrail.training.simulate.filters import log_uniform
from celltrail.training.simulate.lineages import random_movie, spoilt
from celltrail.training.simulate.world import Kind

MASKS, PIXELS, PARTS = 500, 400, 30
"""Simulated movies of masks alone and of pixels; and parts of each real lineage."""
KINDS: dict[Kind, float] = {
    "nucleus": 10,
    "round": 2,
    "spread": 3,
    "spindle": 1.5,
    "fibre": 0.5,
    "sheet": 4,
    "rod": 3.5,
    "bud": 1.5,
}
ROUNDS = ((0.1, 120, 0.004), (0.25, 300, 0.003), (1.0, 1500, 0.002))
"""The share of the movies that the scorer so far is tried on; then the steps and their rate."""


@dataclass
class Sample:
    candidates: Candidates
    geometry: Geometry
    given: bool
    truth: Truth


def _truth(labels: np.ndarray, tracks: np.ndarray) -> Truth:
    return Truth(dict(enumerate(map(Masks.from_image, labels))), {}, tracks)


def _movie(frames: np.ndarray, drawn: bool = False) -> Movie:
    return Movie(RawArray.of(frames, "TYX"), "", drawn=drawn)


def _sample(run: Run, truth: Truth) -> Sample:
    return Sample(run.candidates(), run.frames().geometry, run.masks is not None, truth)


def _of_masks(
    rng: np.random.Generator, labels: np.ndarray, truth: Truth, diameter: float
) -> Sample:
    found = spoilt(rng, labels, truth.tracks, diameter) if rng.random() < 0.65 else labels
    movie = _movie(found, drawn=True)
    return _sample(Run(movie, masks=Labels.of_stack(_movie(found), movie)), truth)


def simulated_masks(seed: int) -> Sample:
    rng, shares = np.random.default_rng([1, seed]), np.array(list(KINDS.values()))
    kind, frames = list(KINDS)[rng.choice(len(KINDS), p=shares / shares.sum())], rng.integers(3, 36)
    diameter = rng.uniform(11, 18)
    side = round(
        diameter * (rng.uniform(6.5, 10) if kind in ("sheet", "rod", "bud") else rng.uniform(8, 17))
    )
    labels, tracks = visible_tracks(random_movie(rng, kind, None, diameter, int(frames), side))
    return _of_masks(rng, labels, _truth(labels, tracks), diameter)


def _dulled(rng: np.random.Generator, candidates: Candidates) -> Candidates:
    """With cues as weak as they are on cells that look unlike the simulator's."""
    cells, links, u = candidates.cells, candidates.links, rng.uniform

    def dulled(values: np.ndarray, noise: float) -> np.ndarray:
        kept = rng.random((len(values), *[1] * (values.ndim - 1))) < u(-0.3, 1.5)
        mixed = np.where(kept, values, rng.permutation(values))
        return (mixed + rng.normal(0, noise * u(), values.shape)).astype(np.float32)

    noise = {"newborn": 2.0, "dividing": 2.0, "motion": 1.5}
    table = cells.table | {name: dulled(cells[name], size) for name, size in noise.items()}
    links = links | {"similarity": dulled(links["similarity"], 0.2)}
    return replace(candidates, cells=Cells(table, cells.masks), links=links)


def simulated_pixels(seed: int, model: Model) -> Sample:
    rng, shares = np.random.default_rng([2, seed]), np.array(list(SCENES.values()))
    kind, modality = list(SCENES)[rng.choice(len(SCENES), p=shares / shares.sum())]
    diameter, frames = (
        rng.uniform(17, 30),
        int(rng.integers(1, 4) if rng.random() < 0.12 else rng.integers(8, 26)),
    )
    movie = random_movie(
        rng, kind, modality, diameter, frames, round(diameter * rng.uniform(7, 11))
    )
    typical = np.median(np.r_[np.abs(movie.images[movie.tracks > 0][::7]), 0.1])
    noise = (
        rng.standard_normal(movie.images.shape, np.float32) * typical * log_uniform(rng, 0.015, 1.0)
    )
    labels, tracks = visible_tracks(movie)
    pixels, masks = _movie(movie.images + noise), None
    if rng.random() < 0.3:
        found = spoilt(rng, labels, tracks, diameter) if rng.random() < 0.7 else labels
        masks = Labels.of_stack(_movie(found), pixels)
    run = Run(pixels, model=model, diameter=diameter * rng.lognormal(0, 0.17), masks=masks)
    sample = _sample(run, _truth(labels, tracks))
    return (
        replace(sample, candidates=_dulled(rng, sample.candidates))
        if rng.random() < 0.6
        else sample
    )


def real_masks(folder: Path) -> Iterator[Sample]:
    """Stretches of crops, some with only every second or third frame."""
    rng = np.random.default_rng(3)
    whole = np.stack([tifffile.imread(file) for file in sorted(folder.glob("TRA/*.tif"))])
    table = Truth.read_tracks(folder / "TRA" / "man_track.txt")
    diameter = 2 * np.sqrt(np.median(Masks.from_image(whole[0])[0].areas()) / np.pi)
    for _ in range(PARTS):
        every = int(rng.choice([1, 1, 2, 3][: 2 + len(whole) // 20]))
        first = rng.integers(max(1, len(whole) - 24 * every))
        side = min(
            round(diameter * rng.uniform(8, 12) * (1 if whole[0].astype(bool).mean() > 0.5 else 2)),
            *whole.shape[1:],
        )
        y, x = (rng.choice(np.argwhere(whole[first])) - side // 2).clip(
            0, np.array(whole.shape[1:]) - side
        )
        part = whole[first : first + 24 * every : every, y : y + side, x : x + side]
        births = {
            label: (parent, -((first - t) // every))
            for label, t, _, parent in table.tolist()
            if parent
        }
        labels, tracks = visible_tracks(Simulation(part, part, births))
        yield _of_masks(rng, labels, _truth(labels, tracks), diameter)


def collected(
    samples: list[Sample], weights: Arrays, rng: np.random.Generator, of_outcome: bool = False
) -> Iterator[Collector]:
    for sample in samples:
        window, marks = Window(sample.geometry.shape, (0, 0)), Marks.of(sample.truth)
        border = round(sample.geometry.diameter * rng.uniform(0.5, 1.2)) * (rng.random() < 0.2)
        field = window.field(border)
        marks = marks.within(field) if of_outcome else marks
        taught = Collector(marks, list(sample.truth.markers), field, weights, rng)
        finished(
            draft(
                sample.candidates,
                sample.geometry,
                window,
                LineageParams(),
                taught.scorer,
                border,
                sample.given,
            ),
            window,
        )
        yield taught


def learn(samples: list[Sample]) -> Arrays:
    """Each round meets the mistakes of the one before."""
    rng, weights = np.random.default_rng(0), Arrays()
    for share, steps, rate in ROUNDS:
        tried = [sample for sample in samples if rng.random() < share]
        examples: list[Example] = []
        for taught in collected(tried, weights, rng):
            examples += taught.rounds if weights else taught.rounds[:1]
        weights = fit(weights, examples, steps, rate, rng, 8, decay=0.12)
    return weights


def calibrate(samples: list[Sample], weights: Arrays) -> Arrays:
    rng = np.random.default_rng(1)
    outcomes = [
        example for taught in collected(samples, weights, rng, True) for example in taught.outcomes
    ]
    return fit(weights, outcomes, 2500, 0.003, rng, 6, decay=0.1)


if __name__ == "__main__":
    cv2.setNumThreads(0)
    out, *folders = map(Path, sys.argv[1:])
    network = Model.load(DEFAULT)
    samples = [simulated_masks(seed) for seed in range(MASKS)]
    samples += [simulated_pixels(seed, network) for seed in range(PIXELS)]
    samples += [sample for folder in folders for sample in real_masks(folder)]
    np.savez_compressed(out, allow_pickle=False, **calibrate(samples, learn(samples)))
