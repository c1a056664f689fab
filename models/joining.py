"""Fit the weights of stages/cluster/joining.py to a model, on the mixture that it was trained on.

python models/joining.py MODEL IMAGES
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from general import PARAMS, SHARES
from scipy.optimize import minimize

from celltrail.core import intensity
from celltrail.core.frames import LOGIT_STEPS
from celltrail.core.geometry import ball_area
from celltrail.core.params import ClusterParams, EmbedParams
from celltrail.core.table import Table, stack, take
from celltrail.network.model import Model
from celltrail.network.predict import Predictor
from celltrail.stages.cluster.joining import features
from celltrail.stages.cluster.mean_shift import mean_shift
from celltrail.stages.cluster.points import Points
from celltrail.training.clips import Clip
from celltrail.training.general_clips import GeneralClips

CLIPS = 700


def examples(clip: Clip, network: Predictor) -> Table:
    """The features of touching parts, and whether they are mostly of one cell."""
    params, image, labels = ClusterParams(), intensity.quantise(clip.images[0]), clip.labels[0]
    (field,), _ = network(0, image[None], np.array([[0, 0, *image.shape]]), [{}], np.zeros(2))
    points = Points.of(
        field, np.log(params.foreground / (1 - params.foreground)) * LOGIT_STEPS, True
    )
    weight = np.float32(params.coordinate_weight / clip.diameter)
    found = mean_shift(points.position * weight, points.embedding, params.bandwidth)
    parts = points.parts(found, params.min_area * ball_area(clip.diameter / field.grid))
    a, b, table = features(parts, points)
    votes = np.zeros((parts.max() + 1, labels.max() + 2))
    np.add.at(votes, (parts, labels[:: field.grid, :: field.grid].clip(0)), 1)
    cell = votes.argmax(1)
    return take(table | {"same": cell[a] == cell[b]}, (cell[a] > 0) & (cell[b] > 0))


if __name__ == "__main__":
    network = Predictor(Model.load(sys.argv[1]), EmbedParams(device="cpu"))
    params = replace(PARAMS, frames=1, seed=PARAMS.seed + 1)
    source = GeneralClips(
        {Path(sys.argv[2], name): share for name, share in SHARES.items()}, params
    )
    clips = (source(np.random.default_rng(i), i // 2, 2, params.crop) for i in range(CLIPS))
    table = stack([examples(clip, network) for clip in clips if 15 <= clip.diameter <= 56])
    same = table.pop("same")
    x = np.stack(list(table.values()), 1)

    def loss(weights: np.ndarray) -> float:
        return float(
            (np.logaddexp(0, x @ weights) - same * (x @ weights)).sum() + weights @ weights / 4
        )

    weights = minimize(loss, np.zeros(x.shape[1])).x
    print(
        f"{len(same)} pairs, {same.mean():.0%} of one cell; {np.mean((x @ weights > 0) == same):.0%} judged rightly"
    )
    print(dict(zip(table, weights.round(2).tolist(), strict=True)))
