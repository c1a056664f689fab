"""Which files of a folder, or of a pattern, are meant."""

import glob
import os
import re
from collections import Counter
from pathlib import Path

from celltrail.core.errors import InputError
from celltrail.io import formats
from celltrail.io.readers.names import GUID, natural

DEPTH = 3
"""Folders within folders that are looked into."""
BY_PRODUCTS = re.compile(r"_thumb|(_flows|_outlines|_cp_output|_dP)\.\w+$|^\.")
"""Of MetaMorph, Cellpose and macOS."""
OURS = ("results", "work", "celltrail-work")


def is_beside_movies(folder: Path) -> bool:
    """Labels or results."""
    name = formats.stem(folder).lower()
    return name.startswith(".") or name in OURS or name.endswith(formats.NOT_MOVIES)


def _images(folder: Path, depth: int, always: bool) -> list[Path]:
    entries = list(os.scandir(folder))
    found = [
        folder / entry.name
        for entry in entries
        if entry.name.lower().endswith(formats.READ)
        and not (BY_PRODUCTS.search(entry.name) or entry.is_dir())
    ]
    if depth and (always or len(found) < 2):
        inner = [folder / entry.name for entry in entries if entry.is_dir()]
        inner = [f for f in inner if not (is_beside_movies(f) or formats.is_zarr(f))]
        deeper = [file for f in inner for file in _images(f, depth - 1, always)]
        is_stray = not found or found[0].suffix.lower() in formats.PICTURES
        found += deeper if always or is_stray else []
    return found


def _kind(file: Path) -> str:
    suffix = file.suffix.lower()
    return ".tif" if suffix in formats.TIFFS else suffix.replace("jpeg", "jpg")


def listed(path: Path, masks: bool, deep: bool) -> tuple[Path, list[Path], list[Path]]:
    """The folder, its files of the commonest format in order, and its other images. Cellpose saves
    its masks beside the frames; `masks` says which of the two are wanted."""
    if formats.is_pattern(path):
        found = [Path(f) for f in glob.glob(str(path)) if not BY_PRODUCTS.search(Path(f).name)]
        root = Path(os.path.commonpath([file.parent for file in found] or [path.parent]))
    else:
        root, found = path, _images(path, DEPTH, deep)
    if not found:
        if root.is_dir() and (
            others := [f for f in sorted(root.iterdir()) if f.suffix.lower() in formats.NOT_READ]
        ):
            raise InputError(formats.not_read(others[0]))
        raise InputError(f"{path} holds no TIFF, PNG, JPEG, video, ND2, CZI or LIF files.")
    found = [file for file in found if file.stem.lower().endswith("_masks") == masks] or found
    kinds = Counter(map(_kind, found))
    # Where there are as many of each, pictures and videos were exported from the others.
    kind = max(kinds, key=lambda k: (kinds[k], k in formats.VENDOR, k == ".tif", k == ".png", k))
    found.sort(key=lambda file: natural(str(file)))
    return root, [f for f in found if _kind(f) == kind], [f for f in found if _kind(f) != kind]


def regular(files: list[Path]) -> list[Path]:
    """Without those whose name is like no other, such as overview.tif among the frames."""
    shapes = [
        re.sub(r"\d+|(?<![a-z])[a-p](?=\d)", "#", GUID.sub("", f.stem).lower()) for f in files
    ]
    counts = Counter(shapes)
    alike = [file for file, shape in zip(files, shapes, strict=True) if counts[shape] > 1]
    return alike or [file for file in files if re.search(r"\d", file.stem)] or files
