"""celltrail in a notebook: `track` an array, or `load` a result."""

import json
import os
import warnings
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from celltrail.core.errors import InputError

UNUSED = {
    "truth": "To score a movie, use `celltrail run --truth`.",
    "labels": "To train, use `celltrail train --labels`; to link outlines as they are, pass `masks`.",
    "path": "Give the file as the first argument.",
    "name": "It writes no folder.",
    **dict.fromkeys(
        ("group", "replicate", "columns"), "To compare groups, list the movies in a sheet."
    ),
}
FOR_FILES = {"position": "An array is one position.", "names": "An array has no file names."}
"""A movie's settings that `track` refuses, always and for an array, with what to do instead."""


@dataclass
class Result:
    """In napari:

    viewer.add_image(result.image, translate=result.origin)
    viewer.add_labels(result.masks, translate=result.origin)
    viewer.add_tracks(result.track_points, graph=result.graph)
    """

    masks: Any  # (frame, [z,] y, x) of track numbers; from `load`, read lazily
    cells: pd.DataFrame
    tracks: pd.DataFrame
    image: Any = None  # from `load`, read lazily: like `masks`, with any channels in front
    origin: tuple[int, ...] = (0, 0, 0)  # of `masks` in the whole movie, if only a part was tracked
    summary: dict[str, Any] = field(default_factory=dict)  # as in summary.json
    msd: pd.DataFrame | None = None  # as in msd.csv

    @property
    def verdict(self) -> str | None:
        """sound, check or unreliable; `summary["reasons"]` says why. Release 0.1.0 stored none."""
        return self.summary.get("verdict")

    @property
    def track_points(self) -> np.ndarray:
        """Rows of (track, frame, [z,] y, x)."""
        columns = [name for name in ("track", "frame", "z", "y", "x") if name in self.cells]
        return self.cells.sort_values(["track", "frame"])[columns].to_numpy(float)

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
    labels: Any = zarr.open_group(folder / "movie.ome.zarr" / LABELS, mode="r")
    about: Any = labels.attrs["ome"]
    scale, shift = about["multiscales"][0]["datasets"][0]["coordinateTransformations"]
    origin = tuple(round(a / b) for a, b in zip(shift["translation"], scale["scale"], strict=True))
    image: Any = zarr.open_array(folder / "movie.ome.zarr" / "0", mode="r")
    if image.ndim > labels["0"].ndim:
        import dask.array

        # napari lines layers up by their last axes, so time must come after the channels.
        image = dask.array.from_zarr(image).swapaxes(0, 1)
        image = image[0] if len(image) == 1 else image
    return Result(
        labels["0"],
        pd.read_csv(folder / "cells.csv"),
        pd.read_csv(folder / "tracks.csv"),
        image,
        origin,
        json.loads(file.read_bytes()) if (file := folder / "summary.json").exists() else {},
        pd.read_csv(file) if (file := folder / "msd.csv").exists() else None,
    )


def track(
    movie: Any = None, *, masks: Any = None, threads: int | None = None, **settings: Any
) -> Result:
    """Track an array (frame, y, x) or with `axes` such as TZYX, or a file or folder, with the same result as the workflow.

    `masks` are outlines made elsewhere, as an array or a path; they need no movie. `settings` are those of a movie in
    config.yaml: `diameter=26`, `axes="TCYX"`, `model="mine.safetensors"`, `cluster={"bandwidth": 0.2}`.
    """
    from celltrail.core.params import STAGES, MeasureParams, StageParams
    from celltrail.evaluate.verdict import summary
    from celltrail.io.corrections import read_corrections
    from celltrail.io.readers.labels import Labels, open_to_fit
    from celltrail.io.readers.movie import Movie
    from celltrail.io.readers.raw import RawArray
    from celltrail.measure.tables import measure
    from celltrail.network.model import Model, default_model
    from celltrail.pipeline.run import Run
    from celltrail.project.check import checked
    from celltrail.project.entry import is_networked
    from celltrail.project.movies import files_of
    from celltrail.project.settings import MOVIE, section

    def source(array: Any) -> RawArray:
        return RawArray.of(array if hasattr(array, "shape") else np.asarray(array))

    if drawn := movie is None:
        if masks is None:
            raise InputError("`track` needs a movie, or `masks` to link alone.")
        movie = masks
    is_file = isinstance(movie, str | Path)
    for key, instead in (UNUSED if is_file else UNUSED | FOR_FILES).items():
        if settings.get(key) is not None:
            raise InputError(f"`track` has no use for `{key}`. {instead}")
    settings = checked(settings, MOVIE)
    params = StageParams.of({name: section(name, {}, settings) for name in STAGES})
    options: dict[str, Any] = {
        key: settings.get(key)
        for key in ("axes", "channel", "frames", "crop", "pixel_size", "z_step", "frame_interval")
    } | {"drawn": drawn}
    if is_file:
        opener = partial(
            Movie.open, movie, settings.get("position"), settings.get("names"), **options
        )
    else:
        opener = partial(Movie, source(movie), "`masks`" if drawn else "The array", **options)

    def masks_for(opened: Movie) -> Labels:
        if drawn or isinstance(masks, str | Path):
            return Labels.open(masks, opened)
        return Labels.of_array(source(masks), "`masks`", opened)

    model = Model.load(settings["model"]) if "model" in settings else None
    fitted, is_flat = (
        None if drawn or masks is None else masks_for,
        bool(model and not model.network.slices),
    )
    opened = open_to_fit(opener, settings.get("z", "auto"), fitted, is_flat)
    given = None if masks is None else masks_for(opened)
    corrections = (
        read_corrections(settings["corrections"], opened.signature)
        if "corrections" in files_of(settings)
        else []
    )

    model = model or Model.load(default_model(len(opened.shape)))
    run = Run(
        opened,
        params,
        model,
        settings.get("diameter"),
        given,
        settings.get("border", 0),
        corrections,
        threads or min(os.process_cpu_count() or 1, 8),
        networked=is_networked(settings | {"masks": masks, "drawn": drawn}),
    )
    result = run.lineage()
    for problem in result.problems:
        warnings.warn(problem, stacklevel=2)
    labels = np.empty((opened.count, *opened.shape), np.int32)
    for i, t in enumerate(result.frames):
        labels[i] = opened.cropped(result.labels(t))
    measured = measure(
        result, opened, MeasureParams(**section("measure", {}, settings)), run.threads
    ).tables()
    return Result(
        labels,
        pd.DataFrame(measured["cells"]),
        pd.DataFrame(measured["tracks"]),
        msd=pd.DataFrame(measured["msd"]),
        origin=(opened.window.first, *opened.window.origin),
        summary=summary(result, run.frames(), run.second_look(), opened, model.is_trained),
    )
