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


def _czi_scene(file: Any, scene: Any) -> RawArray:
    from czifile import CziImage

    # czifile's own selection looks at every tile of the scene for each plane that is read.
    tiles: dict[tuple[int, ...], list[Any]] = {}
    corner = dict(zip(scene.dims, scene.start, strict=True))
    for tile in scene.directory_entries:
        place = {axis: at - corner[axis] for axis, at in zip(tile.dims, tile.start, strict=True)}
        if not any(at for axis, at in place.items() if axis not in "TCZYX"):
            tiles.setdefault(tuple(place.get(axis, 0) for axis in "TCZ"), []).append(tile)
    sizes = [scene.sizes.get(axis, 1) for axis in "TCZ"]
    planes = np.arange(prod(sizes)).reshape(sizes)

    def read(plane: int, index: Index) -> np.ndarray:
        if not (own := tiles.get(tuple(map(int, np.unravel_index(plane, sizes))))):
            return np.zeros(like.shape, like.dtype)[index]  # a channel that was taken less often
        with _LOCK:
            image = CziImage(file, tuple(own), roi=scene.bbox, pixeltype=scene.pixeltype)
            return image.asarray(maxworkers=1).reshape(like.shape)[index]

    def times() -> list[float]:
        stamps: dict[int, float] = {}
        for (t, *_), (tile, *_) in sorted(tiles.items()):
            if t in stamps:
                continue
            with _LOCK:
                xml = tile.read_segment_data(file).metadata()
            # Not czifile's `datetime`, which drops the time zone, so that summer time would jump.
            if xml and (taken := ElementTree.fromstring(xml).findtext(".//AcquisitionTime")):
                stamps[t] = datetime.fromisoformat(taken).timestamp()
        return list(stamps.values())

    like = RawArray("YXS", scene.shape[-3:], scene.dtype, partial(read, 0), times=times)
    return like.stacked("TCZ", planes, read)


def _czi(path: Path) -> list[RawArray]:
    from czifile import CziFile

    file = CziFile(path, squeeze=False)
    about = ElementTree.fromstring(file.metadata() or "<ImageDocument/>")
    names = {int(s.get("Index", -1)): s.get("Name", "") for s in about.iterfind(".//Scenes/Scene")}
    steps = {
        axis: about.findtext(f".//Scaling/Items/Distance[@Id='{axis}']/Value") for axis in "XYZ"
    }
    found = []
    for number, scene in file.scenes.items():
        source = _czi_scene(file, scene)
        x, y, source.z_step = (source.converted(steps[axis], "m", MICROMETRES) for axis in "XYZ")
        source.pixel_size = (y, x)
        source.name = names.get(number, "") if scene.scene_indices else ""
        source.channels = [
            channel.get("Name", "") for channel in about.iterfind(".//Dimensions/Channels/Channel")
        ]
        source.frame_interval = source.converted(
            about.findtext(".//Dimensions/T/Positions/Interval/Increment"), "s", SECONDS
        )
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
