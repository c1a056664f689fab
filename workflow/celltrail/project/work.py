"""What each job does. Each imports only what it uses, since that may be most of its time."""

import json
import shutil
from collections.abc import Callable, Container
from pathlib import Path
from types import SimpleNamespace as Task
from typing import TYPE_CHECKING, Any

from celltrail.core.errors import InputError
from celltrail.core.params import STAGES, MeasureParams, StageParams
from celltrail.io import store
from celltrail.io.paths import atomic
from celltrail.network.model import Model
from celltrail.pipeline.run import ORDER, Run, store_path
from celltrail.project.jobs import COPY, COPYING, DIGESTS, publishing, tell
from celltrail.project.record import RECEIPTS, Record

if TYPE_CHECKING:
    from celltrail.evaluate.truth import Truth
    from celltrail.io.readers.movie import Movie
    from celltrail.measure.digest import Measured


def open_movie(source: dict[str, Any], units: dict[str, Any] | None = None) -> Movie:
    from celltrail.io.readers.movie import Movie

    return Movie.open(source["path"], **source["options"], **(units or {}))


def _run(task: Task, stage: str | None = None) -> Run:
    """The movie's run, with the inputs that the task has. The stages before `stage` are read from work/."""
    given = vars(task)
    inputs: dict[str, Any] = {
        key: given[key] for key in ("diameter", "border", "networked") if key in given
    }
    if "model" in given:
        inputs["model"] = task.model["path"]
    if given.get("source"):
        inputs["movie"] = movie = open_movie(task.source, given.get("units"))
        if given.get("masks"):
            from celltrail.io.readers.labels import Labels

            inputs["masks"] = Labels.open(task.masks["path"], movie)
    if stage == "lineage" and task.corrections:
        from celltrail.io.corrections import read_corrections

        inputs["corrections"] = read_corrections(task.corrections["path"], task.signature)
    return Run(
        params=StageParams.of(given.get("sections", {})),
        threads=task.threads,
        work=Path(task.work),
        stored=ORDER[: ORDER.index(stage)] if stage else [*ORDER, "second_look"],
        **inputs,
    )


def _movie(run: Run) -> Movie:
    assert run.movie is not None
    return run.movie


def _truth(task: Task, run: Run) -> Truth:
    from celltrail.evaluate.truth import Truth

    frames = run.frames()
    return Truth.load(task.truth and task.truth["path"], frames.window, frames.geometry.shape)


def _measured(task: Task, out: Path) -> tuple[Measured, dict[str, Any]]:
    """What `measure` stored, and its digest, which is also written into `out`."""
    from celltrail.measure.digest import Measured

    path = store_path(Path(task.work), "measure")
    digest = store.attributes(path)["digest"]
    (out / RECEIPTS).mkdir()
    (out / DIGESTS[task.name]).write_text(json.dumps(digest))
    return store.read_one(path, Measured), digest


def _gathered(task: Task) -> list[dict[str, Any]]:
    """The movies of a task for all of them, each with its digest and its verdict."""
    movies = []
    for movie in task.movies:
        summary = json.loads(Path(movie["path"], "summary.json").read_bytes())
        wrong = {
            f"expected_wrong_{name}": count for name, count in summary["expected_wrong"].items()
        }
        movie = movie | json.loads(Path(movie["path"], task.digest).read_bytes())
        movie["keys"] = {key.lower(): text for key, text in movie["columns"].items()}
        movies.append(
            movie
            | {"quality": {"verdict": summary["verdict"]} | wrong, "reasons": summary["reasons"]}
        )
    return movies


def _check(task: Task) -> None:
    raise InputError(task.fault)


def _demo(task: Task) -> None:
    from celltrail.training.simulate import export

    with atomic(task.output) as folder:
        z_step = task.stacks["depth"]["z_step"] if len(task.shape) > 2 else 1
        export.save(folder, export.demo(task.count, tuple(task.shape), z_step))


def _train(task: Task) -> None:
    from celltrail.project.train_job import run

    run(task, [open_movie(each["source"]) for each in task.movies])


def _stage(task: Task) -> None:
    stage, folder, part = task.job
    for remark in _run(task, "tile" if stage == "second_look" else stage).save(stage, *part):
        tell(f"{folder}: {remark}")


def _measure(task: Task) -> None:
    from celltrail.measure.digest import digest
    from celltrail.measure.tables import measure

    movie = _movie(run := _run(task))
    measured = measure(run.lineage(), movie, MeasureParams(**task.measure), task.threads)
    store.write(task.output, [measured], digest=digest(measured, movie.channels, movie.channel))


def _drafts(task: Task) -> None:
    from celltrail.training import drafts

    run = _run(task)
    with Record(Path(task.folder)).refreshing(task.name, task.key, "drafts") as out:
        drafts.write(out / "drafts", run.lineage(), _movie(run))


def _copy(task: Task) -> None:
    """See `Graph.with_copies`."""
    from celltrail.exports import ome_zarr, trackmate

    export = ome_zarr if task.name == "ome_zarr" else trackmate
    with atomic(task.output) as folder:
        folder.mkdir()
        export.copy_movie(folder / task.key, _movie(_run(task)))


