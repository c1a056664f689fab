"""Settle a movie's diameter, from the user, their masks or the network, and preprocess it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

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


def label_diameter(labels: Labels) -> float | None:
    """From the first five frames with cells, of frames taken evenly through the movie."""
    frames, areas = sorted(labels.frames), []
    for i in dict.fromkeys([*spread(len(frames), 5), *range(len(frames))] if frames else []):
        if len(masks := Masks.from_image(labels(frames[i]))[0]):
            areas.append(masks.areas())
        if len(areas) == 5:
            break
    return ball_diameter(np.concatenate(areas)) if areas else None


def prepare(
    movie: Movie,
    model: Model,
    params: PreprocessParams,
    diameter: float | None,
    measure: Callable[[], float | None],
    masks: Labels | None = None,
    threads: int = 1,
) -> Prepared:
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
    if movie.drawn:  # no network will see it
        params = replace(params, normalise="contrast", resize=tuple(movie.shape))
    geometry = plan(movie.shape, diameter, params)
    return Prepared(
        geometry, preprocess(movie.image, movie.count, geometry, params, threads), origin
    )
