"""The real Snakefile."""

import json
import os
import shutil
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
import yaml
from running import (
    CELLTRAIL,
    ROOT,
    STAGES,
    contents,
    rules_run,
    run,
    simulation,
    snakemake,
    write_config,
    write_movie,
)

import celltrail
from celltrail.training.simulate.export import save

MOVIE = {"name": "a", "path": "frames", "diameter": 24, "tile": {"region": 100, "block": 0.01}}
CHANGES = {
    "preprocess": {"sigma": 0.5},
    "tile": {"overlap": 2},
    "embed": {"warm_up": 1},
    "cluster": {"bandwidth": 0.2},
    "merge": {"same_cell": 0.4},
    "propagate": {"reach": 2},
    "lineage": {"merge_frames": 1},
}
PIXELS = simulation(frames=18).recorded()


def lay_out(folder):
    (folder / "frames").mkdir(parents=True)
    for t, frame in enumerate(PIXELS):
        tifffile.imwrite(folder / "frames" / f"t{t}.tif", frame)
    write_config(folder, movies=[MOVIE], outputs=["ctc", "tables", "ome_zarr"])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lay_out(folder := tmp_path_factory.mktemp("finished"))
    snakemake(folder)
    return folder


@pytest.fixture
def done(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def planned(folder, *arguments):
    return rules_run(snakemake(folder, "--dry-run", *arguments))


def test_a_second_run_does_nothing(done):
    (done / "frames" / "notes.txt").write_text("fed at noon")
    assert "Nothing to be done" in snakemake(done)


@pytest.mark.parametrize("stage", STAGES)
def test_a_change_reruns_its_stage_and_what_follows(done, stage):
    later = set(STAGES[STAGES.index(stage) :])
    later |= {"second_look"} if "merge" in later else set()
    assert planned(done, "--config", f"{stage}={CHANGES[stage]}") == later | {
        "summary",
        "measure",
        "ctc",
        "tables",
        "ome_zarr",
        "pool",
    }
    assert planned(done, "--forcerun", stage, "--until", stage) == {stage}


def test_a_change_of_measure_reruns_only_that_and_what_follows(done):
    assert planned(done, "--config", "measure={ring_width: 0.3}") == {"measure", "tables", "pool"}


def test_results_never_go_stale_when_the_intermediates_are_deleted(done):
    for folder in ("work", ".snakemake"):
        shutil.rmtree(done / folder)
    assert not planned(done)
    assert planned(done, "--config", "cluster={bandwidth: 0.2}") >= {*STAGES, "ctc", "tables"}


def test_a_store_is_known_to_be_stale_without_snakemake_s_own_notes(done):
    shutil.rmtree(done / ".snakemake")
    assert not planned(done)
    assert planned(done, "results/a/ctc", "--config", "lineage={max_gap: 1}") == {"lineage", "ctc"}


def test_adding_a_movie_leaves_the_others_alone(done):
    write_config(
        done, movies=[MOVIE, {"path": str(write_movie(done / "b.tif"))}], outputs=["ctc", "tables"]
    )
    output = snakemake(done, "--dry-run")
    assert "movie=b" in output and "movie=a" not in output


@pytest.mark.parametrize("name", ["t3.tif", "t18.tif"])
def test_an_edited_or_added_frame_reruns_everything(done, name):
    tifffile.imwrite(done / "frames" / name, PIXELS[0])
    assert planned(done) >= set(STAGES)


def test_changed_weights_rerun_what_depends_on_them(tmp_path):
    from celltrail.network.model import Model

    model = Model.load("general")
    model.save(tmp_path / "m.safetensors")
    write_config(
        tmp_path,
        movies=[
            {"path": str(write_movie(tmp_path / "a.tif")), "model": "m.safetensors", "diameter": 24}
        ],
    )
    assert rules_run(snakemake(tmp_path, "--until", "embed")) == set(STAGES[:3])
    model.weights["stem.conv.weight"] = model.weights["stem.conv.weight"] * 2
    model.save(tmp_path / "m.safetensors")
    assert "embed" in planned(tmp_path, "--until", "embed")


def test_one_core_and_the_python_api_give_what_two_cores_give(finished, tmp_path):
    lay_out(tmp_path)
    snakemake(tmp_path, "--cores", "1")
    assert contents(tmp_path / "results") == contents(finished / "results")
    ours, loaded = (
        celltrail.track(PIXELS, diameter=24, tile=MOVIE["tile"]),
        celltrail.load(finished / "results" / "a"),
    )
    assert ours.summary == loaded.summary
    assert np.array_equal(ours.masks, loaded.masks[:]) and ours.graph == loaded.graph != {}
    pd.testing.assert_frame_equal(ours.cells, loaded.cells, check_dtype=False, atol=1e-3)


def test_the_command_s_copies_made_ahead_give_the_same_exports(tmp_path):
    for way in ("1", "2"):
        lay_out(tmp_path / way)
        write_config(tmp_path / way, movies=[MOVIE], outputs=["ome_zarr", "trackmate"])
        run([*CELLTRAIL, "run", "--cores", way], tmp_path / way)
    assert contents(tmp_path / "1" / "results") == contents(tmp_path / "2" / "results")
    left = [list(copy.iterdir()) for copy in tmp_path.glob("*/work/a/copy-*")]
    assert left == [[], []] and (tmp_path / "2/results/a/trackmate.tif").exists()


def test_each_stage_has_a_picture(done):
    assert rules_run(snakemake(done, *(f"results/a/stages/{stage}.png" for stage in STAGES))) == {
        "picture"
    }
    pictures = [
        cv2.imread(str(done / "results" / "a" / "stages" / f"{stage}.png")) for stage in STAGES
    ]
    assert pictures[0].std() > 10 and all(np.ptp(picture, axis=2).any() for picture in pictures[1:])


@pytest.mark.parametrize(
    "config",
    [
        {"cluster": {"bandwith": 1}},
        {"cluster": {"bandwidth": 9}},
        {"movies": [{"path": "nowhere"}]},
    ],
)
def test_a_fault_in_the_config_is_one_line(tmp_path, config):
    write_config(tmp_path, **config)
    (line,) = snakemake(tmp_path, ok=False).splitlines()
    assert line.startswith("celltrail: ")


def test_one_bad_movie_fails_first_and_the_others_finish(tmp_path):
    (tmp_path / "bad.tif").write_bytes(write_movie(tmp_path / "good.tif").read_bytes()[:9000])
    write_config(tmp_path, movies=[{"path": "*.tif", "diameter": 24}], outputs=["tables"])
    output = snakemake(tmp_path, "--keep-going", "--cores", "1", ok=False)
    assert output.index("bad.tif is truncated") < output.index("rule preprocess")
    assert set(pd.read_csv(tmp_path / "results" / "tracks.csv").movie) == {"good"}


def test_as_a_module(tmp_path):
    config = {"movies": [{"path": str(write_movie(tmp_path / "a.tif")), "diameter": 24}]}
    (tmp_path / "Snakefile").write_text(
        f"module celltrail:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {config!r}\n\n"
        "use rule * from celltrail as cells_*\n"
    )
    run([sys.executable, "-m", "snakemake", "--cores", "2", "results/a/ctc"], tmp_path)
    assert len(os.listdir(tmp_path / "results" / "a" / "ctc")) >= 9
    (tmp_path / "results" / "a" / "ctc" / "res_track.txt").write_text("edited")
    run([sys.executable, "-m", "snakemake", "-c2", "-f", "results/a/ctc"], tmp_path)
    assert b"edited" in contents(tmp_path / "results" / "a" / "kept").values()


def test_the_published_preset_trains_and_runs_through_every_stage(tmp_path):
    save(tmp_path, simulation())
    small = {
        "network": {"filters": [16] * 4},
        "crop": 48,
        "frames": 2,
        "steps": 120,
        "learning_rate": 0.003,
    }
    write_config(
        tmp_path,
        preset="published",
        outputs=["ctc"],
        models=[{"name": "paper", "movies": ["a"], **small}],
        movies=[
            {"name": "a", "path": "movie.tif", "truth": "truth", "model": "paper", "diameter": 24}
        ],
    )
    assert rules_run(snakemake(tmp_path)) == {"train", "ctc", "second_look", "summary", *STAGES}
    losses = json.loads((tmp_path / "results" / "models" / "paper.json").read_text())["losses"]
    assert np.mean(losses[-20:]) < 0.85 * np.mean(losses[:20])
    assert (tmp_path / "results" / "a" / "ctc" / "res_track.txt").read_text()


def test_tune_writes_a_config_that_scores_as_it_says(tmp_path):
    save(tmp_path, simulation())
    movies = [{"name": "a", "path": "movie.tif", "truth": "truth", "diameter": 24}]
    write_config(tmp_path, movies=movies, outputs=["scores"], lineage={"division_cost": 500})
    snakemake(tmp_path, "results/a/tuned.yaml")
    tuned = (tmp_path / "results" / "a" / "tuned.yaml").read_text()
    assert yaml.safe_load(tuned)["lineage"]["division_cost"] < 500
    assert "embed" not in rules_run(snakemake(tmp_path, "--configfile", "results/a/tuned.yaml"))
    assert (
        f"{json.loads((tmp_path / 'results' / 'a' / 'scores.json').read_text())['CT']} after"
        in tuned
    )
