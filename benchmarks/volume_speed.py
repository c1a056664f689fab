"""3D: the whole process beside a peer, and the memory that one very large frame takes.

    python benchmarks/volume_speed.py OUT [PEER ...]

PEER is a command that is given a folder of stacks and one to write in.
"""

import sys
from pathlib import Path

import numpy as np
import tifffile
from common import CELLTRAIL, print_table
from timing import fresh, jobs, timed

from celltrail.training.simulate.stacks import Optics, simulate_stacks
from celltrail.training.simulate.tissue import Tissue

UNITS = {"pixel_size": 1, "z_step": 3}


def write(folder: Path, frames: int, repeats: tuple[int, int, int]) -> Path:
    """Stacks of 40 x 512 x 512 with 500 nuclei at first, laid side by side that often."""
    if not folder.exists():
        folder.mkdir(parents=True)
        scene = simulate_stacks(
            77, frames, (40, 512, 512), Tissue("cloud", 18, 500, 1.3, cycle=60), Optics()
        )
        for t, stack in enumerate(scene.recorded()):
            tifffile.imwrite(folder / f"t{t:03}.tif", np.tile(stack, repeats))
    return folder


if __name__ == "__main__":
    out, peer = Path(sys.argv[1]).resolve(), sys.argv[2:]
    movie, rows = write(out / "movie", 30, (1, 1, 1)), []
    if peer:
        rows.append(["the peer", timed([*peer, movie, fresh(out / "peer")], out), ""])
    cases = {
        "30 frames, to ctc": (movie, {"outputs": ["ctc"]}),
        "30 frames, default outputs": (movie, {}),
        "3 frames of 200 x 1024 x 1024, default outputs": (write(out / "large", 3, (5, 2, 2)), {}),
    }
    for name, (path, config) in cases.items():
        folder = fresh(out / "run", movies=[{"path": path, **UNITS}], **config)
        seconds = timed([*CELLTRAIL, "run"], folder)
        spent, memory = jobs(folder)
        rows.append(
            [
                name,
                seconds,
                ", ".join(f"{rule} {spent[rule]:.1f} s {memory[rule]} MB" for rule in spent),
            ]
        )
    print_table(["", "Seconds", "Jobs"], rows)
