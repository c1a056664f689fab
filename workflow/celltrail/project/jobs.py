"""What the workflow's processes do around their work."""

import errno
import gc
import json
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from celltrail.core.errors import InputError
from celltrail.core.params import StageParams
from celltrail.project.fingerprint import hashed
from celltrail.project.lock import hold, locked
from celltrail.project.record import RECEIPTS, Record

if TYPE_CHECKING:
    from celltrail.io.readers.movie import Movie
    from celltrail.measure.digest import Measured
    from celltrail.pipeline.run import Run


THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
KEY = ".key"
"""The file in a store that says what it was made from."""
MADE, CORRECTIONS = "record.json", "corrections.csv"
DIGESTS = {name: f"{RECEIPTS}/{name}.digest" for name in ("tables", "report", "figures")}
"""With each of these outputs goes what the files for all movies need, since those outlive work/."""
BY_COMMAND = "CELLTRAIL_COMMAND"
"""In the environment where the command runs the workflow, and gives the verdicts itself."""
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""For a job's environment. Otherwise glibc hands every frame's arrays back to the system, and
faults their pages in again for the next."""


def say(message: str) -> None:
    """To the user's screen, over any progress bar."""
    print("\r\033[K" * sys.stderr.isatty() + f"celltrail: {message}", file=sys.stderr, flush=True)


def tell(message: str) -> None:
    """As well as to the job's log."""
    say(message)
    print(message)


@contextmanager
def job(snakemake: Any) -> Iterator[Any]:
    """Gives the job's task. Output goes to its log; a failure's cause also goes to the screen.

    The process ends with the block: unloading torch and numba would take longer than some jobs.
    """
    # Libraries read these when they are imported. Jobs spend their threads on whole frames.
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
    gc.set_threshold(200_000)  # or imports spend much of their time collecting
    began, status, log = time.monotonic(), 1, Path(snakemake.log[0])
    who = "".join(f"{name}: " for name in list(snakemake.wildcards)[:1])
    try:
        sys.stdout = log.open("a")
        # The same job of a run that was killed may still be going.
        hold(log.with_suffix(".lock"), wait=True)
        print("started", flush=True)
        yield (task := SimpleNamespace(**snakemake.params.task))
        if "folder" not in vars(task):
            Path(snakemake.output[0], KEY).write_text(task.key)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            f"done in {time.monotonic() - began:.2f} s, {peak >> (20 if sys.platform == 'darwin' else 10)} MB"
        )
        status = 0
    except KeyboardInterrupt:
        print("stopped")
    except InputError as error:
        tell(f"{who}{error}")
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            tell(f"{who}the disk is full. Free some space and run again.")
        else:
            tell(f"{who}{snakemake.rule} failed: {error!r}. Details are in {log.resolve()}")
            traceback.print_exc(file=sys.stdout)
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)


def _take_corrections(record: Record, given: dict[str, str]) -> None:
    own = record.folder / CORRECTIONS
    if not (own.exists() and own.samefile(given["path"])) and (
        record.key("corrections") != given["mark"]
    ):
        from celltrail.io.corrections import copy_corrections

        with record.publishing("corrections", given["mark"], [CORRECTIONS], True) as staging:
            copy_corrections(Path(given["path"]), staging / CORRECTIONS)


def _settle(record: Record, result: dict[str, Any]) -> None:
    """The first new file of a result is about to appear, so what is stale beside it goes."""
    with locked(record.folder / RECEIPTS / "settling"):
        record.sweep(result["keys"])
        (above := Record(record.folder.parent)).sweep(result["pooled"])
        if result["corrections"]:
            _take_corrections(record, result["corrections"])
        record.keep([CORRECTIONS] * result["take_off"])
        record.write("recipe", result["recipe"])
        if record.key("record") != (key := hashed(result["made"])):
            with record.publishing("record", key, [MADE]) as staging:
                (staging / MADE).write_text(json.dumps(result["made"], indent=1))
    if told := above.told():
        tell(told)


@contextmanager
def publishing(task: SimpleNamespace, keep_former: bool = False) -> Iterator[Path]:
    """A folder for a job to write its `paths` in. They then take their place among the results."""
    record = Record(Path(task.folder))
    with record.publishing(task.name, task.key, task.paths, keep_former) as staging:
        yield staging
        if "result" in vars(task):
            _settle(record, task.result)
    if told := record.told():
        tell(told)


def gathered(task: SimpleNamespace) -> list[dict[str, Any]]:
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


def open_measured(
    snakemake: Any, task: SimpleNamespace, out: Path
) -> tuple["Measured", dict[str, Any]]:
    """A job's input from `measure`, and its digest, which is also written into `out`."""
    from celltrail.io import store
    from celltrail.measure.digest import Measured

    digest = store.attributes(snakemake.input.measured)["digest"]
    (out / RECEIPTS).mkdir()
    (out / DIGESTS[task.name]).write_text(json.dumps(digest))
    return store.read_one(snakemake.input.measured, Measured), digest


def open_movie(source: dict[str, Any], units: dict[str, Any] | None = None) -> "Movie":
    from celltrail.io.readers.movie import Movie

    return Movie.open(source["path"], **source["options"], **(units or {}))


def open_run(snakemake: Any, stage: str) -> "Run":
    """The movie's run as a job sees it: with the inputs that its task has, and with the stages
    before `stage` read from work/."""
    from celltrail.io.corrections import read_corrections
    from celltrail.pipeline.run import ORDER, Run

    params = snakemake.params.task
    inputs = {key: params[key] for key in ("diameter", "border") if key in params}
    if "model" in params:
        inputs["model"] = params["model"]["path"]
    if params.get("source"):
        inputs["movie"] = movie = open_movie(params["source"])
        if params.get("masks"):
            from celltrail.io.readers.labels import Labels

            inputs["masks"] = Labels.open(params["masks"]["path"], movie)
    if params.get("corrections"):
        inputs["corrections"] = read_corrections(params["corrections"]["path"], params["signature"])
    return Run(
        params=StageParams.of(params.get("sections", {})),
        threads=snakemake.threads,
        work=Path(snakemake.log[0]).parents[1],
        stored=ORDER[: ORDER.index(stage)],
        **inputs,
    )
