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
