"""The `train` rule's work: from its parameters to a model, its scores and its loss curve."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.params import (
    MODEL_PREPROCESSING,
    VOLUME_NETWORK,
    VOLUME_PREPROCESSING,
    NetworkParams,
    PreprocessParams,
    TrainParams,
)
from celltrail.io.readers.movie import Movie
from celltrail.network.model import Model, default_model
from celltrail.pipeline.prepare import check_fit
from celltrail.project.fingerprint import hashed
from celltrail.project.jobs import publishing, tell
from celltrail.training.labelled import LabelledMovie
from celltrail.training.train import Outcome, train
from celltrail.training.user_linker import teach_linker

LINKER = {
    None: "",
    True: " The linker has learned from your tracks.",
    False: " The linker did no better for learning your tracks, and is unchanged.",
}


def write_curve(path: str | Path, losses: list[float]) -> None:
    from plotly import graph_objects as go

    parts = np.array_split(np.array(losses), min(len(losses), 300)) if losses else []
    curve = go.Scatter(
        x=np.cumsum([len(part) for part in parts]), y=[part.mean() for part in parts]
    )
    figure = go.Figure(
        curve, {"xaxis_title": "step", "yaxis_title": "loss", "template": "simple_white"}
    )
    figure.write_html(path, div_id="loss")


def run(task: SimpleNamespace, opened: list[Movie]) -> None:
    spec, name, threads, checkpoints = vars(task), task.name, task.threads, Path(task.log).parent
    network = NetworkParams.of(spec["network"])
    start = Model(network, MODEL_PREPROCESSING[spec["preset"]], {})
    if spec["start"]:
        start = Model.load(spec["start"]["path"])
    elif opened[0].depth.is_volume:
        sees = network.slices or VOLUME_NETWORK.slices
        network = replace(
            network, slices=sees, previous_frame=False, first_gru=len(network.filters), heads=True
        )
        start = Model(network, VOLUME_PREPROCESSING, {})
    check_fit(start, opened[0])
    judge = start if start.weights else Model.load(default_model(len(opened[0].shape)))
    movies = [
        LabelledMovie.open(
            movie,
            each["labels"] and each["labels"]["path"],
            each["truth"] and each["truth"]["path"],
            each["diameter"],
            each["border"],
            judge,
            each["masks"] and each["masks"]["path"],
        )
        for movie, each in zip(opened, spec["movies"], strict=True)
    ]
    # Named by what is being trained, so that a run with other settings or labels starts afresh.
    key = hashlib.sha256(
        hashed(task.key, task.train, task.network, task.preprocess).encode()
        + b"".join(w.tobytes() for w in start.weights.values())
    )
    checkpoints.mkdir(parents=True, exist_ok=True)
    checkpoint = checkpoints / f"{key.hexdigest()[:16]}.pt"
    params, outcome = TrainParams(**spec["train"]), Outcome(start, [], None, None, 0)
    if seen := [labelled for labelled in movies if not labelled.movie.drawn]:
        outcome = train(
            seen, start, PreprocessParams(**spec["preprocess"]), params, checkpoint, threads
        )
    model, linker = teach_linker(movies, outcome.model, params.hold_out, params.seed, threads)
    if not seen and linker is None:
        raise InputError(
            "Masks with no movie can teach only the linker, which needs tracks: give `truth`."
        )

    summary = {
        "before": outcome.before,
        "after": outcome.after,
        "kept": "trained" if outcome.improved else "start",
        "linker": {None: None, True: "trained", False: "start"}[linker],
        "steps": len(outcome.losses),
        "partly_outlined_frames": outcome.partly_outlined,
        "losses": np.round(outcome.losses, 4).tolist(),
    }
    with publishing(task, keep_former=True) as folder:
        weights, scores_file, curve = (folder / path for path in task.paths)
        model.save(weights)
        scores_file.write_text(json.dumps(summary))
        write_curve(curve, outcome.losses)
    scores = ", ".join(
        f"{summary[when]} {when}" for when in ("before", "after") if summary[when] is not None
    )
    tell(
        f"{name}:"
        + f" trained for {len(outcome.losses)} steps." * bool(seen)
        + f" Score on the labels kept aside: {scores}." * bool(scores)
        + " The starting model was better, and is the one saved." * (not outcome.improved)
        + f" {outcome.partly_outlined} frames were taken as partly outlined."
        * bool(outcome.partly_outlined)
        + LINKER[linker]
    )
    for old in checkpoints.glob("*.pt"):
        old.unlink()
