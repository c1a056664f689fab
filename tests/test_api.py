"""The shipped model, through the Python API, on simulated movies that it has not seen."""

import cv2
import numpy as np
import pytest

import celltrail
from celltrail.core.geometry import ball_diameter
from celltrail.core.masks import Masks
from celltrail.evaluate.scores import covering
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.pipeline.run import Run
from celltrail.training.simulate import simulate
from celltrail.training.simulate.world import Culture

SCENE = simulate(
    4,
    10,
    (260, 300),
    Culture(diameter=24, cover=0.16, spacing=1.5, cycle=500, brightness_spread=0.2, death=0),
)
MOVIE = SCENE.recorded()


def followed(result, truth=SCENE.tracks):
    """Of the true cells that stay well inside the field, the share that keep one track throughout."""
    rim = np.ones(truth.shape[1:], bool)
    rim[8:-8, 8:-8] = False
    inner = np.setdiff1d(np.intersect1d(truth[0], truth[-1]), truth[:, rim])
    ends = [
        [np.bincount(result.masks[t][truth[t] == cell]).argmax() for t in (0, -1)] for cell in inner
    ]
    assert len(ends) >= 8
    return np.mean([first == last > 0 for first, last in ends])


def test_cells_are_found_and_followed():
    result = celltrail.track(MOVIE)
    true = Masks.from_image(SCENE.tracks[5])[0]
    assert covering(true, Masks.from_image(result.masks[5])[0])[2].sum() / len(true) > 0.75
    assert followed(result) == 1
    assert len(result.track_points) == len(result.cells) and set(result.cells.track) == set(
        result.tracks.track
    )


@pytest.mark.parametrize(
    ("diameter", "kind", "modality"),
    [
        (9, "nucleus", "fluorescence"),
        (30, "round", "brightfield"),
        (70, "spread", "phase"),
        (190, "nucleus", "fluorescence"),
    ],
)
def test_the_diameter_is_measured(diameter, kind, modality):
    side = max(300, 7 * diameter)
    scene = simulate(2, 2, (side, side), Culture(kind, diameter, cover=0.25, cycle=500), modality)
    found = Run(Movie(RawArray.of(scene.recorded()), "movie")).frames()
    assert found.geometry.diameter == pytest.approx(
        ball_diameter(Masks.from_image(scene.tracks[0])[0].areas()), rel=0.25
    )


def test_no_cell_is_wider_than_its_frame():
    y, x = np.indices((60, 400))
    movie = np.random.default_rng(0).normal(100, 1, (2, 60, 400)) + 50 * (
        np.hypot(y - 30, x - 200) < 150
    )
    assert celltrail.track(movie).summary["diameter"] <= 60


@pytest.mark.parametrize("diameter", [None, 10, 26, 80])
@pytest.mark.parametrize("kind", ["flat", "gaussian", "photons", "hot"])
def test_an_empty_movie_has_no_cells(kind, diameter):
    rng, shape = np.random.default_rng(0), (4, 200, 200)
    movie = {
        "flat": np.full(shape, 7.0),
        "gaussian": rng.normal(100, 9, shape),
        "photons": rng.poisson(0.3, shape),
        "hot": rng.normal(100, 3, shape) + 4000 * (rng.random(shape[1:]) < 0.002),
    }[kind]
    assert celltrail.track(movie, diameter=diameter).cells.empty


@pytest.mark.parametrize("fault", ["blank", "defocused"])
def test_a_bad_frame_breaks_no_track_and_gets_no_intensity(fault):
    movie = MOVIE.copy()
    movie[4] = 0 if fault == "blank" else cv2.GaussianBlur(movie[4], (0, 0), 9)
    result = celltrail.track(movie, diameter=24)
    there = result.cells[result.cells.frame == 4]
    assert followed(result) == 1
    assert len(there) > 10 and there.filled.all() and there.mean_intensity_0.isna().all()


def test_a_movie_may_begin_with_a_blank_frame():
    result = celltrail.track(np.concatenate([0 * MOVIE[:1], MOVIE]), diameter=24)
    assert result.cells.frame.min() == 1
    assert set(result.tracks.began[result.tracks.start == 1]) == {"first_frame"}


def test_a_jolt_breaks_no_track_and_positions_stay_the_image_s():
    def jolted(movie):
        return np.concatenate([movie[:5, 30:, 40:], movie[5:, :-30, :-40]])

    assert followed(celltrail.track(jolted(MOVIE), diameter=24), jolted(SCENE.tracks)) == 1


def test_hot_pixels_and_nan_borders_change_nothing_that_matters():
    movie = MOVIE.astype(np.float32)
    movie[:, np.random.default_rng(0).random(movie.shape[1:]) < 0.003] = 65535
    for t in range(len(movie)):
        movie[t, : 1 + t % 4], movie[t, :, -3:] = np.nan, np.nan
    result = celltrail.track(movie, diameter=24)
    assert followed(result) == 1
    assert len(result.cells) == pytest.approx(
        len(celltrail.track(MOVIE, diameter=24).cells), rel=0.06
    )


@pytest.mark.parametrize("shape", [(1, 96, 120), (2, 96, 120), (3, 40, 33)])
def test_tiny_movies(shape):
    y, x = np.argwhere(SCENE.tracks[0, 60:-100, 60:-130])[0] + 50
    result = celltrail.track(MOVIE[: shape[0], y : y + shape[1], x : x + shape[2]], diameter=24)
    assert result.masks.shape == shape and result.masks.any()


def test_a_part_keeps_the_whole_movie_s_coordinates():
    result = celltrail.track(MOVIE, diameter=24, frames=[3, 7], crop=[100, 60, 240, 250])
    cells = result.cells[result.cells.area > 200]
    assert result.origin == (3, 100, 60) and set(cells.frame) == {3, 4, 5, 6}
    assert SCENE.tracks[cells.frame, cells.y.round().astype(int), cells.x.round().astype(int)].all()


@pytest.mark.parametrize("model", [None, "general"])
def test_masks_made_elsewhere_are_linked_as_they_are(model):
    rng = np.random.default_rng(0)
    masks = np.stack(
        [np.r_[0, rng.permutation(SCENE.tracks.max()) + 5_000_000][frame] for frame in SCENE.tracks]
    )
    result = celltrail.track(MOVIE, masks=masks, model=model, tile={"size": 128})
    assert followed(result) == 1
    assert sorted(result.cells.area[~result.cells.filled]) == sorted(
        n for frame in masks for n in np.unique(frame, return_counts=True)[1][1:]
    )


def test_a_misspelt_setting_is_refused():
    with pytest.raises(celltrail.InputError, match="Did you mean `diameter`"):
        celltrail.track(MOVIE, diametre=3)


@pytest.mark.parametrize(
    ("key", "value"), [("truth", "t"), ("labels", "l"), ("group", "g"), ("position", 1)]
)
def test_a_setting_that_would_be_ignored_is_refused(key, value):
    with pytest.raises(celltrail.InputError, match=f"no use for `{key}`"):
        celltrail.track(MOVIE, **{key: value})


def test_masks_need_no_movie():
    result = celltrail.track(masks=SCENE.tracks, frames=[0, 10])
    assert followed(result) == 1 and result.verdict == "sound"
    assert np.array_equal(result.masks > 0, SCENE.tracks > 0)
    assert not any("intensity" in name for name in result.cells)
    with pytest.raises(celltrail.InputError, match="needs a movie, or `masks`"):
        celltrail.track()
