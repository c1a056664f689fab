"""Run one job: with its log, its lock, and a plain word if it fails."""

import errno
import resource
import sys
import time
import traceback
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from celltrail.core.errors import InputError
from celltrail.project.jobs import KEY, tell
from celltrail.project.lock import locked
from celltrail.project.work import work


def peak_megabytes() -> int:
    """Of this process, so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)


def perform(given: dict[str, Any], threads: int) -> bool:
    """Whether a job succeeded. Output goes to its log; a failure's cause also goes to the screen."""
    task, began = SimpleNamespace(**given, threads=threads), time.monotonic()
    (name, folder, _), log, key = task.job, Path(task.log), Path(task.output, KEY)
    who = f"{folder}: " * bool(folder)
    with ExitStack() as stack:
        stack.enter_context(suppress(OSError))  # of a log that cannot be finished either
        try:
            log.parent.mkdir(parents=True, exist_ok=True)
            # The same job of a run that was killed may still be going.
            stack.enter_context(locked(log.with_suffix(".lock")))
            stack.enter_context(redirect_stdout(stack.enter_context(log.open("a"))))
            print("started", flush=True)
            if is_store := "folder" not in given:
                key.unlink(missing_ok=True)
            work(task)
            if is_store:
                key.write_text(task.key)
            print(f"done in {time.monotonic() - began:.2f} s, {peak_megabytes()} MB")
            return True
        except InputError as error:
            tell(f"{who}{error}")
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                tell(f"{who}the disk is full. Free some space and run again.")
            else:
                tell(f"{who}{name} failed: {error!r}. Details are in {log.resolve()}")
                traceback.print_exc(file=sys.stdout)
    return False
