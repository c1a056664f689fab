"""Small movies that share processes, under Snakemake and under the command."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from running import (
    CELLTRAIL,
    ROOT,
    celltrail,
    contents,
    held_up,
    rules_run,
    run,
    snakemake,
    wait_until,
    write_config,
    write_movie,
)

WELLS = [{"path": f"w{i}.tif", "diameter": 24} for i in range(5)]
SETTINGS = {"outputs": ["ctc", "tables"], "batch": 16}


def lay_out(folder):
    for i in range(5):
        write_movie(folder / f"w{i}.tif", seed=i, frames=4)
    write_config(folder, movies=WELLS, **SETTINGS)
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    output = snakemake(folder := lay_out(tmp_path_factory.mktemp("plate")))
    assert rules_run(output) == {"batch", "pool"} and output.count("rule batch:") == 2
    return folder


@pytest.fixture
def done(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def jobs_of(folder, action):
    def logs():
        return {log: log.stat().st_mtime_ns for log in folder.glob("work/w*/logs/*.log")}

    before, output = logs(), action()
    return {(log.parts[-3], log.stem) for log, t in logs().items() if before.get(log) != t}, output


def test_a_batch_the_command_and_a_movie_s_own_jobs_give_the_same(finished, tmp_path):
    celltrail(lay_out(tmp_path), "run")
    assert contents(tmp_path / "results") == contents(finished / "results")
    assert "Nothing to be done" in snakemake(tmp_path)
    for made in ("results/w1", "work/w1"):
        shutil.rmtree(tmp_path / made)
    assert "embed" in rules_run(snakemake(tmp_path, "results/w1/ctc"))
    assert contents(tmp_path / "results/w1/ctc") == contents(finished / "results/w1/ctc")


@pytest.mark.parametrize("way", [snakemake, lambda folder: celltrail(folder, "run")])
def test_one_movie_s_stage_is_rerun_alone(done, way):
    write_config(done, movies=[WELLS[0] | {"lineage": {"max_gap": 1}}, *WELLS[1:]], **SETTINGS)
    (done / "results" / "w0" / "cells.csv").write_text("mine")
    jobs, _ = jobs_of(done, lambda: way(done))
    assert jobs == {("w0", name) for name in ("lineage", "summary", "ctc", "measure", "tables")}
    assert list(contents(done / "results" / "w0" / "kept").values()) == [b"mine"]


def test_nothing_is_due_without_work_and_a_rule_can_be_forced(done):
    assert "Nothing to be done" in snakemake(done)
    assert "cluster" in rules_run(snakemake(done, "--dry-run", "--forcerun", "cluster"))
    shutil.rmtree(done / "work")
    assert "Nothing to be done" in snakemake(done)


def test_a_movie_fails_and_the_others_of_its_batch_finish(done):
    (done / "bad.csv").write_text("action,frame\nremove,x\n")
    movies = [WELLS[0] | {"corrections": "bad.csv"}, *WELLS[1:]]
    write_config(done, movies=movies, lineage={"max_gap": 1}, **SETTINGS)
    jobs, output = jobs_of(done, lambda: snakemake(done, "--keep-going", ok=False))
    assert "w0: " in output and {movie for movie, name in jobs if name == "ctc"} == {
        "w1",
        "w2",
        "w3",
        "w4",
    }
    jobs, _ = jobs_of(done, lambda: snakemake(done, "--keep-going", ok=False))
    assert jobs == {("w0", "lineage")}


def test_as_a_module_whose_files_are_asked_for_each_job_runs_once(tmp_path):
    (lay_out(tmp_path) / "config.yaml").unlink()
    config = {"movies": WELLS} | SETTINGS
    (tmp_path / "Snakefile").write_text(
        f"module celltrail:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {config!r}\n\n"
        "use rule * from celltrail exclude all as cells_*\n\n"
        "rule mine:\n    default_target: True\n    input: 'results/tracks.csv', 'results/w1/cells.csv'\n"
    )
    output = run([sys.executable, "-m", "snakemake", "--dry-run"], tmp_path)
    assert "cells_batch" not in output and output.count("rule cells_lineage:") == len(WELLS)


def test_workers_that_start_anew_as_on_macos(finished, tmp_path):
    code = (
        "import multiprocessing; from celltrail import cli; from celltrail.project import workers; "
        "workers.FORKS, workers.CONTEXT = False, multiprocessing.get_context('spawn'); cli.main(['run'])"
    )
    run([sys.executable, "-c", code], lay_out(tmp_path))
    assert contents(tmp_path / "results") == contents(finished / "results")


def test_a_worker_that_is_killed_costs_only_its_own_movie(finished, tmp_path):
    command = [*CELLTRAIL, "run", "--cores", "1"]
    with held_up(tmp_path / "work", "w0", "cluster-0-0"):
        process = subprocess.Popen(
            command, cwd=lay_out(tmp_path), stderr=subprocess.PIPE, text=True
        )
        wait_until((tmp_path / "work" / "w0" / "logs" / "embed-0-0.log").exists)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(children), signal.SIGKILL)
    assert "was ended from outside" in process.communicate()[1] and process.returncode == 1
    assert len(list(tmp_path.glob("results/w*/cells.csv"))) == 4
    celltrail(tmp_path, "run")
    assert contents(tmp_path / "results") == contents(finished / "results")


WITH_A_DRIVER = """
import os, sys, time
from pathlib import Path
from celltrail import cli
from celltrail.core import gpu
from celltrail.project import workers

works, perform = sys.argv[1] == "True", workers.perform

def noted(task, threads):
    if task["job"][0] == "embed":
        is_first = not list(Path().glob("*.pid"))
        Path(f"{os.getpid()}.pid").touch()
        deadline = time.monotonic() + 60
        while not (works or is_first) and len(list(Path().glob("*.pid"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
    return perform(task, threads)

gpu.DRIVERS, gpu.WORTH_A_GPU = ["/"], 0
workers.GPU_WORKERS, workers.perform, workers._has_gpu = 1, noted, lambda: works
cli.main(["run", "--cores", "3"])
"""


@pytest.mark.parametrize("gpu_works", [True, False])
def test_few_workers_share_a_gpu_but_a_mere_driver_holds_none_back(tmp_path, gpu_works):
    run([sys.executable, "-c", WITH_A_DRIVER, gpu_works], lay_out(tmp_path))
    assert (len(list(tmp_path.glob("*.pid"))) == 1) == gpu_works
    assert len(list(tmp_path.glob("results/w*/cells.csv"))) == len(WELLS)
