"""The shipped scorer, on simulated lineages that it has not seen."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scenes import DEFAULT, assert_legal, discs, link, spans

from celltrail.core.lineage import divisions
from celltrail.core.masks import Masks
from celltrail.evaluate.doubts import expected_wrong
from celltrail.evaluate.judge import Marks
from celltrail.evaluate.scores import score
from celltrail.evaluate.truth import Truth
from celltrail.report.review import queue
from celltrail.stages.lineage.cues import Cue
from celltrail.training.simulate import simulate
from celltrail.training.simulate.export import visible_tracks
from celltrail.training.simulate.lineages import random_movie, spoilt
from celltrail.training.simulate.world import Culture

CALM = {"speed": 0.02, "condensing": 0, "death": 0, "deformation": 0.03}
CULTURES = {
    "rods": Culture("rod", 14, 0.06, 1, 1, True, 0.9, roughness=0.005, aspect=4, cycle=10, **CALM),
    "buds": Culture("bud", 18, 0.04, 1, 1, True, roughness=0.01, aspect=1.1, cycle=10, **CALM),
    "sheet": Culture("sheet", 18, 1.2, 0, 0.75, cycle=20, **CALM | {"death": 0.05}),
    "fast growers": Culture(diameter=16, cover=0.004, cycle=4, mitosis=0.5, speed=0.1, death=0),
}


def truth_of(labels, tracks):
    return Truth(dict(enumerate(map(Masks.from_image, labels))), {}, tracks)


@cache
def known(name):
    labels, tracks = visible_tracks(simulate(1, 16, (260, 260), CULTURES[name]))
    return labels, truth_of(labels, tracks)


def with_lineage(**changes):
    return replace(DEFAULT, lineage=replace(DEFAULT.lineage, **changes))


@pytest.mark.parametrize("name", CULTURES)
def test_a_known_lineage_is_found_from_its_masks(name):
    labels, truth = known(name)
    scores = score(link(labels, given=True), truth)
    assert scores["true_divisions"] >= 10 and scores["BC"] > 0.85 and scores["CT"] > 0.7


@pytest.mark.parametrize("frames", [5, 9])
@pytest.mark.parametrize("given", [True, False])
def test_min_cycle_holds(frames, given):
    result = link(known("fast growers")[0], with_lineage(min_cycle=frames), given=given)
    tracks = result.tracks
    whole = (tracks["began"] == "division") & (tracks["fate"] == "divided")
    assert_legal(result)
    assert (
        result.counts()["divisions"]
        and (tracks["end"] - tracks["start"] + 1 >= frames)[whole].all()
    )


def test_costs_keep_their_sense():
    def counts(**changes):
        return link(known("sheet")[0][:8], with_lineage(**changes), given=True).counts()

    assert (
        counts(division_cost=1000)["divisions"]
        == 0
        < counts()["divisions"]
        < counts(division_cost=-8)["divisions"]
    )
    assert counts(end_cost=0, division_cost=1000)["tracks"] > counts(division_cost=1000)["tracks"]
    gap = discs(*[[(60, 80)] * (t != 4) for t in range(10)])
    assert [len(spans(link(gap, with_lineage(gap_cost=cost)))) for cost in (2.5, 50)] == [1, 2]
    speck = discs(*[[(60, 80)] + [(20, 30, 4)] * (t == 3) for t in range(8)])
    assert [len(spans(link(speck, with_lineage(cell_reward=reward)))) for reward in (0, 50)] == [
        1,
        2,
    ]


@pytest.mark.parametrize("noise", [0, 3])
def test_a_blind_cue_costs_nothing(noise):
    (labels, truth), rng = known("buds"), np.random.default_rng(0)

    def denies_every_division(t, ids):
        signs = {name: rng.normal(-8, noise, len(ids)) for name in ("newborn", "dividing")}
        return signs | {"motion": rng.normal(0, noise, (len(ids), 2))}

    without, blind = (
        score(link(labels, given=True, **more), truth)
        for more in ({}, {"evidence": denies_every_division})
    )
    assert blind["BC"] >= without["BC"] - 0.03 and blind["CT"] >= without["CT"] - 0.03


def test_a_cue_speaks_as_far_as_it_is_borne_out():
    rng, holds = np.random.default_rng(0), 1.0 * (np.arange(4000) < 300)
    noise, at = rng.normal(0, 2, 4000), np.array([-2.0, 5.0])
    blind, partly, clear = (
        Cue(noise + 8 * holds * (rng.random(4000) < seen), holds)(at) for seen in (0, 0.5, 1)
    )
    assert np.abs(blind).max() < 0.7
    assert clear[0] < -3 < -1.2 < partly[0] < 0 and min(clear[1], partly[1]) > 2


def test_a_bud_is_not_missed_for_its_mother_s_plain_match():
    labels, truth = known("buds")
    result = link(labels, given=True)
    mother, a, b = divisions(result.cells["source"])
    area = result.cells["area"]
    assert np.median(np.maximum(area[a], area[b]) / area[mother]) > 0.8


def test_confidence_is_a_probability_and_the_queue_finds_the_mistakes():
    sure, right, expected, wrong, queued = [], [], 0, 0, []
    for seed in range(24):
        rng = np.random.default_rng([9, seed])
        kind = ["nucleus", "sheet", "rod", "spread"][seed % 4]
        labels, tracks = visible_tracks(random_movie(rng, kind, None, 15, 14, 150))
        result, marks = (
            link(spoilt(rng, labels, tracks, 15), given=True),
            Marks.of(truth_of(labels, tracks)),
        )
        decisions = result.decisions()
        sure += decisions["confidence"].tolist()
        right += (these := marks.right(result.cells, decisions)).tolist()
        expected += expected_wrong(result)["divisions"]
        wrong += (~these[decisions["kind"] == "division"]).sum()
        queued += marks.right(result.cells, queue(result, 5)).tolist()
    sure, right = np.array(sure), np.array(right)
    for level, width in ((0.5, 0.1), (0.8, 0.07), (0.95, 0.03)):
        assert right[np.abs(sure - level) < width].mean() == pytest.approx(level, abs=0.1)
    assert expected == pytest.approx(wrong, rel=0.3)
    assert np.mean(queued) < 0.65 < 0.85 < right.mean()
