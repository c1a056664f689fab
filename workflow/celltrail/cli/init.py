"""`celltrail init`: a config and a sheet for a folder of movies."""

import csv
import os
from contextlib import suppress
from pathlib import Path

from celltrail.core.errors import InputError
from celltrail.io import formats
from celltrail.io.readers.folder import Layout
from celltrail.io.readers.listing import is_beside_movies
from celltrail.io.readers.positions import positions
from celltrail.io.sheet import as_text
from celltrail.project.schema import config_text


def _is_movie(path: Path) -> bool:
    if is_beside_movies(path):
        return False
    if path.is_dir():
        return formats.is_zarr(path) or any(
            file.suffix.lower() in formats.IMAGES for file in path.iterdir()
        )
    return path.suffix.lower() in formats.READ


def find_movies(top: Path) -> list[Path]:
    """The movies in a folder; or the folder itself, if its files are single frames."""
    if not top.is_dir():
        raise InputError(f"{top} is not a folder.")
    found = [path for path in sorted(top.iterdir()) if _is_movie(path)]
    if formats.is_zarr(top):
        return [top]
    if not found:
        raise InputError(
            f"{top} holds no TIFF, PNG, JPEG, video, OME-Zarr, ND2, CZI or LIF movies."
        )
    with suppress(InputError):
        if all(path.is_file() for path in found) and not Layout.of(top).one_file_each:
            return [top]
    return found


def _positions(movie: Path) -> list[str]:
    with suppress(InputError):  # the run will say why
        if len(found := positions(movie)) > 1:
            return [name for name, _ in found]
    return [""]


def init(top: Path, out: Path) -> int:
    """Returns the number of movies."""
    movies, config, sheet = find_movies(top), out / "config.yaml", out / "movies.csv"
    for file in (config, sheet):
        if file.exists():
            raise InputError(
                f"{file} exists, and is left as it is. Choose another folder with --out."
            )
    if any(out.resolve().is_relative_to(movie.resolve()) for movie in movies):
        raise InputError(f"{out} is a movie's own folder. Choose another with --out.")
    listed = [(movie, position) for movie in movies for position in _positions(movie)]
    out.mkdir(parents=True, exist_ok=True)
    with sheet.open("w", encoding="utf-8-sig", newline="") as text:
        rows = csv.writer(text)
        rows.writerow(
            [
                "path",
                "position",
                "name",
                "group",
                "replicate",
                "diameter",
                "pixel_size",
                "frame_interval",
            ]
        )
        # With ./ in front and the name left to its default, no cell can look like a formula.
        rows.writerows(
            [os.path.join(".", os.path.relpath(movie, out)), as_text(position), *[""] * 6]
            for movie, position in listed
        )
    config.write_text(config_text(sheet.name), "utf-8")
    return len(listed)
