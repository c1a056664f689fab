"""Masks that come with no movie."""

import json

import numpy as np
import pandas as pd
import pytest
import tifffile
from running import celltrail as command
from running import simulation, write_config
from scenes import discs

import celltrail
from celltrail.network.model import Model
from celltrail.project.project import Project
from celltrail.training.simulate.export import visible_tracks

SCENE = simulation(shape=(160, 200))
LABELS, TRACKS = visible_tracks(SCENE)


def test_a_folder_of_masks_gives_every_output_without_the_network(tmp_path):
    (tmp_path / "mine").mkdir()
    for t, (labels, image) in enumerate(zip(LABELS, SCENE.recorded(), strict=True)):
        tifffile.imwrite(tmp_path / "mine" / f"t{t}_masks.tif", labels * np.uint16(t + 1))
        tifffile.imwrite(tmp_path / "mine" / f"t{t}.tif", image)
    assert "wrong divisions" in command(tmp_path, "run", "--masks", "mine")
    result, direct = celltrail.load(tmp_path / "results" / "mine"), celltrail.track(masks=LABELS)
    assert np.array_equal(result.masks[:], direct.masks)
    assert list(result.cells) == list(direct.cells) and len(result.graph) > 0
    assert (tmp_path / "results" / "mine" / "report.html").exists()
    assert not (tmp_path / "results" / "work" / "mine" / "embed").exists()


def test_a_pattern_and_a_sheet_may_name_masks_alone(tmp_path):
    for name in "ab":
        tifffile.imwrite(tmp_path / f"{name}.tif", LABELS)
    (tmp_path / "plate.csv").write_text("masks,group\na.tif,x\nb.tif,y\n")
    for movies in (str(tmp_path / "plate.csv"), [{"masks": str(tmp_path / "*.tif")}]):
        found = Project({"movies": movies}, tmp_path / "results", tmp_path / "work").movies
        assert {name: entry.fields["masks"] for name, entry in found.items()} == {
            name: str(tmp_path / f"{name}.tif") for name in "ab"
        }
    with pytest.raises(celltrail.InputError, match="needs a `path`, or `masks`"):
        Project({"movies": [{"name": "a"}]}, tmp_path / "results", tmp_path / "work")


def test_the_linker_learns_the_user_s_tracks(tmp_path):
    """Here a cell that splits in two is no division: one half goes on, and the other is new."""

    def movie(shift):
        places = [
            (30 + 45 * (k // 5), 35 + 60 * (k % 5), 2 + (7 * k + shift) % 20) for k in range(20)
        ]
        frames = [
            [(y, x) if t < at else (y, x - 8, 8) for y, x, at in places]
            + [(y, x + 11, 7) if t >= at else (-99, -99) for y, x, at in places]
            for t in range(24)
        ]
        rows = [(k + 1, 0, 23, 0) for k in range(20)] + [
            (21 + k, p[2], 23, 0) for k, p in enumerate(places)
        ]
        return discs(*frames, shape=(200, 320)).astype(np.uint16), rows

    labels, rows = movie(0)
    (tmp_path / "truth" / "TRA").mkdir(parents=True)
    tifffile.imwrite(tmp_path / "m.tif", labels)
    for t, image in enumerate(labels):
        tifffile.imwrite(tmp_path / "truth" / "TRA" / f"man_track{t:03}.tif", image)
    np.savetxt(tmp_path / "truth" / "TRA" / "man_track.txt", rows, "%d")
    said = command(tmp_path, "train", "--masks", "m.tif", "--truth", "truth")
    model = tmp_path / "results" / "models" / "mine.safetensors"
    assert "learned from your tracks" in said and Model.load(model).linker
    assert json.loads(model.with_suffix(".json").read_text())["linker"] == "trained"
    command(tmp_path, "tune", "--masks", "m.tif", "--truth", "truth", "--model", model)
    assert "CT: 1.0 before" in (tmp_path / "results" / "m" / "tuned.yaml").read_text()
    other = movie(3)[0]
    before, after = (celltrail.track(masks=other, **more).graph for more in ({}, {"model": model}))
    assert len(before) >= 30 and not after


def test_the_network_looks_at_masks_with_a_movie_only_if_a_model_is_named(tmp_path):
    tifffile.imwrite(tmp_path / "m.tif", SCENE.recorded())
    tifffile.imwrite(tmp_path / "masks.tif", LABELS)
    for model in ({}, {"model": "general"}):
        write_config(
            tmp_path, movies=[{"path": "m.tif", "masks": "masks.tif"} | model], outputs=["tables"]
        )
        command(tmp_path, "run")
        assert (tmp_path / "work" / "m" / "embed").exists() == bool(model)
        ours = celltrail.track(tmp_path / "m.tif", masks=tmp_path / "masks.tif", **model).cells
        pd.testing.assert_frame_equal(
            ours, pd.read_csv(tmp_path / "results/m/cells.csv"), check_dtype=False, atol=1e-3
        )
