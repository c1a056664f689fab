"""The network's speed on a GPU, and its agreement with the CPU.

    python benchmarks/gpu.py [SEQUENCE...]

A SEQUENCE is a folder of the challenge, such as DATA/DIC-C2DH-HeLa/02. A simulated movie is always run.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from common import BORDERS, print_table

from celltrail.core.masks import Masks
from celltrail.core.params import EmbedParams, StageParams
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.network.floating import Floating
from celltrail.network.hourglass import State
from celltrail.network.model import DEFAULT, Model
from celltrail.network.predict import Predictor
from celltrail.pipeline.run import Run
from celltrail.training.simulate import simulate
from celltrail.training.simulate.export import visible_tracks

HELA_SHAPE = (700, 1100)
MODEL, PARAMS = Model.load(DEFAULT), StageParams()


def agreement(movie: Movie, truth: Truth, border: int) -> list[str]:
    scores = []
    for device in ("cpu", "cuda"):
        params = replace(PARAMS, embed=EmbedParams(device=device))
        result = Run(movie, params, border=border, threads=4).lineage()
        scores.append(f"{score(result, truth)['OP']:.4f}")
    return scores


def rate(call: Callable[[], None], frames: int) -> int:
    """Frames a second: the median of 30 calls, after 5 that warm up."""
    seconds = []
    for _ in range(35):
        began = time.perf_counter()
        call()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    return round(frames / float(np.median(seconds[5:])))


@torch.inference_mode()
def rates(images: np.ndarray) -> list[int]:
    network, boxes = (
        Predictor(MODEL, EmbedParams(device="cuda")),
        np.array([[0, 0, *HELA_SHAPE]] * len(images)),
    )
    margins = [(0, 0)] + [(0, -side % MODEL.network.multiple) for side in HELA_SHAPE]
    batch, state = torch.from_numpy(np.pad(images, margins)).cuda(), State()
    states, engine = [State() for _ in images], Floating(MODEL, "cuda")

    def alone() -> None:
        state.update(engine.step(batch, state)[1])

    def with_copies() -> None:
        states[:] = network(0, images, boxes, states, np.zeros(2))[1]

    return [len(images), rate(alone, len(images)), rate(with_copies, len(images))]


if __name__ == "__main__":
    simulation = simulate(7, 16, HELA_SHAPE)
    simulated = Movie(RawArray.of(simulation.recorded(), "TYX"), "simulated")
    images = Run(simulated, diameter=26).frames().images
    print(torch.cuda.get_device_name(), torch.__version__, "\n")
    print_table(
        ["Frames at once", "Network alone", "With copies to and from the host"],
        [rates(images[:count]) for count in (1, 4, 16)],
    )
    labels, tracks = visible_tracks(simulation)
    masks = {t: Masks.from_image(image) for t, image in enumerate(labels)}
    rows = [["simulated", *agreement(simulated, Truth(masks, masks, tracks), 0)]]
    for sequence in map(Path, sys.argv[1:]):
        movie, name = Movie.open(sequence), sequence.parent.name
        truth = Truth.load(f"{sequence}_GT", movie.window, movie.shape)
        rows.append([f"{name} {sequence.name}", *agreement(movie, truth, BORDERS[name])])
    print_table(["Movie", "OP on the CPU", "OP on the GPU"], rows)
