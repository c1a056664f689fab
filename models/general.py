"""The recipe of general.safetensors.

    python models/general.py IMAGES OUT.safetensors

IMAGES holds the folders named below, each with images/NAME.tif and labels/NAME.tif; general.md
says where they come from. An interrupted run goes on from its checkpoints.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import cv2

from celltrail.core.params import MODEL_PREPROCESSING, NetworkParams, TrainParams
from celltrail.network.model import Model
from celltrail.training.general_clips import GeneralClips
from celltrail.training.train import learn

SHARES = {
    "fluorescence-nuclei-mixed": 3.0,
    "fluorescence-nuclei-u2os": 3.0,
    "fluorescence-nuclei-kromp": 1.5,
    "phase-fibroblasts": 4.0,
    "dic-cho": 1.0,
}
ROUNDS = [
    TrainParams(start=None, steps=38_000, learning_rate=0.002),
    # In small crops, embeddings learn to tell cells apart by their distance from the crop's edge.
    TrainParams(crop=224, clips=2, steps=17_000, seed=6, learning_rate=0.0012),
]

if __name__ == "__main__":
    cv2.setNumThreads(0)
    images, out = map(Path, sys.argv[1:])
    stills = {images / name: share for name, share in SHARES.items()}
    model = Model(NetworkParams(), MODEL_PREPROCESSING["default"], {})
    threads = os.cpu_count() or 1
    for number, params in enumerate(ROUNDS):
        source = GeneralClips(stills, params)
        model, _ = learn(model, source, params, out.with_suffix(f".{number}.pt"), threads)
    replace(model, glow=0.9).save(out)
