"""How this movie's cells move, change and divide, measured on the decisions made so far.

Lengths are in diameters and sizes are logarithms, so nothing depends on the scale or the number of axes.
"""

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.indexing import marked, near_pairs, pick
from celltrail.core.lineage import child_counts, divisions, same_track
from celltrail.core.params import LineageParams
from celltrail.core.table import Table
from celltrail.stages.lineage.cues import Cue, sample
from celltrail.stages.lineage.graph import Scene, stain

NEIGHBOURHOOD = 3.0
"""Diameters within which cells may move together."""
ORDINARY_DIVISION = (0.3, 1.1, 0.0, 0.2, 0.2)
"""`division_traits`, until the movie has shown its own."""


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def _usual(changes: np.ndarray, least: float, few: float, level: float = 0.5) -> float:
    """A quantile of their size, drawn towards `few` where there are few."""
    changes = np.r_[np.abs(changes[np.isfinite(changes)]), few, few]
    return float(least + np.quantile(changes, level))


def _shares(parts: list[np.ndarray], steps: np.ndarray) -> np.ndarray:
    """How much of each part, (case, axis), a step holds: by least squares, with long steps held back."""
    scale = _usual(norm(steps), 0.01, 0.2)
    weight = 1 / np.maximum(norm(steps), 2 * scale)[:, None]
    x = np.stack([(part * weight).ravel() for part in parts], 1)
    return np.linalg.solve(x.T @ x + np.eye(len(parts)), x.T @ (steps * weight).ravel()).clip(
        -0.5, 1.3
    )


