"""How far each cue is borne out on this movie, measured against the decisions made so far."""

import numpy as np

SLOPES = np.array([0, 0.2, 0.45, 0.9, 1.8], np.float32)
"""How steeply a cue may speak, in log odds for each of its units."""
MOST = 4000


def sample(values: np.ndarray, most: int = MOST) -> np.ndarray:
    return values[:: len(values) // most + 1]


class Cue:
    """The log likelihood ratio of a value, between the cases where something holds and the others.

    The values where it holds are taken to be those of the others, tilted by exp(slope * value), in a
    mixture of `SLOPES` whose shares are fitted. A cue that is blind here gets the slope 0 and says
    nothing; one that misses a share of the cases can never say more against a case than that share.
    """

    def __init__(self, values: np.ndarray, holds: np.ndarray, blind: bool = False) -> None:
        """Values are higher where it holds, and NaN if unknown. `holds` is a probability for each."""
        known = np.isfinite(values) & (not blind)
        others, rows = (
            sample(values[known & (holds < 0.2)]),
            sample(np.flatnonzero(known & (holds > 0.5))),
        )
        self.shares, self.usual, self.ceiling = np.eye(len(SLOPES))[0], np.ones(len(SLOPES)), 0.0
        if len(others) >= 5:
            # The highest few of the others are likely to be cases that were missed.
            self.ceiling = float(np.quantile(others, 0.995))
            self.usual = self._tilts(others).mean(0)
            self.shares = np.full(len(SLOPES), 1 / len(SLOPES))
            tilts = self._tilts(values[rows])
            for _ in range(15):
                counts = self.shares * ((holds[rows] / (tilts @ self.shares)) @ tilts) + 0.6
                self.shares = counts / counts.sum()

    def _tilts(self, values: np.ndarray) -> np.ndarray:
        return np.exp((values - self.ceiling).clip(-25, 1.5)[:, None] * SLOPES) / self.usual

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.log(self._tilts(values) @ self.shares))
