"""The output `figures`: the report's plots and trees as files, and a video."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from celltrail.core.lineage import Lineage
from celltrail.io.readers.movie import Movie
from celltrail.measure.digest import Measured
from celltrail.report import svg, video
from celltrail.report.forest import Forest
from celltrail.report.group_plots import group_plots
from celltrail.report.movie_plots import movie_plots


def write(
    folder: Path, lineage: Lineage, movie: Movie, measured: Measured, digest: dict[str, Any]
) -> None:
    folder.mkdir()
    for plot in movie_plots(measured, digest):
        svg.write_plot(folder, plot)
    forest = Forest.of(measured, digest)
    for colouring in [None, *forest.colourings] if forest.shown else []:
        svg.write_trees(
            folder / f"trees{'_by_' + colouring.name if colouring else ''}.svg",
            measured,
            forest,
            colouring,
        )
    video.write(folder / "overlay.mp4", lineage, movie, measured.included)


def write_groups(folder: Path, movies: Sequence[dict[str, Any]]) -> None:
    folder.mkdir()
    for plot in group_plots(movies):
        svg.write_plot(folder, plot)
