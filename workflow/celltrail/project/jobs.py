"""What the workflow's processes do around their work."""

import errno
import gc
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from celltrail.core.errors import InputError
from celltrail.core.params import StageParams
from celltrail.project.lock import hold

if TYPE_CHECKING:
    from celltrail.io.readers.movie import Movie
    from celltrail.pipeline.run import Run


THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
BY_COMMAND = "CELLTRAIL_COMMAND"
"""In the environment where the command runs the workflow, and gives the verdicts itself."""
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""For a job's environment. Otherwise glibc hands every frame's arrays back to the system, and
faults their pages in again for the next."""


def tell(message: str) -> None:
    """To the user's screen, over any progress bar, as well as to the job's log."""
    print("\r\033[K" * sys.stderr.isatty() + f"celltrail: {message}", file=sys.stderr, flush=True)
    print(message)


@contextmanager
def job(snakemake: Any) -> Iterator[Any]:
    """Gives the job's params. Output goes to its log; a failure's cause also goes to the screen.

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
        yield snakemake.params
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            f"done in {time.monotonic() - began:.2f} s, {peak >> (20 if sys.platform == 'darwin' else 10)} MB"
        )
        status = 0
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


def open_movie(source: dict[str, Any], units: dict[str, Any] | None = None) -> "Movie":
    from celltrail.io.readers.movie import Movie

    return Movie.open(source["path"], **source["options"], **(units or {}))


def open_run(snakemake: Any, stage: str) -> "Run":
    """The movie's run as a job sees it: with the inputs among its `params`, and with the stages
    before `stage` read from work/."""
    from celltrail.io.corrections import read_corrections
    from celltrail.pipeline.run import ORDER, Run

    params = dict(snakemake.params.items())
    inputs = {key: params[key] for key in ("diameter", "border") if key in params}
    if "model" in params:
        inputs["model"] = params["model"]["path"]
    if params.get("source"):
        inputs["movie"] = movie = open_movie(params["source"])
        if params.get("masks"):
            from celltrail.io.readers.labels import Labels

            inputs["masks"] = Labels.open(params["masks"]["path"], movie)
    if params.get("corrections"):
        inputs["corrections"] = read_corrections(params["corrections"]["path"])
    return Run(
        params=StageParams.of(params.get("sections", {})),
        threads=snakemake.threads,
        work=Path(snakemake.log[0]).parents[1],
        stored=ORDER[: ORDER.index(stage)],
        **inputs,
    )
