"""How unlikely each link, division, start and end is, in log odds.

How far cells step and how much they change is measured on the movie itself, so the same weights
serve at any frame rate. The weights are set by hand, and sit on a flat optimum: halving or doubling
one of them seldom changes a score by 0.01. Distances are in diameters; size, brightness and mass
(their product) are logarithms.
"""

from typing import NamedTuple

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import rank_within
from celltrail.core.params import LineageParams
from celltrail.core.table import Table
from celltrail.stages.lineage.graph import Scene, stain


class Term(NamedTuple):
    """How much a difference counts, and the slack that it has beyond the movie's usual one."""

    weight: float
    slack: float = 0.0
    in_mitosis: float = 0.0  # more slack, for a cell that is surely in mitosis


# Between a cell and itself in a later frame.
STEP = Term(2.0, in_mitosis=0.35)
SIZE = Term(1.2, in_mitosis=0.5)
MASS = Term(0.6, in_mitosis=0.15)
BRIGHTNESS = Term(1.3, slack=0.1, in_mitosis=0.5)
EDGE_SLACK = 0.6  # of size and mass, where the image's edge cuts a cell
OVERLAP_WEIGHT = 2.0
PREDICTED_SHARE = 0.7  # of a squared step, measured from where the network expects the cell
NEUTRAL_SIMILARITY = 0.5  # of embeddings; less speaks against a link
UNKNOWN_SIMILARITY = 0.3

# Between a mother and her daughters.
MIDDLE = Term(2.0, slack=0.4)  # from her to the point between them
KEPT_MASS = Term(1.5, slack=0.2)
KEPT_SIZE = Term(1.0, slack=0.3)
SIZE_GAINED = 0.1  # by the daughters together
APART = Term(3.0, slack=1.8)  # the daughters; free up to the slack, and squared beyond
SISTERS_SLACK = 0.25  # of their difference in size and in mass
POINTING_SLACK = 0.5  # from her to where the network says that a daughter came from

# The network's signs of mitosis.
DIVIDING_WEIGHT = 0.6  # beside 1 for newborn
MITOTIC_BIAS = 2  # logits; a faint sign is enough to give a cell slack
UNSEEN_BIRTH = 2.5  # the most that a daughter pays, after a gap, for not looking newborn

# Starts and ends.
EDGE_SHARE = 0.25  # of `end_cost`, at the image's edge
EDGE_ZONE = 0.15  # its width, beyond two usual steps

# Specks: the values at which `clearness` is 0 and 1.
DOUBTFUL_LOGIT, CLEAR_LOGIT = 0.5, 2.7
TINY_AREA, CLEAR_AREA = 0.08, 0.24  # of a usual cell's


