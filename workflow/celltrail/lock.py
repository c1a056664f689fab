"""One run at a time in a folder. The system drops this lock when its process dies, however it dies."""

import fcntl
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TextIO

from celltrail.errors import InputError


@cache
def _hold(folder: Path) -> TextIO:
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / "celltrail.lock").open("w")
    with suppress(OSError):  # some cluster disks have no locks
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(
                f"Another run is going on in {folder.parent}. Wait for it, or stop it."
            ) from error
    return file


def acquire(folder: Path) -> None:
    """Until this process ends."""
    _hold(folder.resolve())
