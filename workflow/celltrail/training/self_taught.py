"""Labels for a movie that has none: the tracks that a model is sure of."""

import numpy as np

from celltrail.evaluate.truth import LabelFrames
from celltrail.io.readers.movie import Movie
from celltrail.network.model import Model
from celltrail.pipeline.run import Run

STEPS = 300
"""A model gains from its own sure tracks at first; nothing checks it, so it is not left to run on."""
MAX_FRAMES = 120
MIN_LENGTH = 10


def sure_cells(movie: Movie, model: Model, diameter: float | None) -> LabelFrames:
    """From the first `MAX_FRAMES` frames, with track numbers as ids."""
    first = movie.only(range(min(movie.count, MAX_FRAMES)))
    result = Run(first, model=model, diameter=diameter).lineage()
    cells, window = result.cells, movie.window
    track, confidence = cells["track"], cells["confidence"]
    lengths = np.bincount(track)
    steady = (np.bincount(track, confidence) > 0.75 * lengths) & (
        lengths >= min(MIN_LENGTH, movie.count)
    )
    sure = cells.take(np.flatnonzero(steady[track] & (confidence > 0.6) & ~cells["filled"]))
    frames = {t: sure.rows(t) for t in np.unique(sure["frame"]).tolist()}
    masks = sure.masks.moved(np.negative(window.origin))
    return {t - window.first: (masks.take(rows), sure["track"][rows]) for t, rows in frames.items()}
