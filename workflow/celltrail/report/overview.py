"""results/report.html: all movies by group, and the odd ones out."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.report.page import write_page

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


def write(page: Path, captions: list[dict[str, str]], faults: dict[str, str]) -> None:
    """Each caption has the `path` of its movie's figures."""
    movies = [
        {key: caption[key] for key in ("folder", "name", "group")}
        | json.loads(Path(caption["path"]).read_text())
        for caption in captions
    ]
    for movie in movies:
        movie["odd"] = oddities(movie, movies)
        step = -(-len(movie["series"]["time"]) // 300)
        movie["series"] = {name: movie["series"][name][::step] for name in ("time", "count")}
    write_page(
        page, "overview.html", "All movies", ["overview.js"], {"movies": movies, "faults": faults}
    )
