"""What each feature costs, on a small and a large movie, and the whole through each interface.

python benchmarks/features.py OUT
"""

import sys
from pathlib import Path

import tifffile
from common import print_table
from timing import COMMAND, SNAKEMAKE, fresh, jobs, timed

from celltrail.training.simulate import simulate
from celltrail.training.simulate.stacks import Optics, simulate_stacks
from celltrail.training.simulate.tissue import Tissue
from celltrail.training.simulate.world import Culture

FEATURES = {
    "Outlines": ("preprocess", "embed", "cluster", "merge"),
    "Linker": ("propagate", "lineage"),
    "Verdict": ("second_look", "summary"),
    "Measures": ("measure", "tables"),
    "Figures": ("figures",),
}


def movies(out: Path) -> dict[str, Path]:
    culture, found = Culture(diameter=30, cover=0.15, cycle=120), {}
    for shape in ((10, 256, 256), (100, 1024, 1024), (5, 24, 128, 128), (20, 40, 384, 384)):
        name = " × ".join(map(str, shape))
        found[name] = path = out / f"{name}.tif"
        if path.exists():
            continue
        if len(shape) == 3:
            pixels = simulate(31, shape[0], shape[1:], culture).recorded()
        else:
            tissue = Tissue("cloud", 18, shape[1] * shape[2] ** 2 // 24_000, 1.3, cycle=60)
            pixels = simulate_stacks(31, shape[0], shape[1:], tissue, Optics()).recorded()
        about = {"axes": "T" + "ZYX"[1 - len(shape) :], "unit": "um", "spacing": 3}
        tifffile.imwrite(path, pixels, imagej=True, resolution=(1, 1), metadata=about)
    return found


if __name__ == "__main__":
    (out := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    rows = []
    for number, (name, path) in enumerate(movies(out).items()):
        folder, movie = out / f"run{number}", [{"name": "m", "path": path}]
        api = [sys.executable, "-c", f"import celltrail; celltrail.track({str(path)!r}, threads=2)"]
        whole = [
            timed(way, fresh(folder, movies=movie, outputs=["tables"]))
            for way in (COMMAND, SNAKEMAKE, api)
        ]
        timed(COMMAND, fresh(folder, movies=movie, outputs=["tables", "figures"]))
        seconds = jobs(folder)[0]
        parts = [sum(map(seconds.__getitem__, names)) for names in FEATURES.values()]
        rows.append([name, *(f"{s:.1f}" for s in whole + parts)])
    print_table(["Movie", "Command", "`snakemake`", "API", *FEATURES], rows)
