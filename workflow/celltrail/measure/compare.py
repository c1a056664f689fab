"""Compare groups of movies. Neither cells nor fields are replicates: only what the sheet calls so counts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from celltrail.measure.digest import Quantity, preferred, quantities

Movie = dict[str, Any]
"""Its name, group and own `columns`, its digest, and its verdict."""
NO_GROUP = "no group"
COLUMNS = [
    "measure",
    "group_a",
    "group_b",
    "replicates_a",
    "replicates_b",
    "mean_a",
    "mean_b",
    "difference",
    "low",
    "high",
    "ratio",
    "method",
]


def compared(movies: Sequence[Movie]) -> dict[str, Quantity]:
    channels: list[str] = max((movie["channels"] for movie in movies), key=len, default=[])
    present = {
        name for movie in movies for name, value in movie["numbers"].items() if value is not None
    }
    return preferred(quantities(channels), present)


def replicate_column(movies: Sequence[Movie]) -> str | None:
    """Wells stand in where no replicates are named."""
    return next(
        (key for key in ("replicate", "well") if any(key in m["keys"] for m in movies)), None
    )


def replicates(movies: Sequence[Movie], measure: str) -> dict[str, dict[str, list[Movie]]]:
    """By group and by replicate, the movies that have that measure. Those with no replicate share one."""
    column, found = replicate_column(movies), defaultdict[str, dict[str, list[Movie]]](dict)
    for movie in movies:
        if movie["numbers"].get(measure) is not None:
            own = movie["keys"].get(column, "")
            found[movie["group"] or NO_GROUP].setdefault(own, []).append(movie)
    return found


def value(movies: Sequence[Movie], measure: str) -> float:
    """A replicate's."""
    return float(np.mean([movie["numbers"][measure] for movie in movies]))


def interval(a: dict[str, float], b: dict[str, float]) -> tuple[float, str]:
    """Half the width of the 95 % interval of the difference of two groups' means, and how it was found."""
    if min(len(a), len(b)) < 2:
        return np.nan, "too few replicates"
    from scipy.special import stdtrit

    if a.keys() == b.keys():
        changes = [b[key] - a[key] for key in a]
        return stdtrit(len(a) - 1, 0.975) * np.std(changes, ddof=1) / len(a) ** 0.5, "paired t"
    counts = np.array([len(a), len(b)])
    errors = np.array([np.var(list(group.values()), ddof=1) for group in (a, b)]) / counts
    freedom = errors.sum() ** 2 / (np.square(errors) / (counts - 1)).sum() if errors.any() else 1
    return stdtrit(freedom, 0.975) * errors.sum() ** 0.5, "Welch's t"


def comparisons(movies: Sequence[Movie]) -> Iterator[dict[str, Any]]:
    """A row for each measure and pair of groups. Its difference is b less a."""
    column = replicate_column(movies)
    for measure in compared(movies):
        groups = {
            group: {key: value(own, measure) for key, own in members.items()}
            for group, members in replicates(movies, measure).items()
        }
        for (first, a), (second, b) in combinations(groups.items(), 2):
            low, high = (float(np.mean(list(group.values()))) for group in (a, b))
            half, method = interval(a, b)
            method += {None: ": the sheet names none", "well": ", across wells", "replicate": ""}[
                column
            ]
            change, ratio = high - low, high / low if low > 0 else np.nan
            row = (
                measure,
                first,
                second,
                len(a),
                len(b),
                low,
                high,
                change,
                change - half,
                change + half,
                ratio,
                method,
            )
            yield dict(zip(COLUMNS, row, strict=True))
