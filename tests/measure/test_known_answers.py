"""Measures against values that are known beforehand."""

import numpy as np
import pytest
from scenes import discs, link
from scipy import stats
from studies import culture, painted, reporter, walks

import celltrail
from celltrail.core.params import MeasureParams
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.measure import compare, growth
from celltrail.measure.digest import digest
from celltrail.measure.tables import measure


def measured(labels, **params):
    return measure(
        link(labels, given=True),
        Movie(RawArray.of(labels), "m", drawn=True),
        MeasureParams(**params),
    )


def true_values(cells, labels, values):
    ids = labels[cells.frame, cells.y.round().astype(int), cells.x.round().astype(int)]
    return values[cells.frame, ids - 1]


@pytest.mark.parametrize(("apart", "count", "side"), [(90, 9, 360), (60, 36, 420), (52, 64, 468)])
def test_a_reporter_s_ratio_under_uneven_light(apart, count, side):
    ratios = np.tile(np.random.default_rng(0).permutation(np.geomspace(0.2, 7, count)), (3, 1))
    pixels, nuclei = reporter(walks(0, count, 3, 2.5, apart=apart), (side, side), ratios)
    cells = celltrail.track(pixels, masks=nuclei, axes="TCYX").cells
    assert cells.ring_ratio_1.tolist() == pytest.approx(true_values(cells, nuclei, ratios), rel=0.1)
    by_hand = (cells.ring_mean_1 - cells.local_background_1) / (
        cells.median_intensity_1 - cells.local_background_1
    )
    assert np.allclose(by_hand, cells.ring_ratio_1)


def test_a_ring_keeps_out_of_a_neighbour_that_the_border_drops():
    labels = discs(*[[(60, 8, 9), (60, 29, 10)]] * 2)
    pixels = np.choose(labels, [100, 5000, 300])
    cells = celltrail.track(pixels, masks=labels, border=19).cells
    assert cells.x.tolist() == [29, 29]
    assert np.allclose(cells[["ring_mean_0", "local_background_0", "background_0"]], 100)


def test_shapes_and_rings_in_3d():
    z, y, x = np.indices((24, 110, 110)) * np.reshape([2, 1, 1], (3, 1, 1, 1))
    far = np.sqrt((z - 24) ** 2 + (y - 50) ** 2 + (x - 55) ** 2)
    labels = np.stack([far < 12, (far < 12) & ((y < 50) | (x < 55))]).astype(np.uint8)
    pixels = 100 + x + np.select([far < 12, far < 22], [200, 100]) + 0 * labels
    ball, bitten = celltrail.track(
        pixels, masks=labels, axes="TZYX", pixel_size=0.5, z_step=1
    ).cells.itertuples()
    assert (ball.surface_area_um2, ball.volume_um3) == pytest.approx(
        (4 * np.pi * 36, 4 / 3 * np.pi * 216), rel=0.06
    )
    assert ball.solidity > 0.92 > 0.87 > bitten.solidity and ball.major_axis == pytest.approx(
        24, rel=0.03
    )
    assert ball.ring_ratio_0 == pytest.approx(0.5, rel=0.03)


def test_straight_walks_of_a_whole_sheet_count_and_a_stage_s_jump_does_not():
    places = walks(0, 9, 12, 0, apart=40) + np.arange(12)[:, None, None] * [0, 3]
    places[6:] += [7, -5]
    found = measured(painted(places, (170, 200)))
    assert found.msd["msd"] == pytest.approx(9 * found.msd["lag"] ** 2) and set(
        found.msd["tracks"]
    ) == {9}
    assert np.allclose(found.tracks["straightness"], 1) and np.allclose(
        found.tracks["mean_speed"], 3
    )
    assert np.allclose(found.tracks["mean_turn"], 0, atol=0.01)
    assert [found.frames[name][-1] for name in ("stage_y", "stage_x", "flow_y", "flow_x")] == [
        7,
        -5,
        0,
        33,
    ]


