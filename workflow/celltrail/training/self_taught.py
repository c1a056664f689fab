"""Labels for a movie that has none: the tracks that a model is sure of."""

from itertools import islice

import numpy as np

from celltrail import driver
from celltrail.frames import Window
from celltrail.model import Model
from celltrail.network.predict import Predictor
from celltrail.params import Stages
from celltrail.prepare import prepare
from celltrail.readers import Movie
from celltrail.stages.lineage import lineage
from celltrail.truth import Labelled

STEPS = 300
"""A model gains from its own sure tracks at first; nothing checks it, so it is not left to run on."""
MAX_FRAMES = 120
MIN_LENGTH = 10


def sure_cells(movie: Movie, model: Model, diameter: float | None) -> Labelled:
    """From the first `MAX_FRAMES` frames, with track numbers as ids."""
    params = Stages()
    prepared = prepare(movie, model, params.preprocess, diameter)
    prepared.frames = islice(prepared.frames, MAX_FRAMES)
    found = driver.run(prepared, Predictor(model, params.embed), params)
    cells = lineage(found, prepared.geometry, Window(movie.shape), params.lineage).cells
    track, confidence = cells["track"], cells["confidence"]
    lengths = np.bincount(track)
    steady = (np.bincount(track, confidence) > 0.75 * lengths) & (
        lengths >= min(MIN_LENGTH, movie.count)
    )
    sure = cells.take(np.flatnonzero(steady[track] & (confidence > 0.6) & ~cells["filled"]))
    frames = {t: sure.rows(t) for t in np.unique(sure["frame"]).tolist()}
    return {t: (sure.masks.take(rows), sure["track"][rows]) for t, rows in frames.items()}
