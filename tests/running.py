"""Run the real workflow and the real command."""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import tifffile
import yaml

from celltrail.io.readers.movie import Movie
from celltrail.project.lock import locked
from celltrail.project.project import Project
from celltrail.training.simulate import simulate
from celltrail.training.simulate.stacks import Optics, simulate_stacks
from celltrail.training.simulate.tissue import Tissue
from celltrail.training.simulate.world import Culture

ROOT = Path(__file__).parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
CELLTRAIL = [sys.executable, "-m", "celltrail"]
STAGES = ["preprocess", "tile", "embed", "cluster", "merge", "propagate", "lineage"]


def simulation(seed=1, frames=8, shape=(96, 160)):
    culture = Culture(
        diameter=24, cover=0.14, spacing=1.3, cycle=14, brightness_spread=0.2, death=0
    )
    return simulate(seed, frames, shape, culture)


def stacks(seed=1, frames=6, shape=(22, 80, 96), z_step=3.0, **tissue):
    return simulate_stacks(
        seed,
        frames,
        shape,
        Tissue(**{"count": 10, "cycle": 12, "spacing": 1.4} | tissue),
        Optics(z_step),
    )


def write_stacks(path, pixels):
    """Of 0.5 µm, and 1.5 µm apart."""
    about = {"axes": "TZYX", "unit": "um", "spacing": 1.5}
    tifffile.imwrite(path, pixels, imagej=True, resolution=(2, 2), metadata=about)
    return path


def write_movie(path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, simulation(**options).recorded(), imagej=True, metadata={"axes": "TYX"})
    return path


def write_config(folder, **config):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))


def pixels(movie):
    return np.stack([movie.image(t) for t in range(movie.count)])


def opened(work, *movies):
    """Each movie that a config with these entries has, by its folder's name."""
    project = Project({"movies": list(movies), "work": str(work)})
    assert not project.faults()
    return {
        name: Movie.open(entry.source["path"], **entry.source["options"])
        for name, entry in project.movies.items()
    }


def run(command, folder, ok=True):
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def snakemake(folder, *arguments, ok=True):
    return run([*SNAKEMAKE, "--cores", "2", *arguments], folder, ok)


def celltrail(folder, *arguments, ok=True):
    return run([*CELLTRAIL, *arguments], folder, ok)


def held_up(work, movie, job):
    """Within this block, a run that comes to the job waits there, however fast the machine is."""
    return locked(work / movie / "logs" / f"{job}.lock")


def wait_until(is_so, pause=time.sleep):
    deadline = time.monotonic() + 200
    while not is_so():
        assert time.monotonic() < deadline
        pause(0.01)


def rules_run(output):
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)) - {
        "all",
        "model",
        "loss_curve",
    }


def contents(folder):
    """Each result file's bytes."""
    files = [f for f in folder.rglob("*") if f.is_file() and f.name != ".snakemake_timestamp"]
    return {
        str(f.relative_to(folder)): f.read_bytes()
        for f in files
        if not {"work", ".record"} & set(f.relative_to(folder).parts)
    }
