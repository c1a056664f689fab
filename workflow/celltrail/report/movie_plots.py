"""The plots of one movie, from the tracks that its filters let through."""

from collections.abc import Iterator

import numpy as np

from celltrail.core.lineage import FATES
from celltrail.core.table import group_medians, take
from celltrail.measure import growth
from celltrail.measure.digest import HOUR, Measured, quantities
from celltrail.report.plots import PALETTE, Heat, Plot, Series, limits

MOST_TRACKS = 300
"""In a heat map or from a common origin: the longest."""
MOST_POINTS = 120_000
"""Of a channel's traces, past which only every so many frames are drawn."""
COLUMNS = 240


def _broken(track: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """For rows in order of tracks: with NaN between one track and the next."""
    cuts = np.flatnonzero(np.diff(track)) + 1
    return [np.insert(column.astype(float), cuts, np.nan) for column in columns]


class _Movie:
    def __init__(self, measured: Measured) -> None:
        cells, self.tracks = measured.chosen()
        self.cells = take(cells, np.lexsort((cells["frame"], cells["track"])))
        self.measured, self.clock, self.frames = (
            measured,
            measured.clock(),
            measured.frames["frame"],
        )
        self.times, self.unit = self.clock[self.frames], "h" if "time_s" in cells else "frames"
        self.time, self.length = f"Time ({self.unit})", "µm" if "x_um" in cells else "px"
        longest = np.argsort(-self.tracks["length"], kind="stable")[:MOST_TRACKS]
        self.shown = take(self.cells, np.isin(self.cells["track"], self.tracks["track"][longest]))

    def median(self, values: np.ndarray, name: str = "") -> Series:
        """In each frame."""
        medians = group_medians(self.cells["frame"] - self.frames[0], values, len(self.frames))
        return Series(self.times, medians, name=name)

    def growth(self) -> Iterator[Plot]:
        tracks, counts = self.tracks, self.measured.counts()
        yield Plot("cells", "Cells", self.time, "Cells in the frame", [Series(self.times, counts)])
        divided = np.bincount(
            tracks["end"][tracks["fate"] == "divided"] - self.frames[0], minlength=len(counts)
        )
        yield Plot(
            "divisions",
            "Divisions",
            self.time,
            "Divisions so far",
            [Series(self.times, divided.cumsum(), "steps")],
        )
        lengths, whole = growth.cycles(tracks, self.clock)
        ends = self.clock[tracks["end"][tracks["began"] == "division"]]
        dots = Series(ends[whole], lengths[whole], "dots")
        yield Plot(
            "cycle_times",
            "Complete cycles",
            f"Time of division ({self.unit})",
            f"Cycle time ({self.unit})",
            [dots],
        )
        if whole.any():
            ages, shares = growth.survival(lengths, whole)
            curve = Series(np.r_[0, ages, lengths.max()], np.r_[1, shares, shares[-1]], "steps")
            note = f"{whole.sum()} complete and {(~whole).sum()} unfinished cycles"
            yield Plot(
                "cycle_survival",
                "Cycles, with the unfinished ones",
                f"Age ({self.unit})",
                "Share not yet divided",
                [curve],
                note=note,
            )
        bars = Series(
            np.arange(len(FATES)), (tracks["fate"][:, None] == np.array(FATES)).sum(0), "bars"
        )
        yield Plot(
            "fates",
            "How tracks end",
            "",
            "Tracks",
            [bars],
            ticks=[fate.replace("_", " ") for fate in FATES],
        )

    def shape_and_motion(self) -> Iterator[Plot]:
        cells, shown, msd = self.cells, self.shown, self.measured.msd
        speed, unit = (
            (cells["speed_um_per_s"] * HOUR, "µm/h")
            if "speed_um_per_s" in cells
            else (cells["speed"], "px/frame")
        )
        yield Plot("speed", "Speed", self.time, f"Median speed ({unit})", [self.median(speed)])
        sizes = {
            "volume_um3": "volume (µm³)",
            "volume": "volume (voxels)",
            "area_um2": "area (µm²)",
            "area": "area (px²)",
        }
        size = next(name for name in sizes if name in cells)
        yield Plot(
            "size",
            "Size",
            self.time,
            f"Median {sizes[size]}",
            [self.median(cells[size].astype(float))],
        )

        first, paths = np.searchsorted(shown["track"], shown["track"]), []
        scale = (
            float(np.nanmax(cells["area_um2"] / cells["area"], initial=0)) ** 0.5
            if "area_um2" in cells
            else 1
        )
        for axis in "xy":
            place = (
                shown[axis] - self.measured.frames[f"stage_{axis}"][shown["frame"] - self.frames[0]]
            )
            paths.append((place - place[first]) * scale)
        last = np.r_[np.diff(shown["track"]) > 0, True][: len(first)]
        x, y = _broken(shown["track"], *paths)
        series = [Series(x, y, "faint"), Series(paths[0][last], paths[1][last], "dots")]
        yield Plot(
            "origins",
            "Tracks from a common origin",
            f"x ({self.length})",
            f"y ({self.length})",
            series,
            frame="square",
        )

        lags = msd["lag_s"] / HOUR if "lag_s" in msd else msd["lag"]
        # The longest lags rest on a few tracks.
        firm = msd["tracks"] >= 0.25 * msd["tracks"].max(initial=0)
        curve = Series(np.r_[0, lags[firm]], np.r_[0, msd.get("msd_um2", msd["msd"])[firm]])
        yield Plot(
            "msd",
            "Mean squared displacement",
            f"Lag ({self.unit})",
            f"MSD ({self.length}²)",
            [curve],
        )

    def traces(self, column: str, label: str) -> Iterator[Plot]:
        cells, shown = self.cells, self.shown
        some = take(cells, cells["frame"] % (len(cells["frame"]) // MOST_POINTS + 1) == 0)
        x, y, track = _broken(some["track"], self.clock[some["frame"]], some[column], some["track"])
        lines = [
            Series(x, y, "faint", PALETTE[1], "tracks", track),
            self.median(cells[column], "median"),
        ]
        yield Plot(column, label, self.time, label, lines, frame="free")
        ids, row = np.unique(shown["track"], return_inverse=True)
        place, count = shown["frame"] - self.frames[0], min(COLUMNS, len(self.frames))
        bins = place * count // len(self.frames)
        heat = group_medians(row * count + bins, shown[column], len(ids) * count).reshape(-1, count)
        middles = group_medians(
            np.arange(len(self.frames)) * count // len(self.frames), self.times, count
        )
        yield Plot(
            f"{column}_heat_map",
            f"{label}, track by track",
            self.time,
            "Tracks",
            heat=Heat(middles, heat, label, limits(heat)),
        )


def movie_plots(measured: Measured, digest: dict) -> list[Plot]:
    movie = _Movie(measured)
    plots = [*movie.growth(), *movie.shape_and_motion()]
    for name, quantity in quantities(digest["channels"]).items():
        if name.startswith(("median_signal", "median_ring")) and name in digest["numbers"]:
            plots += movie.traces(name.removeprefix("median_"), quantity.label)
    return [plot for plot in plots if not plot.is_empty]
