"""The list of movies: from the config or a sheet, with patterns expanded and names made safe."""

import glob
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.core.params import STAGES
from celltrail.io import formats
from celltrail.io.sheet import read_rows
from celltrail.project.check import checked
from celltrail.project.settings import MOVIE, SECTION_MODELS, MovieFields

FILES = ("path", "labels", "truth", "masks", "corrections")
RESERVED = ("work", "models", "report.html", "tracks.csv", "headers.json")
COLUMNS = (
    *MovieFields.model_fields,
    *(f"{name}.{key}" for name in STAGES for key in SECTION_MODELS[name].model_fields),
)


def folder_name(name: str) -> str:
    """A name that is safe as a folder, a wildcard and a word in a scheduler's command."""
    safe = re.sub(r"[^\w .+-]|^[ .+-]|[ .]$", "_", unicodedata.normalize("NFC", name))
    return safe + "_" * (safe.lower() in RESERVED)


def stem(path: str | Path) -> str:
    name = os.path.basename(os.path.abspath(path))
    suffixes = "|".join(map(re.escape, (*formats.IMAGES, *formats.VENDOR, ".zarr")))
    return re.sub(rf"(\.ome)?({suffixes})$", "", name, flags=re.IGNORECASE)


def read_sheet(sheet: Path) -> list[dict[str, Any]]:
    movies = []
    for line, row in read_rows(sheet, COLUMNS, "path", "masks"):
        movie: dict[str, Any] = {}
        for column, text in row.items():
            if "." in column:
                name, key = column.split(".")
                movie.setdefault(name, {})[key] = text
            elif column in FILES or (column == "model" and text.endswith(".safetensors")):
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


def expanded(movie: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A named movie for each match of its path. Every file that it names must exist."""
    movie = movie | {key: os.path.expanduser(movie[key]) for key in FILES if key in movie}
    if "path" not in movie and "masks" not in movie:
        raise InputError("Each movie needs a `path`, or `masks` to link alone.")
    keys = ["path"] if "path" in movie else ["masks", "path"]
    if "path" not in movie:
        movie = movie | {"path": movie["masks"], "drawn": True}
    pattern, title = movie["path"], movie.get("name", stem(movie["path"]))
    is_pattern = glob.has_magic(pattern) and not os.path.exists(pattern)
    for key in dict.fromkeys([*keys, *FILES]):
        if key in movie and not (is_pattern and key in keys) and not os.path.exists(movie[key]):
            raise InputError(f"Movie `{title}`: its `{key}`, {movie[key]}, does not exist.")
    if not is_pattern:
        yield movie | {"name": title}
        return
    matches = sorted(glob.glob(pattern))
    if not matches:
        raise InputError(f"No file matches the pattern {pattern}.")
    # Named by the parts that the pattern leaves open, so that a new match renames no other.
    open_parts = [i for i, part in enumerate(Path(pattern).parts) if glob.has_magic(part)]
    for match in matches:
        parts = [movie["name"]] if "name" in movie else []
        yield movie | {
            **dict.fromkeys(keys, match),
            "name": "_".join(parts + [stem(Path(match).parts[i]) for i in open_parts]),
        }
