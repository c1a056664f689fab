"""Nikon's ND2, Zeiss's CZI and Leica's LIF."""

import weakref
from datetime import datetime
from functools import partial
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any
from xml.etree import ElementTree

import numpy as np

from celltrail.core.errors import InputError
from celltrail.io.readers.raw import MICROMETRES, SECONDS, Index, RawArray, by_position

_LOCK = Lock()
"""These readers seek in one open file."""


def _first_planes(axes: str, planes: np.ndarray) -> list[int]:
    """Of each frame, from plane numbers laid out along `axes`."""
    return np.ravel(planes[tuple(slice(None) if axis == "T" else 0 for axis in axes)]).tolist()


def _nd2(path: Path) -> list[RawArray]:
    from nd2 import ND2File

    with ND2File(path) as file:
        sizes, dtype, count = dict(file.sizes), file.dtype, file.attributes.sequenceCount
        channels = file.metadata.channels or []
        loops: dict[str, Any] = {loop.type: loop.parameters for loop in file.experiment}
        is_legacy = file.is_legacy
    inner = "".join(axis for axis in sizes if axis in "CYXS")
    axes = "".join(axis if axis in "TPZ" else "Q" for axis in sizes if axis not in inner)
    planes = np.arange(prod(shape := list(sizes.values())[: len(axes)])).reshape(shape)

    def read(plane: int, index: Index) -> np.ndarray:
        with _LOCK:
            if file.closed:
                file.open()
                weakref.finalize(like, file.close)
            return np.array(file.read_frame(plane).reshape(like.shape)[index])

    def times(numbers: list[int]) -> list[float]:
        with ND2File(path) as again:
            about: list[Any] = [again.frame_metadata(i) for i in numbers if i < count]
        return [frame.channels[0].time.relativeTimeMs / 1000 for frame in about]

    like = RawArray(inner, tuple(sizes[axis] for axis in inner), dtype, partial(read, 0))
    like.channels = [channel.channel.name for channel in channels]
    if channels:
        volume = channels[0].volume
        x, y, like.z_step = (
            step if known else None
            for step, known in zip(volume.axesCalibration, volume.axesCalibrated, strict=True)
        )
        like.pixel_size = (y, x)
    if "TimeLoop" in loops:
        like.frame_interval = loops["TimeLoop"].periodMs / 1000 or None
    found, points = [], loops["XYPosLoop"].points if "XYPosLoop" in loops else []
    for i, own in enumerate(by_position(axes, planes)):
        source = like.stacked(axes.replace("P", ""), own, read)
        source.name = (points[i].name or "") if i < len(points) else ""
        if "T" in axes and not is_legacy:
            source.times = partial(times, _first_planes(axes.replace("P", ""), own))
        found.append(source.taken(np.asarray(own < count), path))
    return found


def _czi_times(path: Path, plane: dict[str, int]) -> list[float]:
    from aicspylibczi import CziFile

    stamps: dict[int, float] = {}
    for place, xml in CziFile(path).read_subblock_metadata(**plane):
        if xml and (taken := ElementTree.fromstring(xml).findtext(".//AcquisitionTime")):
            stamps.setdefault(place.get("T", 0), datetime.fromisoformat(taken).timestamp())
    return [stamps[t] for t in sorted(stamps)]


