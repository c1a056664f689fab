"""cells.csv, tracks.csv, and all movies' tracks in one table."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from celltrail.core.table import Table

ROWS_AT_ONCE = 50_000


def as_text(text: str) -> str:
    """A spreadsheet would run text that begins like a formula; an apostrophe keeps it text."""
    return (
        "'" + text
        if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r")
        else text
    )


def _cells(column: np.ndarray) -> list[str]:
    if column.dtype.kind != "f":
        return list(map(str, column.tolist()))
    layout = (
        "%.4g" if column.dtype == np.float32 else "%.10g" if (column % 1 == 0).any() else "%.7g"
    )
    return ["" if value != value else layout % value for value in column.tolist()]


def write(path: Path, table: Table) -> None:
    """An unknown value is an empty cell."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(table)
        for start in range(0, len(table["track"]), ROWS_AT_ONCE):
            writer.writerows(
                zip(*(_cells(c[start : start + ROWS_AT_ONCE]) for c in table.values()), strict=True)
            )


def pool(path: Path, movies: Sequence[tuple[str, str, str]]) -> None:
    """`movies` are (name, group, path of tracks.csv). A column that a movie lacks is empty there."""
    columns = dict.fromkeys(["movie", "group"])
    for _, _, table in movies:
        with open(table, encoding="utf-8", newline="") as file:
            columns |= dict.fromkeys(next(csv.reader(file)))
    with path.open("w", encoding="utf-8", newline="") as pooled:
        writer = csv.DictWriter(pooled, list(columns), lineterminator="\r\n")
        writer.writeheader()
        for name, group, table in movies:
            with open(table, encoding="utf-8", newline="") as file:
                writer.writerows(
                    row | {"movie": as_text(name), "group": as_text(group)}
                    for row in csv.DictReader(file)
                )
