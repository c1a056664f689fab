"""The zarr stores between stages. Each has one writer, and appears whole or not at all."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, is_dataclass
from math import prod
from pathlib import Path
from typing import Any, get_origin

import numpy as np

from celltrail.core.frames import Frame, Frames
from celltrail.core.geometry import Geometry, Window
from celltrail.core.params import PreprocessParams
from celltrail.io.arrays import ABOUT, Array, describe
from celltrail.io.paths import atomic

CHUNK = 1 << 21
"""Bytes. An array is written and read about this much at a time."""


class _Writer:
    """Gathers rows until they fill a chunk. `tile` is a chunk's shape past the first axis."""

    def __init__(self, folder: Path, like: np.ndarray, tile: list[int] | None = None) -> None:
        tile = [max(side, 1) for side in tile or like.shape[1:]]
        depth = max(1, CHUNK // (like.itemsize * prod(like.shape[1:]) or 1))
        folder.mkdir()
        self.array = Array(folder, like.dtype.name, [0, *like.shape[1:]], [depth, *tile])
        self.pending: list[np.ndarray] = []
        self.lengths: list[int] = []
        self.held = 0

    def add(self, rows: np.ndarray) -> None:
        self.pending.append(rows)
        self.lengths.append(len(rows))
        self.held += len(rows)
        if self.held >= (depth := self.array.chunks[0]):
            rows = np.concatenate(self.pending) if len(self.pending) > 1 else rows
            self.held %= depth
            for first in range(0, len(rows) - self.held, depth):
                self.array.append(rows[first : first + depth])
            self.pending = [rows[len(rows) - self.held :]] if self.held else []

    def close(self) -> dict[str, Any]:
        if not self.array.shape[0]:
            self.array.chunks[0] = max(self.held, 1)
        if self.held:
            self.array.append(np.concatenate(self.pending))
        return self.array.close()


def _slices(array: Array, lengths: list[int]) -> Iterator[np.ndarray]:
    """That many rows at a time, reading each chunk once."""
    depth = done = array.chunks[0]
    rows = array[:depth,]
    for length in lengths:
        if (lacking := length - len(rows)) > 0:
            stop = done + lacking + -lacking % depth
            rows, done = np.concatenate([rows, array[done:stop,]]), stop
        part, rows = rows[:length], rows[length:]
        yield part


def _flatten(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(inner, f"{name}{key}.")
    else:
        yield name[:-1], value


def _rebuild(kind: Any, flat: dict[str, Any], name: str = "") -> Any:
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{f.name: _rebuild(f.type, flat, f"{name}{f.name}.") for f in fields(kind)})
    if get_origin(kind) is dict:
        return {key[len(name) :]: value for key, value in flat.items() if key.startswith(name)}
    return flat[name[:-1]]


def write(path: str | Path, records: Iterable[Any], **attributes: Any) -> None:
    """Store dataclasses of numbers, arrays and tables.

    Each array field is a zarr array, named like `cells.masks.runs`, that has the records' rows end
    to end. The group's attribute `lengths` has each record's number of rows in each array, `texts`
    the arrays of words, and `values` the fields that are not arrays.
    """
    with atomic(path) as partial:
        partial.mkdir()
        writers: dict[str, _Writer] = {}
        plain: dict[str, dict[str, list[Any]]] = {"values": {}, "texts": {}}
        for record in records:
            for name, value in _flatten(record):
                if not isinstance(value, np.ndarray) or value.dtype.kind == "U":
                    kind = "texts" if isinstance(value, np.ndarray) else "values"
                    plain[kind].setdefault(name, []).append(np.asarray(value).tolist())
                    continue
                if name not in writers:
                    writers[name] = _Writer(partial / name, value)
                writers[name].add(value)
        attributes |= {
            "order": [name for name, _ in _flatten(record)] if writers else [],
            "arrays": {name: writer.close() for name, writer in writers.items()},
            "lengths": {name: writer.lengths for name, writer in writers.items()},
        }
        describe(partial, "group", attributes=attributes | plain)


def attributes(path: str | Path) -> dict[str, Any]:
    return json.loads(Path(path, ABOUT).read_bytes())["attributes"]


def read[T](path: str | Path, kind: type[T]) -> Iterator[T]:
    about = attributes(path)
    columns = about["values"] | {
        name: _slices(Array(Path(path, name), **array), about["lengths"][name])
        for name, array in about["arrays"].items()
    }
    columns |= {
        name: [np.array(words, str) for words in each] for name, each in about["texts"].items()
    }
    for record in zip(*(columns[name] for name in about["order"]), strict=True):
        yield _rebuild(kind, dict(zip(about["order"], record, strict=True)))


def read_one[T](path: str | Path, kind: type[T]) -> T:
    return next(read(path, kind))


def write_frames(path: str | Path, frames: Iterable[Frame], pixels: bool, **about: Any) -> None:
    """`about` are the fields of `Frames` that the frames do not hold. With `pixels`, the images are
    one array (t, [z,] y, x), so that a job can read its region alone."""
    shape = about["geometry"].resampled
    tile = list(map(min, shape, (1280, 1280) if len(shape) == 2 else (32, 256, 256)))
    with atomic(path) as partial:
        partial.mkdir()
        images = (
            _Writer(partial / "image", np.zeros((0, *shape), np.int8), tile) if pixels else None
        )
        usable, jolts = [], []
        for frame in frames:
            usable.append(frame.usable)
            jolts.append(frame.jolt.tolist())
            if images:
                images.add(frame.image[None])
        about |= {key: asdict(about[key]) for key in ("geometry", "window", "params")}
        about |= {"usable": usable, "jolts": jolts, "images": images and images.close()}
        describe(partial, "group", attributes=about)


def read_frames(path: str | Path) -> Frames:
    """Its `images` are None if they were not stored."""
    about = attributes(path)
    about |= {
        "geometry": Geometry(**about["geometry"]),
        "window": Window(**about["window"]),
        "params": PreprocessParams(**about["params"]),
        "images": about["images"] and Array(Path(path, "image"), **about["images"]),
        "usable": np.array(about["usable"], bool),
        "jolts": np.array(about["jolts"], float),
    }
    return Frames(**about)
