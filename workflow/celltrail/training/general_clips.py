"""The mixture that the shipped model learns from: simulated movies and animated stills."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import tifffile

from celltrail.core import intensity
from celltrail.core.geometry import ball_area, ball_diameter
from celltrail.core.params import TrainParams
from celltrail.training.camera import dimmed, rerecord
from celltrail.training.clips import Clip, view
from celltrail.training.simulate import simulate
from celltrail.training.simulate.filters import blur, log_uniform
from celltrail.training.simulate.optics import Modality
from celltrail.training.simulate.world import Kind, random_culture
from celltrail.training.stills import animate

SCENES: dict[tuple[Kind, Modality], float] = {
    ("nucleus", "fluorescence"): 36,
    ("round", "fluorescence"): 1.5,
    ("spread", "fluorescence"): 4,
    ("spindle", "fluorescence"): 4,
    ("fibre", "fluorescence"): 4,
    ("sheet", "fluorescence"): 1.5,
    ("rod", "fluorescence"): 3,
    ("bud", "fluorescence"): 0.5,
    ("sheet", "membrane"): 6,
    ("spread", "membrane"): 1,
    ("rod", "membrane"): 0.7,
    ("round", "phase"): 2.5,
    ("spread", "phase"): 8,
    ("spindle", "phase"): 6,
    ("fibre", "phase"): 2,
    ("sheet", "phase"): 1.5,
    ("rod", "phase"): 12,
    ("bud", "phase"): 3,
    ("round", "dic"): 1,
    ("spread", "dic"): 15,
    ("sheet", "dic"): 3,
    ("spindle", "dic"): 1,
    ("rod", "dic"): 0.7,
    ("round", "brightfield"): 2,
    ("spread", "brightfield"): 9,
    ("spindle", "brightfield"): 2,
    ("sheet", "brightfield"): 2,
    ("rod", "brightfield"): 2,
    ("bud", "brightfield"): 2,
}
TYPICAL = {"spread": 37, "sheet": 41, "fibre": 31}
"""Working diameters of the kinds whose cells are large; for the others it is 25."""
MOST_CELLS = 350
STILL_SHARE = 0.27
STILL_DIAMETER = 32.0
POOL = 120
"""A step draws from this many simulated movies, of which the oldest make way for new ones."""
CLIPS_PER_MOVIE = 10


def _diameter(rng: np.random.Generator, typical: float) -> float:
    """Mostly near the working size; sometimes far off, so that the network can tell it is."""
    if rng.random() < 0.13:
        return float(log_uniform(rng, 3.5, 14) if rng.random() < 0.6 else rng.uniform(60, 130))
    return float(np.clip(typical * rng.lognormal(0, 0.26), 15, 56))


@lru_cache(2 * POOL)
def _simulated(seed: int, index: int, frames: int, side: int) -> Clip:
    rng = np.random.default_rng([seed, index])
    shares = np.array(list(SCENES.values()))
    kind, modality = list(SCENES)[rng.choice(len(SCENES), p=shares / shares.sum())]
    culture = random_culture(rng, kind, _diameter(rng, TYPICAL.get(kind, 25)))
    culture = replace(
        culture, cover=min(culture.cover, MOST_CELLS * ball_area(culture.diameter) / side**2)
    )
    for _ in range(4):  # an empty field teaches little
        movie = simulate(int(rng.integers(2**32)), frames, (side, side), culture, modality)
        if np.mean(movie.tracks[0, 24:-24, 24:-24] > 0) > 0.05 or rng.random() < 0.08:
            break
        culture = replace(culture, cover=culture.cover + 0.06, colonies=culture.colonies / 2)
    images = movie.images - np.median(intensity.sample(movie.images, 5000))
    images /= max(intensity.contrast(images), 0.3)
    return Clip(images, movie.tracks.astype(np.float32), culture.diameter, movie.births)


def _still(image_file: Path) -> Clip:
    labels: np.ndarray = tifffile.imread(image_file.parents[1] / "labels" / image_file.name).astype(
        np.float32
    )
    areas = np.unique(labels[labels > 0], return_counts=True)[1]
    diameter = ball_diameter(areas) if areas.size else STILL_DIAMETER
    scale = min(1.0, STILL_DIAMETER / diameter)
    image: np.ndarray = tifffile.imread(image_file).astype(np.float32)
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    labels = cv2.resize(labels, image.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    image = (image - np.median(image)) / intensity.contrast(image)
    return Clip([image], [labels], float(diameter * scale))


class GeneralClips:
    """A `ClipMaker`. `stills` maps folders that hold images/ and labels/ to their shares."""

    def __init__(self, stills: dict[Path, float], params: TrainParams) -> None:
        self.sets = [
            [_still(file) for file in sorted(folder.glob("images/*.tif"))] for folder in stills
        ]
        self.shares = np.array(list(stills.values())) / sum(stills.values())
        self.params = params

    def __call__(self, rng: np.random.Generator, step: int, frames: int, side: int) -> Clip:
        if rng.random() < STILL_SHARE and self.sets:
            clip = self._from_still(rng, frames, side)
        else:
            clip = self._from_simulation(rng, step, frames, side)
        if rng.random() < 0.03:
            clip = Clip(np.zeros_like(clip.images), np.zeros_like(clip.labels), clip.diameter)
        images = rerecord(rng, clip, intensity.noise_level(clip.images[0]), flat=True)
        labels = np.array(clip.labels)
        if rng.random() < 0.06:  # padding, which preprocessing leaves blank
            depth = np.tensordot(rng.normal(size=2), np.indices((side, side)), 1)
            outside = depth > np.quantile(depth[::8, ::8], rng.uniform(0.5, 0.97))
            images[:, outside] = labels[:, outside] = 0
        return replace(clip, images=images, labels=labels)

    def _from_simulation(self, rng: np.random.Generator, step: int, frames: int, side: int) -> Clip:
        params, length = self.params, 2 * self.params.frames + 1
        oldest = step * params.shards * params.clips // CLIPS_PER_MOVIE
        movie = _simulated(params.seed, oldest + int(rng.integers(POOL)), length, side + 32)
        first = rng.integers(length - frames + 1)
        return view(
            rng, movie, range(first, first + frames), side, rng.uniform(0.9, 1.15), turn=False
        )

    def _from_still(self, rng: np.random.Generator, frames: int, side: int) -> Clip:
        stills = self.sets[rng.choice(len(self.sets), p=self.shares)]
        still = stills[rng.integers(len(stills))]
        cells = np.argwhere(still.labels[0][::4, ::4] > 0) * 4
        zoom = min(max(_diameter(rng, 26), 7) / still.diameter, 4)
        centre = rng.choice(cells) + rng.normal(0, side / zoom / 4, 2) if len(cells) else None
        if zoom < 0.6:
            still = replace(still, images=[blur(still.images[0], 0.4 / zoom)])
        crop = view(rng, still, [0], side, zoom, centre)
        return animate(rng, dimmed(rng, crop) if rng.random() < 0.5 else crop, frames)
