"""Where the workflow's own files are, and how outputs reach the disk whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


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
        remove(target)
        partial.replace(target)
    finally:
        remove(partial)
