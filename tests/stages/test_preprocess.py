"""What the microscope and its software add to a scene changes nothing."""

import cv2
import numpy as np
import pytest
from running import ROOT, simulation
from scenes import discs

import celltrail
from celltrail.core.background import ground_light
from celltrail.core.geometry import Geometry
from celltrail.core.params import MODEL_PREPROCESSING, PreprocessParams
from celltrail.network.model import Model
from celltrail.stages.preprocess.foreign import Stamps, padding
from celltrail.stages.preprocess.normaliser import Normaliser

SCENE = simulation(frames=8, shape=(170, 190))
MOVIE = SCENE.recorded().astype(np.float32)
GROUND = float(np.median(MOVIE))
CONTRAST = float(np.median(MOVIE[SCENE.tracks > 0])) - GROUND


def registered():
    movie = MOVIE + 30_000
    for t, frame in enumerate(movie):
        frame[:t], frame[:, frame.shape[1] - t :] = 0, 0
    return movie


def padded():
    return np.pad(MOVIE, ((0, 0), (40, 150), (0, 170)))


def padded_with_white():
    return np.pad(MOVIE, ((0, 0), (20, 20), (20, 20)), constant_values=65535)


def stamped(ink=255):
    movie = np.pad(MOVIE, ((0, 0), (34, 34), (0, 0)), constant_values=GROUND)
    movie = (90 + (movie - GROUND) * 130 / (movie.max() - GROUND)).astype(np.uint8)
    for t, frame in enumerate(movie):
        cv2.putText(frame, f"{t}.5 h", (90, 26), cv2.FONT_HERSHEY_SIMPLEX, 0.8, ink, 2, cv2.LINE_AA)
        frame[-20:-13, 12:70] = ink
    return movie


def stamped_in_black():
    return stamped(0)


def widened():
    return np.pad(MOVIE - GROUND, ((0, 0), (130, 110), (100, 120))) + GROUND


def shaded():
    y, x = np.indices((movie := widened()).shape[1:])
    noise = np.random.default_rng(0).normal(0, 0.04 * CONTRAST, movie.shape)
    return movie + noise + 30 * CONTRAST * np.exp(-((y - 90) ** 2 + (x - 260) ** 2) / 60_000)


def grainy():
    movie, rng = widened(), np.random.default_rng(0)
    grain = np.stack([cv2.GaussianBlur(rng.normal(size=f.shape), (0, 0), 4) for f in movie])
    return movie + grain * (0.12 * CONTRAST / grain.std())


def counts(movie):
    """Without the tracks that are no more than slivers at the scene's edge."""
    result = celltrail.track(movie)
    tracks = result.tracks[result.tracks.mean_area > 150]
    return {
        "diameter": result.summary["diameter"],
        "cells": result.cells.track.isin(tracks.track).sum(),
        "tracks": len(tracks),
        "divisions": result.summary["counts"]["divisions"],
    }


@pytest.fixture(scope="module")
def clean():
    return counts(MOVIE)


@pytest.mark.parametrize(
    "spoilt", [registered, padded, padded_with_white, stamped, stamped_in_black, shaded, grainy]
)
def test_the_clean_movie_s_cells_tracks_and_divisions_are_found(clean, spoilt):
    found = counts(spoilt())
    assert clean["divisions"] >= 2
    assert found["diameter"] == pytest.approx(clean["diameter"], rel=0.15)
    # The rim of `registered` covers some cells at the edge.
    assert found["cells"] == pytest.approx(
        clean["cells"], rel=0.13 if spoilt is registered else 0.1
    )
    assert found["tracks"] == pytest.approx(clean["tracks"], abs=2)
    assert found["divisions"] == pytest.approx(clean["divisions"], abs=1)


@pytest.mark.parametrize("seed", range(12))
def test_any_lamp_is_taken_away_and_the_cells_are_left(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(200, 500, 2)
    y, x = np.indices(shape) / shape[:, None, None] - rng.random((2, 1, 1))
    lamp = rng.normal(0, 8) * np.exp(-(y**2 + x**2) * rng.uniform(0.5, 3)) + rng.normal(0, 5) * y
    cells = (
        discs([(*place, 10) for place in rng.normal(shape / 2, 35, (25, 2))], shape=shape)[0] > 0
    )
    image = (100 + lamp + cells + rng.normal(0, 0.03, shape)).astype(np.float32)
    assert np.percentile(np.abs(ground_light(image, 20) - 100 - lamp), 99) < 0.08


def test_a_turned_frame_s_corners_are_padding():
    turn = cv2.getRotationMatrix2D((95, 85), 12, 1)
    image = cv2.warpAffine(MOVIE[0], turn, (190, 170), flags=cv2.INTER_NEAREST)
    assert np.mean(padding(image) != (image == 0)) < 0.002


@pytest.mark.parametrize(
    "image",
    [
        (MOVIE[0] - GROUND - 0.3 * CONTRAST).clip(0),
        MOVIE[0].clip(None, GROUND + 0.6 * CONTRAST),
        discs([(20, 20), (100, 140, 14), (60, 80, 40)])[0].clip(0, 1).astype(np.float32),
    ],
    ids=["a ground cut off at zero", "saturated cells", "flat discs"],
)
def test_cells_are_neither_padding_nor_stamps(image):
    assert padding(image) is None and Stamps([image])(image) is None


def test_one_cell_in_a_wide_field_sets_the_contrast():
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(1000, 1000)), (0, 0), 3)
    cell = discs([(500, 500)], shape=grain.shape)[0]
    params = PreprocessParams(**MODEL_PREPROCESSING["default"])
    image = 100 + grain / grain.std() + 40 * cell
    seen = Normaliser([image], Geometry(image.shape, image.shape, 20), params)(image)
    assert np.median(seen[cell > 0]) > 55 and np.percentile(np.abs(seen[cell == 0]), 90) < 16


def test_an_older_model_keeps_its_preprocessing():
    params = PreprocessParams(**Model.load(ROOT / "tests/formats/1/tiny.safetensors").preprocess)
    image = shaded()[0]
    seen = Normaliser([image], Geometry(image.shape, image.shape, 24), params)(image)
    assert seen[:40, 240:280].mean() > seen[-40:, :40].mean() + 60
