"""results/report.html: all movies by group, and the odd ones out."""

from pathlib import Path
from typing import Any

import numpy as np

from celltrail.measure.compare import NO_GROUP, compared, comparisons
from celltrail.measure.digest import rounded
from celltrail.report.group_plots import group_plots
from celltrail.report.page import write_page
from celltrail.report.plots import for_page

FEWEST = 4
"""Movies needed to say what is usual."""


def oddities(movie: dict[str, Any], movies: list[dict[str, Any]]) -> list[str]:
    """The figures in which a movie lies far from its group, or from all if its group is small."""
    group = [other for other in movies if other["group"] == movie["group"]]
    peers, found = group if len(group) >= FEWEST else movies, []
    for name, value in movie["figures"].items():
        values = np.array([v for peer in peers if (v := peer["figures"].get(name)) is not None])
        if value is not None and len(values) >= FEWEST:
            usual = np.median(values)
            # Small counts scatter by chance, and a few movies can agree by chance.
            floor = np.sqrt(usual + 1) if isinstance(value, int) else 0
            if abs(value - usual) > 3.5 * max(
                1.48 * np.median(np.abs(values - usual)), 0.1 * usual, floor
            ):
                found.append(f"{name} is {value:g}, where {usual:g} is usual")
    return found


def write(page: Path, movies: list[dict[str, Any]], faults: dict[str, str]) -> None:
    titles = {name: quantity.title for name, quantity in compared(movies).items()}
    rows = [
        {key: movie[key] for key in ("folder", "name", "columns", "reasons")}
        | {"group": movie["group"] or NO_GROUP, "verdict": movie["quality"]["verdict"]}
        | {"figures": {title: movie["numbers"].get(name) for name, title in titles.items()}}
        for movie in movies
    ]
    groups = list(dict.fromkeys(row["group"] for row in rows))
    effects = [
        {key: rounded(v) if isinstance(v, float) else v for key, v in row.items()}
        | {"measure": titles[row["measure"]]}
        for row in comparisons(movies)
        if len(groups) <= FEWEST or row["group_a"] == groups[0]
    ]
    data = {
        "movies": [row | {"odd": oddities(row, rows)} for row in rows],
        "faults": faults,
        "effects": effects,
        "plots": for_page(group_plots(movies)),
    }
    write_page(page, "overview.html", "All movies", ["overview.js"], data)
