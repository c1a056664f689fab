from itertools import product

import numpy as np
import pytest

from celltrail.stages.lineage.packing import Contest, choose, slots_of


def chosen(members, gain):
    return choose(members, gain, Contest(members).probabilities(gain))


def share_no_slot(members):
    slots = slots_of(members, 1_000_000)
    return len(np.unique(slots[slots >= 0])) == (slots >= 0).sum()


def test_two_options_that_are_better_together_beat_the_best_single_one():
    members = np.array([[0, 2, -1], [0, 3, -1], [1, 2, -1]])
    assert chosen(members, np.array([5.0, 3, 3])).tolist() == [False, True, True]


def test_a_link_and_a_division_that_share_slots_are_weighed_exactly():
    members, gain = (
        np.array([[0, 2, -1], [0, 3, -1], [0, 2, 3], [1, 3, -1]]),
        np.array([3.0, 1, 4, 2]),
    )
    sets = np.array(
        [s for s in product([False, True], repeat=4) if share_no_slot(members[list(s)])]
    )
    weights = np.exp(sets @ gain)
    assert Contest(members).probabilities(gain) == pytest.approx(
        weights @ sets / weights.sum(), abs=1e-4
    )


def test_a_ring_of_equal_rivals_gets_one_winner():
    members = np.array([[0, 3, 4], [1, 4, 5], [2, 5, 3]])
    assert chosen(members, np.full(3, 9.0)).sum() == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_crowd_of_near_ties_is_rounded_to_a_legal_and_full_choice(seed):
    rng = np.random.default_rng(seed)
    tail = np.arange(3000).repeat(12)
    members = np.c_[
        tail, tail + rng.integers(8, size=len(tail)), tail + rng.integers(8, 16, len(tail))
    ]
    members[rng.random(len(tail)) < 0.6, 2] = -1
    picked = chosen(members, 10 + rng.normal(0, 0.01 * seed, len(tail)))
    assert share_no_slot(members[picked]) and picked.sum() > 2000
