"""How unlikely each link, division, start and end is, in log odds.

How far cells step and how much they change is measured on the movie itself, so the same weights
serve at any frame rate. The weights are set by hand, and sit on a flat optimum: halving or doubling
one of them seldom changes a score by 0.01.
"""

import numpy as np

from celltrail.evidence import motion
from celltrail.frames import Cells
from celltrail.params import Lineage
from celltrail.stages.lineage.graph import Scene, stain
from celltrail.table import Table, rank_within


def _surprise(error: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """Like error² / 3 scale² when small, but heavy-tailed, as cells' changes are."""
    return np.log1p(np.square(error / scale) / 3)


def _unlikely(logit: np.ndarray) -> np.ndarray:
    """-log of the probability."""
    return np.logaddexp(0, -logit)


class Costs:
    def __init__(self, cells: Cells, links: Table, scene: Scene, params: Lineage) -> None:
        self.cells, self.scene, self.params = cells, scene, params
        self.place = (cells.centres() - scene.drift[cells["frame"]]) / scene.diameter
        self.expected = self.place + motion(cells) / scene.diameter
        self.size = np.log(cells["area"] / (np.pi / 4 * scene.diameter**2))
        self.margin = scene.margin(cells) / scene.diameter
        brightness = stain(cells)
        self.brightness = np.full(len(cells), np.nan) if brightness is None else np.log(brightness)
        self.mass = self.size + self.brightness
        # The chance that a cell is in mitosis, when it may jump and change its shape.
        self.mitotic = np.exp(-_unlikely(np.maximum(cells["newborn"], cells["dividing"]) + 2))

        best = rank_within(links["target"], links["overlap"]) == 0
        i, j = links["source"][best], links["target"][best]

        def usual(changes: np.ndarray) -> float:
            changes = np.abs(changes[np.isfinite(changes)])
            return float(np.median(changes)) if len(changes) else 0.0

        self.step = np.hypot(0.07, 1.2 * usual(self._distance(i, j)))
        self.growth = np.hypot(0.12, 1.5 * usual(self.size[j] - self.size[i]))
        self.gain = np.hypot(0.1, 1.5 * usual(self.mass[j] - self.mass[i]))

    def _missed(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        clock = self.scene.clock
        return clock[self.cells["frame"][j]] - clock[self.cells["frame"][i]] - 1

    def _distance(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Between where j was expected to come from and where i is; the plain step counts too."""
        plain, predicted = (
            np.square(p[j] - self.place[i]).sum(1) for p in (self.place, self.expected)
        )
        return np.sqrt(np.where(self._missed(i, j) > 0, plain, 0.3 * plain + 0.7 * predicted))

    def link(self, links: Table) -> np.ndarray:
        i, j, cells, params = links["source"], links["target"], self.cells, self.params
        mitotic = np.maximum(self.mitotic[i], self.mitotic[j])
        step = (self.step + 0.35 * mitotic) * np.sqrt(cells["frame"][j] - cells["frame"][i])
        cut = 0.6 * (np.minimum(self.margin[i], self.margin[j]) == 0)
        cost = 2.0 * _surprise(self._distance(i, j), step) + np.log(step / self.step)
        cost += 1.2 * _surprise(self.size[j] - self.size[i], self.growth + 0.5 * mitotic + cut)
        cost += 0.6 * np.nan_to_num(
            _surprise(self.mass[j] - self.mass[i], self.gain + 0.15 * mitotic + cut)
        )
        cost += 1.3 * np.nan_to_num(
            _surprise(self.brightness[j] - self.brightness[i], self.gain + 0.1 + 0.5 * mitotic)
        )
        cost -= 2.0 * links["overlap"]
        cost += params.embedding_weight * (
            0.5 - np.nan_to_num(links["similarity"], nan=0.3).clip(0)
        )
        cost += params.mitosis_weight * (
            _unlikely(-cells["newborn"][j]) + 0.6 * _unlikely(-cells["dividing"][i])
        )
        return cost + params.gap_cost * self._missed(i, j)

    def division(self, mother: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        cells, params, place = self.cells, self.params, self.place
        middle = np.linalg.norm((place[a] + place[b]) / 2 - place[mother], axis=1)
        cost = params.division_cost + 2.0 * _surprise(middle, 0.4 + self.step)
        cost += 3.0 * np.square(
            (np.linalg.norm(place[a] - place[b], axis=1) - 1.8 - self.step).clip(0)
        )
        cost += _surprise(self.size[a] - self.size[b], 0.25)
        cost += np.nan_to_num(_surprise(self.mass[a] - self.mass[b], 0.25))
        kept = np.log(np.exp(self.mass[a]) + np.exp(self.mass[b])) - self.mass[mother]
        cost += 1.5 * np.nan_to_num(_surprise(kept, 0.2 + self.gain))
        grown = np.logaddexp(self.size[a], self.size[b]) - self.size[mother]
        cost += _surprise(grown - 0.1, 0.3 + self.growth)
        signs = 0.6 * _unlikely(cells["dividing"][mother])
        for daughter in (a, b):
            missed = self._missed(mother, daughter)
            # Across a gap the network never saw mother and daughter in consecutive frames.
            signs += np.minimum(
                _unlikely(cells["newborn"][daughter]), np.where(missed > 0, 2.5, np.inf)
            )
            pointed = np.linalg.norm(self.expected[daughter] - place[mother], axis=1)
            cost += _surprise(pointed, 0.5) + params.gap_cost * missed / 2
        return cost + params.mitosis_weight * signs

    def loose_end(self, direction: int) -> np.ndarray:
        """Of each cell's having nothing before it (-1) or after it (1)."""
        scene, frames = self.scene, self.cells["frame"]
        now = scene.clock[frames]
        beyond = now + direction
        within = (beyond >= 0) & (beyond < len(scene.seen))
        # The stage may have carried the cell out of the field.
        carried = (
            self.cells.centres()
            + scene.drift[scene.seen[np.where(within, beyond, now)]]
            - scene.drift[frames]
        )
        outside = ((carried < 0) | (carried > scene.shape)).any(1)
        inland = np.where(outside, 0, self.margin / (0.15 + 2 * self.step)).clip(0, 1)
        return self.params.end_cost * within * (0.25 + 0.75 * inland)

    def clearness(self) -> np.ndarray:
        """1 for a cell that the network is sure of and that is not tiny; 0 or less for a speck."""
        sure = (np.log(self.cells["quality"] / (1.001 - self.cells["quality"])) - 0.5) / 2.2
        return np.minimum(sure, (self.size - np.log(0.08)) / np.log(3)).clip(-0.5, 1)