def _surprise(error: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """Like error² / 3 scale² when small, but heavy-tailed, as cells' changes are. An error
    that could not be measured (NaN) costs nothing."""
    return np.nan_to_num(np.log1p(np.square(error / scale) / 3))


def _unlikely(logit: np.ndarray) -> np.ndarray:
    """-log of the probability."""
    return np.logaddexp(0, -logit)


def _usual(changes: np.ndarray, least: float, margin: float) -> float:
    """A scale for these changes: `margin` times their median, but never under `least`."""
    changes = np.abs(changes[np.isfinite(changes)])
    return float(np.hypot(least, margin * float(np.median(changes)) if len(changes) else 0))


class Costs:
    def __init__(self, cells: Cells, links: Table, scene: Scene, params: LineageParams) -> None:
        self.cells, self.scene, self.params = cells, scene, params
        self.place = (
            (cells["centre"] - scene.drift[cells["frame"]]) * scene.spacing / scene.diameter
        )
        self.expected = (
            self.place + cells["motion"] * np.array(scene.spacing, np.float32) / scene.diameter
        )
        self.size = np.log(cells["area"] / scene.usual_area)
        self.margin = scene.margin(cells) / scene.diameter
        brightness = stain(cells)
        self.brightness = np.full(len(cells), np.nan) if brightness is None else np.log(brightness)
        self.mass = self.size + self.brightness
        # The chance that a cell is in mitosis, when it may jump and change its shape.
        sign = np.maximum(cells["newborn"], cells["dividing"])
        self.mitotic = np.exp(-_unlikely(sign + MITOTIC_BIAS))

        best = rank_within(links["target"], links["overlap"]) == 0
        i, j = links["source"][best], links["target"][best]
        self.step = _usual(self._distance(i, j), least=0.07, margin=1.2)
        self.growth = _usual(self.size[j] - self.size[i], least=0.12, margin=1.5)
        self.gain = _usual(self.mass[j] - self.mass[i], least=0.1, margin=1.5)

    def _missed(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        clock = self.scene.clock
        return clock[self.cells["frame"][j]] - clock[self.cells["frame"][i]] - 1

    def _distance(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Between where j was expected to come from and where i is; the plain step counts too."""
        plain, predicted = (
            np.square(p[j] - self.place[i]).sum(1) for p in (self.place, self.expected)
        )
        mixed = (1 - PREDICTED_SHARE) * plain + PREDICTED_SHARE * predicted
        return np.sqrt(np.where(self._missed(i, j) > 0, plain, mixed))

    def link(self, links: Table) -> np.ndarray:
        i, j, cells, params = links["source"], links["target"], self.cells, self.params
        mitotic = np.maximum(self.mitotic[i], self.mitotic[j])
        frames = cells["frame"][j] - cells["frame"][i]
        step = (self.step + STEP.in_mitosis * mitotic) * np.sqrt(frames)
        cost = STEP.weight * _surprise(self._distance(i, j), step) + np.log(step / self.step)
        cut = EDGE_SLACK * (np.minimum(self.margin[i], self.margin[j]) == 0)
        for term, value, usual in (
            (SIZE, self.size, self.growth + cut),
            (MASS, self.mass, self.gain + cut),
            (BRIGHTNESS, self.brightness, self.gain),
        ):
            scale = usual + term.slack + term.in_mitosis * mitotic
            cost += term.weight * _surprise(value[j] - value[i], scale)
        cost -= OVERLAP_WEIGHT * links["overlap"]
        similarity = np.nan_to_num(links["similarity"], nan=UNKNOWN_SIMILARITY).clip(0)
        cost += params.embedding_weight * (NEUTRAL_SIMILARITY - similarity)
        signs = _unlikely(-cells["newborn"][j]) + DIVIDING_WEIGHT * _unlikely(-cells["dividing"][i])
        return cost + params.mitosis_weight * signs + params.gap_cost * self._missed(i, j)

    def division(self, mother: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        cells, params, place = self.cells, self.params, self.place
        middle = np.linalg.norm((place[a] + place[b]) / 2 - place[mother], axis=1)
        cost = params.division_cost + MIDDLE.weight * _surprise(middle, MIDDLE.slack + self.step)
        apart = np.linalg.norm(place[a] - place[b], axis=1)
        cost += APART.weight * np.square((apart - APART.slack - self.step).clip(0))
        cost += _surprise(self.size[a] - self.size[b], SISTERS_SLACK)
        cost += _surprise(self.mass[a] - self.mass[b], SISTERS_SLACK)
        kept = np.log(np.exp(self.mass[a]) + np.exp(self.mass[b])) - self.mass[mother]
        cost += KEPT_MASS.weight * _surprise(kept, KEPT_MASS.slack + self.gain)
        grown = np.logaddexp(self.size[a], self.size[b]) - self.size[mother]
        cost += KEPT_SIZE.weight * _surprise(grown - SIZE_GAINED, KEPT_SIZE.slack + self.growth)
        signs = DIVIDING_WEIGHT * _unlikely(cells["dividing"][mother])
        for daughter in (a, b):
            missed = self._missed(mother, daughter)
            # Across a gap the network never saw mother and daughter in consecutive frames.
            most = np.where(missed > 0, UNSEEN_BIRTH, np.inf)
            signs += np.minimum(_unlikely(cells["newborn"][daughter]), most)
            pointed = np.linalg.norm(self.expected[daughter] - place[mother], axis=1)
            cost += _surprise(pointed, POINTING_SLACK) + params.gap_cost * missed / 2
        return cost + params.mitosis_weight * signs

    def loose_end(self, direction: int) -> np.ndarray:
        """Of each cell's having nothing before it (-1) or after it (1)."""
        scene, frames = self.scene, self.cells["frame"]
        now = scene.clock[frames]
        beyond = now + direction
        within = (beyond >= 0) & (beyond < len(scene.seen))
        # The stage may have carried the cell out of the field.
        carried = (
            self.cells["centre"]
            + scene.drift[scene.seen[np.where(within, beyond, now)]]
            - scene.drift[frames]
        )
        outside = ((carried < 0) | (carried > scene.shape)).any(1)
        inland = np.where(outside, 0, self.margin / (EDGE_ZONE + 2 * self.step)).clip(0, 1)
        return self.params.end_cost * within * (EDGE_SHARE + (1 - EDGE_SHARE) * inland)

    def clearness(self) -> np.ndarray:
        """1 for a cell that the network is sure of and that is not tiny; 0 or less for a speck."""
        quality = self.cells["quality"]
        logit = np.log(quality / (1.001 - quality))
        sure = (logit - DOUBTFUL_LOGIT) / (CLEAR_LOGIT - DOUBTFUL_LOGIT)
        large = (self.size - np.log(TINY_AREA)) / np.log(CLEAR_AREA / TINY_AREA)
        return np.minimum(sure, large).clip(-0.5, 1)
