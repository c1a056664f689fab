"""OME-Zarr 0.4 and 0.5: single images, bioformats2raw's series, and plates."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.core.errors import InputError
from celltrail.io.readers.raw import MICROMETRES, SECONDS, RawArray


def _image(group: Any, about: Any, name: str) -> RawArray:
    pyramid = about["multiscales"][0]
    finest = pyramid["datasets"][0]
    array = group[finest["path"]]
    axes = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx")]
    letters = "".join(
        {"time": "T", "channel": "C"}.get(a.get("type", ""), a["name"][0].upper()) for a in axes
    )
    transforms = finest.get("coordinateTransformations", []) + pyramid.get(
        "coordinateTransformations", []
    )
    scale = np.prod(
        [np.ones(len(axes))] + [t["scale"] for t in transforms if t["type"] == "scale"], 0
    )
    step = {
        letter: (s, axis.get("unit")) for letter, s, axis in zip(letters, scale, axes, strict=True)
    }
    source = RawArray.of(array, letters)
    source.name = name
    source.pixel_size = (
        source.converted(*step["Y"], MICROMETRES),
        source.converted(*step["X"], MICROMETRES),
    )
    source.z_step = source.converted(*step["Z"], MICROMETRES) if "Z" in step else None
    source.frame_interval = source.converted(*step["T"], SECONDS) if "T" in step else None
    source.files = [Path(group.store.root, group.path)]
    source.channels = [
        channel.get("label", "") for channel in about.get("omero", {}).get("channels", [])
    ]
    return source


def _walk(group: Any, name: str) -> Iterator[RawArray]:
    about = group.attrs.get("ome", group.attrs)
    if "multiscales" in about:
        yield _image(group, about, name)
    elif "plate" in about:
        for well in about["plate"]["wells"]:
            yield from _walk(group[well["path"]], well["path"].replace("/", ""))
    elif "well" in about:
        images = about["well"]["images"]
        for image in images:
            yield from _walk(
                group[image["path"]], f"{name}_{image['path']}" if len(images) > 1 else name
            )
    else:
        # bioformats2raw lists its series, or else numbers them.
        listing = group["OME"].attrs if "OME" in group else {}
        numbered = sorted(filter(str.isdigit, group.group_keys()), key=int)
        for key in listing.get("ome", listing).get("series") or numbered:
            yield from _walk(group[key], "" if key.isdigit() else key.replace("/", "_"))


def sources(path: Path) -> list[RawArray]:
    import zarr

    node = zarr.open(path, mode="r")
    found = [RawArray.of(node)] if isinstance(node, zarr.Array) else list(_walk(node, ""))
    if not found:
        raise InputError(f"{path} is a zarr group with no OME-Zarr image in it.")
    found[0].files = found[0].files or [path]
    return found
