"""Locks that the system drops when their process dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from celltrail.core.errors import InputError


def _taken(file: Path, wait: bool) -> BaseFileLock:
    lock = FileLock(file, blocking=wait, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(poll_interval=0.005)
    except Timeout:
        raise
    except OSError:
        pass  # some cluster disks have no locks
    return lock


@cache
def _held(file: Path) -> BaseFileLock:
    """Until this process ends. Raises `Timeout` if another has it."""
    return _taken(file, wait=False)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    lock = _taken(file, wait=True)
    try:
        yield
    finally:
        lock.release()


def acquire(results: Path) -> None:
    """One run at a time into this results folder."""
    try:
        _held(results.resolve() / ".record" / "running")
    except Timeout as error:
        raise InputError(
            f"Another run is going on in {results.resolve()}. Wait for it, or stop it."
        ) from error
