"""Notice changes to the user's files, without reading them."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from celltrail.io import formats

CLUTTER = ("thumbs.db", "desktop.ini", ".ds_store", ".snakemake_timestamp")


def _files(folder: Path) -> list[Path]:
    """All of a zarr store. Elsewhere, notes kept among the frames are no reason to run again."""
    endings = "" if formats.is_zarr(folder) else (*formats.IMAGES, "_track.txt")
    return sorted(
        Path(top, name)
        for top, _, names in os.walk(folder, followlinks=True)
        for name in names
        if name.lower().endswith(endings) and name.lower() not in CLUTTER and name[:2] != "._"
    )


def fingerprint(path: str | Path) -> str:
    """Changes when a file at or under `path` is edited, added or removed."""
    path, digest = Path(path), hashlib.sha256()
    for file in [path] if path.is_file() else _files(path):
        with suppress(FileNotFoundError):  # a broken link, which its reader will name
            status = file.stat()
            line = f"{file.relative_to(path)} {status.st_size} {status.st_mtime_ns}\n"
            digest.update(os.fsencode(line))
    return digest.hexdigest()[:16]
