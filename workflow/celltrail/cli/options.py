"""From the command line's arguments to a config."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import yaml

from celltrail.cli.arguments import MOVIE_OPTIONS
from celltrail.core.errors import InputError
from celltrail.network.model import shipped
from celltrail.project.check import checked
from celltrail.project.movies import FILES, expanded, read_sheet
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
    return config | ({"outputs": arguments.outputs} if arguments.outputs else {})


def movies(arguments: Namespace) -> list[dict[str, Any]]:
    """With whole paths, since the workflow runs in a folder of its own."""
    if arguments.command == "demo":
        return []
    of_the_model = ("name", "model") if arguments.command == "train" else ()
    given = _given(arguments, [key for key in MOVIE_OPTIONS if key not in of_the_model])
    rows = [
        row
        for path in arguments.movies
        for row in (read_sheet(Path(path)) if path.lower().endswith(SHEETS) else [{"path": path}])
    ] or [{}]
    found = [movie for row in rows for movie in expanded(row | given)]
    files = [key for key in FILES if key in given and (arguments.movies or key != "masks")]
    if len(found) > 1 and files:
        raise InputError(
            f"--{files[0]} belongs to one movie. For several, list them in a sheet with a `{files[0]}` column."
        )
    for movie in found:
        movie.update({key: os.path.abspath(movie[key]) for key in FILES if key in movie})
        if movie.pop("drawn", False):
            del movie["path"]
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
