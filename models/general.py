"""The recipe of general.safetensors.

    python models/general.py IMAGES OUT.safetensors

IMAGES holds the four folders named below, each with images/NAME.tif and labels/NAME.tif; general.md
says where they come from. An interrupted run goes on from its checkpoint.
"""

import os
import sys
from pathlib import Path

import cv2

from celltrail.model import Model
from celltrail.params import MODEL_PREPROCESSING, Network, Train
from celltrail.training.generalist import Generalist
from celltrail.training.train import learn

SHARES = {
    "fluorescence-nuclei-mixed": 3,
    "fluorescence-nuclei-u2os": 2,
    "phase-fibroblasts": 4,
    "dic-cho": 1,
}
PARAMS = Train(start=None, steps=34_000, learning_rate=0.002)

if __name__ == "__main__":
    cv2.setNumThreads(0)
    images, out = map(Path, sys.argv[1:])
    source = Generalist(
        {images / name: share for name, share in SHARES.items()}, PARAMS.seed, 2 * PARAMS.frames
    )
    new = Model(Network(), MODEL_PREPROCESSING["default"], {})
    model, _ = learn(new, source, PARAMS, out.with_suffix(".pt"), os.cpu_count() or 1)
    model.save(out)
