"""The pixels of TIFF files, which may be spread over several."""

import logging
import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import tifffile

from celltrail.core.errors import InputError
from celltrail.io.readers.raw import Index, RawArray, by_position
from celltrail.io.readers.tiff_tags import describe

# Or Python would print its warnings, of which we give those that matter in our own words.
tifffile.logger().addHandler(logging.NullHandler())


class _Complaints(logging.Handler):
    """tifffile logs a broken file's faults and carries on with the pages that it could find."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.faults: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        # Planes that a set lacks are counted in `sources`: its acquisition may have been stopped.
        if not re.search(r"> (OME series|MMStack is missing) ", message := record.getMessage()):
            self.faults.append(message)


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def _verify(path: Path) -> None:
    complaints = _Complaints()
    tifffile.logger().addHandler(complaints)
    try:
        with tifffile.TiffFile(path) as file:
            whole = len(file.pages) > 0
            every: Any = file.series
            for series in every:
                if series.dataoffset is not None:
                    whole &= series.dataoffset + series.nbytes <= series[0].parent.filehandle.size
                    continue
                for page in filter(None, series.pages):
                    ends = np.add(page.dataoffsets, page.databytecounts)
                    whole &= (
                        len(ends) == prod(page.keyframe.chunked)
                        and ends.max() <= page.parent.filehandle.size
                    )
                    if page.keyframe.compression == 1:
                        whole &= (
                            sum(page.databytecounts) * 8 >= page.size * page.keyframe.bitspersample
                        )
    finally:
        tifffile.logger().removeHandler(complaints)
    if complaints.faults or not whole:
        raise InputError(
            f"{path} is truncated or damaged: it holds fewer pixels than its header says. Copy it again."
        )


def read_image(path: Path) -> np.ndarray:
    """All of a file. A plain LZW image has hundreds of strips, which libtiff decodes in one call:
    sooner than tifffile does, and without holding up other threads."""
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if (
            page.compression == tifffile.COMPRESSION.LZW
            and page.photometric == tifffile.PHOTOMETRIC.MINISBLACK
            and page.bitspersample in (8, 16)
            and len(file.pages) == 1
            and len(file.series[0].shape) == 2
        ):
            from imagecodecs import tiff_decode

            return tiff_decode(path.read_bytes())
        return file.asarray(maxworkers=1)


@lru_cache(4)
def _held(read: Callable[[], np.ndarray]) -> np.ndarray:
    """Only the last few, since a process may go through a whole plate."""
    return read()


def _reader(path: Path, number: int, series: Any) -> Callable[[Index], np.ndarray]:
    """Reads only the pages, or the bytes, that an index needs."""
    shape, lock = series.shape, Lock()
    if len(series.pages) == 1 and not series.is_truncated and series.nbytes < 1 << 28:
        whole = partial(tifffile.imread, path, series=number, maxworkers=1)
        return lambda index: _held(whole)[index]
    if series.dataoffset is not None:
        holder = series[0].parent  # of a set of files, not always the one that was opened
        dtype, file = series.dtype.newbyteorder(holder.byteorder), holder.filehandle.path
        # Mapped anew for each frame, so that frames already read do not stay resident.
        return lambda index: np.array(
            np.memmap(file, dtype, "r", series.dataoffset, shape)[index], series.dtype
        )

    @cache
    def array() -> Any:
        import zarr

        return zarr.open_array(tifffile.imread(path, aszarr=True, series=number, level=0), mode="r")

    def read(index: Index) -> np.ndarray:
        with lock:
            return np.asarray(array()[index])

    return read


def _positions(path: Path, number: int, series: Any) -> list[tuple[RawArray, np.ndarray]]:
    """Each with the file that holds each of its planes, or an empty name, along its leading axes."""
    # Colour planes stored one after another are how a stack of 3 or 4 frames often comes out.
    letters = "QYX" if series.axes == "SYX" else series.axes.replace("R", "P")
    axes = "".join(a if a in "TZCSYXP" else "Q" for a in letters)
    source = RawArray(axes, series.shape, series.dtype, _reader(path, number, series))
    source.verify = cache(partial(_verify, path))
    leading = series.shape[: series.ndim - len(series.keyframe.shape)]
    if series.kind not in ("ome", "mmstack", "ndtiff") or len(series.pages) != prod(leading):
        return [(part, np.array(str(path))) for part in source.along("P")]
    files = np.array(["" if page is None else page.parent.filehandle.path for page in series.pages])
    return list(zip(source.along("P"), by_position(axes, files.reshape(leading)), strict=True))


def sources(path: Path) -> list[RawArray]:
    """The positions that begin in this file; or if it only continues some, those."""
    with tifffile.TiffFile(path) as file:
        found = [
            position
            for number, series in enumerate(file.series)
            if not (number and (file.is_lsm or series.keyframe.is_reduced))  # thumbnails
            for position in _positions(path, number, series)
        ]
        if not found:
            _verify(path)
        describe([source for source, _ in found], file)
        plain = not (file.is_ome or file.is_imagej)
    if plain and len(found) > 1 and all(source.axes in ("YX", "YXS") for source, _ in found):
        return [_appended(path, [source for source, _ in found])]
    begun, continued, own = list[RawArray](), list[RawArray](), path.resolve()
    for source, holders in found:
        names = dict.fromkeys(holders.ravel().tolist())
        source.files = [Path(name).resolve() for name in names if name]
        if own in source.files:
            (begun if source.files[0] == own else continued).append(
                source.taken(holders != "", path)
            )
    return begun or continued


def _appended(path: Path, frames: list[RawArray]) -> RawArray:
    """A file that was written a frame at a time."""
    first = frames[0]
    if odd := [frame for frame in frames if frame.shape != first.shape]:
        raise InputError(
            f"{path} holds frames of different sizes: {first.shape} and {odd[0].shape}."
        )
    return first.stacked(
        "T", np.arange(len(frames)), lambda t, index: tifffile.imread(path, key=t)[index]
    )
