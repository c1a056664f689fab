"""The list of movies: from the config or a sheet, with patterns expanded and names made safe."""

import glob
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.core.params import STAGES
from celltrail.io import formats
from celltrail.io.formats import stem
from celltrail.io.sheet import read_rows
from celltrail.project.check import checked
from celltrail.project.settings import MOVIE, SECTION_MODELS, MovieFields

FILES = ("path", "labels", "truth", "masks", "corrections")
RESERVED = (
    "work",
    "celltrail-work",
    "models",
    "kept",
    "report.html",
    "tracks.csv",
    "movies.csv",
    "comparisons.csv",
    "cells.parquet",
    "figures",
    "headers.json",
)
NONE = "none"
"""As `corrections`: takes off those that a result has."""
COLUMNS = (
    *MovieFields.model_fields,
    *(
        f"{name}.{key}"
        for name in (*STAGES, "measure")
        for key in SECTION_MODELS[name].model_fields
    ),
)


def folder_name(name: str) -> str:
    """A name that is safe as a folder, a wildcard and a word in a scheduler's command."""
    safe = re.sub(r"[^\w .+-]|^[ .+-]|[ .]$", "_", unicodedata.normalize("NFC", name))
    return safe + "_" * (safe.lower() in RESERVED)


def files_of(movie: dict[str, Any]) -> list[str]:
    """The keys that name files."""
    return [
        key for key in FILES if key in movie and (key, movie[key].lower()) != ("corrections", NONE)
    ]


def read_sheet(sheet: Path) -> list[dict[str, Any]]:
    movies = []
    for line, row in read_rows(sheet, COLUMNS, "path", "masks", others=True):
        movie: dict[str, Any] = {}
        for column, text in row.items():
            if column not in COLUMNS:
                movie.setdefault("columns", {})[column] = text
            elif "." in column:
                name, key = column.split(".")
                movie.setdefault(name, {})[key] = text
            elif files_of({column: text}) or (column == "model" and text.endswith(".safetensors")):
                movie[column] = str(sheet.parent / os.path.expanduser(text.replace("\\", "/")))
            else:
                movie[column] = text
        try:
            movies.append(checked(movie, MOVIE))
        except InputError as error:
            raise InputError(f"{sheet}, line {line}: {error}") from error
    if not movies:
        raise InputError(f"{sheet} lists no movies.")
    return movies


def _title(path: str) -> str:
    """Of a pattern's frames, that of their folder."""
    while formats.is_pattern(path):
        path = os.path.dirname(path)
    return stem(path)


def expanded(
    movie: dict[str, Any], holds_frames: Callable[[str, list[str]], bool]
) -> Iterator[dict[str, Any]]:
    """A named movie for each match of its path, unless the matches are frames. Every file that it names must exist."""
    movie = movie | {key: os.path.expanduser(movie[key]) for key in FILES if key in movie}
    if "path" not in movie and "masks" not in movie:
        raise InputError("Each movie needs a `path`, or `masks` to link alone.")
    keys = ["path"] if "path" in movie else ["masks", "path"]
    if "path" not in movie:
        movie = movie | {"path": movie["masks"], "drawn": True}
    pattern, title = movie["path"], movie.get("name") or _title(movie["path"])
    is_pattern = formats.is_pattern(pattern)
    for key in dict.fromkeys([*keys, *files_of(movie)]):
        if not (is_pattern and key in keys) and not os.path.exists(movie[key]):
            raise InputError(f"Movie `{title}`: its `{key}`, {movie[key]}, does not exist.")
    matches = sorted(glob.glob(pattern)) if is_pattern else []
    if is_pattern and not matches:
        raise InputError(f"No file matches the pattern {pattern}.")
    if not is_pattern or "names" in movie or holds_frames(pattern, matches):
        yield movie | {"name": title}
        return
    # Named by the parts that the pattern leaves open, so that a new match renames no other.
    open_parts = [i for i, part in enumerate(Path(pattern).parts) if glob.has_magic(part)]
    for match in matches:
        parts = [movie["name"]] if "name" in movie else []
        yield movie | {
            **dict.fromkeys(keys, match),
            "name": "_".join(parts + [stem(Path(match).parts[i]) for i in open_parts]),
        }
