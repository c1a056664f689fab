from dataclasses import replace

import numpy as np
import pytest
from scenes import DEFAULT, PUBLISHED, assert_legal, discs, link, painted, spans

BOTH = pytest.mark.parametrize("params", [DEFAULT, PUBLISHED], ids=["default", "published"])
ONE, TWO = [(60, 80)], [(60, 68, 7), (60, 92, 7)]


@BOTH
def test_step_10_keeps_whole_any_cell_with_a_pixel_in_the_field(params):
    result = link(discs(*[[(60, 9, 8), (90, 12, 8), (60, 80)]] * 3), params, border=20)
    assert result.cells.coordinates()["x"].tolist() == [12, 80] * 3
    assert result.cells["area"][0] == discs([(100, 12, 8)]).sum()


def test_a_track_that_crosses_the_border_entered_or_left():
    result = link(discs(*[[(40, 6 + 5 * t, 6), (90, 36 - 5 * t, 6)] for t in range(7)]), border=20)
    assert list(zip(result.tracks["began"], result.tracks["fate"], strict=True)) == [
        ("first_frame", "left"),
        ("entered", "last_frame"),
    ]


def test_leaving_the_field_is_as_sure_as_the_link_that_leads_out():
    result = link(discs(*[[(60, x, 8)] for x in (63, 54, 45, 36, 27, 18, 9, 9)]), border=20)
    assert result.tracks["fate"].tolist() == ["left"] and result.tracks["end_confidence"][0] > 0.5


def test_step_11_finds_a_parent_by_dilation_within_its_frames():
    movie = discs(ONE, ONE, [], [(60, 62, 7), (60, 98, 7)], [(60, 62, 7), (60, 98, 7)])

    def parents(**changes):
        return (
            link(movie, replace(PUBLISHED, lineage=replace(PUBLISHED.lineage, **changes)))
            .tracks["parent"]
            .tolist()
        )

    assert parents(parent_dilation=0.3, parent_frames=2) == [0, 1, 1]
    assert parents(parent_dilation=0.0, parent_frames=2) == [0, 0, 0]
    assert parents(parent_dilation=0.3, parent_frames=1) == [0, 0, 0]


@BOTH
def test_step_12_undoes_a_split_that_joins_again(params):
    movie = discs(*[ONE] * 12)
    movie[5:7, :, 82:] *= 2
    result = link(movie, params)
    assert spans(result) == [(0, 11, 0)]
    assert np.array_equal(painted(result), movie > 0)


def test_step_12_leaves_a_split_that_lasts_longer():
    movie = discs(*[ONE] * 12)
    movie[3:9, :, 82:] *= 2
    assert link(movie, PUBLISHED).counts()["divisions"] == 1


def test_step_13_cuts_a_parent_that_lives_on():
    result = link(discs(*[ONE] * 3, *[[(60, 80), (60, 95, 6)]] * 3), PUBLISHED)
    assert spans(result) == [(0, 2, 0), (3, 5, 1), (3, 5, 1)]


def test_a_division():
    result = link(discs(*[ONE] * 4, *[TWO] * 4))
    assert spans(result) == [(0, 3, 0), (4, 7, 1), (4, 7, 1)]
    assert result.tracks["fate"].tolist() == ["divided", "last_frame", "last_frame"]


def test_a_cell_that_appears_beside_another_is_no_daughter():
    result = link(discs(*[ONE] * 6, *[[(60, 80), (60, 104)]] * 6))
    assert spans(result) == [(0, 11, 0), (6, 11, 0)]
    assert result.tracks["began"][1] == "appeared"
    assert result.decisions()["kind"][0] == "start"


def test_daughters_find_a_mother_that_briefly_vanished():
    result = link(discs(*[ONE] * 5, [], *[TWO] * 6))
    assert spans(result) == [(0, 5, 0), (6, 11, 1), (6, 11, 1)]


def test_missed_frames_are_filled_and_marked():
    result = link(discs(*[[] if t in (4, 5) else [(60, 40 + 2 * t)] for t in range(10)]))
    assert spans(result) == [(0, 9, 0)]
    assert np.flatnonzero(result.cells["filled"]).tolist() == [4, 5]
    assert result.cells.coordinates()["x"].tolist() == list(range(40, 60, 2))


def test_a_mask_that_covers_two_tracks_is_split():
    truth = discs(*[[(60, 70), (60, 90)]] * 14)
    movie = truth.copy()
    movie[6:8] = movie[6:8] > 0
    result = link(movie)
    assert spans(result) == [(0, 13, 0)] * 2
    assert np.count_nonzero(painted(result) != truth) <= 4


def test_a_flickering_speck_is_dropped():
    movie = discs(*[ONE + [(20, 30, 4)] * (t == 3) for t in range(8)])
    result = link(movie, evidence=lambda t, ids: {"quality": np.where(ids == 1, 0.98, 0.75)})
    assert spans(result) == [(0, 7, 0)]


def test_given_masks_are_never_split_joined_or_dropped():
    movie = discs(*[[(60, 70), (60, 90)] + [(20, 30, 2)] * (t == 3) for t in range(14)])
    movie[6] = movie[6] > 0
    movie[10, 60:][movie[10, 60:] == 1] = 9
    result = link(movie, given=True)
    seen = result.cells.take(np.flatnonzero(~result.cells["filled"]))
    for t, image in enumerate(movie):
        found = seen.masks.take(seen.rows(t)).paint(image.shape)
        assert np.array_equal(found > 0, image > 0)
        assert (
            len(set(zip(found.ravel(), image.ravel(), strict=True)))
            == len(np.unique(image))
            == len(np.unique(found))
        )


@BOTH
@pytest.mark.parametrize("frames", [[[]], [ONE], [ONE, ONE], [[], []], [[], ONE]])
def test_the_shortest_movies(params, frames):
    result = link(discs(*frames), params, given=len(frames[0]) == 0)
    assert_legal(result)
    assert result.counts()["tracks"] == any(frames)


@pytest.mark.parametrize("seed", range(60))
def test_whatever_masks_come_in_the_lineage_is_legal(seed):
    rng = np.random.default_rng(seed)
    places, frames = rng.uniform(0, 70, (12, 2)), []
    for _ in range(rng.integers(1, 14)):
        places = places + rng.normal(0, rng.choice([0.5, 5]), places.shape)
        frames.append(
            [(*place, rng.choice([1, 4, 8, 8, 8, 14])) for place in places if rng.random() < 0.8]
        )
    movie = discs(*frames, shape=(70, 70))
    movie[rng.random(len(movie)) < 0.1] = 0
    movie[rng.random(len(movie)) < 0.2] %= 5
    assert_legal(
        link(
            movie,
            [DEFAULT, DEFAULT, PUBLISHED][seed % 3],
            evidence=lambda t, ids: {"newborn": rng.normal(-3, 3, len(ids))},
            border=int(rng.choice([0, 12])),
            given=seed % 4 == 0,
        )
    )


def test_sisters_are_one_cell_until_they_part():
    def family(x, t):
        return (
            [(60, x)] if t < 4 else [(60, x + side * (7 if t < 6 else 12), 7) for side in (-1, 1)]
        )

    movie = discs(*[family(40, t) + family(110, t) for t in range(12)])
    assert spans(link(movie))[:3] == [(0, 5, 0), (0, 5, 0), (6, 11, 1)]
    assert spans(link(movie, given=True))[2] == (4, 11, 1)
    movie[6:] = movie[5]
    assert spans(link(movie))[2] == (4, 11, 1)
