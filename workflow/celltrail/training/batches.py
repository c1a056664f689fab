"""Batches as a pure function of the seed, the step and the shard, so that training can resume."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from celltrail.core.params import TrainParams
from celltrail.training.clips import Clip
from celltrail.training.targets import targets

ClipMaker = Callable[[np.random.Generator, int, int, int], Clip]
"""(random numbers, step, frames, side) to an augmented clip, normalised as the network takes it."""


@dataclass
class Batches:
    make_clip: ClipMaker
    params: TrainParams
    grid: int

    def __call__(self, step: int, shard: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        params = self.params
        rng = np.random.default_rng([params.seed, step, shard])
        # Longer clips now and then keep the state steady over a whole movie.
        longer = 2 if step % 4 == 3 and params.clips > 1 else 1
        clips = [
            self.make_clip(rng, step, params.frames * longer, params.crop)
            for _ in range(params.clips // longer)
        ]
        images = np.stack([np.asarray(clip.images, np.float32) for clip in clips], 1)
        return images, targets(clips, self.grid, params.neighbour_radius)
