"""Runs one after another into one folder."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile
from running import ROOT, contents, simulation, write_config, write_movie
from running import celltrail as command

from celltrail.training.simulate.export import save

QUICK = ("--diameter", "24", "--outputs", "tables")


def rows(folder, name="cells.csv"):
    return pd.read_csv(folder / name)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    write_movie((folder := tmp_path_factory.mktemp("first")) / "day1" / "m.tif")
    command(folder, "run", "day1/m.tif", "--diameter", "24", "--group", "control")
    return folder


@pytest.fixture
def here(first, tmp_path):
    return shutil.copytree(first, tmp_path / "copy")


def test_a_namesake_a_trial_and_another_movie_leave_the_first_result_alone(here):
    before = contents(here / "results" / "m")
    write_movie(here / "day2" / "m.tif", seed=2)
    write_movie(here / "b.tif", seed=3)
    assert "day2_m: about" in command(here, "run", "day2/m.tif", *QUICK)
    assert "results/m_frames_0-2" in command(here, "run", "day1/m.tif", "--frames", "0-2", *QUICK)
    command(here, "run", "b.tif", "--diameter", "24", "--outputs", "tables,report")
    assert contents(here / "results" / "m") == before
    pooled = rows(here / "results", "tracks.csv").astype(object).fillna("")
    assert set(zip(pooled.movie, pooled.group, strict=True)) == {
        ("m", "control"),
        ("day2_m", ""),
        ("b", ""),
    }
    page = (here / "results" / "report.html").read_text("utf-8")
    assert '"folder": "m"' in page and '"folder": "b"' in page
    assert "day2_m: about" in command(here, "run", "day2/m.tif", *QUICK)


def test_where_the_user_names_the_folder_the_former_result_is_kept(here):
    before = contents(here / "results" / "m")
    write_config(
        here, movies=[{"path": "day1/m.tif", "frames": [0, 2], "diameter": 24}], outputs=["tables"]
    )
    assert "Kept in" in command(here, "run")
    (shelf,) = (here / "results" / "m" / "kept").iterdir()
    assert contents(shelf) == before and rows(here / "results" / "m").frame.max() == 1


def test_edits_and_notes_survive_and_nothing_stale_stays(here):
    result = here / "results" / "m"
    (result / "ctc" / "note.txt").write_text("look at frame 3")
    (result / "tracks.csv").write_text("my own column")
    (result / "trackmate.xml").write_text("saved again in Fiji")
    write_movie(here / "day1" / "m.tif", seed=5)
    command(here, "run", "day1/m.tif", *QUICK)
    assert {path.name for path in result.glob("[!.]*")} == {
        "cells.csv",
        "tracks.csv",
        "msd.csv",
        "frames.csv",
        "summary.json",
        "record.json",
        "kept",
    }
    assert not (here / "results" / "report.html").exists()
    assert set(contents(result / "kept").values()) == {
        b"look at frame 3",
        b"my own column",
        b"saved again in Fiji",
    }
    command(here, "run", "day1/m.tif", "--diameter", "24", "--outputs", "ctc")
    assert (result / "ctc" / "note.txt").read_text() == "look at frame 3"


def test_the_user_s_own_files_stay_where_they_are(tmp_path):
    write_movie(tmp_path / "m.tif")
    (tmp_path / "work").mkdir()
    for name in ("tracks.csv", "report.html", "work/config.yaml"):
        (tmp_path / name).write_text("mine")
    said = command(
        tmp_path, "run", "m.tif", "--out", ".", "--diameter", "24", "--outputs", "tables,report"
    )
    assert all(
        (tmp_path / n).read_text() == "mine"
        for n in ("tracks.csv", "report.html", "work/config.yaml")
    )
    assert set(rows(tmp_path, "celltrail-tracks.csv").movie) == {"m"} and "Report" in said


def test_a_result_of_the_first_release_is_kept(tmp_path):
    old = ROOT / "tests" / "formats" / "1"
    shutil.copytree(old / "result", tmp_path / "results" / "movie")
    command(tmp_path, "run", old / "movie.tif", *QUICK)
    (shelf,) = (tmp_path / "results" / "movie" / "kept").iterdir()
    assert contents(shelf) == contents(old / "result")


def test_corrections_stay_until_they_are_taken_off(here):
    result = here / "results" / "m"
    cell = rows(result).iloc[0]
    count, options = len(rows(result)), ("run", "day1/m.tif", *QUICK)
    (here / "fix.csv").write_text(f"action,frame,y,x\nremove_track,0,{cell.y},{cell.x}\n")
    command(here, *options, "--corrections", "fix.csv")
    corrected = len(rows(result))
    (here / "fix.csv").write_text("action,frame\nremove,x\n")
    said = command(here, *options, "--corrections", "fix.csv", ok=False)
    assert "Report" not in said and "Verdict" not in said and len(rows(result)) == corrected < count
    said = command(here, *options, "--pixel-size", "0.5")
    assert "Changed since the last result: `pixel_size` from unset to 0.5." in said
    assert len(rows(result)) == corrected and "x_um" in rows(result)
    command(here, *options, "--corrections", "none")
    assert len(rows(result)) == count and list(result.glob("kept/*/corrections.csv"))


def test_groups_follow_the_sheet_after_work_is_deleted(tmp_path):
    for seed, name in enumerate("abc"):
        write_movie(tmp_path / f"{name}.tif", seed=seed, frames=3)
    for lines in (["a.tif,x", "b.tif,y", "c.tif,y"], ["a.tif,y", "b.tif,x"]):
        (tmp_path / "plate.csv").write_text("\n".join(["path,group", *lines]))
        command(tmp_path, "run", "plate.csv", "--diameter", "24", "--outputs", "tables,report")
        assert (tmp_path / "results" / "work" / "a").exists() == (len(lines) == 3)
        shutil.rmtree(tmp_path / "results" / "work")
    pooled = rows(tmp_path / "results", "tracks.csv")
    assert set(zip(pooled.movie, pooled.group, strict=True)) == {("a", "y"), ("b", "x")}
    assert (
        re.search(
            r'"name": "a", [^{]*{}, "reasons": .*?"group": "(.)"',
            (tmp_path / "results" / "report.html").read_text("utf-8"),
        )[1]
        == "y"
    )


def test_unedited_drafts_are_replaced_and_edited_ones_stay(here):
    before, drafts = contents(here / "results" / "m"), here / "results" / "m" / "drafts"
    command(here, "drafts", "day1/m.tif", "--diameter", "24")
    edited, *others = sorted((drafts / "masks").iterdir())
    old = {file.read_bytes() for file in others}
    tifffile.imwrite(edited, np.ones((96, 160), np.uint16))
    command(here, "drafts", "day1/m.tif", "--diameter", "34")
    listed = {f"t{int(t):03}.tif" for t in (drafts / "frames.txt").read_text().split()}
    assert (
        len(old) == 2 and not old & set(contents(drafts).values()) and tifffile.imread(edited).all()
    )
    for folder in ("masks", "images"):
        assert {file.name for file in (drafts / folder).iterdir()} == listed | {edited.name}
    assert before.items() <= contents(here / "results" / "m").items()


def test_a_model_is_trained_when_its_labels_change_and_only_then(tmp_path):
    save(here := tmp_path / "one", simulation())
    train = (
        "train",
        "movie.tif",
        "--diameter",
        "24",
        "--steps",
        "2",
        "--set",
        "train.hold_out=0",
        "--labels",
    )
    model = here / "results" / "models" / "mine.safetensors"
    command(here, *train, "truth")
    first = model.read_bytes()
    tifffile.imwrite(here / "empty.tif", np.zeros((8, 96, 160), np.uint8))
    assert (
        "has no cells" in command(here, *train, "empty.tif", ok=False)
        and model.read_bytes() == first
    )

    copy = shutil.copytree(here, tmp_path / "two", copy_function=shutil.copyfile)
    assert "already" in command(copy, *train, "truth")
    movie = {"path": "movie.tif", "labels": "truth", "diameter": 24, "model": "mine"}
    models = [{"name": "mine", "movies": ["movie"], "steps": 2}]
    write_config(copy, movies=[movie], models=models, train={"hold_out": 0}, outputs=["tables"])
    assert "trained for" not in command(copy, "run")
    shutil.rmtree(copy / "results" / "models" / ".record")  # as an earlier release left it
    assert "trained for" not in command(copy, "run")
    (copy / "results" / "models" / "mine.safetensors").unlink()
    embedded = (log := copy / "work" / "movie" / "logs" / "embed-0-0.log").stat().st_mtime_ns
    assert "trained for" in command(copy, "run") and log.stat().st_mtime_ns > embedded

    shutil.rmtree(here / "results" / "work")
    (here / "truth" / "SEG" / "man_seg003.tif").unlink()
    assert "trained for 2 steps" in command(here, *train, "truth") and model.read_bytes() != first
    assert [file.read_bytes() for file in model.parent.glob("kept/*/mine.safetensors")] == [first]
    assert json.loads(model.with_suffix(".json").read_text())["steps"] == 2
