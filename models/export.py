"""Write the shipped models' int8 graphs, and the simulated clips that set every export's ranges.

python models/export.py
"""

from pathlib import Path

import numpy as np

from celltrail.core import intensity
from celltrail.core.params import VOLUME_NETWORK, TrainParams
from celltrail.network.export import export
from celltrail.network.integer import file_name
from celltrail.network.model import Model, shipped
from celltrail.training.batches import ClipMaker
from celltrail.training.general_clips import GeneralClips
from celltrail.training.general_stacks import simulated
from celltrail.training.slabs import Slabs

HERE = Path(__file__).parent


def samples(make: ClipMaker, count: int, frames: int, side: int) -> np.ndarray:
    """(frame, clip, slice, y, x), as training shows them."""
    clips = [make(np.random.default_rng(i), 97 * i, frames, side).images for i in range(count)]
    return intensity.quantise(np.stack(clips, 1)).reshape(frames, count, -1, side, side)


if __name__ == "__main__":
    flat = GeneralClips({}, TrainParams(crop=96, frames=2))
    stacks = Slabs(list(map(simulated, range(24))), VOLUME_NETWORK.slices)
    np.savez_compressed(
        HERE / "samples.npz", flat=samples(flat, 48, 2, 96), stacks=samples(stacks, 24, 1, 48)
    )
    for old in HERE.glob("*.onnx"):
        old.unlink()
    for name in shipped():
        model = Model.load(name)
        (HERE / f"{name}.{file_name(model)}").write_bytes(export(model))
