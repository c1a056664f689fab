"""Measure the cells' diameter, by asking the network how large they look at several scales."""

from collections.abc import Sequence

import numpy as np

from celltrail.core import heads
from celltrail.core.frames import HEAD_STEPS, LOGIT_STEPS
from celltrail.core.geometry import Geometry
from celltrail.core.params import PreprocessParams
from celltrail.network.predict import Predictor
from celltrail.stages.preprocess import Normaliser

GUESSES = (9.0, 14.0, 22.0, 35.0, 55.0, 88.0, 140.0, 220.0)
LOOKS = 28.0
"""Pixels across that a rightly guessed cell is shown at."""
SIDE = 320
"""Resampled pixels of each frame that the network sees."""


def _busiest(frame: np.ndarray, side: int) -> np.ndarray:
    """The square of that side with most going on."""
    step = max(1, side // 24)
    small = np.nan_to_num(frame[::step, ::step].astype(np.float32), posinf=0, neginf=0)
    change = np.abs(small - np.median(small))
    total = np.pad(np.minimum(change, np.percentile(change, 98)).cumsum(0, float).cumsum(1), (1, 0))
    h, w = (min(side // step, n) for n in small.shape)
    sums = total[h:, w:] - total[:-h, w:] - total[h:, :-w] + total[:-h, :-w]
    y, x = np.multiply(np.unravel_index(sums.argmax(), sums.shape), step)
    return frame[y : y + side, x : x + side]


def _look(
    frames: Sequence[np.ndarray],
    guess: float,
    side: int,
    network: Predictor,
    params: PreprocessParams,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each point taken for a cell's: its cell's diameter, the share of the view that it is,
    and how sure the network is of it."""
    scale, found = LOOKS / guess, []
    for frame in frames:
        crop = _busiest(frame, round(side / scale))
        geometry = Geometry(crop.shape, [max(1, round(n * scale)) for n in crop.shape], guess)
        image = Normaliser([crop], geometry, params)(crop)
        (field,), _ = network(0, image[None], np.array([[0, 0, *image.shape]]), [{}], np.zeros(2))
        logit = field.foreground[:: field.grid, :: field.grid][field.is_point] / LOGIT_STEPS
        size = heads.NOMINAL_DIAMETER * 2 ** (field.heads[:, heads.SIZE] / HEAD_STEPS) / scale
        # The busiest part of a frame flatters a fine scale, at which a cell's grain can pass for cells.
        share = np.full(len(size), field.grid**2 / image.size * (crop.size / frame.size) ** 0.4)
        found.append(np.stack([size, share, np.tanh(logit / 2)])[:, logit > 0])
    size, share, sure = np.concatenate(found, 1)
    return size, share, sure


def measure(
    frames: Sequence[np.ndarray],
    network: Predictor,
    params: PreprocessParams,
    usual: float | None = None,
) -> float | None:
    """The diameter in pixels, or None if no scale shows cells. A model's `usual` one is favoured."""
    support = []
    for guess in GUESSES:
        size, share, sure = _look(frames[len(frames) // 4 :: 2], guess, SIDE, network, params)
        fits = np.exp(-0.5 * (np.log2(size / guess) / 0.45) ** 2)
        favour = 1 + 4 * np.exp(-(np.log2(guess / usual) ** 2)) if usual else 1
        # Colonies and shadows can pass for cells at a coarse scale, but seldom for certain ones.
        support.append(float((share * sure**10 * fits).sum()) * favour * (LOOKS / guess) ** 0.2)
    if max(support) < 2e-6:
        return None
    diameter = GUESSES[int(np.argmax(support))]
    # First a vote for each pixel, which fragments cannot sway; last, nearly one for each cell.
    for side, power in ((SIDE, 0), (SIDE, 0), (2 * SIDE, 1.7)):
        size, _, sure = _look(frames, diameter, side, network, params)
        near = np.abs(np.log2(size / diameter)) < 0.9
        if near.any():
            diameter = float(
                np.quantile(
                    size[near], 0.5, weights=(sure / size**power)[near], method="inverted_cdf"
                )
            )
    return round(diameter, 1)
