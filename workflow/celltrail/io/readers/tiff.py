"""TIFF files: plain, ImageJ, OME and BigTIFF."""

import logging
from collections.abc import Callable
from functools import cache, partial
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from celltrail.core.errors import InputError
from celltrail.io.readers.raw import MICROMETRES, SECONDS, Index, RawArray, converted


class _Complaints(logging.Handler):
    """tifffile logs a broken file's faults and carries on with the pages that it could find."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.faults: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR or "missing" in record.getMessage().lower():
            self.faults.append(record.getMessage())


def _verify(path: Path) -> None:
    complaints = _Complaints()
    tifffile.logger().addHandler(complaints)
    try:
        with tifffile.TiffFile(path) as file:
            whole = len(file.pages) > 0
            for series in file.series:
                if series.dataoffset is not None:
                    whole &= series.dataoffset + series.nbytes <= file.filehandle.size
                    continue
                for page in series.pages:
                    if page is None or page.keyframe is None:
                        whole = False
                        break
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


def _reader(path: Path, number: int, series: Any) -> Callable[[Index], np.ndarray]:
    """Reads only the pages, or the bytes, that an index needs."""
    shape, lock = series.shape, Lock()
    if len(series.pages) == 1 and not series.is_truncated and series.nbytes < 1 << 28:
        whole = cache(partial(tifffile.imread, path, series=number, maxworkers=1))
        return lambda index: whole()[index]
    if series.dataoffset is not None:
        dtype = series.dtype.newbyteorder(series.parent.byteorder)
        # Mapped anew for each frame, so that frames already read do not stay resident.
        return lambda index: np.array(
            np.memmap(path, dtype, "r", series.dataoffset, shape)[index], series.dtype
        )

    @cache
    def array() -> Any:
        import zarr

        return zarr.open_array(tifffile.imread(path, aszarr=True, series=number, level=0), mode="r")

    def read(index: Index) -> np.ndarray:
        with lock:
            return np.asarray(array()[index])

    return read


def _describe_imagej(source: RawArray, file: tifffile.TiffFile) -> None:
    about = file.imagej_metadata or {}
    x, y = (
        converted(r and 1 / r, about.get("unit"), MICROMETRES) for r in file.pages.first.resolution
    )
    source.pixel_size = (y, x)
    source.frame_interval = converted(about.get("finterval"), about.get("tunit", "sec"), SECONDS)


def _describe_ome(source: RawArray, image: ElementTree.Element) -> None:
    pixels = image.find("{*}Pixels")
    assert pixels is not None
    y, x = (
        converted(
            pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "µm"), MICROMETRES
        )
        for a in "YX"
    )
    source.pixel_size = (y, x)
    source.frame_interval = converted(
        pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"), SECONDS
    )
    planes = [
        p
        for p in pixels.findall("{*}Plane")
        if p.get("DeltaT") and p.get("TheZ") == p.get("TheC") == "0"
    ]
    if source.frame_interval is None and len(planes) > 1:
        step = np.median(np.diff(sorted(float(plane.attrib["DeltaT"]) for plane in planes)))
        source.frame_interval = converted(step, planes[0].get("DeltaTUnit", "s"), SECONDS)
    source.channels = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]


def sources(path: Path) -> list[RawArray]:
    with tifffile.TiffFile(path) as file:
        found = []
        for number, series in enumerate(file.series):
            # Colour planes stored one after another are how a stack of 3 or 4 frames often comes out.
            axes = (
                "QYX"
                if series.axes == "SYX"
                else "".join(a if a in "TZCSYXRP" else "Q" for a in series.axes)
            )
            read = _reader(path, number, series)
            found.append(
                RawArray(
                    axes.replace("R", "P"),
                    series.shape,
                    series.dtype,
                    read,
                    verify=partial(_verify, path),
                )
            )
        if not found:
            _verify(path)
        if file.is_ome and file.ome_metadata:
            images = ElementTree.fromstring(file.ome_metadata).findall("{*}Image")
            for source, image in zip(found, images, strict=False):
                _describe_ome(source, image)
        elif file.is_imagej:
            _describe_imagej(found[0], file)
        elif len(found) > 1 and all(source.axes in ("YX", "YXS") for source in found):
            return [_appended(path, found)]
    return found


def _appended(path: Path, frames: list[RawArray]) -> RawArray:
    """A file that was written a frame at a time."""
    first = frames[0]
    if odd := [frame for frame in frames if frame.shape != first.shape]:
        raise InputError(
            f"{path} holds frames of different sizes: {first.shape} and {odd[0].shape}."
        )
    return RawArray.stacked(
        first, len(frames), lambda t: tifffile.imread(path, key=t), first.verify
    )
