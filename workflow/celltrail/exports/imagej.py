"""The movie as ImageJ must open it for TrackMate, which draws by the image's own axes and pixel size."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from imagecodecs import zlibng_encode

from celltrail.io.readers.movie import Movie

TYPES = (np.uint8, np.uint16, np.float32)
MAX_COMPRESSED = 3.5e9
"""Bytes. ImageJ reads a larger file only if it is not compressed."""


def _z_step(movie: Movie) -> float:
    return movie.spacing[0] * (movie.pixel_size or 1)


def opens_rightly(movie: Movie) -> bool:
    """Whether the movie's own file will do."""
    path = Path(movie.where)
    if not path.is_file() or path.suffix.lower() not in (".tif", ".tiff") or movie.drawn:
        return False
    with tifffile.TiffFile(path) as file:
        series, page = file.series[0], file.pages.first
        about = file.imagej_metadata or {}
        spacing = about.get("spacing", 1) if "unit" in about else 1
        return (
            series.kind == "imagej"
            and not file.is_bigtiff
            and page.compression == tifffile.COMPRESSION.NONE
            and series.axes == movie.axes.replace("-", "")
            and series.axes.replace("C", "") == ("TZYX" if movie.depth.is_volume else "TYX")
            and (not movie.depth.is_volume or bool(np.isclose(spacing, _z_step(movie))))
            and bool(np.allclose(page.resolution, 1 / (movie.pixel_size or 1), rtol=1e-5))
        )


def write(path: Path, movie: Movie) -> None:
    """Of a part of the movie, the rest is black, so that frames and positions are those of the tables."""
    window, channels = movie.window, len(movie.channels)
    dtype = movie.planes(window.first).dtype
    dtype = dtype if dtype in TYPES else np.dtype(np.float32)
    *depth, height, width = window.whole
    shape = (window.first + movie.count, depth[0] if depth else 1, channels, height, width)
    is_part = bool(window.first) or movie.shape != list(window.whole)
    compress = (
        is_part
        and np.prod([movie.count, channels, *movie.shape], dtype=float) * dtype.itemsize
        < MAX_COMPRESSED
    )

    def packed(plane: np.ndarray) -> np.ndarray | bytes:
        return bytes(zlibng_encode(plane.tobytes(), level=1)) if compress else plane

    def planes() -> Iterator[Any]:
        yield from [packed(np.zeros((height, width), dtype))] * (window.first * shape[1] * channels)
        for t in range(window.first, shape[0]):
            for plane in chain(
                *movie.planes(t).reshape(channels, -1, height, width).swapaxes(0, 1)
            ):
                if is_part:
                    part, plane = movie.cropped(plane), np.zeros((height, width), dtype)
                    movie.cropped(plane)[:] = part
                yield packed(plane.astype(dtype, copy=False))

    units = {"unit": "um" if movie.pixel_size else "pixel", "spacing": _z_step(movie)}
    tifffile.imwrite(
        path,
        planes(),
        shape=shape,
        dtype=dtype,
        imagej=True,
        truncate=not compress and np.prod(shape, dtype=float) * dtype.itemsize > MAX_COMPRESSED,
        compression="zlib" if compress else None,
        rowsperstrip=shape[-2],
        photometric="minisblack",
        resolution=(1 / (movie.pixel_size or 1),) * 2,
        metadata={"axes": "TZCYX", "finterval": movie.frame_interval or 0, **units},
    )