def _copier(task: Task, copy: Callable[[Path, Movie], None]) -> Callable[[Path, Movie], None]:
    """One that takes the copy that was made ahead, if there is one."""
    made = Path(task.work, COPY + task.name, task.key)

    def take(path: Path, _: Movie) -> None:
        # Aside first: between two disks a move is not one step, and half a copy must never be taken.
        shutil.move(made.rename(made.with_name("taken")), path)

    return take if made.exists() else copy


def _summary(task: Task, path: Path) -> None:
    from celltrail.evaluate.verdict import summary

    run, is_trained = _run(task), Model.load(task.model["path"]).is_trained
    found = summary(run.lineage(), run.frames(), run.second_look(), _movie(run), is_trained)
    path.write_text(json.dumps(found, indent=1))


def _ctc(task: Task, path: Path) -> None:
    from celltrail.exports import ctc

    ctc.write(path, _run(task).lineage(), task.threads)


def _tables(task: Task, path: Path) -> None:
    from celltrail.exports import tables

    for name, table in _measured(task, path.parent)[0].tables().items():
        tables.write(path.with_stem(name), table)


def _ome_zarr(task: Task, path: Path) -> None:
    from celltrail.exports import ome_zarr

    run = _run(task)
    ome_zarr.write(path, run.lineage(), _movie(run), _copier(task, ome_zarr.copy_movie))


def _geff(task: Task, path: Path) -> None:
    from celltrail.exports import geff

    run = _run(task)
    geff.write(path, run.lineage(), _movie(run), "movie.ome.zarr" if task.image else None)


def _trackmate(task: Task, path: Path) -> None:
    from celltrail.exports import trackmate

    run = _run(task)
    trackmate.write(path, run.lineage(), _movie(run), _copier(task, trackmate.copy_movie))


def _scores(task: Task, path: Path) -> None:
    from celltrail.evaluate.scores import score

    run = _run(task)
    path.write_text(json.dumps(score(run.lineage(), _truth(task, run)), indent=1))


def _report(task: Task, path: Path) -> None:
    from celltrail.report.movie import write

    run = _run(task)
    write(
        path,
        *_measured(task, path.parent),
        json.loads(Path(task.folder, "summary.json").read_bytes()),
        run.lineage(),
        run.frames(),
        _movie(run),
        task.about,
        task.corrections,
    )


def _figures(task: Task, path: Path) -> None:
    from celltrail.report import figures

    run = _run(task)
    figures.write(path, run.lineage(), _movie(run), *_measured(task, path.parent))


def _picture(task: Task, path: Path) -> None:
    from celltrail.report import pictures

    path.parent.mkdir()
    pictures.write(path, path.stem, _run(task).frames(), task.stores)


def _tune(task: Task, path: Path) -> None:
    from celltrail.evaluate.tune import as_config, tune

    run = _run(task, "cluster")
    path.write_text(as_config(*tune(run, _truth(task, run), run.frames().masks_given)))


def _pool(task: Task, path: Path) -> None:
    from celltrail.exports import pooled, tables
    from celltrail.measure import compare

    movies, (_, listing, differences) = _gathered(task), map(path.with_name, task.paths)
    pooled.write_tracks(path, movies)
    pooled.write_movies(listing, movies)
    tables.write_rows(differences, compare.COLUMNS, compare.comparisons(movies))


def _pooled_cells(task: Task, path: Path) -> None:
    from celltrail.exports import pooled

    pooled.write_cells(path, _gathered(task))


def _overview(task: Task, path: Path) -> None:
    from celltrail.report.overview import write

    write(path, _gathered(task), task.faults)


def _group_figures(task: Task, path: Path) -> None:
    from celltrail.report.figures import write_groups

    write_groups(path, _gathered(task))


PLACING: dict[str, Callable[[Task], None]] = {
    "check": _check,
    "demo": _demo,
    "train": _train,
    **dict.fromkeys((*STAGES, "second_look"), _stage),
    "measure": _measure,
    "drafts": _drafts,
    **{COPY + name: _copy for name in COPYING},
}
"""These put their outputs in place themselves."""
WRITERS: dict[str, Callable[[Task, Path], None]] = {
    "summary": _summary,
    "ctc": _ctc,
    "tables": _tables,
    "ome_zarr": _ome_zarr,
    "geff": _geff,
    "trackmate": _trackmate,
    "scores": _scores,
    "report": _report,
    "figures": _figures,
    **{f"picture-{stage}": _picture for stage in STAGES},
    "tune": _tune,
    "pool": _pool,
    "pooled_cells": _pooled_cells,
    "overview": _overview,
    "group_figures": _group_figures,
}
"""These are told where to write their first file, which is then published with its neighbours."""


def work(task: Task) -> None:
    if (name := task.job[0]) in PLACING:
        PLACING[name](task)
    else:
        with publishing(task) as out:
            WRITERS[name](task, out / task.paths[0])


def load_ahead(names: Container[str]) -> None:
    """What the jobs with these names take longest to load."""
    from celltrail.io.readers import movie  # noqa: F401

    if "embed" in names:
        from celltrail.network import integer  # noqa: F401
    if "cluster" in names:
        from celltrail.stages.cluster.mean_shift import load

        load()
    if "geff" in names:
        from celltrail.exports import geff  # noqa: F401