def test_random_walks():
    found = measured(painted(walks(1, 64, 30, 1.5, apart=50), (450, 450)))
    assert found.msd["msd"][:5] == pytest.approx(2 * 1.5**2 * np.arange(1, 6), rel=0.08)
    assert np.mean(found.tracks["mean_turn"]) == pytest.approx(90, abs=4)
    assert np.median(found.tracks["straightness"]) < 0.3 and not found.frames["stage_x"].any()


def test_a_filled_in_cell_is_no_step():
    found = measured(discs(*[[(60, 30 + 4 * t)] * (t != 3) for t in range(7)]))
    assert np.isnan(found.cells["speed"]).tolist() == [
        True,
        False,
        False,
        True,
        False,
        False,
        False,
    ]
    assert found.tracks["length"].tolist() == [6] and found.tracks["mean_speed"].tolist() == [4]


def test_filters_change_the_summaries_and_not_the_tables():
    labels = discs(*[[(30, 30 + 2 * t)] + [(90, 14 + 6 * t)] * (t < 3) for t in range(9)])
    every, long = measured(labels), measured(labels, min_track_length=4)
    assert [digest(m, [""], 0)["numbers"]["median_speed"] for m in (every, long)] == [4, 2]
    assert long.msd["tracks"][0] == 1 and len(long.tracks["track"]) == 2
    assert digest(measured(labels, min_confidence=1), [""], 0)["numbers"]["tracks"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_cycle_time_from_a_movie_of_one_and_a_half_cycles(seed):
    start, end, divides, born = culture(seed, 300, 61, 40).T
    tracks = {
        "start": start,
        "end": end,
        "fate": np.where(divides, "divided", ""),
        "began": np.where(born, "division", ""),
    }
    lengths, whole = growth.cycles(tracks, np.arange(61.0))
    ages, shares = growth.survival(lengths, whole)
    assert growth.median_survival(ages, shares) == pytest.approx(40, rel=0.05)
    assert np.median(lengths[whole]) < 38
    assert shares == pytest.approx(
        stats.ecdf(stats.CensoredData.right_censored(lengths, ~whole)).sf.evaluate(ages)
    )
    counts = np.array([((start <= t) & (t <= end)).sum() for t in range(61)])
    assert growth.doubling_time(np.arange(61.0), counts) == pytest.approx(40, rel=0.05)


def plate(rng, paired, effect=0, replicates=3):
    """Days differ more than wells do, and wells more than their fields."""
    days = rng.normal(0, 3, (2, replicates))
    days[1] = days[0] if paired else days[1]
    return [
        {
            "group": "ab"[g],
            "keys": {"replicate": f"{r}" if paired else f"{g}-{r}"},
            "channels": [],
            "numbers": {"median_speed": 20 + g * effect + days[g, r] + well + rng.normal(0, 0.5)},
        }
        for g in (0, 1)
        for r in range(replicates)
        for well in rng.normal(0, 1, 2).repeat(3)
    ]


@pytest.mark.parametrize("paired", [True, False])
def test_with_no_true_difference_one_interval_in_twenty_misses(paired):
    rng = np.random.default_rng(0)
    rows = [next(compare.comparisons(plate(rng, paired))) for _ in range(2000)]
    assert 0.03 <= np.mean([not row["low"] <= 0 <= row["high"] for row in rows]) <= 0.065


def test_intervals_are_scipy_s_and_fields_are_no_replicates():
    for paired, test in (
        (True, stats.ttest_rel),
        (False, lambda b, a: stats.ttest_ind(b, a, equal_var=False)),
    ):
        movies = plate(np.random.default_rng(1), paired, effect=9)
        (row,), (a, b) = (
            compare.comparisons(movies),
            np.reshape([m["numbers"]["median_speed"] for m in movies], (2, 3, -1)).mean(2),
        )
        assert (row["low"], row["high"]) == pytest.approx(tuple(test(b, a).confidence_interval()))
    (row,) = compare.comparisons([movie | {"keys": {}} for movie in movies])
    assert np.isnan(row["low"]) and row["method"].startswith("too few replicates")