def _czi(path: Path) -> list[RawArray]:
    from pylibCZIrw.czi import CziReader

    file = CziReader(str(path))
    about, bounds = ElementTree.fromstring(file.raw_metadata), file.total_bounding_box
    firsts, stops = np.array([bounds.get(axis, (0, 1)) for axis in "TCZ"]).T
    planes = np.arange(prod(stops - firsts)).reshape(stops - firsts)
    boxes = file.scenes_bounding_rectangle_no_pyramid or {
        None: file.total_bounding_rectangle_no_pyramid
    }
    names = {int(s.get("Index", -1)): s.get("Name", "") for s in about.iterfind(".//Scenes/Scene")}
    steps = {
        axis: about.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") for axis in "XYZ"
    }

    def read(scene: int | None, box: Any, plane: int, index: Index) -> np.ndarray:
        place = (firsts + np.unravel_index(plane, planes.shape)).tolist()
        with _LOCK:
            pixels = file.read(box, dict(zip("TCZ", place, strict=True)), scene)
        return pixels[..., ::-1][index]  # colour comes as blue, green, red

    found = []
    for scene, box in boxes.items():
        corner = read(scene, (box.x, box.y, 1, 1), 0, ())
        shape = (box.h, box.w, corner.shape[2])
        like = RawArray("YXS", shape, corner.dtype, partial(read, scene, box, 0))
        source = like.stacked("TCZ", planes, partial(read, scene, box))
        x, y, source.z_step = (source.converted(steps[axis], "m", MICROMETRES) for axis in "XYZ")
        source.pixel_size, source.name = (y, x), names.get(scene, "") if scene is not None else ""
        source.channels = [
            channel.get("Name", "") for channel in about.iterfind(".//Dimensions/Channels/Channel")
        ]
        source.frame_interval = source.converted(
            about.findtext(".//Dimensions/T/Positions/Interval/Increment"), "s", SECONDS
        )
        one = {"C": int(firsts[1])} | ({} if scene is None else {"S": scene})
        source.times = partial(_czi_times, path, one)
        found.append(source)
    return found


def _lif_image(image: Any, path: Path) -> list[RawArray]:
    sizes = {axis: size for axis, size in image.sizes.items() if axis not in "YXS"}
    inner = "".join(axis for axis in image.sizes if axis not in sizes)
    axes = "".join(axis if axis in "TZC" else "P" if axis == "M" else "Q" for axis in sizes)
    planes = np.arange(prod(sizes.values())).reshape(list(sizes.values()))

    def read(plane: int, index: Index) -> np.ndarray:
        place = map(int, np.unravel_index(plane, planes.shape))
        with _LOCK:
            return image.frame(**dict(zip(sizes, place, strict=True)))[index]

    def step(axis: str) -> float | None:
        places = image.coords.get(axis, [])
        return float(abs(places[1] - places[0])) if len(places) > 1 else None

    like = RawArray(inner, image.shape[len(sizes) :], image.dtype, partial(read, 0))
    x, y, like.z_step = (like.converted(step(axis), "m", MICROMETRES) for axis in "XYZ")
    like.pixel_size, like.frame_interval = (y, x), step("T")
    stamps, block = image.timestamps, image.memory_block
    stored = (path.stat().st_size - block.offset, block.size)
    if stored[0] < stored[1]:
        raise InputError(f"{path} is truncated or damaged. Copy it again.")
    found = []
    for i, own in enumerate(by_position(axes, planes)):
        source = like.stacked(axes.replace("P", ""), own, read)
        source.name = image.name + f"_m{i}" * ("P" in axes)
        if "T" in axes and stamps is not None and len(stamps) == planes.size:
            taken = stamps[_first_planes(axes.replace("P", ""), own)] - stamps[0]
            source.times = (taken / np.timedelta64(1, "s")).tolist
        found.append(source.taken(np.asarray(own < block.size * planes.size // image.nbytes), path))
    return found


def _lif(path: Path) -> list[RawArray]:
    from liffile import LifFile

    images = [image for image in LifFile(path).images if {"Y", "X"} <= set(image.sizes)]
    # A project also holds the snapshots that were taken while setting up.
    movies = [image for image in images if "T" in image.sizes] or images
    return [source for image in movies if not image.is_flim for source in _lif_image(image, path)]


def sources(path: Path) -> list[RawArray]:
    try:
        return {".nd2": _nd2, ".czi": _czi, ".lif": _lif}[path.suffix.lower()](path)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{path} needs the vendor readers. In celltrail\'s folder: pip install ".[vendor]"'
        ) from error
