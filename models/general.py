"""The recipe of general.safetensors.

    git show 9b822aa:models/general.safetensors > start.safetensors
    python models/general.py start.safetensors IMAGES OUT.safetensors

IMAGES holds the folders named below, each with images/NAME.tif and labels/NAME.tif; general.md
says where they come from. An interrupted run goes on from its checkpoint.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import cv2

from celltrail.core.params import MODEL_PREPROCESSING, TrainParams
from celltrail.network.model import Model
from celltrail.training.general_clips import GeneralClips
from celltrail.training.train import learn

SHARES = {
    "fluorescence-nuclei-mixed": 3.0,
    "fluorescence-nuclei-u2os": 2.5,
    "fluorescence-nuclei-kromp": 2.0,
    "phase-fibroblasts": 4.5,
    "dic-cho": 1.0,
}
# In small crops, embeddings learn to tell cells apart by their distance from the crop's edge. And
# eight dimensions can keep a cell apart from those that touch it, but not from twenty neighbours.
PARAMS = TrainParams(
    crop=192, frames=2, clips=3, neighbour_radius=0.3, steps=20_000, learning_rate=0.0012, seed=12
)

if __name__ == "__main__":
    cv2.setNumThreads(0)
    start, images, out = map(Path, sys.argv[1:])
    clips = GeneralClips({images / name: share for name, share in SHARES.items()}, PARAMS)
    model, _ = learn(
        Model.load(start), clips, PARAMS, out.with_suffix(".pt"), os.process_cpu_count() or 1
    )
    replace(model, preprocess=MODEL_PREPROCESSING["default"], glow=0.9).save(out)
