"""The `celltrail` command. It writes a config, and drives the same Snakefile as `snakemake` does."""

import json
import os
import sys
from argparse import Namespace
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml

from celltrail import lock
from celltrail import model as models
from celltrail.cli.arguments import MOVIE_OPTIONS, parser
from celltrail.cli.launch import launch
from celltrail.config.check import checked
from celltrail.config.movies import FILES, expanded, read_sheet
from celltrail.config.project import Project
from celltrail.config.schema import CONFIG
from celltrail.errors import InputError
from celltrail.paths import bundled, protect

SHEETS = (".csv", ".tsv", ".txt", ".xlsx")


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        return checked(yaml.safe_load(path.read_bytes()) or {}, CONFIG)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _movies(arguments: Namespace) -> list[dict[str, Any]]:
    """With whole paths, since the workflow runs in a folder of its own."""
    given = {key: value for key in MOVIE_OPTIONS if (value := getattr(arguments, key)) is not None}
    if arguments.command == "train":
        given = {key: value for key, value in given.items() if key not in ("name", "model")}
    rows = [
        row
        for path in arguments.movies
        for row in (read_sheet(Path(path)) if path.lower().endswith(SHEETS) else [{"path": path}])
    ]
    movies = [movie for row in rows for movie in expanded(row | given)]
    for key in set(given) & set(FILES) if len(movies) > 1 else ():
        raise InputError(
            f"--{key} belongs to one movie. For several, list them in a sheet with a `{key}` column."
        )
    for movie in movies:
        movie.update({key: os.path.abspath(movie[key]) for key in FILES if key in movie})
        if "model" in movie:
            movie["model"] = _model(movie["model"])
    return movies


def _model(name: str) -> str:
    return name if name in models.shipped() else os.path.abspath(name)


def _settings(arguments: Namespace) -> dict[str, Any]:
    config = _read_yaml(arguments.config) if arguments.config else {}
    for setting in arguments.set:
        key, _, value = setting.partition("=")
        section, _, name = key.partition(".")
        config[section] = (
            config.get(section, {}) | {name: None if value == "null" else value} if name else value
        )
    return config | ({"outputs": arguments.outputs} if arguments.outputs else {})


def _summary(project: Project, results: Path, work: Path) -> None:
    for folder in project.readable():
        counts = work / folder / "lineage.zarr" / "zarr.json"
        if counts.exists():
            found = json.loads(counts.read_text())["attributes"]
            print(
                f"{project.movies[folder].fields['name']}: {found['cells']:,} cells, {found['tracks']:,} tracks, {found['divisions']:,} divisions"
            )
    only = project.readable()[0] if len(project.movies) == len(project.readable()) == 1 else ""
    report = results / only / "report.html"
    print(
        f"Report: {report}"
        if "report" in project.config["outputs"] and report.exists()
        else f"Results: {results}"
    )


def _workflow(arguments: Namespace) -> bool:
    command, config = arguments.command, _settings(arguments)
    options = ["--cores", arguments.cores]
    if profile := arguments.profile:
        options += [
            "--profile",
            os.path.abspath(profile)
            if os.path.exists(profile)
            else str(bundled(profile))
            if profile == "slurm"
            else profile,
        ]
    if command == "run" and not arguments.movies:
        if not Path("config.yaml").exists():
            raise InputError(
                "Give a movie to track, or run `celltrail init` to make a config.yaml here."
            )
        if config or arguments.out or any(getattr(arguments, key) for key in MOVIE_OPTIONS):
            raise InputError(
                "With no MOVIE, all settings come from config.yaml. Make the change there."
            )
        project = Project(_read_yaml(Path("config.yaml")))
        succeeded = launch(Path(), None, [], options)
        _summary(project, project.results, project.work)
        return succeeded

    out = arguments.out or Path("results")
    work = out / "work"
    config |= {
        "movies": [] if command == "demo" else _movies(arguments),
        "results": "..",
        "work": ".",
    }
    for movie in config["movies"]:
        protect(movie["name"], [(key, movie[key]) for key in FILES if key in movie], [work])
    lock.acquire(work / ".snakemake")
    with chdir(work):
        project, targets = Project(config), []
        if command == "train":
            model = {
                key: value
                for key in ("minutes", "steps", "seed")
                if (value := getattr(arguments, key))
            }
            model |= {
                "name": arguments.name or "mine",
                "movies": [entry.fields["name"] for entry in project.movies.values()],
            }
            config["models"] = [
                model
                | {
                    key: getattr(arguments, option)
                    for key, option in (("start", "model"), ("preset", "preset"))
                    if getattr(arguments, option)
                }
            ]
            targets = [Project(config).weights(model["name"])]
        elif command in ("drafts", "tune"):
            targets = [
                project.results
                / folder
                / ("tuned.yaml" if command == "tune" else "drafts/frames.txt")
                for folder in project.movies
            ]
    succeeded = launch(work, config, list(map(str, targets)), options)
    if not targets:
        _summary(project, out, work)
    for target in targets * succeeded:
        print(
            f"Wrote {os.path.normpath(work / (target.parent if command == 'drafts' else target))}"
        )
    return succeeded


def main(argv: list[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        if arguments.command == "init":
            from celltrail.cli.init import init

            print(
                f"Listed {init(arguments.folder, arguments.out)} movies in {arguments.out / 'movies.csv'}. Check it, then type `celltrail run` there."
            )
            return 0
        if getattr(arguments, "model", None):
            arguments.model = _model(arguments.model)
        return 0 if _workflow(arguments) else 1
    except (InputError, OSError) as error:
        print(f"celltrail: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("celltrail: stopped. The same command goes on from here.", file=sys.stderr)
        return 130
