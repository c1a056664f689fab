"""The shipped model on many kinds of cell, with no diameter given.

    python benchmarks/breadth.py WIDE DATA [outlines] [diameters] [verdicts]

WIDE holds stills/SET and clips/SET, each with images/NAME.tif and labels/NAME.tif; a clip's files are
one movie. DATA holds the unpacked training sets from celltrackingchallenge.net.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tifffile
from common import BORDERS, print_table

import celltrail
from celltrail.core.geometry import ball_diameter
from celltrail.core.masks import Masks
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.evaluate.verdict import summary
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.pipeline.run import Run

STRETCH = 5
"""Frames that are taken from a challenge's movie."""


class Sample(NamedTuple):
    images: np.ndarray  # (frame, y, x)
    labels: np.ndarray
    border: int = 0

    @property
    def diameter(self) -> float:
        return ball_diameter(np.concatenate([Masks.from_image(f)[0].areas() for f in self.labels]))

    def tracked(self, diameter: float | None = None) -> tuple[np.ndarray, celltrail.Result]:
        """The numbers of matched, true and found cells; and the result."""
        result = celltrail.track(self.images, axes="TYX", border=self.border, diameter=diameter)
        counts = np.zeros(3)
        for pair in zip(self.labels, result.masks, strict=True):
            true, found = (Masks.from_image(labels)[0] for labels in pair)
            i, j, shared = true.overlaps(found)
            counts += (3 * shared > true.areas()[i] + found.areas()[j]).sum(), len(true), len(found)
        return counts, result


def f1(counts: np.ndarray) -> float:
    """At an IoU of 0.5."""
    return float(2 * counts[0] / (counts[1] + counts[2]))


def read(files: list[Path]) -> np.ndarray:
    return np.stack([tifffile.imread(file) for file in files])


def wide_sets(wide: Path) -> Iterator[tuple[str, list[Sample]]]:
    for folder in [*sorted(wide.glob("stills/*")), *sorted(wide.glob("clips/*"))]:
        images, labels = (sorted(folder.glob(f"{kind}/*.tif")) for kind in ("images", "labels"))
        step = len(images) if folder.parent.name == "clips" else 1
        parts = [slice(i, i + step) for i in range(0, len(images), step)]
        yield folder.name, [Sample(read(images[part]), read(labels[part])) for part in parts]


def all_sets(
    wide: Path, data: Path, rng: np.random.Generator
) -> Iterator[tuple[str, list[Sample]]]:
    """With two random stretches of each sequence 02, and its computed outlines where it has them."""
    yield from wide_sets(wide)
    for name, border in BORDERS.items():
        images = sorted((data / name).glob("02/*.tif"))
        labels = sorted((data / name).glob("02_ST/SEG/*.tif")) or sorted(
            (data / name).glob("02_GT/SEG/*.tif")
        )
        parts = [slice(t, t + STRETCH) for t in rng.integers(len(images) - STRETCH, size=2)]
        yield name, [Sample(read(images[part]), read(labels[part]), border) for part in parts]


def outlines(wide: Path, data: Path) -> None:
    rows: list[list[object]] = []
    for name, samples in wide_sets(wide):
        counts, results = zip(*(sample.tracked() for sample in samples), strict=True)
        verdicts = ", ".join(sorted({result.verdict for result in results}))
        rows.append([name, f1(np.sum(counts, 0)), *[None] * 5, verdicts])
    for name, border in BORDERS.items():
        movie = Movie.open(data / name / "02")
        run = Run(movie, border=border, threads=2)
        scores = score(run.lineage(), Truth.load(data / name / "02_GT", movie.window, movie.shape))
        verdict = summary(run.lineage(), run.frames(), run.second_look(), movie, False)["verdict"]
        rows.append([name, None, *map(scores.get, ("OP", "SEG", "TRA", "BC", "CT")), verdict])
    print_table(["Set", "F1", "OP", "SEG", "TRA", "BC", "CT", "Verdict"], rows)


def cropped(sample: Sample, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """A square of four to ten diameters round a cell, resized by up to two; and its cells' diameter."""
    side = round(sample.diameter * rng.uniform(4, 10))
    y, x = np.maximum(rng.choice(np.argwhere(sample.labels[0])) - side // 2, 0)
    zoom = float(np.exp(rng.uniform(np.log(max(0.5, 10 / sample.diameter)), np.log(2))))
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    parts = sample.images[:, y : y + side, x : x + side].astype(np.float32)
    resized = [cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=method) for part in parts]
    return np.stack(resized), zoom * sample.diameter


def diameters(wide: Path, data: Path) -> None:
    rng, rows = np.random.default_rng(0), []
    for name, samples in all_sets(wide, data, rng):
        cases = [(sample.images, sample.diameter) for sample in samples]
        crops = [cropped(samples[i % len(samples)], rng) for i in range(6)]
        factors = [
            Run(Movie(RawArray.of(images, "TYX"), name)).frames().geometry.diameter / true
            for images, true in cases + crops
        ]
        whole, parts = factors[: len(cases)], factors[len(cases) :]
        rows.append([name, *(f"{min(f):.2f} to {max(f):.2f}" for f in (whole, parts))])
    print_table(["Set", "Measured over true diameter", "In six crops"], rows)


def spoilt(sample: Sample, rng: np.random.Generator) -> Iterator[tuple[str, Sample, float | None]]:
    """The sample and its spoilt copies, each with a name and the diameter that it is told."""
    images, size = sample.images.astype(np.float32), sample.diameter
    contrast = np.abs(images - np.median(images))[sample.labels > 0].mean()
    yield "as it is", sample, None
    for share in (0.03, 0.12):
        noise = rng.normal(0, share * size * contrast, images.shape).astype(np.float32)
        yield f"noise {share}", sample._replace(images=images + noise), None
    for share in (0.07, 0.2):
        blurred = np.stack([cv2.GaussianBlur(image, (0, 0), share * size) for image in images])
        yield f"blur {share}", sample._replace(images=blurred), None
    for factor in (0.4, 4):
        yield f"diameter x {factor}", sample, factor * size


def verdicts(wide: Path, data: Path) -> None:
    rng, tally = np.random.default_rng(0), Counter[tuple[int, str]]()
    for name, samples in all_sets(wide, data, rng):
        for how, sample, diameter in spoilt(samples[-1], rng):
            counts, result = sample.tracked(diameter)
            # A still is never sound, for want of a second frame; here its outlines are judged alone.
            reasons = [r for r in result.summary["reasons"] if "only one frame" not in r["reason"]]
            verdict = reasons[0]["level"] if reasons else "sound"
            print(
                name,
                how,
                f"{f1(counts):.2f}",
                verdict,
                *(r["reason"] for r in reasons),
                file=sys.stderr,
            )
            tally[int(np.digitize(f1(counts), [0.6, 0.85])), verdict] += 1
    levels = ("sound", "check", "unreliable")
    bands = enumerate(["under 0.6", "0.6 to 0.85", "over 0.85"])
    print_table(["F1", *levels], [[band, *(tally[i, v] for v in levels)] for i, band in bands])


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    known = {part.__name__: part for part in (outlines, diameters, verdicts)}
    for part in sys.argv[3:] or known:
        known[part](*map(Path, sys.argv[1:3]))
