"""A movie's tables. docs/outputs.md defines each column."""

import numpy as np

from celltrail.core.geometry import usual_diameter
from celltrail.core.lineage import Lineage
from celltrail.core.masks import Masks
from celltrail.core.params import MeasureParams
from celltrail.core.streams import map_ahead
from celltrail.core.table import Table, group_medians, stack
from celltrail.io.readers.movie import Movie
from celltrail.measure import shapes
from celltrail.measure.digest import Measured
from celltrail.measure.light import light
from celltrail.measure.motion import Motion

POWERS = {
    **dict.fromkeys(
        ("y", "x", "major_axis", "minor_axis", "perimeter", "path_length", "displacement"), 1
    ),
    **dict.fromkeys(("area", "mean_area", "surface_area", "msd"), 2),
}
"""Of the pixel size, for the columns that have a twin in µm."""


def _calibrated(table: Table, movie: Movie) -> Table:
    """With twins in µm, and without the columns in seconds, where those are unknown."""
    size, timed, step = movie.pixel_size, movie.times is not None, movie.spacing[0]
    found = {
        k: v
        for k, v in table.items()
        if not k.endswith("_per_s") and (timed or not k.endswith("_s"))
    }
    for name, column in table.items() if size else ():
        assert size
        if name in POWERS:
            found[f"{name}_um{'2' * (POWERS[name] == 2)}"] = column * size ** POWERS[name]
        elif name == "z":
            found["z_um"] = column * size * step
        elif name.endswith("volume"):
            found[f"{name}_um3"] = column * size**3 * step
        elif name.endswith("_per_s") and timed:
            found[name.replace("_per_s", "_um_per_s")] = column * size
    return found


def _from_pixels(lineage: Lineage, movie: Movie, params: MeasureParams, threads: int) -> Table:
    """Filled-in cells were not seen, so they get no intensities."""
    cells, back = lineage.cells, np.negative(movie.window.origin)
    diameter = usual_diameter(cells["area"], lineage.spacing) if len(cells) else 1.0

    def frame(t: int) -> Table:
        rows = cells.rows(t)
        masks = cells.masks.take(rows).moved(back)
        every = Masks.join([masks, lineage.outside.masks.take(lineage.outside.rows(t)).moved(back)])
        labels = every.paint(
            movie.shape, np.arange(1, len(every) + 1, dtype="u2" if len(every) < 65535 else "i4")
        )
        table = shapes.outlines(masks, labels, lineage.spacing)
        if not movie.drawn:
            planes = np.ascontiguousarray(movie.cropped(movie.planes(t)))
            seen = np.where(cells["filled"][rows], np.nan, 1)
            lit = light(masks, labels, planes, diameter, lineage.spacing, params)
            table |= {name: column * seen for name, column in lit.items()}
        return table

    threads = threads if np.prod(movie.shape) < 5e7 else 1
    return stack(list(map_ahead(frame, lineage.frames.tolist(), threads)))


def _track_table(lineage: Lineage, cells: Table, motion: Motion, clock: np.ndarray) -> Table:
    tracks, row = lineage.tracks, cells["track"] - 1
    count, (root, generation) = len(tracks["track"]), lineage.families()
    start, end = tracks["start"], tracks["end"]
    whole = np.where((tracks["began"] == "division") & (tracks["fate"] == "divided"), 1, np.nan)
    confidence = np.ones(count, np.float32)
    np.minimum.at(confidence, row, cells["confidence"])
    return {
        "track": tracks["track"],
        "number": tracks["number"],
        "parent": tracks["parent"],
        "root": root,
        "generation": generation,
        **{
            name: tracks[name]
            for name in ("start", "end", "began", "fate", "start_confidence", "end_confidence")
        },
        "confidence": confidence,
        "length": np.bincount(row[~cells["filled"]], minlength=count),
        "cycle_time": whole * (end - start + 1),
        **motion.of_tracks(count),
        **{
            f"mean_{name}": np.bincount(row, cells[name], count) / np.bincount(row, minlength=count)
            for name in ("area", "volume")
            if name in cells
        },
        **{
            f"median_{name}": group_medians(row, column, count)
            for name, column in cells.items()
            if name.startswith(("signal_", "ring_ratio_"))
        },
        "start_s": clock[start],
        "end_s": clock[end],
        "cycle_time_s": whole * (clock[np.minimum(end + 1, len(clock) - 1)] - clock[start]),
    }


def measure(
    lineage: Lineage, movie: Movie, params: MeasureParams | None = None, threads: int = 1
) -> Measured:
    params, found, motion = params or MeasureParams(), lineage.cells, Motion(lineage, movie.times)
    clock = np.full(movie.length, np.nan) if movie.times is None else movie.times
    cells = {
        "frame": found["frame"],
        "track": found["track"],
        "parent": lineage.tracks["parent"][found["track"] - 1],
        **found.coordinates(),
        **shapes.sizes(found.masks),
        **shapes.ellipses(found.masks, lineage.spacing),
        **motion.of_cells,
        "filled": found["filled"],
        "confidence": found["confidence"],
        "time_s": clock[found["frame"]],
        **_from_pixels(lineage, movie, params, threads),
    }
    tracks = _track_table(lineage, cells, motion, clock)
    included = (tracks["length"] >= params.min_track_length) | (params.min_track_length == 1)
    included &= tracks["confidence"] >= params.min_confidence
    frames = {"frame": lineage.frames, "time_s": clock[lineage.frames]}
    for name, shifts in vars(motion.shifts).items():
        frames |= {
            f"{name}_{axis}": shift
            for axis, shift in zip(found.coordinates(), shifts.T, strict=True)
        }
    cells, tracks, msd, frames = (
        _calibrated(table, movie) for table in (cells, tracks, motion.msd(included), frames)
    )
    return Measured(cells, tracks, msd, frames, included)
