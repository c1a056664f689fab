"""The plots that compare movies: each replicate's value, over its tracks'."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from celltrail.measure.compare import NO_GROUP, Movie, compared, replicate_column, replicates, value
from celltrail.report.plots import PALETTE, Plot, Series

MOST_SPECKS = 250
"""For each replicate."""


def _left_out(movies: Sequence[Movie], lacking: list[Movie], cause: str) -> str:
    names = ", ".join(movie["name"] for movie in lacking[:4]) + " and more" * (len(lacking) > 4)
    return f"Without {len(lacking)} of {len(movies)} movies, {cause}: {names}." * bool(lacking)


def _counts(movies: Sequence[Movie]) -> Plot:
    timed = any(movie["timed"] for movie in movies)
    groups, series = dict.fromkeys(movie["group"] for movie in movies), []
    for group, colour in zip(groups, cycle(PALETTE)):
        own = [movie for movie in movies if movie["group"] == group and movie["timed"] == timed]
        x, y = (
            np.array([v for m in own for v in [*m[key], None]], float)
            for key in ("times", "counts")
        )
        series.append(Series(x, y, "line", colour, group or NO_GROUP))
    note = _left_out(
        movies, [movie for movie in movies if movie["timed"] != timed], "whose times are unknown"
    )
    return Plot(
        "cells",
        "Cells",
        f"Time ({'h' if timed else 'frames'})",
        "Cells in the frame",
        series,
        note=note,
    )


def _superplots(movies: Sequence[Movie]) -> Iterator[Plot]:
    rng, column = np.random.default_rng(0), replicate_column(movies)
    names = list(dict.fromkeys(movie["keys"].get(column, "") for movie in movies))
    few = column == "replicate" and len(names) <= len(PALETTE)
    for measure, quantity in compared(movies).items():
        groups, behind, marks = replicates(movies, measure), [], []
        for place, members in enumerate(groups.values()):
            # With no replicates named, each movie is drawn, though none counts as one.
            parts = list(members.items()) if column else [("", [movie]) for movie in members[""]]
            for i, (name, own) in enumerate(parts):
                colour = PALETTE[(names.index(name) if few else place) % len(PALETTE)]
                x = place + 0.6 * ((i + 0.5) / len(parts) - 0.5)
                values = np.array(
                    [v for movie in own for v in movie["samples"].get(measure, [])], float
                )
                values = rng.permutation(values)[:MOST_SPECKS]
                behind.append(
                    Series(
                        x + rng.uniform(-0.2, 0.2, len(values)) / len(parts),
                        values,
                        "specks",
                        colour,
                    )
                )
                label = f"replicate {name or 'unnamed'}" * few
                marks.append(
                    Series(np.array([x]), np.array([value(own, measure)]), "marks", colour, label)
                )
        lacking = [movie for movie in movies if movie["numbers"].get(measure) is None]
        note = (
            f"A mark is a {column or 'movie'}"
            + ", and a dot a track" * bool(quantity.column)
            + ". "
        )
        note += _left_out(movies, lacking, "which lack it or its unit")
        yield Plot(
            measure,
            quantity.label,
            "",
            quantity.title,
            _joined(behind) + _joined(marks),
            ticks=list(groups),
            note=note.strip(),
        )


def _joined(series: list[Series]) -> list[Series]:
    """One for each colour and name: a plate has hundreds."""
    alike: dict[tuple[str, str], list[Series]] = {}
    for each in series:
        alike.setdefault((each.colour, each.name), []).append(each)
    return [
        Series(
            np.concatenate([s.x for s in own]),
            np.concatenate([s.y for s in own]),
            own[0].style,
            *key,
        )
        for key, own in alike.items()
    ]


def group_plots(movies: Sequence[Movie]) -> list[Plot]:
    return [plot for plot in (_counts(movies), *_superplots(movies)) if not plot.is_empty]
