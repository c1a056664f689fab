"""OME-Zarr 0.5: the tracked part of the movie, with its tracks as a label image."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec

from celltrail.core.intensity import sample
from celltrail.core.lineage import Lineage
from celltrail.io.readers.movie import Movie

LABELS = "labels/tracks"
CHUNK_PIXELS = 1 << 22
SHUFFLES: dict[str, Any] = {"uint32": "noshuffle"} | dict.fromkeys(
    ("uint8", "uint16", "int16"), "bitshuffle"
)
"""Labels are long runs of one value, and a camera's noise is in its low bits."""


def _pyramid(name: str, axes: str, movie: Movie) -> dict[str, Any]:
    about = {
        "t": ("time", "second", movie.frame_interval, movie.window.first),
        "c": ("channel", None, None, 0),
        "z": ("space", "micrometer", movie.pixel_size and movie.pixel_size * movie.spacing[0], 0),
        "y": ("space", "micrometer", movie.pixel_size, movie.window.origin[-2]),
        "x": ("space", "micrometer", movie.pixel_size, movie.window.origin[-1]),
    }
    kinds, units, steps, origins = zip(*(about[axis] for axis in axes), strict=True)
    scale = [
        float(step or (movie.spacing[0] if a == "z" else 1))
        for a, step in zip(axes, steps, strict=True)
    ]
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
                "name": name,
                "axes": described,
                "datasets": [{"path": "0", "coordinateTransformations": transforms}],
            }
        ]
    }


def write_array(
    path: Path, axes: str, read: Callable[[int], np.ndarray], movie: Movie, whole: bool = False
) -> None:
    """The tracked part of each frame that `read` gives. In a `whole` array it lies where it does in
    the movie, and the rest takes no room."""
    window, first = movie.window, read(movie.window.first)[..., :1, :1].copy()
    chunk = list(map(min, movie.shape, (2048, 2048) if len(movie.shape) == 2 else (16, 512, 512)))
    depth = int(np.clip(CHUNK_PIXELS // np.prod(movie.shape), 1, movie.count))
    start, *corner = (window.first, *window.origin) if whole else [0] * (1 + len(chunk))
    channels = first.shape[: "c" in axes]
    array: Any = zarr.create_array(
        path,
        shape=(
            movie.length if whole else movie.count,
            *channels,
            *(window.whole if whole else movie.shape),
        ),
        dtype=first.dtype,
        chunks=(depth, *[1] * len(channels), *chunk),
        dimension_names=list(axes),
        config={"write_empty_chunks": True},  # spares a pass over each chunk
        compressors=BloscCodec(
            cname="lz4", clevel=3, shuffle=SHUFFLES.get(first.dtype.name, "shuffle")
        ),
    )
    box = [slice(low, low + side) for low, side in zip(corner, movie.shape, strict=True)]
    for t in range(0, movie.count, depth):
        frames = range(window.first + t, window.first + min(t + depth, movie.count))
        images = (movie.cropped(read(frame)) for frame in frames)
        array[start + t : start + t + len(frames), ..., *box] = (
            np.stack(list(images)) if depth > 1 else next(images)[None]
        )


def label_axes(movie: Movie) -> str:
    return "t" + "zyx"[-len(movie.shape) :]


def track_labels(lineage: Lineage) -> Callable[[int], np.ndarray]:
    ids = lineage.numbers().astype(np.uint32)
    return lambda frame: lineage.labels(frame, ids)


def _image_axes(movie: Movie) -> str:
    """A lone channel has no axis, so that the image has the labels' shape."""
    return label_axes(movie).replace("t", "tc" if len(movie.channels) > 1 else "t")


def copy_movie(path: Path, movie: Movie) -> None:
    channels = slice(None) if len(movie.channels) > 1 else 0
    write_array(path, _image_axes(movie), lambda t: movie.planes(t)[channels], movie)


def write(
    path: Path, lineage: Lineage, movie: Movie, copy: Callable[[Path, Movie], None] = copy_movie
) -> None:
    def group(name: str, about: dict[str, Any]) -> None:
        zarr.create_group(path / name, attributes={"ome": {"version": "0.5"} | about})

    first = np.stack([sample(p, 10**6) for p in movie.cropped(movie.planes(movie.window.first))])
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
    group("", _pyramid("movie", _image_axes(movie), movie) | {"omero": {"channels": channels}})
    copy(path / "0", movie)
    group("labels", {"labels": ["tracks"]})
    group(
        LABELS,
        _pyramid("tracks", label_axes(movie), movie)
        | {"image-label": {"source": {"image": "../../"}}},
    )
    write_array(path / LABELS / "0", label_axes(movie), track_labels(lineage), movie)
