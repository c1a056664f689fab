"""Weigh and choose options that compete for slots. The work is linear in the options, whatever they are.

An option fills the after-slot of one cell, its tail, and the before-slots of one or two, its heads. A
set of options that share no slot is as likely as exp(the sum of their gains).
"""

import numpy as np

from celltrail.core.indexing import key_pairs, marked, pair_keys, rank_within

PASSES = 24
"""Of belief propagation."""
ROUNDS = 3
"""Times that the likely options are taken, and the rest weighed again."""
NEGLIGIBLE = 1e-5


class Contest:
    """`members` is (option, 3): the tail, a head, and another head or -1."""

    def __init__(self, members: np.ndarray) -> None:
        self.paired = np.flatnonzero(members[:, 2] >= 0)
        keys = np.r_[pair_keys(*members.T[:2]), pair_keys(*members[self.paired].T[::2])]
        keys, edge = np.unique(keys, return_inverse=True)
        self.first, self.second = np.split(edge, [len(members)])
        self.tail, self.head = (np.unique(end, return_inverse=True)[1] for end in key_pairs(keys))

    def probabilities(self, gain: np.ndarray) -> np.ndarray:
        """By belief propagation along the edges from tails to heads. A tail weighs all its options
        exactly, or a link and a division that share two slots would count each other twice."""
        odds, edges, owner = np.exp(gain.clip(-40, 33)), len(self.tail), self.tail[self.first]
        room = np.ones(edges)  # for an edge at its head, given the head's other edges
        for done in range(PASSES):
            weight = odds * room[self.first]
            weight[self.paired] *= room[self.second]
            total = 1 + np.bincount(owner, weight)
            own = np.bincount(self.first, weight, edges)
            own += np.bincount(self.second, weight[self.paired], edges)
            claim = own / room / (total[self.tail] - own).clip(1)
            left = 1 / (1 + np.bincount(self.head, claim)[self.head] - claim).clip(1)
            room = np.sqrt(room * left) if done % 3 == 2 else left  # or it may swing
        return weight / total[owner]


def slots_of(members: np.ndarray, count: int) -> np.ndarray:
    """(option, 3), padded with -1. Of `count` cells, the before-slots are numbered first."""
    return np.where(members < 0, -1, members + [count, 0, 0])


def choose(members: np.ndarray, gain: np.ndarray, likely: np.ndarray) -> np.ndarray:
    """Options that share no slot. Those more likely than not come first; the last few go by their gain."""
    count = members.max(initial=0) + 1
    slots, chosen = slots_of(members, count), np.zeros(len(gain), bool)
    rest = np.flatnonzero((likely > NEGLIGIBLE) & (gain > 0))
    likely = likely[rest]
    for done in range(ROUNDS):
        if done:
            likely = Contest(members[rest]).probabilities(gain[rest])
        best, claims = rest[likely > 0.5], slots[rest[likely > 0.5]]
        first = rank_within(claims.ravel(), likely[likely > 0.5].repeat(3)).reshape(-1, 3) == 0
        chosen[best[(first | (claims < 0)).all(1)]] = True
        taken = np.append(marked(2 * count, slots[chosen]), False)
        if not len(rest := rest[~taken[slots[rest]].any(1)]):
            return chosen
    filled = set[int]()
    for option in rest[np.argsort(-gain[rest], kind="stable")].tolist():
        if filled.isdisjoint(wanted := set(slots[option].tolist()) - {-1}):
            chosen[option] = True
            filled |= wanted
    return chosen
