"""Tables as CSV."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.core.table import Table
from celltrail.io.sheet import as_text

ROWS_AT_ONCE = 50_000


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
        for start in range(0, len(next(iter(table.values()))), ROWS_AT_ONCE):
            writer.writerows(
                zip(*(_cells(c[start : start + ROWS_AT_ONCE]) for c in table.values()), strict=True)
            )


def write_rows(path: Path, columns: Iterable[str], rows: Iterable[dict[str, Any]]) -> None:
    """A column that a row lacks is empty there."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return "" if value != value else f"{value:.6g}"
        return as_text(value) if isinstance(value, str) else value

    with path.open("w", encoding="utf-8", newline="") as file:
        writer, names = csv.writer(file), list(columns)
        writer.writerow(map(as_text, names))
        writer.writerows([cell(row.get(name)) for name in names] for row in rows)
