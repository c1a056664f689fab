"""What a plot is. assets/plots.js draws one in a page, and svg.py in a file."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from celltrail.report.page import packed

PALETTE = ("#1769aa", "#e07b1a", "#2e8b57", "#b23a6f", "#7352b3", "#8a6d3b", "#0f9aa8", "#5d6878")


@dataclass
class Series:
    """A line breaks at NaN."""

    x: np.ndarray
    y: np.ndarray
    style: Literal["line", "faint", "steps", "dots", "specks", "marks", "bars"] = "line"
    colour: str = PALETTE[0]
    name: str = ""  # in the legend
    track: np.ndarray | None = None  # of each point; a page then shows only the chosen family's


@dataclass
class Heat:
    x: np.ndarray  # the columns' middles
    values: np.ndarray  # (row, column)
    label: str
    limits: tuple[float, float]


@dataclass
class Plot:
    name: str  # of its file
    title: str
    x_label: str
    y_label: str
    series: list[Series] = field(default_factory=list)
    heat: Heat | None = None
    ticks: list[str] = field(default_factory=list)  # names of x = 0, 1, ...
    frame: Literal["from zero", "free", "square"] = "from zero"  # square: y down, and to scale
    note: str = ""

    @property
    def is_empty(self) -> bool:
        values = [series.y for series in self.series] + ([self.heat.values] if self.heat else [])
        return not any(np.isfinite(each).any() and np.nan_to_num(each).any() for each in values)


def limits(values: np.ndarray) -> tuple[float, float]:
    """For a colour scale."""
    known = values[np.isfinite(values)]
    low, high = np.percentile(known, [2, 98]).tolist() if len(known) else (0, 1)
    return low, high if high > low else low + 1


def for_page(value: Any) -> Any:
    """Dataclasses as dictionaries, with their arrays packed."""
    if isinstance(value, np.ndarray):
        return packed(value.ravel(), "<f4")
    if isinstance(value, list):
        return list(map(for_page, value))
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", None)
    return value if fields is None else {key: for_page(inner) for key, inner in fields.items()}
