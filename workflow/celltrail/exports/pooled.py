"""The tables of all movies together. A movie has its name, group, own `columns` and result `path`."""

import csv
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from celltrail.exports.tables import write_rows

Movie = dict[str, Any]


def _header(table: Path) -> list[str]:
    with table.open(encoding="utf-8", newline="") as file:
        return next(csv.reader(file))


def _captions(
    movies: Sequence[Movie], taken: Collection[str]
) -> tuple[list[str], list[dict[str, str]]]:
    """The columns in front, and each movie's values. One of the sheet's with a name of ours gives way."""
    rows = [
        {"movie": movie["name"], "group": movie["group"]}
        | {
            "sheet_" * (key in taken or key == "movie") + key: text
            for key, text in movie["columns"].items()
        }
        for movie in movies
    ]
    return list(dict.fromkeys(chain(["movie", "group"], *rows))), rows


def write_tracks(path: Path, movies: Sequence[Movie]) -> None:
    tables = [Path(movie["path"], "tracks.csv") for movie in movies]
    columns = dict.fromkeys(chain(*map(_header, tables)))
    front, captions = _captions(movies, columns)

    def rows() -> Iterator[dict[str, str]]:
        for table, caption in zip(tables, captions, strict=True):
            with table.open(encoding="utf-8", newline="") as file:
                yield from (row | caption for row in csv.DictReader(file))

    write_rows(path, [*front, *columns], rows())


def write_movies(path: Path, movies: Sequence[Movie]) -> None:
    rows = [movie["numbers"] | movie["quality"] for movie in movies]
    columns = dict.fromkeys(chain(*(movie["numbers"] for movie in movies), *rows))
    front, captions = _captions(movies, columns)
    write_rows(
        path,
        [*front, *columns],
        (row | caption for row, caption in zip(rows, captions, strict=True)),
    )


def write_cells(path: Path, movies: Sequence[Movie]) -> None:
    """As Parquet, a movie at a time."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv
    from pyarrow import parquet

    tables = [Path(movie["path"], "cells.csv") for movie in movies]
    kinds = dict.fromkeys(("frame", "track", "parent", "area", "volume"), pa.int64()) | {
        "filled": pa.bool_()
    }
    columns = {name: kinds.get(name, pa.float64()) for name in chain(*map(_header, tables))}
    front, captions = _captions(movies, columns)
    schema = pa.schema([*((name, pa.string()) for name in front), *columns.items()])
    options = arrow_csv.ConvertOptions(
        column_types=columns, include_columns=list(columns), include_missing_columns=True
    )
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for table, caption in zip(tables, captions, strict=True):
            for batch in arrow_csv.open_csv(
                table, arrow_csv.ReadOptions(block_size=1 << 25), convert_options=options
            ):
                names = [
                    pa.repeat(pa.scalar(caption.get(name), pa.string()), len(batch))
                    for name in front
                ]
                writer.write_batch(pa.record_batch(names + batch.columns, schema=schema))
