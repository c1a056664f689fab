"""The recipe of general.safetensors.

    python models/general.py IMAGES OUT.safetensors

IMAGES holds the four folders named below, each with images/NAME.tif and labels/NAME.tif; general.md
says where they come from. An interrupted run goes on from its checkpoints.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import cv2

from celltrail.model import Model
from celltrail.params import MODEL_PREPROCESSING, Network, Train
from celltrail.training.generalist import Generalist
from celltrail.training.train import learn

SETS = ("fluorescence-nuclei-mixed", "fluorescence-nuclei-u2os", "phase-fibroblasts", "dic-cho")
ROUNDS = [
    (Train(start=None, steps=34_000, learning_rate=0.002), (3, 2, 4, 1)),
    (Train(steps=4_500, seed=1, learning_rate=0.0012), (4, 4, 3, 1)),
]
"""Each round's parameters, and the sets' shares. The model is the mean of the rounds' weights."""

if __name__ == "__main__":
    cv2.setNumThreads(0)
    images, out = map(Path, sys.argv[1:])
    models = [Model(Network(), MODEL_PREPROCESSING["default"], {})]
    for number, (params, shares) in enumerate(ROUNDS):
        stills = {images / name: float(share) for name, share in zip(SETS, shares, strict=True)}
        source = Generalist(stills, params.seed, 2 * params.frames)
        models.append(
            learn(
                models[-1], source, params, out.with_suffix(f".{number}.pt"), os.cpu_count() or 1
            )[0]
        )
    _, first, second = models
    replace(second.blended(first), glow=1.3).save(out)
