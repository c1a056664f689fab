from dataclasses import replace

import cv2
import numpy as np
import pytest

from celltrail.training.general_clips import SCENES
from celltrail.training.simulate import simulate
from celltrail.training.simulate.export import visible_tracks
from celltrail.training.simulate.world import Culture, random_culture


@pytest.mark.parametrize(("kind", "modality"), SCENES)
def test_a_seed_gives_one_movie(kind, modality):
    culture = random_culture(np.random.default_rng(3), kind, 16)
    a, again, other = (simulate(seed, 2, (96, 96), culture, modality) for seed in (1, 1, 2))
    assert np.isfinite(a.images).all()
    assert np.array_equal(a.images, again.images) and np.array_equal(a.tracks, again.tracks)
    assert not np.array_equal(a.images, other.images)


def test_cells_divide_die_enter_leave_and_touch():
    movie = simulate(
        0,
        30,
        (150, 150),
        Culture(diameter=16, cover=0.2, spacing=0.9, speed=0.2, cycle=25, death=0.02),
    )
    labels, tracks = visible_tracks(movie)
    inner = labels[:, 12:-12, 12:-12]
    ended = [
        (label, last) for label, _, last, _ in tracks if last < 29 and label not in tracks[:, 3]
    ]
    assert set(np.bincount(tracks[:, 3])[1:]) == {0, 2}
    assert any(label in inner[last] for label, last in ended)
    assert any(label not in inner[last] for label, last in ended)
    assert any(first > 0 and not parent for _, first, _, parent in tracks)
    assert (
        (labels[..., 1:] != labels[..., :-1]) & (labels[..., 1:] > 0) & (labels[..., :-1] > 0)
    ).any()


def test_a_bud_is_born_small_beside_a_mother_that_keeps_her_size():
    movie = simulate(0, 12, (150, 150), Culture("bud", 20, 0.1, spacing=1, cycle=10, death=0))
    labels, tracks = visible_tracks(movie)
    shares = [
        sorted(
            (labels[last + 1] == child).sum() / (labels[last] == mother).sum()
            for child in tracks[tracks[:, 3] == mother, 0]
        )
        for mother, _, last, _ in tracks
        if mother in tracks[:, 3]
    ]
    bud, mother = np.median(shares, 0)
    assert len(shares) >= 3 and bud < 0.2 and mother > 0.85


@pytest.mark.parametrize("kind", ["rod", "bud"])
def test_a_packed_colony_leaves_little_room_between_its_cells(kind):
    culture = replace(
        random_culture(np.random.default_rng(0), kind, 16), packed=True, colonies=1, cover=0.3
    )
    cells = simulate(1, 1, (200, 200), culture).tracks[0] > 0
    colony = cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_CLOSE, np.ones((11, 11)))
    assert cells.sum() > 0.8 * colony.sum()
