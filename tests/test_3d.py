"""The shipped model for stacks, through the Python API, on simulated movies that it has not seen."""

import cv2
import numpy as np
import pytest
from running import simulation, stacks
from scipy import ndimage

import celltrail
from celltrail.core.masks import Masks
from celltrail.evaluate.scores import covering
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.training.simulate import simulate
from celltrail.training.simulate.export import visible_tracks
from celltrail.training.simulate.world import Culture

UNITS = {"axes": "TZYX", "pixel_size": 0.5, "z_step": 1.5}
SCENE = stacks()


def lit(*frames):
    """Stacks 3 px apart, from a list of (z, y, x, radius) in pixels for each frame."""
    places = np.moveaxis(np.indices((26, 60, 90)), 0, -1) * (3, 1, 1)
    light = [
        sum(np.linalg.norm(places - centre, axis=-1) < r for *centre, r in cells)
        for cells in frames
    ]
    blurred = ndimage.gaussian_filter(np.array(light, float), (0, 0.6, 0.8, 0.8))
    return np.random.default_rng(0).normal(100 + 300 * blurred, 8)


def found_once(truth, masks):
    """The share of true cells that one cell covers, and covers no other."""
    true = Masks.from_image(truth)[0]
    _, j, _ = covering(true, Masks.from_image(masks)[0])
    return (np.bincount(j) == 1).sum() / len(true)


def test_two_nuclei_pass_above_one_another():
    result = celltrail.track(
        lit(*[[(27, 30, 24 + 6 * t, 9), (48, 30, 66 - 6 * t, 9)] for t in range(8)]), **UNITS
    )
    assert result.masks.shape == (8, 26, 60, 90) and len(result.tracks) == 2
    for (_, cells), depth in zip(result.cells.groupby("track"), (13.5, 24), strict=True):
        assert cells.z_um.tolist() == pytest.approx([depth] * 8, abs=0.7)
        assert cells.speed[1:].tolist() == pytest.approx([6] * 7, abs=0.7)
    assert result.track_points.shape == (16, 5) and "Tracked in 3D" in result.summary["assumed"][0]


def test_a_division_along_z():
    frames = [[(39, 30, 45, 10)]] * 4 + [
        [(29 - t, 30, 45, 8), (49 + t, 30, 45, 8)] for t in range(4)
    ]
    result = celltrail.track(lit(*frames), **UNITS)
    assert result.graph == {2: [1], 3: [1]}
    assert result.tracks.start.tolist() in ([0, 4, 4], [0, 5, 5]), "within a frame, as BC counts it"


@pytest.mark.parametrize(("z_step", "slices"), [(1.0, 66), (4.0, 17), (9.0, 8)])
def test_one_model_serves_any_z_step_and_measures_the_diameter(z_step, slices):
    scene = stacks(2, 1, (slices, 80, 96), z_step)
    result = celltrail.track(scene.recorded(), axes="TZYX", pixel_size=1, z_step=z_step)
    assert found_once(scene.tracks[0], result.masks[0]) == 1 and len(result.cells) == 10
    assert result.summary["diameter"] == pytest.approx(20, rel=0.25)


def test_tiles_blocks_and_a_part_give_the_same_cells():
    pixels = SCENE.recorded()
    whole = celltrail.track(pixels, diameter=20, **UNITS)
    tiled = celltrail.track(
        pixels, diameter=20, tile={"size": 72, "overlap": 2, "region": 64}, **UNITS
    )
    assert tiled.summary["counts"] == whole.summary["counts"]
    part = celltrail.track(pixels, diameter=20, frames=[2, 4], crop=[8, 10, 80, 96], **UNITS)
    assert (
        part.origin == (2, 0, 8, 10) and found_once(whole.masks[3, :, 8:, 10:], part.masks[1]) == 1
    )


