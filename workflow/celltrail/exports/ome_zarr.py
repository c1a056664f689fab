"""OME-Zarr 0.5: the tracked part of the movie, with its tracks as a label image."""

from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec

from celltrail.core.lineage import Lineage
from celltrail.io.readers.movie import Movie

LABELS = "labels/tracks"
CHUNK_PIXELS = 1 << 22


def _pyramid(axes: str, movie: Movie) -> dict[str, Any]:
    about = {
        "t": ("time", "second", movie.frame_interval, movie.window.first),
        "c": ("channel", None, None, 0),
        "y": ("space", "micrometer", movie.pixel_size, movie.window.origin[0]),
        "x": ("space", "micrometer", movie.pixel_size, movie.window.origin[1]),
    }
    kinds, units, steps, origins = zip(*(about[axis] for axis in axes), strict=True)
    scale = [float(step or 1) for step in steps]
    transforms = [
        {"type": "scale", "scale": scale},
        {"type": "translation", "translation": np.multiply(scale, origins).tolist()},
    ]
    described = [
        {"name": a, "type": kind} | ({"unit": unit} if step else {})
        for a, kind, unit, step in zip(axes, kinds, units, steps, strict=True)
    ]
    return {
        "multiscales": [
            {
                "name": "tracks" if "c" not in axes else "movie",
                "axes": described,
                "datasets": [{"path": "0", "coordinateTransformations": transforms}],
            }
        ]
    }


def write(path: Path, lineage: Lineage, movie: Movie) -> None:
    def group(name: str, about: dict[str, Any]) -> zarr.Group:
        return zarr.create_group(path / name, attributes={"ome": {"version": "0.5"} | about})

    chunk = [min(side, 2048) for side in movie.shape]
    depth = int(np.clip(CHUNK_PIXELS // np.prod(chunk), 1, movie.count))
    first = movie.cropped(movie.planes(movie.window.first))
    ends = [
        (float(np.nanmin(p)), float(np.nanmax(p))) if np.isfinite(p).any() else (0.0, 1.0)
        for p in np.where(np.isfinite(first), first, np.nan)
    ]
    channels = [
        {
            "label": name or f"channel {c}",
            "color": "FFFFFF",
            "window": {"min": low, "max": high, "start": low, "end": high},
        }
        for c, (name, (low, high)) in enumerate(zip(movie.channels, ends, strict=True))
    ]
    image = group("", _pyramid("tcyx", movie) | {"omero": {"channels": channels}}).create_array(
        "0",
        shape=(movie.count, len(first), *movie.shape),
        dtype=first.dtype,
        chunks=(depth, 1, *chunk),
        dimension_names=list("tcyx"),
        compressors=BloscCodec(cname="lz4", clevel=3, shuffle="bitshuffle"),
    )
    group("labels", {"labels": ["tracks"]})
    labels = group(
        LABELS, _pyramid("tyx", movie) | {"image-label": {"source": {"image": "../../"}}}
    ).create_array(
        "0",
        shape=(movie.count, *movie.shape),
        dtype="u4",
        chunks=(depth, *chunk),
        dimension_names=list("tyx"),
        compressors=BloscCodec(cname="lz4", clevel=3, shuffle="shuffle"),
    )
    ids = lineage.cells["track"].astype(np.uint32)
    for start in range(0, movie.count, depth):
        frames = lineage.frames[start : start + depth].tolist()
        image[start : start + depth] = np.stack([movie.cropped(movie.planes(t)) for t in frames])
        labels[start : start + depth] = np.stack(
            [movie.cropped(lineage.labels(t, ids)) for t in frames]
        )
