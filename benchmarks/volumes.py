"""3D: outlines of real embryos, and lineages of simulated stacks.

    python benchmarks/volumes.py embryos FOLDER [MODEL]
    python benchmarks/volumes.py simulated [MODEL]

FOLDER has images/ and labels/ with BBBC050's 121 training stacks. Only the embryos that the shipped
model did not learn from are scored.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from common import print_table

import celltrail
from celltrail.core.masks import Masks
from celltrail.evaluate.scores import covering, score
from celltrail.evaluate.truth import Truth
from celltrail.io.readers.labels import Labels
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.pipeline.run import Run
from celltrail.training.simulate import Simulation
from celltrail.training.simulate.export import visible_tracks
from celltrail.training.simulate.stacks import Optics, simulate_stacks
from celltrail.training.simulate.tissue import Tissue

KEPT_OUT = (2, 5, 9)
MOVIES = {
    "organoid": (
        (64, 160, 160),
        Tissue("ball", 17, 45, 1.15, cycle=26),
        Optics(1.9, 0.9, 2.2),
        0.05,
    ),
    "cyst": (
        (110, 170, 170),
        Tissue("shell", 15, 50, 1.2, 0.1, 0.03, 24),
        Optics(1.0, 0.7, 1.5, haze=0.35),
        0.06,
    ),
    "gel, coarse z": (
        (12, 230, 230),
        Tissue("cloud", 21, 35, 1.5, 0.15, cycle=20),
        Optics(10.0, 1.1, 4.5, fading=0.3),
        0.04,
    ),
    "sheet": (
        (18, 200, 200),
        Tissue("sheet", 13, 70, 1.15, 0.06, cycle=30),
        Optics(3.7, 0.6, 1.8, rim=0.4),
        0.08,
    ),
    "embryo, hazy": (
        (40, 210, 210),
        Tissue("ball", 27, 14, 1.4, 0.1, cycle=14),
        Optics(5.5, 1.4, 5, 1.4, 0.9, 1.2),
        0.07,
    ),
    "packed, deep": (
        (44, 150, 150),
        Tissue("ball", 16, 70, 1.0, 0.05, cycle=32),
        Optics(2.7, 0.8, 2.6, fading=1.5, scatter=0.8),
        0.04,
    ),
}
"""Shape, tissue, optics and noise."""
FRAMES = 24


def outlines(folder: Path, embryos: Iterable[int], **settings: Any) -> dict[str, float]:
    """F1 at an IoU of 0.5, and the challenge's SEG, over all nuclei. Each stack is a movie of one frame."""
    matched = true = found = overlap = 0.0
    for i in (11 * embryo + k for embryo in embryos for k in range(11)):
        image, labels = (
            tifffile.imread(folder / part / f"{i:03}.tif") for part in ("images", "labels")
        )
        result = celltrail.track(image[None], axes="TZYX", pixel_size=0.8, z_step=1.75, **settings)
        truth, cells = (Masks.from_image(stack)[0] for stack in (labels, result.masks[0]))
        iou = covering(truth, cells)[2]
        matched, overlap = matched + (iou > 0.5).sum(), overlap + iou.sum()
        true, found = true + len(truth), found + len(cells)
    return {"nuclei": int(true), "F1": 2 * matched / (true + found), "SEG": overlap / true}


def simulation(name: str, seed: int) -> Simulation:
    shape, tissue, optics, _ = MOVIES[name]
    return simulate_stacks(seed + list(MOVIES).index(name), FRAMES, shape, tissue, optics)


def lineages(name: str, seed: int, model: str | None) -> list[dict[str, Any]]:
    """Scores from pixels, and from the true masks with their ids shuffled."""
    _, _, optics, noise = MOVIES[name]
    labels, tracks = visible_tracks(scene := simulation(name, seed))
    frames = dict(enumerate(map(Masks.from_image, labels)))
    units: dict[str, Any] = {"pixel_size": 1, "z_step": optics.z_step}
    rng = np.random.default_rng(seed)
    shuffled = np.stack(
        [np.r_[0, 1 + rng.permutation(len(tracks))].astype("u2")[t] for t in labels]
    )
    pixels = Movie(RawArray.of(scene.recorded(seed, noise), "TZYX"), name, **units)
    drawn = Movie(RawArray.of(shuffled, "TZYX"), name, drawn=True, **units)
    run = Run(pixels, model=model, threads=2)
    runs = run, replace(run, movie=drawn, masks=Labels.of_stack(drawn, drawn), _kept={})
    return [score(each.lineage(), Truth(frames, frames, tracks)) for each in runs]


if __name__ == "__main__":
    kind, *words = sys.argv[1:]
    if kind == "embryos":
        scores = outlines(Path(words[0]), KEPT_OUT, **({"model": words[1]} if words[1:] else {}))
        print_table(list(scores), [list(scores.values())])
    else:
        rows = []
        for name in MOVIES:
            seen, given = lineages(name, 90_000, words[0] if words else None)
            divisions = int(given["true_divisions"] + given["missed_divisions"])
            rows.append(
                [name, divisions, seen["SEG"], seen["TRA"], seen["BC"], given["TRA"], given["BC"]]
            )
        print_table(["Movie", "Divisions", "SEG", "TRA", "BC", "TRA, masks", "BC, masks"], rows)
