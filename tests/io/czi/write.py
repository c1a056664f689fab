"""Writes the files beside it with Zeiss's own writer, pylibCZIrw 6.1, which has wheels only up to Python 3.13."""

from pathlib import Path

import numpy as np
from pylibCZIrw import czi

HERE = Path(__file__).parent
PIXELS = np.arange(4 * 20 * 30, dtype=np.uint16).reshape(4, 20, 30)
ZSTD = "zstd1:ExplicitLevel=2;PreProcess=HiLoByteUnpack"

with czi.create_czi(str(HERE / "colour.czi"), exist_ok=True) as file:
    for t, frame in enumerate(PIXELS):
        file.write(np.dstack([0 * frame, 0 * frame + 1, frame]), plane={"T": t, "C": 0, "Z": 0})

# Two scenes of two tiles each, from time 5 on. The second channel is taken every other frame.
with czi.create_czi(str(HERE / "scenes.czi"), exist_ok=True, compression_options=ZSTD) as file:
    for t, c, scene, left in np.ndindex(4, 2, 2, 2):
        if not (c and t % 2):
            tile = PIXELS[t, :, 15 * left :][:, :15, None] + 10000 * scene + 3000 * c
            place = (500 * scene - 200 + 15 * left, -40)
            file.write(tile, place, {"T": t + 5, "C": c, "Z": 0}, scene=scene)
    file.write_metadata(channel_names={0: "GFP", 1: "DIC"}, scale_x=0.5e-6, scale_y=0.5e-6)

with czi.create_czi(str(HERE / "stack.czi"), exist_ok=True) as file:
    for t, z in np.ndindex(4, 3):
        file.write(PIXELS[t, ..., None] + 3000 * z, plane={"T": t, "C": 0, "Z": z})
    file.write_metadata(scale_x=0.5e-6, scale_y=0.5e-6, scale_z=2e-6)
