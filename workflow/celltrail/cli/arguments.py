"""The command line's grammar."""

from argparse import ArgumentParser
from pathlib import Path

from celltrail import __version__
from celltrail.project.settings import ON_REQUEST, OUTPUTS, MovieFields

MOVIE_OPTIONS = [key for key in MovieFields.model_fields if key != "path"]


def parser() -> ArgumentParser:
    top = ArgumentParser(
        "celltrail",
        description="Cell outlines, tracks and lineage trees from time-lapse microscopy.",
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)

    def workflow(name: str, help: str, movies: str | None) -> ArgumentParser:
        command = commands.add_parser(name, help=help, description=help)
        if movies:
            command.add_argument(
                "movies",
                nargs=movies,
                metavar="MOVIE",
                help="a file, a folder of frames, a pattern, or a sheet of movies",
            )
            for key in MOVIE_OPTIONS:
                command.add_argument(
                    f"--{key.replace('_', '-')}", help=MovieFields.model_fields[key].description
                )
        command.add_argument("--out", type=Path, help="folder for the results (default: results)")
        command.add_argument(
            "--outputs",
            help=f"what to write, of {','.join(OUTPUTS)} (default: all but {' and '.join(ON_REQUEST)})",
        )
        command.add_argument(
            "--config", type=Path, help="a YAML file of stage parameters, such as tuned.yaml"
        )
        command.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="STAGE.KEY=VALUE",
            help="a parameter, such as cluster.foreground=0.3",
        )
        command.add_argument("--cores", default="all", help="cores to use (default: all)")
        command.add_argument("--profile", help="a Snakemake profile; `slurm` is built in")
        command.add_argument(
            "--keep-going",
            action="store_true",
            help="always on: a bad movie never stops the others",
        )
        return command

    workflow("run", "Track movies; with none given, those of ./config.yaml.", "*")
    demo = workflow("demo", "Track a simulated movie.", None)
    demo.add_argument("--z", choices=["volume"], dest="demo", help="volume: an organoid, in 3D")
    workflow("drafts", "Write draft masks for the frames most worth labelling.", "+")
    workflow("tune", "Search the parameters that fit a movie's --truth best.", "*")
    train = workflow(
        "train",
        "Train a model on movies with --labels or --truth; --name names it.",
        "*",
    )
    train.add_argument("--minutes", help="time to train for (default: 10)")
    train.add_argument("--steps", help="in place of minutes: gives the same weights again")
    train.add_argument("--seed")
    view = commands.add_parser("view", help="Review and fix a result in napari.")
    view.add_argument(
        "result", type=Path, nargs="?", help="a movie's folder, such as results/movie"
    )
    update = commands.add_parser(
        "update", help="Make a result again by its own settings and corrections."
    )
    update.add_argument("result", type=Path, help="a movie's folder, such as results/movie")
    update.add_argument(
        "--train",
        type=float,
        metavar="MINUTES",
        help="first train on the frames labelled in the viewer",
    )
    update.add_argument("--cores", default="all", help="cores to use (default: all)")
    init = commands.add_parser(
        "init", help="Write config.yaml and movies.csv for a folder of movies."
    )
    init.add_argument("folder", type=Path, nargs="?", default=Path())
    init.add_argument(
        "--out", type=Path, default=Path(), help="where to write them (default: here)"
    )
    return top
