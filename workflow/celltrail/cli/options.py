"""From the command line's arguments to a config."""

import glob
import os
import re
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from celltrail.cli.arguments import MOVIE_OPTIONS
from celltrail.core.errors import InputError
from celltrail.io import formats
from celltrail.network.model import shipped
from celltrail.project.check import checked
from celltrail.project.movies import files_of, read_sheet
from celltrail.project.settings import CONFIG

SHEETS = (".csv", ".tsv", ".txt", ".xlsx")


def read_config(path: Path) -> dict[str, Any]:
    try:
        return checked(yaml.safe_load(path.read_bytes()) or {}, CONFIG)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _given(arguments: Namespace, keys: list[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(arguments, key)) is not None}


def _whole_model(name: str) -> str:
    return name if name in shipped() else os.path.abspath(name)


def parameters(arguments: Namespace) -> dict[str, Any]:
    """What --config, --set and --outputs say."""
    config = read_config(arguments.config) if arguments.config else {}
    for setting in arguments.set:
        key, _, value = setting.partition("=")
        section, _, name = key.partition(".")
        if name:
            config[section] = config.get(section, {}) | {name: None if value == "null" else value}
        else:
            config[key] = value
    return config | {key: v for key in ("outputs", "demo") if (v := getattr(arguments, key, None))}


def _whole_path(path: str) -> str:
    path = os.path.expanduser(path)
    here = glob.escape(os.getcwd()) if formats.is_pattern(path) else os.getcwd()
    return os.path.normpath(os.path.join(here, path))


def _as_pattern(paths: list[str]) -> list[str]:
    """The pattern that a shell made these paths from, if they are frames and not movies."""
    if len(paths) < 2 or not all(
        p.lower().endswith(formats.IMAGES) and os.path.isfile(p) for p in paths
    ):
        return paths
    from celltrail.io.readers.folder import Layout
    from celltrail.io.readers.names import read_names

    pieces = [re.split(r"([-_/.])", path) for path in paths]
    columns = zip(*pieces, strict=False)
    pattern = "".join(glob.escape(c[0]) if len(set(c)) == 1 else "*" for c in columns)
    if len(set(map(len, pieces))) > 1 or read_names(paths).places[0].frame is None:
        return paths
    with suppress(InputError):
        if not Layout.of(Path(pattern)).has_frames:
            return paths
        if set(glob.glob(pattern)) == set(paths):
            return [pattern]
    return paths


def movies(arguments: Namespace) -> list[dict[str, Any]]:
    """With whole paths, since the workflow runs in a folder of its own."""
    if arguments.command == "demo":
        return []
    of_the_model = ("name", "model") if arguments.command == "train" else ()
    given = _given(arguments, [key for key in MOVIE_OPTIONS if key not in of_the_model])
    rows = []
    for path in _as_pattern(arguments.movies):
        if path.lower().endswith(SHEETS):
            sheet = os.path.relpath(
                os.path.realpath(path), os.path.realpath(arguments.out or "results")
            )
            rows += [row | {"listed_in": sheet} for row in read_sheet(Path(path))]
        else:
            rows.append({"path": path})
    if len(rows) > 1 and (files := files_of(given)):
        raise InputError(
            f"--{files[0]} belongs to one movie. For several, list them in a sheet with a `{files[0]}` column."
        )
    found = [{"listed_in": ""} | row | given for row in rows or [{}]]
    for movie in found:
        movie.update({key: _whole_path(movie[key]) for key in files_of(movie)})
        if "model" in movie:
            movie["model"] = _whole_model(movie["model"])
    return found


def model(arguments: Namespace, movie_names: list[str]) -> dict[str, Any]:
    """The model that `celltrail train` asks for, checked."""
    asked = {"name": arguments.name or "mine", "movies": movie_names}
    asked |= _given(arguments, ["minutes", "steps", "seed", "preset"])
    if arguments.model:
        asked["start"] = _whole_model(arguments.model)
    return checked({"models": [asked]}, CONFIG)["models"][0]
