"""Movies with depth, through the command."""

import json

import numpy as np
import pytest
import tifffile
from ctc_metrics import evaluate_sequence
from running import celltrail as command
from running import snakemake, stacks, write_config, write_stacks

import celltrail
from celltrail.network.model import Model
from celltrail.training.simulate.export import save

SCENE = stacks()


@pytest.fixture
def here(tmp_path):
    """In the challenge's layout: a file for each stack, and outlines of single slices."""
    save(tmp_path, SCENE)
    (tmp_path / "01").mkdir()
    for t, stack in enumerate(SCENE.recorded()):
        tifffile.imwrite(tmp_path / "01" / f"t{t:03}.tif", stack)
        whole = tmp_path / "truth" / "SEG" / f"man_seg{t:03}.tif"
        tifffile.imwrite(
            whole.with_name(f"man_seg_{t:03}_{8 + t:03}.tif"), tifffile.imread(whole)[8 + t]
        )
        whole.unlink()
    return tmp_path


def test_scores_are_those_of_py_ctcmetrics_and_the_api_agrees(here):
    units = ("--pixel-size", "0.5", "--z-step", "1.5")
    assert "Tracked in 3D" in command(here, "run", "01", "--truth", "truth", *units)
    ours = json.loads((here / "results" / "01" / "scores.json").read_text())
    theirs = evaluate_sequence(
        str(here / "results" / "01" / "ctc"), str(here / "truth"), ["SEG", "TRA"], threads=1
    )
    assert [ours[key] for key in ("SEG", "TRA")] == pytest.approx(
        [theirs["SEG"], theirs["TRA"]], abs=1e-4
    )
    assert ours["TRA"] > 0.97
    direct = celltrail.track(here / "01", pixel_size=0.5, z_step=1.5)
    assert np.array_equal(direct.masks, celltrail.load(here / "results" / "01").masks[:])
    command(
        here, "run", "--masks", "results/01/ctc", "--name", "linked", "--outputs", "tables,ome_zarr"
    )
    assert np.array_equal(
        direct.masks > 0, celltrail.load(here / "results" / "linked").masks[:] > 0
    )


@pytest.mark.parametrize("labels", ["slices", "drafts"])
def test_training(here, labels):
    movie = ("01", "--pixel-size", "0.5", "--z-step", "1.5")
    if labels == "drafts":
        command(here, "drafts", *movie)
        assert (
            tifffile.imread(next(here.glob("results/01/drafts/masks/*"))).shape
            == SCENE.tracks.shape[1:]
        )
    taught = ("--truth", "truth") if labels == "slices" else ("--labels", "results/01/drafts")
    command(here, "train", *movie, *taught, "--steps", "12", "--set", "train.crop=64")
    scores = json.loads((here / "results" / "models" / "mine.json").read_text())
    assert scores["steps"] == 12 and scores["before"] > 0.6 and scores["after"] > 0.6
    model = Model.load(here / "results" / "models" / "mine.safetensors")
    assert model.network.slices and model.diameter == pytest.approx(19, rel=0.25)


def test_each_stage_has_a_picture(tmp_path):
    write_config(
        tmp_path, movies=[{"path": str(write_stacks(tmp_path / "m.tif", SCENE.recorded()[:2]))}]
    )
    snakemake(
        tmp_path,
        *(f"results/m/stages/{stage}.png" for stage in ("tile", "embed", "propagate", "lineage")),
    )
    assert len(list(tmp_path.glob("results/m/stages/*.png"))) == 4
