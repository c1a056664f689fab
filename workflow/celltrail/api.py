"""celltrail in a notebook: `track` an array, or `load` a result."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from celltrail.errors import InputError


@dataclass
class Result:
    """In napari:

    viewer.add_labels(result.masks, translate=result.origin)
    viewer.add_tracks(result.track_points, graph=result.graph)
    """

    masks: Any  # (frame, y, x) of track numbers; from `load`, read lazily
    cells: pd.DataFrame
    tracks: pd.DataFrame
    image: Any = None  # (frame, channel, y, x), from `load`
    origin: tuple[int, ...] = (0, 0, 0)  # of `masks` in the whole movie, if only a part was tracked

    @property
    def track_points(self) -> np.ndarray:
        """Rows of (track, frame, y, x)."""
        return self.cells.sort_values(["track", "frame"])[["track", "frame", "y", "x"]].to_numpy(
            float
        )

    @property
    def graph(self) -> dict[int, list[int]]:
        """Each daughter's mother."""
        return {
            track: [parent]
            for track, parent in self.tracks[["track", "parent"]].to_numpy().tolist()
            if parent
        }


def load(folder: str | Path) -> Result:
    """Open results/<movie>."""
    import zarr

    from celltrail.exports.ome_zarr import LABELS

    folder = Path(folder)
    for name in ("cells.csv", "tracks.csv", "movie.ome.zarr"):
        if not (folder / name).exists():
            raise InputError(
                f"{folder} has no {name}. Give one movie's result folder, made with the outputs `tables` and `ome_zarr`."
            )
    labels = zarr.open_group(folder / "movie.ome.zarr" / LABELS, mode="r")
    about: Any = labels.attrs["ome"]
    scale, shift = about["multiscales"][0]["datasets"][0]["coordinateTransformations"]
    origin = tuple(round(a / b) for a, b in zip(shift["translation"], scale["scale"], strict=True))
    image = zarr.open_array(folder / "movie.ome.zarr" / "0", mode="r")
    return Result(
        labels["0"],
        pd.read_csv(folder / "cells.csv"),
        pd.read_csv(folder / "tracks.csv"),
        image,
        origin,
    )


def track(movie: Any, *, masks: Any = None, threads: int | None = None, **settings: Any) -> Result:
    """Track an array (frame, y, x), or a file or folder, with the same result as the workflow.

    `masks` are outlines made elsewhere, as an array or a path. `settings` are those of a movie in
    config.yaml: `diameter=26`, `axes="TCYX"`, `model="mine.safetensors"`, `cluster={"bandwidth": 0.2}`.
    """
    from celltrail import driver, measure
    from celltrail.config.check import checked, section
    from celltrail.config.schema import MOVIE
    from celltrail.corrections import read_corrections
    from celltrail.model import DEFAULT, Model
    from celltrail.network.predict import Predictor
    from celltrail.params import STAGES, Stages
    from celltrail.prepare import prepare
    from celltrail.readers import Movie
    from celltrail.readers.labels import Labels
    from celltrail.readers.source import Source
    from celltrail.stages.lineage import lineage

    def source(array: Any) -> Source:
        return Source.of(array if hasattr(array, "shape") else np.asarray(array))

    settings = checked(settings | {"path": "array"}, MOVIE)
    params = Stages.of({name: section(name, {}, settings) for name in STAGES})
    options = {
        key: settings.get(key)
        for key in ("axes", "channel", "frames", "crop", "pixel_size", "frame_interval")
    }
    if isinstance(movie, str | Path):
        opened = Movie.open(movie, settings.get("position"), **options)
    else:
        opened = Movie(source(movie), "The array", **options)
    given = None
    if masks is not None:
        given = (
            Labels.open(masks, opened)
            if isinstance(masks, str | Path)
            else Labels.of_stack(Movie(source(masks), "`masks`"), opened)
        )
    corrections = read_corrections(settings["corrections"]) if "corrections" in settings else []

    threads, model = (
        threads or min(os.cpu_count() or 1, 8),
        Model.load(settings.get("model", DEFAULT)),
    )
    prepared = prepare(opened, model, params.preprocess, settings.get("diameter"), given, threads)
    found = driver.run(prepared, Predictor(model, params.embed), params, given, threads)
    result = lineage(
        found,
        prepared.geometry,
        opened.window,
        params.lineage,
        settings.get("border", 0),
        given is not None,
        corrections,
    )
    for problem in result.problems:
        warnings.warn(problem, stacklevel=2)
    labels = np.empty((opened.count, *opened.shape), np.int32)
    for i, t in enumerate(result.frames):
        labels[i] = opened.cropped(result.labels(t))
    tables = (
        pd.DataFrame(table(result, opened)) for table in (measure.cell_table, measure.track_table)
    )
    return Result(
        labels, next(tables), next(tables), origin=(opened.window.first, *opened.window.origin)
    )
