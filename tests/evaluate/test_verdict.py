"""Each reason is given where it holds, and its remedy helps."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from running import celltrail as command
from scenes import discs

import celltrail
from celltrail.network.model import Model
from celltrail.training.simulate import simulate
from celltrail.training.simulate.world import Culture

CALM = Culture(diameter=24, cover=0.2, spacing=1.3, cycle=500, brightness_spread=0.2, death=0)
SCENE = simulate(3, 8, (220, 240), CALM)
MOVIE = SCENE.recorded()


def said(result):
    return " ".join(f"{each['reason']} {each['remedy']}" for each in result.summary["reasons"])


def test_a_plain_movie_is_sound():
    result = celltrail.track(MOVIE)
    assert (result.verdict, said(result)) == ("sound", "")


def test_a_movie_with_no_cells_in_its_first_channel():
    movie = np.stack([np.random.default_rng(0).normal(100, 3, MOVIE.shape), MOVIE], 1)
    result = celltrail.track(movie, axes="TCYX")
    assert result.verdict == "unreliable" and "`channel`" in said(result)
    assert "channel 0 of 2" in result.summary["assumed"][0]
    assert celltrail.track(movie, axes="TCYX", channel=1).verdict == "sound"


@pytest.mark.parametrize("diameter", [7, 110])
def test_a_wrong_diameter_is_never_sound(diameter):
    result = celltrail.track(MOVIE[:4], diameter=diameter)
    assert result.verdict != "sound" and "Leave `diameter` out" in said(result)


def test_a_colony_is_not_a_cell():
    culture = Culture(
        "rod", 14, 0.07, 1, 0.95, True, 0.8, speed=0.01, aspect=4, roughness=0.005, cycle=500
    )
    scene = simulate(5, 3, (200, 200), culture, "phase")
    told, measured = (celltrail.track(scene.recorded(), diameter=d) for d in (70, None))
    assert told.verdict != "sound"
    assert measured.summary["diameter"] == pytest.approx(14, rel=0.3)
    assert len(np.unique(measured.masks[1])) == pytest.approx(
        len(np.unique(scene.tracks[1])), rel=0.25
    )


def test_outlines_drowned_in_noise_are_not_sound():
    result = celltrail.track(SCENE.recorded(noise=3), diameter=24)
    assert result.verdict != "sound" and "Label three frames" in said(result)


def test_a_trained_model_is_not_told_to_label_its_frames_again(tmp_path):
    replace(Model.load("general"), diameter=24).save(model := tmp_path / "mine.safetensors")
    text = said(celltrail.track(SCENE.recorded(noise=3), diameter=24, model=model))
    assert "Label more frames" in text and "three frames" not in text


def test_a_blurred_channel_is_not_sound():
    blurred = np.stack([cv2.GaussianBlur(frame, (0, 0), 6) for frame in MOVIE])
    movie = np.stack([blurred, MOVIE], 1)
    assert "sharper channel" in said(celltrail.track(movie, axes="TCYX"))
    assert celltrail.track(movie, axes="TCYX", channel=1).verdict == "sound"


def test_one_frame_is_never_sound():
    result = celltrail.track(MOVIE[:1])
    assert result.verdict == "check" and "only one frame" in said(result)


@pytest.mark.parametrize("cover", [0.1, 0.5])
def test_unrelated_fields_are_never_sound(cover):
    fields = [simulate(3, 1, (220, 240), replace(CALM, cover=cover)).recorded()[0]]
    fields += [
        fields[0][::-1],
        fields[0][:, ::-1],
        fields[0][::-1, ::-1],
        np.roll(fields[0][::-1], 120, 1),
    ]
    result = celltrail.track(np.stack(fields), diameter=24)
    assert result.verdict != "sound" and "separate fields" in said(result)


def test_a_focus_series_is_never_sound():
    stack = [cv2.GaussianBlur(SCENE.images[0], (0, 0), 0.3 + 0.8 * abs(z)) for z in range(-4, 5)]
    result = celltrail.track(replace(SCENE, images=np.stack(stack)).recorded(), diameter=24)
    assert result.verdict != "sound" and "z-stack" in said(result)


def test_z_read_as_time_is_said_everywhere_until_the_axes_are_given(tmp_path):
    tifffile.imwrite(tmp_path / "m.tif", MOVIE, imagej=True, metadata={"axes": "ZYX"})
    last_lines = command(
        tmp_path, "run", "m.tif", "--outputs", "tables,ome_zarr,report"
    ).splitlines()[-5:]
    summary = json.loads((tmp_path / "results" / "m" / "summary.json").read_text())
    (note,) = summary["assumed"]
    assert summary["verdict"] == celltrail.load(tmp_path / "results" / "m").verdict == "check"
    assert (
        "Verdict: check" in last_lines[0]
        and "set `axes`" in last_lines[2]
        and note in last_lines[3]
    )
    assert note in (tmp_path / "results" / "m" / "report.html").read_text("utf-8")
    assert celltrail.track(tmp_path / "m.tif", axes="TYX").verdict == "sound"


def test_fast_cells_are_doubted_until_the_reach_is_raised():
    masks = discs(
        *[
            [(60 + 120 * i, 40 + 58 * t * (-1) ** i + 300 * (i % 2)) for i in range(4)]
            for t in range(6)
        ],
        shape=(480, 380),
    )
    lost = celltrail.track(masks.clip(0, 1), masks=masks)
    assert lost.verdict != "sound" and "raise `propagate.reach`" in said(lost)
    followed = celltrail.track(
        masks.clip(0, 1), masks=masks, propagate={"reach": 4}, lineage={"end_cost": 10}
    )
    assert len(followed.tracks) == 4 < len(lost.tracks)


def test_a_blank_frame_is_remarked_on():
    movie = MOVIE.copy()
    movie[4] = 0
    assert "out of focus: frame 4" in said(celltrail.track(movie, diameter=24))
