"""The tables of cells and tracks. docs/outputs.md defines each column."""

from collections.abc import Iterator

import numpy as np

from celltrail.core import intensity
from celltrail.core.lineage import Lineage, same_track
from celltrail.core.table import Table, stack
from celltrail.io.readers.movie import Movie


def steps(lineage: Lineage) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the pixels and the frames since its track's cell before; NaN for a first."""
    cells = lineage.cells
    before, _ = same_track(cells["source"])
    moved = np.linalg.norm(cells["centre"] - cells["centre"][before], axis=1)
    return np.where(before >= 0, moved, np.nan), np.where(
        before >= 0, cells["frame"] - cells["frame"][before], np.nan
    )


def _intensities(lineage: Lineage, movie: Movie) -> Iterator[Table]:
    """One table for each frame. Filled-in cells were not seen, so they get no values."""
    cells = lineage.cells
    for t in lineage.frames.tolist():
        rows = cells.rows(t)
        owner, index = cells.masks.take(rows).flat_pixels(lineage.shape)
        empty = np.ones(lineage.shape, bool)
        empty.ravel()[index] = False
        table = {}
        for c, plane in enumerate(movie.planes(t)):
            values = plane.ravel()[index].astype(float)
            valid = np.isfinite(values)
            total, count = (np.bincount(owner[valid], w, len(rows)) for w in (values[valid], None))
            outside = intensity.sample(movie.cropped(plane))[intensity.sample(movie.cropped(empty))]
            outside = outside[np.isfinite(outside)]
            seen = np.where(cells["filled"][rows] | (count == 0), np.nan, 1)
            table[f"mean_intensity_{c}"] = seen * total / np.maximum(count, 1)
            table[f"total_intensity_{c}"] = seen * total
            table[f"background_{c}"] = seen * (np.median(outside) if len(outside) else np.nan)
        yield table


def _calibrated(table: Table, movie: Movie, lengths: tuple[str, ...], speed: str) -> Table:
    size, interval, found = movie.pixel_size, movie.frame_interval, Table()
    if size:
        found |= {f"{name}_um": table[name] * size for name in lengths}
    if size and interval:
        found[f"{speed}_um_per_s"] = table[speed] * size / interval
    return found


def cell_table(lineage: Lineage, movie: Movie) -> Table:
    cells = lineage.cells
    (yy, yx), (_, xx) = cells.masks.moments()[1].T
    mean, half = (yy + xx) / 2, np.hypot((yy - xx) / 2, yx)
    major, minor = 4 * np.sqrt(mean + half), 4 * np.sqrt((mean - half).clip(0))
    moved, frames = steps(lineage)
    table = {
        "frame": cells["frame"],
        "track": cells["track"],
        "parent": lineage.tracks["parent"][cells["track"] - 1],
        **cells.coordinates(),
        "area": cells["area"],
        "major_axis": major,
        "minor_axis": minor,
        "eccentricity": np.sqrt((1 - np.square(minor / np.maximum(major, 1e-9))).clip(0))
        * (major > 0),
        "orientation": np.degrees(np.arctan2(2 * yx, xx - yy) / 2),
        "speed": moved / frames,
        "filled": cells["filled"],
        "confidence": cells["confidence"],
    }
    if movie.frame_interval:
        table["time_s"] = cells["frame"] * movie.frame_interval
    if movie.pixel_size:
        table["area_um2"] = cells["area"] * movie.pixel_size**2
    table |= _calibrated(table, movie, ("y", "x", "major_axis", "minor_axis"), "speed")
    if not movie.drawn:
        table |= stack(list(_intensities(lineage, movie)))
    order = np.lexsort((cells["track"], cells["frame"]))
    return {name: column[order] for name, column in table.items()}


def track_table(lineage: Lineage, movie: Movie) -> Table:
    cells, tracks = lineage.cells, lineage.tracks
    row, count = cells["track"] - 1, len(tracks["track"])
    first, last = lineage.track_ends()
    root, generation = lineage.families()
    path, span = (
        np.bincount(row, np.nan_to_num(steps(lineage)[0]), count),
        tracks["end"] - tracks["start"],
    )
    whole = (tracks["began"] == "division") & (tracks["fate"] == "divided")
    table = {
        "track": tracks["track"],
        "parent": tracks["parent"],
        "root": root,
        "generation": generation,
        **{
            name: tracks[name]
            for name in ("start", "end", "began", "fate", "start_confidence", "end_confidence")
        },
        "cycle_time": np.where(whole, span + 1, np.nan),
        "path_length": path,
        "displacement": np.linalg.norm(cells["centre"][last] - cells["centre"][first], axis=1),
        "mean_speed": path / np.where(span > 0, span, np.nan),
        "mean_area": np.bincount(row, cells["area"], count) / np.bincount(row, minlength=count),
    }
    if movie.frame_interval:
        table |= {
            f"{name}_s": table[name] * movie.frame_interval
            for name in ("start", "end", "cycle_time")
        }
    if movie.pixel_size:
        table["mean_area_um2"] = table["mean_area"] * movie.pixel_size**2
    return table | _calibrated(table, movie, ("path_length", "displacement"), "mean_speed")
