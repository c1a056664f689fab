"""GEFF: a node for each cell and an edge for each link, tied to a label image."""

from pathlib import Path
from typing import Any

import numpy as np
from geff.core_io import write_arrays
from geff_spec import Axis, DisplayHint, GeffMetadata, RelatedObject
from zarr.storage import MemoryStore

from celltrail.core.lineage import Lineage
from celltrail.exports.ome_zarr import LABELS, label_axes, track_labels, write_array
from celltrail.io.readers.movie import Movie


def _properties(**columns: np.ndarray) -> Any:
    return {
        name: {"values": np.ascontiguousarray(values), "missing": None}
        for name, values in columns.items()
    }


def write(path: Path, lineage: Lineage, movie: Movie, image: str | None) -> None:
    """`image` is the name of the OME-Zarr beside `path`, if there is one. Readers take arrays
    with the nodes' own axes and origin, so where it has none such, they are written into `path`."""
    cells = lineage.cells
    nodes = np.arange(len(cells), dtype=np.uint64)
    linked = cells["source"] >= 0
    size, interval = movie.pixel_size, movie.frame_interval
    axes = [
        Axis(
            name="t",
            type="time",
            unit="frame",
            scale=interval,
            scaled_unit="second" if interval else None,
        )
    ]
    axes += [
        Axis(
            name=name,
            type="space",
            unit="pixel",
            scale=size and size * step,
            scaled_unit="micrometer" if size else None,
        )
        for name, step in zip(label_axes(movie)[1:], movie.spacing, strict=True)
    ]
    shared = image and movie.count == movie.length and movie.shape == list(movie.window.whole)
    places = {"labels": f"../{image}/{LABELS}/0" if shared else "labels"}
    if image:
        places["image"] = f"../{image}/0" if shared and len(movie.channels) == 1 else "image"
    related = [
        RelatedObject(type=kind, path=place, node_prop="track" if kind == "labels" else None)
        for kind, place in places.items()
    ]
    metadata = GeffMetadata(
        directed=True,
        axes=axes,
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"tracklet": "track", "lineage": "root"},
        related_objects=related,
        display_hints=DisplayHint(
            display_horizontal="x",
            display_vertical="y",
            display_time="t",
            display_depth="z" if movie.depth.is_volume else None,
        ),
    )
    # In memory first: on a disk, zarr's many small steps take longer than a short movie's tracking.
    files: dict[str, Any] = {}
    write_arrays(
        MemoryStore(files),
        nodes,
        _properties(
            t=cells["frame"],
            root=lineage.root_numbers(),
            track=lineage.numbers(),
            seg_id=lineage.numbers(),  # the name that funtracks looks for
            **cells.coordinates(),
            **{name: cells[name] for name in ("area", "filled")},
        ),
        np.stack([cells["source"][linked].astype(np.uint64), nodes[linked]], 1),
        _properties(confidence=cells["confidence"][linked]),
        metadata,
        structure_validation=False,
    )
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.to_bytes())
    arrays = {
        "labels": track_labels(lineage),
        "image": lambda t: movie.planes(t)[movie.channel or 0],
    }
    for name in arrays.keys() & places.values():
        write_array(path / name, label_axes(movie), arrays[name], movie, whole=True)
