import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from running import (
    ROOT,
    SNAKEMAKE,
    celltrail,
    contents,
    held_up,
    simulation,
    snakemake,
    write_config,
    write_movie,
)

from celltrail.training.simulate.export import save

pytestmark = pytest.mark.skipif(
    "CELLTRAIL_TEST_SLURM" not in os.environ, reason="run by make test-slurm"
)


def test_three_movies_through_slurm_equal_a_local_run(tmp_path):
    movies = [
        {"name": name, "path": str(write_movie(tmp_path / f"{i}.tif", seed=i)), "diameter": 24}
        for i, name in enumerate(["a", "well 2", "c; d"])
    ]
    movies[0] |= {
        "path": str(write_movie(tmp_path / "long.tif", frames=20)),
        "tile": {"region": 100, "block": 0.01},
    }
    for place in ("local", "cluster"):
        write_config(tmp_path / place, movies=movies, outputs=["tables", "report"])
    snakemake(tmp_path / "local")

    command = [*SNAKEMAKE, "--profile", ROOT / "slurm", "--seconds-between-status-checks", "2"]
    with (tmp_path / "log").open("w") as log, held_up(tmp_path / "cluster/work", "a", "embed-0-0"):
        run = subprocess.Popen(command, cwd=tmp_path / "cluster", stdout=log, stderr=log)
        cancelled = None
        while run.poll() is None and not cancelled:
            queue = subprocess.check_output(
                ["squeue", "-h", "-t", "running", "-o", "%i %k"], text=True
            )
            held = re.search(r"^(\d+) rule_embed_wildcards_a_0_0$", queue, re.MULTILINE)
            cancelled = held and held[1]
            time.sleep(0.2)
        assert cancelled, (tmp_path / "log").read_text()
        subprocess.run(["scancel", cancelled], check=True)
    assert run.wait(600) == 0, (tmp_path / "log").read_text()

    jobs = Path(os.environ["CELLTRAIL_TEST_SLURM"]).read_text().splitlines()
    assert [job.split()[0] for job in jobs if "JobState=CANCELLED" in job] == [f"JobId={cancelled}"]
    # 3 preprocess, 6 embed and its retry, 4 blocks of cells, 3 that link, and 6 exports.
    assert len(jobs) == 23
    assert contents(tmp_path / "cluster" / "results") == contents(tmp_path / "local" / "results")


def test_small_movies_share_one_job(tmp_path):
    for i in range(4):
        write_movie(tmp_path / f"w{i}.tif", seed=i, frames=3)
    write_config(tmp_path, movies=[{"path": "w*.tif", "diameter": 24}], outputs=["tables"])
    jobs = Path(os.environ["CELLTRAIL_TEST_SLURM"])
    before = len(jobs.read_text().splitlines())
    assert celltrail(tmp_path, "run", "--profile", "slurm").count("Verdict") == 4
    assert len(jobs.read_text().splitlines()) == before + 1
    assert (tmp_path / "results" / "movies.csv").read_text().count("\n") == 5


def test_one_export_fails_and_the_others_stay(tmp_path):
    """The truth is of another size, so `evaluate` fails. Training gets a CPU for each shard."""
    save(tmp_path, simulation())
    save(tmp_path / "other", simulation(shape=(64, 64)))
    movie = {"path": "movie.tif", "truth": "other/truth", "diameter": 24, "model": "m"}
    taught = {"path": "movie.tif", "name": "taught", "labels": "truth", "diameter": 24}
    model = {"name": "m", "movies": ["taught"], "steps": 2, "shards": 3, "crop": 64, "hold_out": 0}
    write_config(tmp_path, movies=[movie, taught], models=[model])
    files = ["summary.json", "ctc", "movie.ome.zarr"]
    targets = [f"results/movie/{file}" for file in (*files, "scores.json")]
    before = len(Path(os.environ["CELLTRAIL_TEST_SLURM"]).read_text().splitlines())
    options = [
        "--profile",
        ROOT / "slurm",
        "--seconds-between-status-checks",
        "2",
        "--retries",
        "0",
    ]
    done = subprocess.run([*SNAKEMAKE, *targets, *options], cwd=tmp_path, capture_output=True)
    assert done.returncode and not (tmp_path / targets[-1]).exists()
    for path in [*targets[:-1], "work/movie/lineage.zarr"]:
        assert (tmp_path / path).exists(), (path, done.stderr.decode())
    assert "ProcCnt=3 " in Path(os.environ["CELLTRAIL_TEST_SLURM"]).read_text().splitlines()[before]
