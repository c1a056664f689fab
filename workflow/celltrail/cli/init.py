"""`celltrail init`: a config and a sheet for a folder of movies."""

import csv
import os
from pathlib import Path

from celltrail.core.errors import InputError
from celltrail.io import formats
from celltrail.io.readers import folder
from celltrail.project.movies import stem
from celltrail.project.schema import config_text

NOT_MOVIES = ("_gt", "_st", "_res", "_err_seg", "_masks", "_labels")


def _is_movie(path: Path) -> bool:
    if (
        path.name.startswith(".")
        or path.name in ("results", "work")
        or stem(path).lower().endswith(NOT_MOVIES)
    ):
        return False
    if path.is_dir():
        return formats.is_zarr(path) or any(
            file.suffix.lower() in formats.IMAGES for file in path.iterdir()
        )
    return path.suffix.lower() in (*formats.IMAGES, *formats.VENDOR)


def find_movies(top: Path) -> list[Path]:
    """The movies in a folder; or the folder itself, if its files are single frames."""
    if not top.is_dir():
        raise InputError(f"{top} is not a folder.")
    found = [path for path in sorted(top.iterdir()) if _is_movie(path)]
    if not found and not formats.is_zarr(top):
        raise InputError(f"{top} holds no TIFF, PNG, OME-Zarr, ND2 or CZI movies.")
    if formats.is_zarr(top) or (
        all(path.suffix.lower() in formats.IMAGES for path in found)
        and folder.describe(found[0]).axes in ("YX", "YXS", "CYX")
    ):
        return [top]
    return found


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
    out.mkdir(parents=True, exist_ok=True)
    with sheet.open("w", encoding="utf-8-sig", newline="") as text:
        rows = csv.writer(text)
        rows.writerow(["path", "name", "group", "diameter", "pixel_size", "frame_interval"])
        # With ./ in front and the name left to its default, no cell can look like a formula.
        rows.writerows(
            [os.path.join(".", os.path.relpath(movie, out)), *[""] * 5] for movie in movies
        )
    config.write_text(config_text(sheet.name), "utf-8")
    return len(movies)
