"""The recipe of volume.safetensors.

    python models/volume.py EMBRYOS OUT

EMBRYOS has images/ and labels/ with the 121 training stacks of BBBC050, in order; volume.md says where they
come from. OUT gets simulated.safetensors, which saw the simulator alone, and volume.safetensors, which goes on
from it. An interrupted run goes on from its checkpoints.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2

from celltrail.core.params import VOLUME_NETWORK, VOLUME_PREPROCESSING, TrainParams
from celltrail.network.model import Model
from celltrail.training.general_stacks import recorded, simulated
from celltrail.training.slabs import Slabs
from celltrail.training.train import learn

KEPT_OUT = (2, 5, 9)
"""Of the eleven embryos, from 0. Each has eleven stacks."""
Z_STEP = 1.75 / 0.8
FIRST = TrainParams(
    start=None,
    crop=80,
    frames=4,
    clips=4,
    neighbour_radius=0.3,
    steps=10_000,
    learning_rate=0.002,
    seed=3,
)
SECOND = replace(FIRST, start="simulated", steps=9_000, learning_rate=0.001, seed=4)

if __name__ == "__main__":
    cv2.setNumThreads(0)
    (embryos, out), threads = map(Path, sys.argv[1:]), os.process_cpu_count() or 1
    out.mkdir(exist_ok=True)
    with ThreadPoolExecutor(threads) as pool:
        stacks = list(pool.map(simulated, range(1200)))
    model = Model(VOLUME_NETWORK, VOLUME_PREPROCESSING, {})
    model, _ = learn(model, Slabs(stacks, VOLUME_NETWORK.slices), FIRST, out / "first.pt", threads)
    model.save(out / "simulated.safetensors")
    files = [
        f for i, f in enumerate(sorted(embryos.glob("images/*.tif"))) if i // 11 not in KEPT_OUT
    ]
    for file in files:
        stack = recorded(file, embryos / "labels" / file.name, Z_STEP)
        stacks += [stack] * round(4 * len(stack.places) ** 0.5)  # most stacks have only two nuclei
    model, _ = learn(
        model, Slabs(stacks, VOLUME_NETWORK.slices), SECOND, out / "second.pt", threads
    )
    model.save(out / "volume.safetensors")
