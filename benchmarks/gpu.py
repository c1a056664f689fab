"""The whole workflow with and without a GPU, and how well their results agree.

python benchmarks/gpu.py OUT
"""

import os
import sys
from pathlib import Path
from typing import Literal

import numpy as np
import tifffile
from common import CELLTRAIL, print_table
from timing import SNAKEMAKE, fresh, timed

from celltrail.core.masks import Masks
from celltrail.core.params import EmbedParams, StageParams
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.pipeline.run import Run
from celltrail.training.simulate import simulate
from celltrail.training.simulate.export import visible_tracks

DEVICES: tuple[Literal["cpu", "cuda"], ...] = ("cpu", "cuda")
DIAMETER, SHAPE = 26, (700, 1100)
ALL = sorted(os.sched_getaffinity(0))
ROWS = [
    ("command", 100, 2),
    ("command", 600, 2),
    ("command", 600, len(ALL)),
    ("command", 2000, len(ALL)),
    ("snakemake", 600, 2),
    ("API", 600, 2),
]


def seconds(way: str, path: Path, cores: int, device: str) -> float:
    settings = {"diameter": DIAMETER, "embed": {"device": device}}
    if way == "snakemake" and device == "cuda":
        settings["tile"] = {"block": 250}
    call = f"import celltrail; celltrail.track({str(path)!r}, threads={cores}, **{settings})"
    commands: dict[str, list[object]] = {
        "command": [*CELLTRAIL, "run", "--cores", cores],
        "snakemake": [*SNAKEMAKE[:-1], cores],
        "API": [sys.executable, "-c", call],
    }
    folder = fresh(path.parent / "run", movies=[{"path": path} | settings], outputs=["ctc"])
    os.sched_setaffinity(0, ALL[:cores])
    return timed(commands[way], folder)


if __name__ == "__main__":
    (out := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    simulation = simulate(7, 20, SHAPE)
    pixels, (labels, tracks) = simulation.recorded(), visible_tracks(simulation)
    masks = {t: Masks.from_image(image) for t, image in enumerate(labels)}
    movie, truth = Movie(RawArray.of(pixels, "TYX"), "simulated"), Truth(masks, masks, tracks)
    runs = [Run(movie, StageParams(embed=EmbedParams(device=d)), None, DIAMETER) for d in DEVICES]
    scores = [f"{score(run.lineage(), truth)['OP']:.4f}" for run in runs]
    print_table(["OP on the CPU", "OP on the GPU"], [scores])

    def written(count: int) -> Path:
        """The movie, played forth and back."""
        played = np.resize(np.concatenate([pixels, pixels[::-1]]), (count, *SHAPE))
        tifffile.imwrite(path := out / "movie.tif", played, metadata={"axes": "TYX"})
        return path

    seconds("command", written(20), 2, "cpu")  # compiles the kernels
    rows = []
    for way, count, cores in ROWS:
        path = written(count)
        rows.append([way, count, cores, *(f"{seconds(way, path, cores, d):.1f}" for d in DEVICES)])
        print(*rows[-1], file=sys.stderr, flush=True)
    print_table(["Through", "Frames", "Cores", "CPU", "GPU"], rows)
