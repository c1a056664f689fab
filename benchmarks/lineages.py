"""Lineages: given masks beside laptrack, calibration, bad frames, review, and a hopeless crowd.

    python benchmarks/lineages.py DATA LINEAGES OUT PEER_PYTHON [masks] [frames] [review] [crowd]

LINEAGES holds a folder for each further lineage, with masks/ and truth/TRA. With LINKER set to the
file of another scorer, such as one that has not learned from those, it is used for them.
"""

import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tifffile
from common import BORDERS, HELA, print_table, scored
from reviewer import Reviewer, triples

from celltrail.core.corrections import Correction
from celltrail.core.lineage import Lineage
from celltrail.core.masks import Masks
from celltrail.evaluate.doubts import expected_wrong
from celltrail.evaluate.judge import Marks
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.io.readers.labels import Labels
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.network.scorer import Scorer
from celltrail.pipeline.run import Run
from celltrail.report.review import queue
from celltrail.stages.lineage.graph import Scene, undecided
from celltrail.stages.lineage.tracks import number_tracks

MIDDLE, JOLT, ANSWERS = 46, 52, 100
"""The frame that goes wrong; two diameters, in pixels; and how many decisions are reviewed."""
MASKS = {"Fluo-N2DH-SIM+": "02_GT/TRA", HELA: "02_ST/SEG", "DIC-C2DH-HeLa": "02_ST/SEG"}
BANDS = {0.5: (0.35, 0.65), 0.8: (0.7, 0.9), 0.95: (0.92, 0.98)}


@dataclass
class Places:
    data: Path
    lineages: Path
    out: Path
    peer: Path


def linked(masks: Path, movie: Path | None, border: int, scorer: Scorer | None = None) -> Run:
    opened = Movie.open(movie or masks, drawn=movie is None)
    return Run(opened, masks=Labels.open(masks, opened), border=border, threads=2, scorer=scorer)


def truth_of(run: Run, folder: Path) -> Truth:
    return Truth.load(folder, run.frames().window, run.frames().geometry.shape)


def bc_ct(scores: dict[str, float | None]) -> str:
    return f"{scores['BC']:.3f} / {scores['CT']:.3f}"


def laptrack(python: Path, folder: Path, out: Path, run: Run) -> Lineage:
    """The peer's links, with the same field of interest as the run's."""
    subprocess.run([python, Path(__file__).with_name("peers.py"), "link", folder, out], check=True)
    labels = {
        t: Masks.from_image(tifffile.imread(file))
        for t, file in enumerate(sorted(out.glob("*.tif")))
    }
    cells = Marks.of(Truth(labels, {}, Truth.read_tracks(out / "res_track.txt"))).cells
    ours, geometry = run.lineage(), run.frames().geometry
    scene = Scene(
        geometry.shape, geometry.spacing, geometry.diameter, 0, 0 * ours.drift, ours.usable
    )
    linked = undecided(cells, scene)
    linked["source"][:] = cells["source"]
    cells, tracks = number_tracks(linked, scene, run.frames().window.field(run.border))
    return replace(ours, cells=cells, tracks=tracks | {"number": tracks["track"]})


def masks(places: Places) -> None:
    other = Scorer(dict(np.load(file))) if (file := os.environ.get("LINKER")) else None
    sets: list[tuple[str, Path, Path | None, Path]] = [
        (name, places.data / name / part, places.data / name / "02", places.data / name / "02_GT")
        for name, part in MASKS.items()
    ]
    sets += [(f.name, f / "masks", None, f / "truth") for f in sorted(places.lineages.iterdir())]
    rows, judged = [], []
    for name, folder, movie, marked in sets:
        border, out = BORDERS.get(name, 0), places.out / name
        run = linked(folder, None, border, None if movie else other)
        truth, lineage = truth_of(run, marked), run.lineage()
        both = movie and bc_ct(score(linked(folder, movie, border).lineage(), truth))
        rows.append(
            [
                name,
                bc_ct(score(lineage, truth)),
                both,
                bc_ct(score(laptrack(places.peer, folder, out, run), truth)),
            ]
        )
        decisions = lineage.decisions()
        judged.append((name, lineage, decisions, Marks.of(truth).right(lineage.cells, decisions)))
    print_table(["BC / CT", "Masks alone", "With the network", "laptrack"], rows)

    def shares(sure: np.ndarray, right: np.ndarray) -> list[str]:
        bands = [right[(low < sure) & (sure <= high)] for low, high in BANDS.values()]
        return [f"{band.mean():.2f} of {len(band)}" if len(band) else "–" for band in bands]

    rows = []
    for name, lineage, decisions, right in judged:
        rows.append(
            [
                name,
                *shares(decisions["confidence"], right),
                str(expected_wrong(lineage)["divisions"]),
                str((~right[decisions["kind"] == "division"]).sum()),
            ]
        )
    sure, right = (
        np.concatenate(part)
        for part in zip(*((d["confidence"], r) for *_, d, r in judged), strict=True)
    )
    rows.append(["all", *shares(sure, right), None, None])
    print_table(
        ["Right", *(f"Near {band}" for band in BANDS), "Wrong divisions, expected", "Found"], rows
    )


