"""The zarr stores between stages. Each has one writer, and appears whole or not at all."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, is_dataclass
from math import prod
from pathlib import Path
from typing import Any, TypeVar, get_origin

import numpy as np
import zarr
from zarr.codecs import BloscCodec, TransposeCodec

from celltrail.core.frames import Frame, Frames
from celltrail.core.geometry import Geometry, Window
from celltrail.io.paths import atomic

T = TypeVar("T")
CHUNK = 1 << 21
"""Bytes. An array is written and read about this much at a time."""


def _create(
    path: Path, like: np.ndarray, shape: list[int], chunks: list[int], **options: Any
) -> Any:
    is_text = like.dtype.kind == "U"
    return zarr.create_array(
        path,
        shape=shape,
        chunks=tuple(chunks),
        dtype=str if is_text else like.dtype,
        compressors=BloscCodec(cname="zstd", clevel=1, shuffle="shuffle"),
        config={"write_empty_chunks": True},  # spares a pass over each chunk
        **options,
    )


class _Writer:
    """Of an array that grows along its first axis."""

    def __init__(self, path: Path) -> None:
        self.path, self.array = path, None
        self.pending: list[np.ndarray] = []
        self.lengths: list[int] = []
        self.held = 0

    def add(self, rows: np.ndarray) -> None:
        self.pending.append(rows)
        self.lengths.append(len(rows))
        self.held += rows.nbytes
        if self.held >= CHUNK:
            self.flush(last=False)

    def flush(self, last: bool) -> None:
        rows = np.concatenate(self.pending)
        if self.array is None:
            depth = int(
                np.clip(CHUNK // (rows.itemsize * prod(rows.shape[1:])), 1, max(len(rows), 1))
            )
            # A narrow table compresses far better column by column.
            narrow = (
                [TransposeCodec(order=(1, 0))] if rows.ndim == 2 and rows.shape[1] <= 16 else []
            )
            shape = [len(rows) * last, *rows.shape[1:]]
            self.array = _create(self.path, rows, shape, [depth, *rows.shape[1:]], filters=narrow)
            if last:
                self.array[:] = rows
                return
        whole = len(rows) if last else len(rows) - len(rows) % self.array.chunks[0]
        self.array.append(rows[:whole])
        self.pending, self.held = [rows[whole:]], rows[whole:].nbytes


def _slices(path: Path, lengths: list[int]) -> Iterator[np.ndarray]:
    """That many rows at a time, reading each chunk once."""
    array: Any = zarr.open_array(path, mode="r", zarr_format=3)
    depth = done = array.chunks[0]
    rows = array[:depth]
    for length in lengths:
        if (lacking := length - len(rows)) > 0:
            stop = done + lacking + -lacking % depth
            rows, done = np.concatenate([rows, array[done:stop]]), stop
        part, rows = rows[:length], rows[length:]
        yield np.array(part.tolist(), str) if part.dtype.kind == "T" else np.ascontiguousarray(part)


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
    to end. The group's attribute `lengths` has each record's number of rows in each array, and
    `values` the fields that are not arrays.
    """
    with atomic(path) as partial:
        writers: dict[str, _Writer] = {}
        values: dict[str, list[Any]] = {}
        for record in records:
            for name, value in _flatten(record):
                if isinstance(value, np.ndarray):
                    writers.setdefault(name, _Writer(partial / name)).add(value)
                else:
                    values.setdefault(name, []).append(np.asarray(value).tolist())
        for writer in writers.values():
            writer.flush(last=True)
        lengths = {name: writer.lengths for name, writer in writers.items()}
        zarr.create_group(partial, attributes=attributes | {"lengths": lengths, "values": values})


def attributes(path: str | Path) -> dict[str, Any]:
    return dict(zarr.open_group(path, mode="r", zarr_format=3).attrs)


def read(path: str | Path, kind: type[T]) -> Iterator[T]:
    about = attributes(path)
    columns = {name: _slices(Path(path, name), n) for name, n in about["lengths"].items()}
    columns |= about["values"]
    for record in zip(*columns.values(), strict=True):
        yield _rebuild(kind, dict(zip(columns, record, strict=True)))


def read_one(path: str | Path, kind: type[T]) -> T:
    return next(read(path, kind))


def write_frames(path: str | Path, frames: Iterable[Frame], count: int, **about: Any) -> None:
    """`about` are the fields of `Frames` that the frames do not hold. The images are one array
    (t, [z,] y, x), so that a job can read its region alone."""
    shape = about["geometry"].resampled
    with atomic(path) as partial:
        chunk = list(map(min, shape, (1280, 1280) if len(shape) == 2 else (32, 256, 256)))
        depth = int(np.clip(CHUNK // prod(chunk), 1, count if len(shape) == 2 else 1))
        images = _create(
            partial / "image",
            np.zeros(0, np.int8),
            [count, *shape],
            [depth, *chunk],
            dimension_names=["t", *"zyx"[-len(shape) :]],
        )
        usable, jolts, pending = [], [], []
        for frame in frames:
            usable.append(frame.usable)
            jolts.append(frame.jolt.tolist())
            pending.append(frame.image)
            if len(pending) == depth or len(usable) == count:
                images[len(usable) - len(pending) : len(usable)] = np.stack(pending)
                pending = []
        about |= {key: asdict(about[key]) for key in ("geometry", "window")}
        zarr.create_group(partial, attributes=about | {"usable": usable, "jolts": jolts})


def read_frames(path: str | Path) -> Frames:
    about = attributes(path)
    about |= {
        "geometry": Geometry(**about["geometry"]),
        "window": Window(**about["window"]),
        "images": zarr.open_array(Path(path, "image"), mode="r", zarr_format=3),
        "usable": np.array(about["usable"], bool),
        "jolts": np.array(about["jolts"], float),
    }
    return Frames(**about)
