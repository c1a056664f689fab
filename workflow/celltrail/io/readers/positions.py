"""The positions that a path holds: each is a movie."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from celltrail.core.errors import InputError, reading
from celltrail.io import formats
from celltrail.io.readers import files, folder, ome_zarr
from celltrail.io.readers.folder import Positions
from celltrail.io.readers.remembered import remembered


def label_folder(path: str | Path) -> Path:
    """The folder that holds the images, where `path` is a challenge's or celltrail's folder above it."""
    path = Path(path)
    return next(
        (path / inner for inner in ("SEG", "ctc", "masks") if (path / inner).is_dir()), path
    )


def positions(path: str | Path, names: str | None = None, drawn: bool = False) -> Positions:
    """Their names differ, and none is a plain number, which would be taken for a count."""
    return remembered(_positions, Path(path), names, drawn)


def _positions(path: Path, names: str | None, drawn: bool) -> Positions:
    path = label_folder(path) if drawn else path
    with reading(path):
        if formats.is_pattern(path) or (path.is_dir() and not formats.is_zarr(path)):
            found = folder.positions(path, names, drawn)
        elif names:
            raise InputError(f"`names` is for a folder of files, which {path} is not.")
        else:
            sources = ome_zarr.sources(path) if path.is_dir() else files.sources(path)
            found = [(source.name, partial(replace, source)) for source in sources]
    counts = Counter(name.casefold() for name, _ in found)
    if max(counts.values()) > 1 or (len(found) > 1 and "" in counts):
        return [(f"{name}_p{i}".lstrip("_"), opener) for i, (name, opener) in enumerate(found)]
    return [("p" * name.isdigit() + name, opener) for name, opener in found]


def chosen(found: Positions, position: int | str | None, where: object) -> int:
    """A position's place in the list, from its number or its name."""
    names = [name.casefold() for name, _ in found]
    listed = ", ".join(name for name, _ in found[:6]) + " and more" * (len(found) > 6)
    if position is None and len(found) > 1:
        raise InputError(
            f"{where} has {len(found)} positions ({listed}). Choose one with `position`."
        )
    if (wanted := str(position or 0).removeprefix("'").casefold()) in names:
        return names.index(wanted)
    if wanted.isdigit() and int(wanted) < len(found):
        return int(wanted)
    raise InputError(
        f"{where} has {len(found)} positions{f' ({listed})' * bool(listed)}, counted from 0, and no position {position}."
    )
