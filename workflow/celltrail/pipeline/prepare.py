"""Settle a movie's diameter, from the user, their masks or the network, and preprocess it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.frames import Frame
from celltrail.core.geometry import Geometry, ball_diameter
from celltrail.core.heads import NOMINAL_DIAMETER
from celltrail.core.masks import Masks
from celltrail.core.params import PreprocessParams
from celltrail.io.readers.labels import Labels
from celltrail.io.readers.movie import Movie
from celltrail.network.model import Model
from celltrail.stages.preprocess import plan, preprocess, spread


@dataclass
class Prepared:
    geometry: Geometry
    frames: Iterator[Frame]
    diameter_from: str  # "given", "masks", "measured" or "assumed"
    params: PreprocessParams


def label_diameter(labels: Labels) -> float | None:
    """From the first five frames with cells, of frames taken evenly through the movie."""
    frames, areas = sorted(labels.frames), []
    for i in dict.fromkeys([*spread(len(frames), 5), *range(len(frames))] if frames else []):
        if len(masks := Masks.from_image(labels(frames[i]))[0]):
            areas.append(masks.areas())
        if len(areas) == 5:
            break
    return ball_diameter(np.concatenate(areas), labels.movie.spacing) if areas else None


def check_fit(model: Model, movie: Movie) -> None:
    if not movie.drawn and bool(model.network.slices) != movie.depth.is_volume:
        kind, remedy = ("2D", "`z: project`") if movie.depth.is_volume else ("3D", "`z: volume`")
        raise InputError(
            f"The model is for {kind}, and {movie.where} is not tracked so. Choose another, or set {remedy}."
        )


def prepare(
    movie: Movie,
    model: Model,
    params: PreprocessParams,
    diameter: float | None,
    measure: Callable[[], float | None],
    masks: Labels | None = None,
    networked: bool = True,
    threads: int = 1,
) -> Prepared:
    check_fit(model, movie)
    origin, params = "given", model.complete(params)
    if masks:
        # The user's outlines say which frames have cells.
        params = replace(params, min_focus=0)
    if not diameter and masks:
        origin, diameter = "masks", label_diameter(masks)
    if not diameter:
        origin, diameter = "measured", measure()
    if not diameter:
        origin, diameter = "assumed", model.diameter or NOMINAL_DIAMETER
    if movie.drawn:
        params = replace(params, normalise="contrast")
    if movie.drawn or (not networked and diameter < (params.working_diameter or 0)):
        params = replace(params, resize=tuple(movie.shape[-2:]))  # only people will look at it
    geometry = plan(movie.shape, diameter, params, movie.spacing)
    return Prepared(
        geometry, preprocess(movie.image, movie.count, geometry, params, threads), origin, params
    )
