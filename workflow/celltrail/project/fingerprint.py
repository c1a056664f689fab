"""Notice changes to files: by their sizes and dates, which is quick, or by their content."""

import glob
import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from celltrail.io import formats

CLUTTER = ("thumbs.db", "desktop.ini", ".ds_store", ".snakemake_timestamp")


def hashed(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:16]


def files_under(path: Path, endings: str | tuple[str, ...] = "") -> list[Path]:
    if path.is_file():
        return [path]
    return sorted(
        Path(top, name)
        for top, _, names in os.walk(path, followlinks=True)
        for name in names
        if name.lower().endswith(endings) and name.lower() not in CLUTTER and name[:2] != "._"
    )


def _inputs(path: str | Path) -> list[Path]:
    """All of a zarr store. Elsewhere, notes kept among the frames are no reason to run again."""
    if formats.is_pattern(path):
        return sorted(map(Path, glob.glob(str(path))))
    path = Path(path)
    return files_under(path, "" if formats.is_zarr(path) else (*formats.READ, "_track.txt"))


def fingerprint(*paths: str | Path) -> str:
    """Changes when a file at or under these paths is edited, added or removed."""
    lines = []
    for path in paths:
        for file in _inputs(path):
            with suppress(FileNotFoundError):  # a broken link, which its reader will name
                status = file.stat()
                lines.append((file.name, status.st_size, status.st_mtime_ns))
    return hashed(lines)


def content(path: str | Path) -> str:
    """Unlike the fingerprint, the same for a copy."""
    named = Path(path).is_dir()
    return hashed([(file.name * named, digest(file)) for file in _inputs(path) if file.is_file()])