class Habits:
    def __init__(
        self,
        cells: Cells,
        links: Table,
        is_open: np.ndarray,
        scene: Scene,
        params: LineageParams,
        first: bool,
    ) -> None:
        """`is_open` (2, cell) are the slots to be decided. The `first` round uses geometry alone."""
        self.cells, self.scene, self.first = cells, scene, first
        self.unit = np.array(scene.spacing, np.float32) / np.float32(scene.diameter)
        self.place = ((cells["centre"] - scene.drift[cells["frame"]]) * self.unit).astype(
            np.float32
        )
        self.clock = scene.clock[cells["frame"]]
        self.size = np.log(cells["area"] / scene.usual_area, dtype=np.float32)
        self.spread = (cells["spread"] + np.eye(len(self.unit), dtype=np.float32) / 12) * np.outer(
            self.unit, self.unit
        )
        self.form = self.spread / np.einsum("nii->n", self.spread)[:, None, None]
        # 0 for a ball, and 1 for a line.
        axes = len(self.unit)
        self.elongation = np.sqrt(
            ((np.square(self.form).sum((1, 2)) * axes - 1) / (axes - 1)).clip(0)
        )
        brightness = None if first else stain(cells)
        self.brightness = np.full(len(cells), np.nan) if brightness is None else np.log(brightness)
        self.before, self.after = same_track(cells["source"])
        self.sure = cells["sure_before"].clip(max=1) * ~cells["speck"]
        self.linked = (self.before >= 0) & (self.clock - self.clock[self.before] == 1)
        self.step = (self.place - self.place[self.before]) * self.linked[:, None]
        self.witnesses = sample(np.flatnonzero(self.linked & (self.sure > 0.5)), 1500)
        self._motion(is_open)
        self._changes()
        self._divisions()
        self._cues(links, params)

    def _motion(self, is_open: np.ndarray) -> None:
        """What predicts a step here: the neighbours' steps, the network, and the cell's own steps."""
        count, j = len(self.cells), self.witnesses
        rows = np.flatnonzero(is_open.any(0) | marked(count, j))
        layered = self.place.astype(float)
        layered[:, 0] += self.clock * 1e5
        a, b = near_pairs(layered[rows], layered, NEIGHBOURHOOD)
        a, b = rows[a[rows[a] != b]], b[rows[a] != b]
        distance = norm(self.place[a] - self.place[b])
        self.room = np.full(count, NEIGHBOURHOOD, np.float32)
        np.minimum.at(self.room, a, distance)
        weight = (1 - (distance / NEIGHBOURHOOD) ** 2) ** 3 * (self.sure * self.linked)[b]
        total = np.bincount(a, weight, count) + 0.2
        flow = np.stack(
            [np.bincount(a, weight * step[b], count) / total for step in self.step.T], 1
        )
        told = -self.cells["motion"] * self.unit * (not self.first)
        parts = [flow[j], told[j]]
        self.trust = _shares(parts, self.step[j]).clip(0)
        self.flow = (self.trust[0] * flow).astype(np.float32)
        self.expected = (self.flow + self.trust[1] * told).astype(np.float32)
        self.onward = pick(self.step, self.after, 0)
        self._persistence = _shares(
            [self.expected[j], self.step[self.before[j]], self.onward[j]], self.step[j]
        )

    def foreseen(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """The step from i to j that is expected, given also the steps before and after it."""
        parts = self.expected[j], self.step[i], self.onward[j]
        return np.einsum("p,pni->ni", self._persistence.astype(np.float32), parts)

    def _changes(self) -> None:
        i, j = self.before[self.witnesses], self.witnesses
        errors = norm(self.step[j] - self.foreseen(i, j))
        self.usual_step = _usual(norm(self.step[j]), 0.02, 0.2)
        self.usual_error, self.large_error = (
            _usual(errors, 0.02, 0.2),
            _usual(errors, 0.04, 0.4, 0.9),
        )
        growth = self.size[j] - self.size[i]
        self.growth = float(np.median(np.r_[growth, 0, 0]))
        self.usual_growth = _usual(growth - self.growth, 0.015, 0.1)
        self.large_growth = _usual(growth - self.growth, 0.03, 0.25, 0.9)
        self.usual_turn = _usual(self.turn(i, j), 0.01, 0.1)
        self.usual_gain = _usual(self.brightness[j] - self.brightness[i], 0.02, 0.1)

    def turn(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """How much two cells differ in elongation and direction."""
        return norm((self.form[i] - self.form[j]).reshape(len(i), len(self.unit) ** 2))

    def division_traits(self, mother: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """(5, division): from the mother to the daughters' middle; between them; the mother's size;
        what they gained together; and how unequal they are."""
        place, size = self.place, self.size
        share = 1 / (1 + np.exp(size[b] - size[a]))[:, None]
        middle = share * (place[a] - self.flow[a]) + (1 - share) * (place[b] - self.flow[b])
        return np.array(
            [
                norm(middle - place[mother]),
                norm(place[a] - place[b]),
                size[mother],
                np.logaddexp(size[a], size[b]) - size[mother],
                np.abs(size[a] - size[b]),
            ]
        )

    def _divisions(self) -> None:
        mother, a, b = divisions(self.cells["source"])
        weight, traits = self.sure[a] ** 2, self.division_traits(mother, a, b)
        self.divided = float(weight.sum())
        self.usual_division = (traits @ weight + np.multiply(ORDINARY_DIVISION, 2)) / (
            self.divided + 2
        )
        scatter = np.abs(traits - self.usual_division[:, None]) @ weight
        self.division_scatter = 0.03 + (scatter + 0.3 * 3) / (self.divided + 3)

    def _cues(self, links: Table, params: LineageParams) -> None:
        cells, source = self.cells, self.cells["source"]
        mothers = child_counts(source) == 2
        signs = params.mitosis_weight / LineageParams.mitosis_weight
        born, parting = (
            self.sure * pick(mothers, source, False),
            cells["sure_after"].clip(max=1) * mothers,
        )
        self.newborn = signs * Cue(cells["newborn"], born, self.first)(cells["newborn"])
        self.dividing = signs * Cue(cells["dividing"], parting, self.first)(cells["dividing"])
        earlier = np.arange(len(cells))
        for _ in range(4):
            earlier = np.where(self.before[earlier] >= 0, self.before[earlier], earlier)
        brighter = 10 * (self.brightness - self.brightness[earlier])
        self.condensed = Cue(brighter, parting)(brighter)
        i, j = links["source"], links["target"]
        same = self.sure[j] * (self.before[j] == i)
        self._similarity = Cue(10 * links["similarity"], same, self.first)
        self._embedding_weight = params.embedding_weight / LineageParams.embedding_weight
        self._gain = Cue(self._steadiness(self.brightness[j] - self.brightness[i]), same)

    def _steadiness(self, gain: np.ndarray) -> np.ndarray:
        return -4 * np.log1p(np.abs(gain) / (3 * self.usual_gain))

    def alike(self, similarity: np.ndarray) -> np.ndarray:
        """What two cells' embeddings say for their being one, in log odds."""
        return self._embedding_weight * self._similarity(10 * similarity)

    def as_bright(self, gain: np.ndarray) -> np.ndarray:
        """Likewise, a change in the logarithm of brightness."""
        return self._gain(self._steadiness(gain))
