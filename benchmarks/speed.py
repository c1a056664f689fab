"""celltrail beside watershed + laptrack on each kind of work. Keep the machine otherwise idle.

    python benchmarks/speed.py DATA OUT PEER_PYTHON

PEER_PYTHON is the python of the environment that peers.py describes. The row for AVX2 needs a C compiler, and
is left out where avx2.c cannot work.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import tifffile
from common import HELA, print_table
from timing import COMMAND, SNAKEMAKE, fresh, timed

from celltrail.training.simulate import simulate
from celltrail.training.simulate.world import Culture

HERE = Path(__file__).resolve().parent
REPEATS = 3
CTC = {"outputs": ["ctc"]}


class Work(NamedTuple):
    movie: dict[str, Any]
    config: dict[str, Any]
    peer: tuple[object, ...]  # the arguments of peers.py
    environment: dict[str, str] = {}


def small_cells(folder: Path) -> Path:
    """In 8 bits; they multiply from about 70 to about 500."""
    if not folder.exists():
        culture = Culture(diameter=13, cover=0.022, cycle=105, brightness_spread=0.2, death=0)
        pixels = simulate(6, 300, (576, 720), culture).recorded()
        folder.mkdir(parents=True)
        for t, frame in enumerate(pixels // (int(pixels.max()) // 256 + 1)):
            tifffile.imwrite(folder / f"t{t:03}.tif", frame.astype(np.uint8))
    return folder


def wells(frames: Path, folder: Path, count: int) -> Path:
    """Of 10 x 256 x 256, cut from a movie."""
    movie = tifffile.imread(sorted(frames.glob("*.tif")))
    folder.mkdir(parents=True, exist_ok=True)
    for i in range(count):
        t, x = i % 24 * 3, 400 + i // 24 * 20
        part = movie[t : t + 10, 200:456, x : x + 256]
        tifffile.imwrite(folder / f"w{i:03}.tif", part, imagej=True, metadata={"axes": "TYX"})
    return folder


def size(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def beside_the_peer(data: Path, out: Path, python: Path) -> None:
    frames, masks = data / HELA / "02", data / HELA / "02_ST" / "SEG"
    small, plate = small_cells(out / "small"), wells(frames, out / "wells", 24)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", out / "avx2.so", HERE / "avx2.c"], check=True)
    hela, watershed = {"path": frames, "diameter": 26}, ("watershed", frames, 22)
    each_well = {"path": plate / "*.tif", "diameter": 26}
    works = {
        "HeLa 02, the bare command": Work({"path": frames}, {}, watershed),
        "HeLa 02 to ctc": Work(hela, CTC, watershed),
        "HeLa 02 to ctc, held to AVX2": Work(
            hela, CTC, watershed, {"LD_PRELOAD": f"{out}/avx2.so"}
        ),
        "Small cells to ctc": Work({"path": small, "diameter": 13}, CTC, ("watershed", small, 13)),
        "24 wells to ctc": Work(each_well, CTC, ("wells", plate, 22)),
        "24 wells, default outputs": Work(each_well, {}, ("wells", plate, 22)),
        "HeLa 02's masks to ctc": Work({"masks": masks}, CTC, ("link", masks, 0)),
        "The same, with the movie": Work({"path": frames, "masks": masks}, CTC, ("link", masks, 0)),
    }
    rows, folder = [], out / "run"
    for name, work in works.items():
        if subprocess.run(["true"], env=os.environ | work.environment).returncode:
            continue  # it has said why
        kind, source, diameter = work.peer
        commands = [[python, HERE / "peers.py", kind, source, "ctc", diameter], SNAKEMAKE, COMMAND]
        rounds = [
            [
                timed(
                    command, fresh(folder, movies=[work.movie], **work.config), **work.environment
                )
                for command in commands
            ]
            for _ in range(REPEATS)
        ]
        peer, workflow, command = map(median, zip(*rounds, strict=True))
        ours = [f"{s:.1f} ({peer / s:.2f} ×)" for s in (command, workflow)]
        rows.append([name, f"{peer:.1f}", *ours, f"{size(folder / 'work'):.0f}"])
    print_table(["Seconds", "Peer", "`celltrail run`", "`snakemake`", "work/, MB"], rows)


def large_plate(data: Path, out: Path) -> None:
    plate = wells(data / HELA / "02", out / "plate", 384)
    folder = fresh(out / "run", movies=[{"path": plate / "*.tif", "diameter": 26}], **CTC)
    steps = {
        "dry run": [*SNAKEMAKE, "--dry-run"],
        "`celltrail run`": COMMAND,
        "again": COMMAND,
        "`snakemake` again": SNAKEMAKE,
    }
    print_table(
        ["384 wells", *steps], [["Seconds", *(f"{timed(s, folder):.1f}" for s in steps.values())]]
    )


if __name__ == "__main__":
    data, out, python = (Path(argument).absolute() for argument in sys.argv[1:])
    beside_the_peer(data, out, python)
    large_plate(data, out)
