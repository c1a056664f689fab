"""The `train` rule's work: from its parameters to a model, its scores and its loss curve."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.core.params import MODEL_PREPROCESSING, NetworkParams, PreprocessParams, TrainParams
from celltrail.io.paths import atomic
from celltrail.network.model import DEFAULT, Model
from celltrail.project.jobs import open_movie, tell
from celltrail.training.labelled import LabelledMovie
from celltrail.training.train import train


def write_curve(path: str | Path, losses: list[float]) -> None:
    from plotly import graph_objects as go

    parts = np.array_split(np.array(losses), min(len(losses), 300))
    curve = go.Scatter(
        x=np.cumsum([len(part) for part in parts]), y=[part.mean() for part in parts]
    )
    figure = go.Figure(
        curve, {"xaxis_title": "step", "yaxis_title": "loss", "template": "simple_white"}
    )
    with atomic(path) as partial:
        figure.write_html(partial, div_id="loss")


def run(spec: dict[str, Any], name: str, checkpoints: Path, outputs: Any, threads: int) -> None:
    network = NetworkParams.of(spec["network"])
    start = (
        Model.load(spec["start"]["path"])
        if spec["start"]
        else Model(network, MODEL_PREPROCESSING[spec["preset"]], {})
    )
    judge = start if start.weights else Model.load(DEFAULT)
    movies = [
        LabelledMovie.open(
            open_movie(each["source"]),
            each["labels"] and each["labels"]["path"],
            each["truth"] and each["truth"]["path"],
            each["diameter"],
            each["border"],
            judge,
        )
        for each in spec["movies"]
    ]
    # Named by what is being trained, so that a run with other settings or labels starts afresh.
    key = hashlib.sha256(
        json.dumps(spec, sort_keys=True).encode()
        + b"".join(w.tobytes() for w in start.weights.values())
    )
    checkpoints.mkdir(parents=True, exist_ok=True)
    checkpoint = checkpoints / f"{key.hexdigest()[:16]}.pt"
    outcome = train(
        movies,
        start,
        PreprocessParams(**spec["preprocess"]),
        TrainParams(**spec["train"]),
        checkpoint,
        threads,
    )

    outcome.model.save(outputs.model)
    write_curve(outputs.curve, outcome.losses)
    summary = {
        "before": outcome.before,
        "after": outcome.after,
        "kept": "trained" if outcome.improved else "start",
        "steps": len(outcome.losses),
        "partly_outlined_frames": outcome.partly_outlined,
        "losses": np.round(outcome.losses, 4).tolist(),
    }
    with atomic(outputs.scores) as partial:
        partial.write_text(json.dumps(summary))
    scores = ", ".join(
        f"{summary[when]} {when}" for when in ("before", "after") if summary[when] is not None
    )
    tell(
        f"{name}: trained for {len(outcome.losses)} steps."
        + f" Score on the labels kept aside: {scores}." * bool(scores)
        + " The starting model was better, and is the one saved." * (not outcome.improved)
        + f" {outcome.partly_outlined} frames were taken as partly outlined."
        * bool(outcome.partly_outlined)
    )
    for old in checkpoints.glob("*.pt"):
        old.unlink()
