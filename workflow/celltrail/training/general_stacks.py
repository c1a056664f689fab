"""The stacks that the shipped model for 3D learns from."""

from pathlib import Path

import numpy as np
import tifffile

from celltrail.core import intensity
from celltrail.training.clips import UNKNOWN
from celltrail.training.simulate.filters import log_uniform
from celltrail.training.simulate.stacks import box_of, random_optics, simulate_stacks
from celltrail.training.simulate.tissue import random_tissue
from celltrail.training.slabs import Stack

SIDE = 112
SLIVER = 0.12
"""Share of the usual volume under which a label is a flaw of the labelling."""


def simulated(seed: int) -> Stack:
    rng = np.random.default_rng([seed, 3])
    diameter = log_uniform(rng, 10, 28)
    optics = random_optics(rng, diameter)
    depth = diameter * optics.stretch * rng.uniform(2, 5) / optics.z_step
    shape = (int(np.clip(depth, 5, 44)), SIDE, SIDE)
    tissue = random_tissue(rng, diameter, box_of(shape, optics))
    # The second frame, since only that has daughters.
    movie = simulate_stacks(seed, 2, shape, tissue, optics, first=1)
    image = movie.images[0] / (np.percentile(movie.images[0], 99.9) + 0.05)
    return Stack(image.astype(np.float16), movie.tracks[0].astype(np.int16), optics.z_step, 0.0)


def recorded(image: Path, labels: Path, z_step: float) -> Stack:
    """Of real nuclei that are about the network's size already. `z_step` is in pixels."""
    pixels = tifffile.imread(image).astype(np.float32)
    pixels = (pixels - np.median(pixels)) / intensity.contrast(pixels)
    ids = np.unique(drawn := tifffile.imread(labels), return_inverse=True)[1].reshape(drawn.shape)
    sizes = np.bincount(ids.ravel())
    ids[(sizes < SLIVER * np.median(sizes[1:]))[ids]] = UNKNOWN
    return Stack(
        pixels.astype(np.float16), ids.astype(np.int16), z_step, intensity.noise_level(pixels)
    )
