"""Lineages on Fluo-N2DL-HeLa 02: given masks, bad frames, ranked doubts and review.

python benchmarks/lineages.py DATA OUT
"""

import csv
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile
from common import HELA, print_table, scored
from reviewer import Reviewer, triples

from celltrail.core.geometry import Window
from celltrail.core.lineage import Lineage
from celltrail.evaluate.truth import Truth
from celltrail.io import store
from celltrail.io.corrections import COLUMNS
from celltrail.report.review import queue

MIDDLE, JOLT, ANSWERS = 46, 52, 100
"""The frame that goes wrong; two diameters, in pixels; and how many decisions are reviewed."""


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


def main(data: Path, out: Path) -> None:
    sequence = data / HELA / "02"
    out.mkdir(parents=True, exist_ok=True)
    rows = {"as it is": scored(sequence, out / "plain")}
    rows["`masks:` from 02_ST"] = scored(sequence, out / "masks", "--masks", f"{sequence}_ST")
    blank = changed(sequence, out / "blank-frames", lambda t, image: image * (t != MIDDLE))
    rows["one blank frame"] = scored(sequence, out / "blank", movie=blank)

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
        ("in a wider frame, no jolt", 0),
        ("in a wider frame, a jolt of two diameters", JOLT),
    ):
        movie = changed(sequence, out / f"frames-{jump}", framed(jump, False))
        markers = changed(Path(f"{sequence}_GT"), out / f"truth-{jump}", framed(jump, True))
        rows[label] = scored(sequence, out / f"jolt-{jump}", movie=movie, truth=markers)

    lineage = store.read_one(out / "plain" / "work" / "movie" / "lineage.zarr", Lineage)
    reviewer = Reviewer(
        lineage, Truth.load(f"{sequence}_GT", Window(lineage.shape, (0, 0)), lineage.shape)
    )
    lines = dict.fromkeys(
        line for item in triples(queue(lineage, ANSWERS)) for line in reviewer.answer(*item)
    )
    with (out / "corrections.csv").open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *lines])
    rows[f"after reviewing {ANSWERS} decisions"] = reviewed = scored(
        sequence, out / "reviewed", "--corrections", out / "corrections.csv"
    )
    print_table(
        ["HeLa 02, shipped model", "TRA", "BC", "CT"],
        [[label, s["TRA"], s["BC"], s["CT"]] for label, s in rows.items()],
    )

    wrong = ~np.array([reviewer.is_right(*item) for item in triples(lineage.decisions())])
    print(
        f"{wrong.sum()} of {len(wrong)} decisions are wrong; the least confident 5 % hold {wrong[: len(wrong) // 20].sum() / wrong.sum():.0%} of them."
    )
    before = rows["as it is"]["CT"]
    print(
        f"Review, in {len(lines)} lines, closes {(reviewed['CT'] - before) / (1 - before):.0%} of the gap between CT and 1."
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
