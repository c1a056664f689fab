"""celltrail beside its peers on Fluo-N2DL-HeLa 02, on two cores. Keep the machine otherwise idle.

    python benchmarks/speed.py DATA OUT PEER_PYTHON

PEER_PYTHON is the python of the environment that peers.py describes.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

import tifffile
from common import CELLTRAIL, HELA, print_table
from timing import SNAKEMAKE, fresh, jobs, timed

PEERS = Path(__file__).resolve().with_name("peers.py")
REPEATS = 3


def main(data: Path, out: Path, python: Path) -> None:
    frames, folder = data / HELA / "02", out / "run"
    movie = {"path": frames, "diameter": 26, "border": 25}

    def workflow(*movies: dict[str, object], **environment: str) -> float:
        return timed(SNAKEMAKE, fresh(folder, movies=movies, outputs=["ctc"]), **environment)

    short = movie | {"frames": [0, 5]}
    workflow(short)  # numba compiles once for each installation
    rounds = []
    for _ in range(REPEATS):
        times = {
            "watershed + laptrack": timed(
                [python, PEERS, "watershed", frames, "ctc"], fresh(folder)
            )
        }
        times["`snakemake`, to ctc"] = workflow(movie)
        times["`snakemake` with nothing to do"] = timed(SNAKEMAKE, folder)
        times["rerun after a `lineage` change"] = timed(
            [*SNAKEMAKE, "--config", "lineage={merge_frames: 2}"], folder
        )
        times["`snakemake`, every export and the report"] = timed(
            SNAKEMAKE, fresh(folder, movies=[movie])
        )
        rounds.append(times)
    rows = {name: median(times[name] for times in rounds) for name in rounds[0]}
    seconds, memory = jobs(folder)
    work = sum(file.stat().st_size for file in (folder / "work").rglob("*") if file.is_file())
    report = (folder / "results" / "02" / "report.html").stat().st_size
    files = sorted(frames.glob("*.tif"))

    rows["`celltrail run`, to ctc"] = timed(
        [
            *CELLTRAIL,
            "run",
            frames,
            "--diameter",
            26,
            "--border",
            25,
            "--outputs",
            "ctc",
            "--cores",
            2,
        ],
        fresh(folder),
    )
    rows["`celltrail.track`, with imports and tables"] = timed(
        [
            sys.executable,
            "-c",
            f"import celltrail; celltrail.track({str(frames)!r}, diameter=26, threads=2)",
        ],
        folder,
    )
    rows["to ctc, diameter measured"] = workflow({"path": frames, "border": 25})
    rows["to ctc, without bfloat16 (AVX2)"] = workflow(movie, ONEDNN_MAX_CPU_ISA="AVX2")
    rows["the first 5 frames"] = workflow(short)
    rows["eight movies, each"] = workflow(*(movie | {"name": f"m{i}"} for i in range(8))) / 8
    rows["Cellpose's network alone"] = float(
        subprocess.check_output([python, PEERS, "cellpose", frames]).split()[-1]
    )
    peer = rows["watershed + laptrack"]
    print_table(
        ["Whole process", "Seconds", "Relative to watershed"],
        [[name, f"{s:.1f}", f"{s / peer:.2f}"] for name, s in rows.items()],
    )
    print_table(
        ["Rule", *seconds],
        [
            ["Seconds, all its jobs", *(f"{s:.1f}" for s in seconds.values())],
            ["Peak MB", *(memory[rule] for rule in seconds)],
        ],
    )
    print(
        f"work/ is {work / 1e6:.0f} MB for {len(files) * tifffile.imread(files[0]).nbytes / 1e6:.0f} MB of pixels; the report is {report / 1e6:.0f} MB."
    )

    wells = fresh(out / "wells")
    for i in range(96):
        tifffile.imwrite(
            wells / f"{i}.tif", tifffile.imread(files[i // 2 : i // 2 + 10])[:, 200:456, 400:656]
        )
    fresh(folder, movies=[{"path": wells / "*.tif", "diameter": 26}], outputs=["ctc"])
    dry = timed([*SNAKEMAKE, "--dry-run"], folder)
    print(
        f"96 wells of 10 x 256 x 256: {dry:.1f} s for a dry run, {timed(SNAKEMAKE, folder):.0f} s to ctc."
    )
    for name, isa in (("with", "ALL"), ("without", "AVX2")):
        training = [
            *CELLTRAIL,
            "train",
            data / HELA / "01",
            "--labels",
            data / HELA / "01_ST",
            "--frames",
            "0-4",
            "--minutes",
            0.3,
            "--cores",
            2,
        ]
        timed(training, fresh(folder), ONEDNN_MAX_CPU_ISA=isa)
        steps = json.loads((folder / "results" / "models" / "mine.json").read_text())["steps"]
        print(f"Training {name} bfloat16: {steps / 18:.1f} steps a second.")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
