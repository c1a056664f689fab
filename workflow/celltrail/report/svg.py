"""Plots and trees as SVG, with their text as text."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from celltrail.measure.digest import Measured
from celltrail.report.forest import Colouring, Forest
from celltrail.report.plots import PALETTE, Plot, Series

STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "celltrail",  # or each file would get new ids
    "text.parse_math": False,  # a user's $ stays one
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
LOOKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.6},
    "faint": {"linewidth": 0.6, "alpha": 0.4},
    "steps": {"linewidth": 1.6, "drawstyle": "steps-post"},
    "dots": {"linestyle": "", "marker": "o", "markersize": 3, "markeredgewidth": 0},
    "specks": {
        "linestyle": "",
        "marker": "o",
        "markersize": 2.5,
        "markeredgewidth": 0,
        "alpha": 0.3,
    },
    "marks": {"linestyle": "", "marker": "o", "markersize": 8, "markeredgecolor": "black"},
}
FATE_MARKS = {"left": ">", "vanished": "o", "died": "x"}
MOST_ROWS = 160


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, format="svg", metadata={"Date": None, "Creator": "celltrail"})


def _draw(axes: Any, series: Series) -> Any:
    if series.style == "bars":
        return axes.bar(series.x, series.y, color=series.colour)
    return axes.plot(series.x, series.y, color=series.colour, **LOOKS[series.style])[0]


@matplotlib.rc_context(STYLE)
def write_plot(folder: Path, plot: Plot) -> None:
    figure = Figure((max(4.8, min(0.35 * len(plot.ticks), 30)), 3.5), layout="constrained")
    axes = figure.add_subplot(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
    drawn = {series.name: _draw(axes, series) for series in plot.series}
    if named := {name: artist for name, artist in drawn.items() if name}:
        figure.legend(named.values(), named, loc="outside right upper")
    if heat := plot.heat:
        low, high = heat.limits
        rows = np.arange(len(heat.values)) + 1
        mesh = axes.pcolormesh(
            heat.x, rows, heat.values, vmin=low, vmax=high, shading="nearest", rasterized=True
        )
        figure.colorbar(mesh, label=heat.label)
        axes.invert_yaxis()
    elif plot.frame == "square":
        axes.set_aspect("equal", "datalim")
        axes.invert_yaxis()
    elif plot.frame == "from zero":
        low, high = (
            find(np.concatenate([[0], *(s.y for s in plot.series)]))
            for find in (np.nanmin, np.nanmax)
        )
        axes.set_ylim(1.08 * low, 1.08 * high)
    if plot.ticks:
        slant: Any = {"rotation": 40, "ha": "right"} if len("".join(plot.ticks)) > 40 else {}
        axes.set_xticks(range(len(plot.ticks)), plot.ticks, **slant)
        axes.set_xlim(-0.6, len(plot.ticks) - 0.4)
    if plot.note:
        figure.supxlabel(textwrap.fill(plot.note, 85), fontsize=7, color=PALETTE[-1])
    _save(figure, folder / f"{plot.name}.svg")


@matplotlib.rc_context(STYLE)
def write_trees(
    path: Path, measured: Measured, forest: Forest, colouring: Colouring | None
) -> None:
    """The largest families, whole."""
    tracks, clock, rows = measured.tracks, measured.clock(), forest.rows
    top = np.full(len(rows), np.inf)
    np.minimum.at(top, tracks["root"] - 1, rows)
    shown = np.flatnonzero(top[tracks["root"] - 1] < min(forest.shown, MOST_ROWS))
    mother = np.where(tracks["parent"][shown] > 0, tracks["parent"][shown] - 1, shown)
    start = clock[np.where(mother == shown, tracks["start"][shown], tracks["end"][mother])]
    end, y = clock[tracks["end"][shown]], rows[shown]
    figure = Figure((7, 1.4 + 0.13 * (y.max(initial=0) + 2)), layout="constrained")
    families, total = (len(set(tracks["root"][some])) for some in (shown, slice(None)))
    title = "Lineage trees" + f": the largest {families} of {total} families" * (families < total)
    axes = figure.add_subplot(
        title=title, xlabel=f"Time ({'h' if 'time_s' in measured.frames else 'frames'})", yticks=[]
    )
    axes.spines["left"].set_visible(False)
    lines = LineCollection(
        list(np.transpose([[start, rows[mother]], [start, y], [end, y]], (2, 0, 1))), linewidths=1.6
    )
    axes.add_collection(lines)
    if colouring:
        colours = matplotlib.colormaps["viridis"].with_extremes(bad="#c4c9d1")
        lines.set(
            array=np.ma.masked_invalid(colouring.values[shown]),
            cmap=colours,
            norm=Normalize(*colouring.limits),
        )
        figure.colorbar(
            lines, label=colouring.label, shrink=min(1, 2.5 / figure.get_figheight()), anchor=(0, 1)
        )
    else:
        lines.set_color(
            [
                PALETTE[i % len(PALETTE)]
                for i in np.unique(top[tracks["root"][shown] - 1], return_inverse=True)[1]
            ]
        )
    for fate, mark in FATE_MARKS.items():
        if (ended := tracks["fate"][shown] == fate).any():
            axes.plot(
                end[ended],
                y[ended],
                mark,
                color="black",
                markersize=3.5,
                fillstyle="none",
                label=fate,
            )
    if axes.lines:
        figure.legend(loc="outside lower center", ncols=len(FATE_MARKS))
    axes.autoscale_view()
    axes.set_ylim(y.max(initial=0) + 1, -1.5)
    # Laid out before the numbers are there, or each would be measured again and again.
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    beside = offset_copy(axes.transData, figure, 1.5, 1.5, "points")
    for number, x, row in zip(tracks["number"][shown], start, y, strict=True):
        axes.text(x, row, str(number), transform=beside, fontsize=5.5)
    _save(figure, path)
