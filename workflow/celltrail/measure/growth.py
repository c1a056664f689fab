"""How fast a culture grows. Times are in any one unit."""

import numpy as np

from celltrail.core.table import Table


def doubling_time(times: np.ndarray, counts: np.ndarray) -> float:
    """From a line through the counts' logarithms; NaN if they do not rise."""
    times, counts = times[counts > 0], counts[counts > 0]
    if len(times) < 3 or np.ptp(counts) == 0:
        return np.nan
    slope = np.polyfit(times, np.log2(counts), 1)[0]
    return float(1 / slope) if slope > 0 else np.nan


def cycles(tracks: Table, clock: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the tracks that were born in the movie: how long each was followed, and whether it then divided.
    `clock` is each frame's time."""
    born = tracks["began"] == "division"
    start, end, divided = (
        tracks["start"][born],
        tracks["end"][born],
        tracks["fate"][born] == "divided",
    )
    return clock[end + divided] - clock[start], divided


def survival(lengths: np.ndarray, divided: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Kaplan and Meier's estimate: ages, and the share of cells that have not divided by then."""
    ages, events = np.unique(lengths[divided], return_counts=True)
    at_risk = len(lengths) - np.searchsorted(np.sort(lengths), ages)
    return ages, np.cumprod(1 - events / at_risk)


def median_survival(ages: np.ndarray, shares: np.ndarray) -> float:
    """NaN while over half have not divided. Ages come in whole frames, so the curve is read through
    the middles of its steps."""
    if not len(ages) or shares[-1] > 0.5:
        return np.nan
    middles = (shares + np.r_[1, shares[:-1]]) / 2
    return float(np.interp(-0.5, -middles, ages))
