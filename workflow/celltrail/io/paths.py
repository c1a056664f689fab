"""Where the workflow's own files are, and how outputs reach the disk whole and spare the inputs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from celltrail.core.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]


def bundled(name: str) -> Path:
    """The Snakefile, config.yaml or models/, in a checkout or in an installed wheel."""
    installed = PACKAGE / "bundle"
    return (installed if installed.is_dir() else PACKAGE.parents[1]) / name


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(target: str | Path) -> Iterator[Path]:
    """A path to write a file or folder at, which becomes `target` only if the block succeeds."""
    target = Path(target)
    partial = target.with_name(f".partial-{target.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    remove(partial)
    try:
        yield partial
        if target.is_dir():  # a file is replaced in one step
            remove(target)
        partial.replace(target)
    finally:
        remove(partial)


def protect(movie: str, inputs: list[tuple[str, str]], outputs: list[Path]) -> None:
    """Refuse a run that would write into one of the inputs, (key, path), or replace one."""
    written = [os.path.join(os.path.realpath(output), "") for output in outputs]
    for key, path in inputs:
        real = os.path.join(os.path.realpath(path), "")
        if any(real.startswith(output) or output.startswith(real) for output in written):
            raise InputError(
                f"`{movie}` would write into its own `{key}`, {path}. "
                "Move or copy that elsewhere, or choose another folder for the results."
            )
