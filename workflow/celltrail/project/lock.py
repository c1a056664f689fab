"""Locks that the system drops when their process dies, however it dies."""

from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from celltrail.core.errors import InputError


@cache
def hold(file: Path, wait: bool) -> BaseFileLock:
    """Until this process ends. Raises `Timeout` if another has it and `wait` is off."""
    lock = FileLock(file, blocking=wait, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise
    except OSError:
        pass  # some cluster disks have no locks
    return lock


def acquire(folder: Path) -> None:
    """One run at a time in the folder above this one."""
    try:
        hold(folder.resolve() / "celltrail.lock", wait=False)
    except Timeout as error:
        raise InputError(
            f"Another run is going on in {folder.resolve().parent}. Wait for it, or stop it."
        ) from error
