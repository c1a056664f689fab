"""Units, times and channel names, as each program that writes TIFF states them."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import tifffile

from celltrail.io.readers.raw import MICROMETRES, SECONDS, RawArray


def _imagej(source: RawArray, file: tifffile.TiffFile) -> None:
    about = file.imagej_metadata or {}
    unit = about.get("unit")
    x, y = (r and 1 / r for r in file.pages.first.resolution)
    source.pixel_size = (
        source.converted(y, about.get("yunit", unit), MICROMETRES),
        source.converted(x, unit, MICROMETRES),
    )
    source.z_step = source.converted(
        abs(about.get("spacing", 0)), about.get("zunit", unit), MICROMETRES
    )
    source.frame_interval = source.converted(
        about.get("finterval"), about.get("tunit", "sec"), SECONDS
    )


def _ome(source: RawArray, image: ElementTree.Element) -> None:
    pixels = image.find("{*}Pixels")
    assert pixels is not None
    source.z_step, y, x = (
        source.converted(
            pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "µm"), MICROMETRES
        )
        for a in "ZYX"
    )
    source.pixel_size = (y, x)
    source.frame_interval = source.converted(
        pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"), SECONDS
    )
    times = {
        int(plane.get("TheT", 0)): float(plane.attrib["DeltaT"])
        * (source.converted(1, plane.get("DeltaTUnit", "s"), SECONDS) or 0)
        for plane in pixels.findall("{*}Plane")
        if plane.get("DeltaT") and plane.get("TheZ") == plane.get("TheC") == "0"
    }
    source.times = lambda: [times[t] for t in sorted(times)]
    source.channels = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]


def _lsm(source: RawArray, about: dict[str, Any]) -> None:
    source.z_step, y, x = (
        source.converted(about.get(f"VoxelSize{a}"), "m", MICROMETRES) for a in "ZYX"
    )
    source.pixel_size, source.frame_interval = (y, x), about.get("TimeIntervall") or None
    source.times = lambda: about.get("TimeStamps", [])
    source.channels = list((about.get("ChannelColors") or {}).get("ColorNames", []))


def _micro_manager(source: RawArray, about: dict[str, Any]) -> None:
    """From a summary or a plane's tag, for what is not yet known."""
    size = about.get("PixelSize_um") or about.get("PixelSizeUm") or None
    source.pixel_size = source.pixel_size if source.pixel_size[1] else (size, size)
    source.z_step = source.z_step or abs(about.get("z-step_um") or 0) or None
    source.frame_interval = source.frame_interval or (about.get("Interval_ms") or 0) / 1000 or None
    source.channels = source.channels or list(about.get("ChNames", []))


def _ndtiff(source: RawArray, folder: Path, position: int) -> None:
    """Each plane's tags lie where the index says."""
    rows = list(tifffile.read_ndtiff_index(folder / "NDTiff.index"))
    places = list(dict.fromkeys(row[0].get("position") for row in rows))
    firsts: dict[Any, Any] = {}
    for row in rows:
        if row[0].get("position") == places[min(position, len(places) - 1)]:
            firsts.setdefault(row[0].get("time"), row)

    def tags(row: Any) -> dict[str, Any]:
        with (folder / row[1]).open("rb") as file:
            file.seek(row[7])
            return json.loads(file.read(row[8]))

    _micro_manager(source, tags(next(iter(firsts.values()))))
    source.times = lambda: [tags(row).get("ElapsedTime-ms", 0) / 1000 for row in firsts.values()]


def _metamorph(source: RawArray, file: tifffile.TiffFile) -> None:
    if file.is_metaseries:
        about = (file.metaseries_metadata or {}).get("PlaneInfo", {})
        keys = (
            "spatial-calibration-state",
            "spatial-calibration-units",
            "spatial-calibration-y",
            "spatial-calibration-x",
        )
    else:
        about = file.stk_metadata or {}
        keys = "SpatialCalibration", "CalibrationUnits", "YCalibration", "XCalibration"
    calibrated, unit, y, x = map(about.get, keys)
    if calibrated and calibrated != "off":
        source.pixel_size = (
            source.converted(y, unit, MICROMETRES),
            source.converted(x, unit, MICROMETRES),
        )


def _plane_tag(file: tifffile.TiffFile) -> dict[str, Any]:
    tag = file.pages.first.tags.valueof("MicroManagerMetadata")
    return tag if isinstance(tag, dict) else {}


def taken_at(path: Path) -> float | None:
    """Seconds, for a file that is one frame. TIFF's own date may be that of an export."""
    with tifffile.TiffFile(path) as file:
        if file.is_metaseries:
            taken = (
                (file.metaseries_metadata or {}).get("PlaneInfo", {}).get("acquisition-time-local")
            )
            return (taken - datetime(1970, 1, 1)).total_seconds() if taken else None
        elapsed = _plane_tag(file).get("ElapsedTime-ms")
        return None if elapsed is None else float(elapsed) / 1000


def describe(sources: Sequence[RawArray], file: tifffile.TiffFile) -> None:
    """`sources` are all positions that the file describes, in its order."""
    if file.is_ome and file.ome_metadata:
        tree = ElementTree.fromstring(file.ome_metadata)
        in_set = len({uuid.get("FileName") for uuid in tree.iterfind(".//{*}UUID")}) > 1
        for source, image in zip(sources, tree.findall("{*}Image"), strict=False):
            _ome(source, image)
            source.in_set = in_set
    for position, source in enumerate(sources):
        if file.is_lsm:
            _lsm(source, file.lsm_metadata or {})
        elif file.is_metaseries or file.is_stk:
            _metamorph(source, file)
        elif file.is_imagej and not file.is_ome:
            _imagej(source, file)
        if file.is_micromanager:
            _micro_manager(source, (file.micromanager_metadata or {}).get("Summary", {}))
            _micro_manager(source, _plane_tag(file))
        if file.series[0].kind == "ndtiff":
            _ndtiff(source, Path(file.filehandle.dirname), position)
        source.in_set |= file.series[0].kind in ("mmstack", "ndtiff")