@pytest.mark.parametrize(("with_movie", "model"), [(False, None), (True, None), (True, "volume")])
def test_masks_with_depth_are_linked_in_3d(with_movie, model):
    labels, tracks = visible_tracks(SCENE)
    result = celltrail.track(
        SCENE.recorded() if with_movie else None, masks=labels, model=model, **UNITS
    )
    assert np.array_equal(result.masks > 0, labels > 0)
    assert sorted(result.tracks[["start", "end"]].values.tolist()) == sorted(
        tracks[:, 1:3].tolist()
    )
    cell = result.cells.iloc[0]
    mask = result.masks[0] == cell.track
    assert (cell.volume, cell.area) == (mask.sum(), mask.sum((1, 2)).max())
    assert cell.volume_um3 == pytest.approx(mask.sum() * 0.5 * 0.5 * 1.5)


@pytest.mark.parametrize(("z_step", "slices"), [(1.5, 44), (3.0, 22), (6.0, 11)])
@pytest.mark.parametrize("drawn", [False, True])
def test_a_missing_z_step_is_measured_and_said_so(z_step, slices, drawn):
    scene = stacks(3, 1, (slices, 80, 96), z_step)
    movie = Movie(
        RawArray.of(scene.tracks if drawn else scene.recorded(), "TZYX"), "m", "TZYX", drawn=drawn
    )
    assert movie.spacing[0] == pytest.approx(z_step, rel=0.35) and "was measured" in movie.notes[0]


@pytest.mark.parametrize("slices", [3, 7, 15])
@pytest.mark.parametrize("modality", ["fluorescence", "phase", "brightfield", "dic"])
def test_a_focus_stack_and_transmitted_light_are_projected(modality, slices):
    culture = Culture("nucleus" if modality == "fluorescence" else "round", 22, cover=0.2)
    scene = simulate(1, 2, (220, 220), culture, modality)
    blurs = 0.3 + 1.2 * np.abs(np.arange(slices) - slices // 2)
    scene.images = np.array(
        [[cv2.GaussianBlur(frame, (0, 0), s) for s in blurs] for frame in scene.images]
    )
    movie = Movie(RawArray.of(scene.recorded(), "TZYX"), "m")
    assert movie.shape == [220, 220] and "were projected to their maximum, since" in movie.notes[0]
    assert Movie(movie.source, "m", z="volume").shape == [slices, 220, 220]


@pytest.mark.parametrize(
    ("form", "count", "spacing"), [("ball", 2, 2), ("cloud", 260, 0.9), ("shell", 30, 1.1)]
)
def test_tissues_are_not(form, count, spacing):
    scene = stacks(4, 1, (24, 110, 110), form=form, count=count, spacing=spacing)
    assert Movie(RawArray.of(scene.recorded(), "TZYX"), "m", "TZYX").depth.is_volume


def test_flat_masks_or_a_flat_model_keep_a_movie_flat():
    pixels = SCENE.recorded()
    assert celltrail.track(pixels, masks=SCENE.tracks.max(1), **UNITS).masks.ndim == 3
    assert celltrail.track(pixels, model="general", diameter=20, **UNITS).masks.ndim == 3
    with pytest.raises(celltrail.InputError, match="The model is for 2D"):
        celltrail.track(pixels, model="general", z="volume", **UNITS)
    with pytest.raises(celltrail.InputError, match="has no Z axis"):
        celltrail.track(simulation().recorded(), axes="TYX", z="volume")


def test_corrections_need_a_z(tmp_path):
    labels = visible_tracks(SCENE)[0]
    cell = celltrail.track(masks=labels, **UNITS).cells.iloc[0]
    (tmp_path / "c.csv").write_text(
        f"action,frame,z,y,x\nremove_track,0,{cell.z},{cell.y},{cell.x}\nremove,2,,9,9\n"
    )
    with pytest.warns(UserWarning, match=r"Line 3 \(remove\) was not applied: it lacks a z"):
        masks = celltrail.track(masks=labels, corrections=tmp_path / "c.csv", **UNITS).masks
    assert not masks[0, round(cell.z), round(cell.y), round(cell.x)]