def changed(source: Path, target: Path, change: Callable[[int, np.ndarray], np.ndarray]) -> Path:
    """A copy of a folder of numbered frames, and of the folders in it."""
    if not target.exists():
        partial = shutil.copytree(source, target.with_suffix(".partial"), dirs_exist_ok=True)
        for file in partial.rglob("*.tif"):
            tifffile.imwrite(
                file, change(int(file.stem[-3:]), tifffile.imread(file)), compression="zlib"
            )
        partial.rename(target)
    return target


def frames(places: Places) -> None:
    sequence, out = places.data / HELA / "02", places.out
    blank = changed(sequence, out / "blank-frames", lambda t, image: image * (t != MIDDLE))
    rows = {"One blank frame": scored(sequence, out / "blank", movie=blank)}

    # The stage jumps inside a wider frame, so that the same cells stay in view and in the truth.
    def framed(jump: int, labels: bool) -> Callable[[int, np.ndarray], np.ndarray]:
        def change(t: int, image: np.ndarray) -> np.ndarray:
            left = jump * (t >= MIDDLE)
            return np.pad(
                image,
                [(0, 0), (left, JOLT - left)],
                constant_values=0 if labels else int(np.median(image)),
            )

        return change

    for label, jump in (
        ("In a wider frame, no jolt", 0),
        ("In a wider frame, a jolt of two diameters", JOLT),
    ):
        movie = changed(sequence, out / f"frames-{jump}", framed(jump, False))
        markers = changed(Path(f"{sequence}_GT"), out / f"truth-{jump}", framed(jump, True))
        rows[label] = scored(sequence, out / f"jolt-{jump}", movie=movie, truth=markers)
    print_table(
        ["HeLa 02", "TRA", "BC", "CT"],
        [[label, s["TRA"], s["BC"], s["CT"]] for label, s in rows.items()],
    )


def answers(lineage: Lineage, truth: Truth) -> list[Correction]:
    reviewer = Reviewer(lineage, truth)
    lines = dict.fromkeys(
        line for item in triples(queue(lineage, ANSWERS)) for line in reviewer.answer(*item)
    )
    return [
        Correction(number, str(action), np.reshape(np.array(values), (-1, 3)).tolist())
        for number, (action, *values) in enumerate(lines, 2)
    ]


def review(places: Places) -> None:
    run = Run(Movie.open(places.data / HELA / "02"), border=BORDERS[HELA], threads=2)
    truth = truth_of(run, places.data / HELA / "02_GT")
    lines = answers(run.lineage(), truth)
    before, after = (score(each.lineage(), truth) for each in (run, run.changed(corrections=lines)))
    assert before["CT"] is not None and after["CT"] is not None
    print(
        f"{ANSWERS} answers, in {len(lines)} lines, take BC / CT from {bc_ct(before)} to {bc_ct(after)}: "
        f"{(after['CT'] - before['CT']) / (1 - before['CT']):.0%} of the gap in CT. Expected: {expected_wrong(run.lineage())}"
    )


def crowd(places: Places) -> None:
    """1,500 packed cells in each of 20 frames that have nothing to do with each other."""
    from scipy.spatial import KDTree

    rng, pixels = np.random.default_rng(0), np.argwhere(np.ones((550, 550)))
    labels = np.stack(
        [KDTree(rng.uniform(0, 550, (1500, 2))).query(pixels)[1] + 1 for _ in range(20)]
    )
    movie = Movie(RawArray.of(labels.reshape(20, 550, 550)), "crowd", drawn=True)
    run = Run(movie, masks=Labels.of_stack(movie, movie))
    run.candidates()
    for given in (True, False):
        run.frames().masks_given, began = given, time.monotonic()
        run.changed(border=0).lineage()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            f"As {'given' if given else 'found'} masks: {time.monotonic() - began:.1f} s, {peak} MB"
        )


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    known = {part.__name__: part for part in (crowd, masks, frames, review)}
    for part in sys.argv[5:] or known:
        known[part](Places(*map(Path, sys.argv[1:5])))
