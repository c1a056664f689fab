"""The linker's scorer: a few small perceptrons that run in numpy. stages/lineage makes their inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from celltrail.io.paths import bundled

Inputs = list[tuple[np.ndarray, np.ndarray]]
"""A perceptron's input, as parts that go side by side: a matrix of features, and its row for each case."""
WIDTHS = (96, 48, 1)
CHUNK = 8192


def matrix(*columns: np.ndarray | float) -> np.ndarray:
    """(case, feature). What could not be measured is 0."""
    table = np.stack(np.broadcast_arrays(*map(np.atleast_1d, columns)), 1, dtype=np.float32)
    return np.nan_to_num(table, copy=False).clip(-12, 12, out=table)


def gathered(inputs: Inputs, cases: slice | np.ndarray) -> np.ndarray:
    return np.concatenate([part.take(rows[cases], axis=0) for part, rows in inputs], 1)


def forward(weights: Mapping[str, Any], name: str, x: Any) -> Any:
    """For numpy's arrays and torch's tensors alike."""
    x = x - weights[f"{name}.mean"]
    for layer in range(len(WIDTHS)):
        x = (x.clip(0) if layer else x) @ weights[f"{name}.{layer}.weight"]
        x += weights[f"{name}.{layer}.bias"]
    return x[:, 0]


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    with np.load(bundled("models") / "linker.npz") as file:
        return dict(file)


@dataclass(frozen=True)
class Scorer:
    weights: Mapping[str, np.ndarray]
    watch: Callable[[Any, dict[str, Inputs]], None] | None = None
    """For training: is shown what is being scored, and the inputs."""

    def __call__(self, subject: Any, inputs: dict[str, Inputs]) -> dict[str, np.ndarray]:
        """Log odds from each named perceptron; 0 from one that is not yet trained."""
        if self.watch:
            self.watch(subject, inputs)
        scores = {name: np.zeros(len(parts[0][1])) for name, parts in inputs.items()}
        for name, score in scores.items():
            for start in range(0, len(score) * (f"{name}.mean" in self.weights), CHUNK):
                cases = slice(start, start + CHUNK)
                score[cases] = forward(self.weights, name, gathered(inputs[name], cases))
        return scores
