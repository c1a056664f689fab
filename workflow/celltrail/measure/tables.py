"""The tables of cells and tracks. docs/outputs.md defines each column."""

from collections.abc import Iterator

import numpy as np

from celltrail.core import intensity
from celltrail.core.lineage import Lineage, same_track
from celltrail.core.table import Table, stack
from celltrail.io.readers.movie import Movie


def steps(lineage: Lineage, times: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the pixels and the frames since its track's cell before; NaN for a first.
    With each frame's `times`, those in place of frames."""
    cells = lineage.cells
    before, _ = same_track(cells["source"])
    moved = np.linalg.norm((cells["centre"] - cells["centre"][before]) * lineage.spacing, axis=1)
    when = cells["frame"] if times is None else times[cells["frame"]]
    return np.where(before >= 0, moved, np.nan), np.where(before >= 0, when - when[before], np.nan)


def _intensities(lineage: Lineage, movie: Movie) -> Iterator[Table]:
    """One table for each frame. Filled-in cells were not seen, so they get no values."""
    cells = lineage.cells
    for t in lineage.frames.tolist():
        rows = cells.rows(t)
        masks = cells.masks.take(rows)
        empty = intensity.sample(
            movie.cropped(~masks.paint(lineage.shape, np.ones(len(rows), bool)))
        )
        table = {}
        for c, plane in enumerate(movie.planes(t)):
            total, count = np.zeros((2, len(rows)))
            for part in masks.batches():
                owner, index = masks.take(part).flat_pixels(lineage.shape)
                values = plane.ravel()[index].astype(float)
                valid = np.isfinite(values)
                for sums, weights in ((total, values[valid]), (count, None)):
                    sums[part] = np.bincount(owner[valid], weights, len(sums[part]))
            outside = intensity.sample(movie.cropped(plane))[empty]
            outside = outside[np.isfinite(outside)]
            seen = np.where(cells["filled"][rows] | (count == 0), np.nan, 1)
            table[f"mean_intensity_{c}"] = seen * total / np.maximum(count, 1)
            table[f"total_intensity_{c}"] = seen * total
            table[f"background_{c}"] = seen * (np.median(outside) if len(outside) else np.nan)
        yield table


def _in_micrometres(table: Table, movie: Movie, *lengths: str) -> Table:
    return {f"{name}_um": table[name] * movie.pixel_size for name in lengths if movie.pixel_size}


def _sizes(lineage: Lineage) -> Table:
    """In 3D, a cell's area is that of its widest slice."""
    cells = lineage.cells
    if cells.masks.axes == 2:
        return {"area": cells["area"]}
    sections, rows, _ = cells.masks.sections()
    widest = np.zeros(len(cells), np.int64)
    np.maximum.at(widest, rows, sections.areas())
    return {"area": widest, "volume": cells["area"]}


def _sizes_in_micrometres(table: Table, movie: Movie, prefix: str = "") -> Table:
    if not (size := movie.pixel_size):
        return {}
    units = {"area": ("um2", size**2), "volume": ("um3", size**3 * movie.spacing[0])}
    return {
        f"{prefix}{name}_{unit}": table[prefix + name] * factor
        for name, (unit, factor) in units.items()
        if prefix + name in table
    }


def cell_table(lineage: Lineage, movie: Movie) -> Table:
    cells = lineage.cells
    spreads = cells.masks.moments()[1] * np.outer(lineage.spacing, lineage.spacing)
    (yy, yx), (_, xx) = spreads[:, -2:, -2:].T
    minor, *_, major = 2 * np.sqrt((cells.masks.axes + 2) * np.linalg.eigvalsh(spreads).clip(0)).T
    moved, frames = steps(lineage)
    table = {
        "frame": cells["frame"],
        "track": cells["track"],
        "parent": lineage.tracks["parent"][cells["track"] - 1],
        **cells.coordinates(),
        **_sizes(lineage),
        "major_axis": major,
        "minor_axis": minor,
        "eccentricity": np.sqrt((1 - np.square(minor / np.maximum(major, 1e-9))).clip(0))
        * (major > 0),
        "orientation": np.degrees(np.arctan2(2 * yx, xx - yy) / 2),
        "speed": moved / frames,
        "filled": cells["filled"],
        "confidence": cells["confidence"],
    }
    if movie.times is not None:
        table["time_s"] = movie.times[cells["frame"]]
    table |= _sizes_in_micrometres(table, movie)
    if movie.pixel_size and "z" in table:
        table["z_um"] = table["z"] * movie.spacing[0] * movie.pixel_size
    table |= _in_micrometres(table, movie, "y", "x", "major_axis", "minor_axis")
    if movie.pixel_size and movie.times is not None:
        table["speed_um_per_s"] = moved * movie.pixel_size / steps(lineage, movie.times)[1]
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
        "displacement": np.linalg.norm(
            (cells["centre"][last] - cells["centre"][first]) * lineage.spacing, axis=1
        ),
        "mean_speed": path / np.where(span > 0, span, np.nan),
        **{
            f"mean_{name}": np.bincount(row, size, count) / np.bincount(row, minlength=count)
            for name, size in _sizes(lineage).items()
        },
    }
    if (times := movie.times) is not None:
        start, end = times[tracks["start"]], times[tracks["end"]]
        divides = times[np.minimum(tracks["end"] + 1, len(times) - 1)]
        table |= {
            "start_s": start,
            "end_s": end,
            "cycle_time_s": np.where(whole, divides - start, np.nan),
        }
    table |= _sizes_in_micrometres(table, movie, "mean_")
    table |= _in_micrometres(table, movie, "path_length", "displacement")
    if movie.pixel_size and times is not None:
        table["mean_speed_um_per_s"] = table["path_length_um"] / np.where(
            span > 0, end - start, np.nan
        )
    return table
