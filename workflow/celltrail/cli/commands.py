"""What each word after `celltrail` does."""

import os
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from celltrail.cli import options
from celltrail.cli.arguments import MOVIE_OPTIONS
from celltrail.cli.launch import here, launch
from celltrail.core.errors import InputError
from celltrail.project.closing import closing_lines, fresh_report
from celltrail.project.folders import work_folder
from celltrail.project.graph import Graph, Job
from celltrail.project.project import Project
from celltrail.project.recipes import reopened
from celltrail.project.tasks import AIDS, Tasks


def _summarise(tasks: Tasks) -> None:
    project, lines = tasks.project, list(closing_lines(tasks))
    if "report" in project.config["outputs"] and (report := fresh_report(tasks)):
        print(*lines, f"Report: {report}", sep="\n")
    elif lines:
        only = next(iter(project.movies)) if len(project.movies) == 1 else ""
        print(*lines, f"Results: {project.results / only}", sep="\n")


def _run_here(arguments: Namespace) -> bool:
    """By this folder's config.yaml."""
    if not Path("config.yaml").exists():
        raise InputError(
            "Give a movie to track or `--masks` to link, or run `celltrail init` to make a config.yaml here."
        )
    given = (getattr(arguments, key) for key in ("out", *MOVIE_OPTIONS))
    if options.parameters(arguments) or any(given):
        raise InputError(
            "With no MOVIE, all settings come from config.yaml. Make the change there."
        )
    tasks = Tasks(Project(options.read_config(Path("config.yaml"))))
    succeeded = launch(tasks, None, [], arguments.cores, arguments.profile)
    _summarise(tasks)
    return succeeded


def _run(arguments: Namespace) -> bool:
    """By the arguments, in the results' own work folder."""
    command, results = arguments.command, arguments.out or Path("results")
    config = options.parameters(arguments) | {"movies": options.movies(arguments)}
    project = Project(config, results, work_folder(results))
    tasks, targets = Tasks(project), []
    if command == "train":
        model = options.model(arguments, [m.fields["name"] for m in project.movies.values()])
        project.models.add(model, adopt=False)
        if not project.models.is_stale(model["name"]):
            weights = project.models.weights(model["name"])
            print(f"{weights} has learned these labels with these settings already.")
            return True
        config["models"], targets = [model], [Job("train", model["name"])]
    elif command in AIDS:
        targets = [Job(command, folder) for folder in project.movies]

    succeeded = launch(tasks, config, targets, arguments.cores, arguments.profile)
    if not targets:
        _summarise(tasks)
    elif succeeded:
        for target in map(Graph(tasks).output, targets):
            print(f"Wrote {os.path.normpath(target.parent if command == 'drafts' else target)}")
    return succeeded


def _update(arguments: Namespace) -> bool:
    tasks = Tasks(Project(*reopened(arguments.result, arguments.train)))
    succeeded = here(Graph(tasks), [], arguments.cores)
    _summarise(tasks)
    return succeeded


def _view(arguments: Namespace) -> bool:
    if not find_spec("napari"):
        raise InputError('The viewer needs napari. In celltrail\'s folder: pip install ".[napari]"')
    from celltrail.viewer import view

    view(arguments.result)
    return True


def _init(arguments: Namespace) -> bool:
    from celltrail.cli.init import init  # the readers are slow to import

    count, sheet = init(arguments.folder, arguments.out), arguments.out / "movies.csv"
    print(f"Listed {count} movies in {sheet}. Check it, then type `celltrail run` there.")
    return True


def command(arguments: Namespace) -> bool:
    """Whether it succeeded."""
    by_config = arguments.command == "run" and not arguments.movies and not arguments.masks
    others = {"init": _init, "update": _update, "view": _view}
    return others.get(arguments.command, _run_here if by_config else _run)(arguments)
