"""However a run is stopped, the same command finishes it with the result of an undisturbed run."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from running import (
    CELLTRAIL,
    STAGES,
    celltrail,
    contents,
    held_up,
    rules_run,
    simulation,
    snakemake,
    wait_until,
    write_config,
)

from celltrail.training.simulate.export import save


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    save(data := tmp_path_factory.mktemp("data"), simulation())
    movie = {
        "name": "a",
        "path": str(data / "movie.tif"),
        "labels": str(data / "truth"),
        "model": "m",
        "diameter": 24,
    }
    config = {
        "movies": [movie],
        "models": [
            {"name": "m", "movies": ["a"], "steps": 40, "crop": 64, "clips": 2, "hold_out": 0}
        ],
        "outputs": ["ctc", "tables", "ome_zarr"],
    }
    write_config(data / "calm", **config)
    celltrail(data / "calm", "run")
    return config, contents(data / "calm" / "results")


def start(folder, **options):
    return subprocess.Popen(
        [*CELLTRAIL, "run"],
        cwd=folder,
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def jobs_begun(folder):
    """The run deletes stores and logs meanwhile, so this keeps out of the stores."""
    begun = set()
    for pattern in ("work/*.log", "work/*/logs/*.log", "work/models/*/*.log"):
        for log in folder.glob(pattern):
            with suppress(FileNotFoundError):
                if log.read_text().endswith("started\n"):
                    begun.add((log, log.stat().st_mtime_ns))
    return begun


def await_job(process, folder, known=frozenset()):
    while process.poll() is None and not jobs_begun(folder) - known:
        time.sleep(0.02)


def test_twenty_kills(project, tmp_path):
    config, calm = project
    write_config(tmp_path, **config)
    rng, kills = random.Random(0), 0
    while kills < 20:
        known, process = jobs_begun(tmp_path), start(tmp_path)
        if kills % 5:
            await_job(process, tmp_path, known)
        # Longer and longer, so that kills reach every job, however slow the machine.
        time.sleep(rng.uniform(0, 0.5 + 0.25 * kills))
        if process.poll() is None:
            # Now the whole run, now only its scheduler, whose jobs then linger.
            (os.killpg if kills % 2 else os.kill)(process.pid, signal.SIGKILL)
            kills += 1
        else:
            assert process.returncode == 0, process.stdout.read()
            assert contents(tmp_path / "results") == calm
            for made in ("results", "work"):  # and once more from the top
                shutil.rmtree(tmp_path / made, ignore_errors=True)
        process.wait()
    celltrail(tmp_path, "run")
    assert contents(tmp_path / "results") == calm


def test_what_a_deleted_model_made_stays_stale_when_the_run_stops_after_training(project, tmp_path):
    config, _ = project
    write_config(tmp_path, **config)
    celltrail(tmp_path, "run")
    (weights := tmp_path / "results" / "models" / "m.safetensors").unlink()
    with held_up(tmp_path / "work", "a", "preprocess"):
        process = start(tmp_path)
        log = tmp_path / "work" / "models" / "m" / "train.log"
        wait_until(lambda: weights.exists() and "done in" in log.read_text())
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert rules_run(snakemake(tmp_path, "--dry-run")) >= {*STAGES, "ctc", "tables", "pool"}


def test_ctrl_c_a_second_run_and_a_disk_that_takes_no_more(project, tmp_path):
    config, calm = project
    write_config(tmp_path, **config)
    with held_up(tmp_path / "work", "a", "cluster-0-0"):
        process = start(tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        await_job(process, tmp_path)
        assert "Another run is going on" in celltrail(tmp_path, "run", ok=False)
        wait_until((tmp_path / "work" / "a" / "logs" / "embed-0-0.log").exists)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[0]
    assert "stopped" in said and process.returncode == 130
    assert not any(word in said for word in ("Traceback", "failed", "Report", "\r", "% |"))

    # The image in the OME-Zarr is the first file that outgrows this.
    process = start(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))
    )
    assert "File too large" in process.communicate()[0] and process.returncode != 0
    assert not (tmp_path / "results" / "a" / "movie.ome.zarr").exists()

    celltrail(tmp_path, "run")
    assert contents(tmp_path / "results") == calm
    for log in ("models/m/train.log", "a/logs/preprocess.log", "a/logs/lineage.log"):
        assert (tmp_path / "work" / log).read_text().count("done in") == 1
