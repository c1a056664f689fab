"""Scores on sequence 02 of the Cell Tracking Challenge's sets; models are trained on 01.

    python benchmarks/accuracy.py DATA OUT [PART...]

DATA holds the unpacked training sets from celltrackingchallenge.net. An interrupted run goes on
where it stopped. Training takes two hours in all; TRAINING_MINUTES and TRAINING_CORES set each
fine-tuning's share.
"""

import json
import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from common import BORDERS, CELLTRAIL, HELA, celltrail, print_table, scored

from celltrail.core.geometry import ball_diameter
from celltrail.core.params import PRESETS

CORES = os.environ.get("TRAINING_CORES", "2")
MINUTES = os.environ.get("TRAINING_MINUTES", "10")
DIC = "DIC-C2DH-HeLa"
MEASURES = ("OP", "SEG", "TRA", "BC", "CT")
VARIANTS = {
    "published decoding": [
        f"{stage}.{key}={value}"
        for stage in ("cluster", "propagate", "lineage")
        for key, value in PRESETS["published"][stage].items()
    ],
    # A kernel this wide takes in any direction; the weight keeps its reach in space as it was.
    "embeddings ignored": (
        "cluster.bandwidth=2",
        "cluster.coordinate_weight=5.8",
        "cluster.join=1",
        "lineage.embedding_weight=0",
    ),
    "state cleared each frame": ("embed.recurrent=false",),
}
Rows = Iterator[tuple[str, str, dict[str, Any]]]


def shipped(data: Path, out: Path) -> Rows:
    for name in BORDERS:
        yield name, "shipped", scored(data / name / "02", out / name / "shipped")


def told(data: Path, out: Path) -> Rows:
    for name in BORDERS:
        outlines = map(tifffile.imread, (data / name / "02_GT" / "SEG").glob("*.tif"))
        diameter = round(
            ball_diameter(
                np.concatenate([np.unique(image, return_counts=True)[1][1:] for image in outlines])
            )
        )
        yield (
            name,
            f"shipped, told {diameter} px",
            scored(data / name / "02", out / name / "told", "--diameter", diameter),
        )


def _train(data: Path, out: Path, name: str, *labels: object) -> tuple[str, dict[str, Any]]:
    model = out / "training" / "models" / "mine.safetensors"
    if not model.exists():
        celltrail(
            "train",
            data / name / "01",
            *labels,
            "--border",
            BORDERS[name],
            "--minutes",
            MINUTES,
            "--cores",
            CORES,
            "--out",
            out / "training",
        )
    steps = json.loads(model.with_suffix(".json").read_text())["steps"]
    return f"{steps} steps", scored(data / name / "02", out, "--model", model)


def trained(data: Path, out: Path) -> Rows:
    for name in BORDERS:
        silver = ["--labels", data / name / "01_ST"] * (data / name / "01_ST").exists()
        steps, scores = _train(
            data, out / name / "trained", name, "--truth", data / name / "01_GT", *silver
        )
        yield name, f"trained, {steps}", scores


def three_frames(data: Path, out: Path) -> Rows:
    labels, files = out / DIC / "three-labels", sorted((data / DIC / "01_ST" / "SEG").glob("*.tif"))
    labels.mkdir(parents=True, exist_ok=True)
    for file in files[len(files) // 6 :: len(files) // 3]:
        shutil.copy2(file, labels)
    steps, scores = _train(data, out / DIC / "three", DIC, "--labels", labels)
    yield DIC, f"trained on three frames, {steps}", scores


def published(data: Path, out: Path) -> Rows:
    """The published network, narrowed to what an hour on one core can train, from nothing."""
    folder, common = out / DIC / "published", {"border": BORDERS[DIC]}
    folder.mkdir(parents=True, exist_ok=True)
    movies = [
        {"name": name, "path": f"{data / DIC / name}", "truth": f"{data / DIC / name}_GT"} | common
        for name in ("01", "02")
    ]
    movies[0]["labels"], movies[1]["model"] = f"{data / DIC}/01_ST", "paper"
    model = {"name": "paper", "movies": ["01"], "minutes": 60, "crop": 128, "frames": 3}
    model |= {"learning_rate": 0.001, "network": {"filters": [16] * 7}}
    config = {"preset": "published", "outputs": ["scores"], "movies": movies, "models": [model]}
    (folder / "config.yaml").write_text(json.dumps(config))
    subprocess.run([*CELLTRAIL, "run"], cwd=folder, check=True, stdout=sys.stderr)
    yield DIC, "`preset: published`", json.loads((folder / "results/02/scores.json").read_text())


def parts(data: Path, out: Path) -> Rows:
    for name in (HELA, DIC):
        for label, settings in VARIANTS.items():
            options = [word for setting in settings for word in ("--set", setting)]
            yield (
                name,
                f"shipped, {label}",
                scored(data / name / "02", out / name / label, *options),
            )


if __name__ == "__main__":
    known = {
        part.__name__: part for part in (shipped, told, parts, trained, three_frames, published)
    }
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("part", nargs="*", help=", ".join(known))
    arguments = parser.parse_args()
    rows = [
        row
        for part in arguments.part or known
        for row in known[part](arguments.data.absolute(), arguments.out)
    ]
    print_table(
        ["Set", "Model", *MEASURES, "False divisions"],
        [
            [name, label, *map(scores.get, MEASURES), int(scores["false_divisions"])]
            for name, label, scores in sorted(rows, key=lambda row: list(BORDERS).index(row[0]))
        ],
    )
