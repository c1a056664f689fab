"""The numbers by which a movie is summed up and compared. Each is defined here alone, in one unit for all movies."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from celltrail.core.table import Table, take
from celltrail.measure import growth

HOUR = 3600
SAMPLE = 150
"""Tracks of a movie whose values are drawn behind its own."""


@dataclass
class Measured:
    cells: Table
    tracks: Table
    msd: Table
    frames: Table
    included: np.ndarray  # (track,) whether it enters summaries and plots

    def tables(self) -> dict[str, Table]:
        """As the user gets them, with tracks by their numbers."""
        found, numbers = {"msd": self.msd, "frames": self.frames}, np.r_[0, self.tracks["number"]]
        for name, table in (("cells", self.cells), ("tracks", self.tracks)):
            table = {
                k: numbers[v] if k in ("track", "parent", "root") else v
                for k, v in table.items()
                if k != "number"
            }
            found[name] = take(
                table, np.lexsort([table[key] for key in ("track", "frame") if key in table])
            )
        return found

    def chosen(self) -> tuple[Table, Table]:
        """The cells and the tracks that are included."""
        return take(self.cells, self.included[self.cells["track"] - 1]), take(
            self.tracks, self.included
        )

    def clock(self, hours: bool = True) -> np.ndarray:
        """For every frame up to the last tracked one: hours if they are known and wanted, or else frames."""
        clock = np.arange(self.frames["frame"][-1] + 1.0)
        if hours and "time_s" in self.frames:
            clock[self.frames["frame"]] = self.frames["time_s"] / HOUR
        return clock

    def counts(self) -> np.ndarray:
        """Of included cells, in each tracked frame."""
        frames = self.frames["frame"]
        return np.bincount(self.chosen()[0]["frame"] - frames[0], minlength=len(frames))


class Quantity(NamedTuple):
    """A column of movies.csv. One that has a `column` is the median of that column of tracks.csv."""

    label: str
    unit: str = ""
    column: str = ""
    factor: float = 1.0
    kind: str = ""  # shared by those that differ only in their unit

    @property
    def title(self) -> str:
        return self.label + f" ({self.unit})" * bool(self.unit)


def _twins(
    name: str, label: str, units: tuple[str, str], suffix: str, *columns: str, factor: float = 1
) -> dict[str, Quantity]:
    """In pixels and frames, and then calibrated."""
    raw, calibrated = columns or ("", "")
    return {
        name: Quantity(label, units[0], raw, 1, name),
        f"{name}_{suffix}": Quantity(label, units[1], calibrated, factor, name),
    }


def quantities(channels: list[str]) -> dict[str, Quantity]:
    names, time = [name or f"channel {c}" for c, name in enumerate(channels)], ("frames", "h")
    return {
        "cells_per_frame": Quantity("Cells per frame"),
        "tracks": Quantity("Tracks"),
        "divisions": Quantity("Divisions"),
        **_twins(
            "median_speed",
            "Speed",
            ("px/frame", "µm/h"),
            "um_per_h",
            "mean_speed",
            "mean_speed_um_per_s",
            factor=HOUR,
        ),
        "median_straightness": Quantity("Straightness", "", "straightness"),
        "median_turn": Quantity("Turning", "°", "mean_turn"),
        **_twins("median_area", "Area", ("px²", "µm²"), "um2", "mean_area", "mean_area_um2"),
        **_twins(
            "median_volume", "Volume", ("voxels", "µm³"), "um3", "mean_volume", "mean_volume_um3"
        ),
        **_twins(
            "median_cycle_time",
            "Cycle time, of complete cycles",
            time,
            "h",
            "cycle_time",
            "cycle_time_s",
            factor=1 / HOUR,
        ),
        **_twins("survival_cycle_time", "Cycle time, survival estimate", time, "h"),
        **_twins("doubling_time", "Doubling time", time, "h"),
        **_twins("division_rate", "Divisions per cell", ("per frame", "per h"), "per_h"),
        **{
            f"median_signal_{c}": Quantity(f"Signal of {name}", "", f"median_signal_{c}")
            for c, name in enumerate(names)
        },
        **{
            f"median_ring_ratio_{c}": Quantity(
                f"Ring over cell, {name}", "", f"median_ring_ratio_{c}"
            )
            for c, name in enumerate(names)
        },
    }


def preferred(known: dict[str, Quantity], present: set[str]) -> dict[str, Quantity]:
    """Of each kind that is present, the calibrated one if that is."""
    last = {q.kind or name: name for name, q in known.items() if name in present}
    return {name: known[name] for name in last.values()}


def _growth(measured: Measured, clock: np.ndarray) -> dict[str, float]:
    tracks, counts, times = measured.chosen()[1], measured.counts(), clock[measured.frames["frame"]]
    watched = counts[:-1] @ np.diff(times)
    return {
        "survival_cycle_time": growth.median_survival(
            *growth.survival(*growth.cycles(tracks, clock))
        ),
        "doubling_time": growth.doubling_time(times, counts),
        "division_rate": (tracks["fate"] == "divided").sum() / watched if watched else np.nan,
    }


def rounded(values: Any) -> Any:
    """For JSON, with None for NaN."""
    if np.ndim(values):
        return list(map(rounded, np.asarray(values).tolist()))
    return (
        values
        if isinstance(values, int)
        else float(f"{values:.6g}")
        if np.isfinite(values)
        else None
    )


def digest(measured: Measured, channels: list[str], tracked: int | None) -> dict[str, Any]:
    """All that the pooled tables and the overview need of a movie. `tracked` is the channel that shows
    the cells, in which a ring means little."""
    tracks, counts = measured.chosen()[1], measured.counts()
    numbers = {
        "cells_per_frame": np.median(counts),
        "tracks": len(tracks["track"]),
        "divisions": int((tracks["fate"] == "divided").sum()),
        **_growth(measured, measured.clock(hours=False)),
    }
    if timed := "time_s" in measured.frames:
        hourly = _growth(measured, measured.clock())
        numbers |= {
            name + ("_per_h" if name == "division_rate" else "_h"): v for name, v in hourly.items()
        }
    samples = {}
    for name, quantity in quantities(channels).items():
        if quantity.column in tracks and name != f"median_ring_ratio_{tracked}":
            values = tracks[quantity.column] * quantity.factor
            values = np.sort(values[np.isfinite(values)])
            numbers[name] = np.median(values) if len(values) else np.nan
            samples[name] = rounded(values[len(values) // SAMPLE // 2 :: len(values) // SAMPLE + 1])
    every = -(-len(counts) // 300)
    return {
        "channels": channels,
        "numbers": {
            name: rounded(numbers[name]) for name in quantities(channels) if name in numbers
        },
        "samples": samples,
        "timed": timed,
        "times": rounded(measured.clock()[measured.frames["frame"]][::every]),
        "counts": counts[::every].tolist(),
    }
