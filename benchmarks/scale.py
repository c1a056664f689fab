"""Time and memory as a simulated movie grows, with every output.

python benchmarks/scale.py OUT
"""

import json
import sys
from pathlib import Path

import numpy as np
import tifffile
from common import print_table
from timing import SNAKEMAKE, fresh, jobs, timed

from celltrail.training.simulate import simulate
from celltrail.training.simulate.world import Culture

SIZES = {
    "base": (40, 1, 1),
    "ten times the frames": (400, 1, 1),
    "ten times the area": (40, 2, 5),
    "20,000 cells in a frame": (10, 8, 8),
}
"""Frames, and copies of the base field down and across."""


def main(out: Path) -> None:
    base = simulate(
        0, 40, (700, 700), Culture(diameter=24, cover=0.3, cycle=300, brightness_spread=0.2)
    ).recorded()
    forth_and_back = np.r_[0:40, 38:0:-1]
    rows = []
    for name, (count, down, across) in SIZES.items():
        folder = fresh(out / "run", movies=[{"name": "m", "path": "m.tif", "diameter": 24}])
        frames = (np.tile(base[t], (down, across)) for t in np.resize(forth_and_back, count))
        tifffile.imwrite(
            folder / "m.tif", frames, shape=(count, 700 * down, 700 * across), dtype="u2"
        )
        seconds, memory = timed(SNAKEMAKE, folder), jobs(folder)[1]
        cells = json.loads((folder / "work" / "m" / "lineage.zarr" / "zarr.json").read_text())[
            "attributes"
        ]["cells"]
        rule = max(memory, key=memory.__getitem__)
        report = (folder / "results" / "m" / "report.html").stat().st_size
        rows.append(
            [
                name,
                f"{count} × {700 * down} × {700 * across}",
                f"{cells:,}",
                f"{seconds:.0f}",
                f"{memory[rule]} (`{rule}`)",
                f"{report / 1e6:.0f}",
            ]
        )
    print_table(["Movie", "Size", "Cells", "Seconds", "Largest job, MB", "Report, MB"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
