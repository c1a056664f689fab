"""Time and memory as a simulated movie grows, with every output.

python benchmarks/scale.py OUT
"""

import sys
from pathlib import Path

import numpy as np
import tifffile
from common import print_table
from timing import COMMAND, fresh, jobs, timed

from celltrail.io import store
from celltrail.training.simulate import simulate
from celltrail.training.simulate.world import Culture

SIZES = {
    "base": (40, 1, 1, 0.3),
    "ten times the frames": (400, 1, 1, 0.3),
    "ten times the area": (40, 2, 5, 0.3),
    "that, with a tenth of the cells": (40, 2, 5, 0.03),
    "20,000 cells in a frame": (10, 8, 8, 0.3),
}
"""Frames, copies of the base field down and across, and the share of it under cells."""


def main(out: Path) -> None:
    forth_and_back, rows = np.r_[0:40, 38:0:-1], []
    for name, (count, down, across, cover) in SIZES.items():
        culture = Culture(diameter=24, cover=cover, cycle=300, brightness_spread=0.2)
        base = simulate(0, 40, (700, 700), culture).recorded()
        folder = fresh(out / "run", movies=[{"name": "m", "path": "m.tif", "diameter": 24}])
        frames = (np.tile(base[t], (down, across)) for t in np.resize(forth_and_back, count))
        tifffile.imwrite(
            folder / "m.tif", frames, shape=(count, 700 * down, 700 * across), dtype="u2"
        )
        seconds, memory = timed(COMMAND, folder), jobs(folder)[1]
        cells = store.attributes(folder / "work" / "m" / "lineage.zarr")["cells"]
        report = (folder / "results" / "m" / "report.html").stat().st_size
        rows.append(
            [
                name,
                f"{count} × {700 * down} × {700 * across}",
                f"{cells:,}",
                f"{seconds:.1f}",
                max(memory.values()),
                f"{report / 1e6:.0f}",
            ]
        )
    print_table(["Movie", "Size", "Cells", "Seconds", "Largest process, MB", "Report, MB"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
