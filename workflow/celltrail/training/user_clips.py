"""Random clips from a user's labelled movies."""

from dataclasses import dataclass, replace

import numpy as np

from celltrail.core import intensity
from celltrail.training.camera import dimmed, rerecord
from celltrail.training.clips import UNKNOWN, Clip, view
from celltrail.training.stills import animate

DIVISION_SHARE = 0.25
"""Of clips that are centred on a division, where any are known."""
MARKED_SHARE = 0.3
"""Of the others, those centred on a frame that has markers but no outlines."""
FAITHFUL_SHARE = 0.4
"""Of clips that keep their own intensities, since where people draw an outline depends on those."""


@dataclass
class _Spot:
    clip: Clip
    frame: int
    places: np.ndarray  # (n, 2): pixels worth centring a crop on
    noise: float | None  # of the clip's images; None if they are on a linear scale from -1 to 1

    def span(self, rng: np.random.Generator, frames: int, with_previous: bool) -> range | None:
        """Evenly spaced frames that include this one; None where it is better animated alone."""
        labels = self.clip.labels
        pace = 2 if rng.random() < 0.2 and len(labels) >= 2 * frames else 1
        last_start = len(labels) - 1 - pace * (frames - 1)
        earlier = int(rng.integers(with_previous, frames))
        first = min(max(self.frame - pace * earlier, 0), last_start)
        span = range(first, first + pace * frames, pace)
        if first < 0 or self.frame not in span:
            return None
        has_unlabelled = any((labels[t][::8, ::8] == UNKNOWN).all() for t in span)
        return None if has_unlabelled and rng.random() < 0.7 else span


class UserClips:
    """A `ClipMaker`."""

    def __init__(self, flat: bool) -> None:
        self.flat = flat  # whether the model's preprocessing takes the background away
        self.outlined: list[_Spot] = []
        self.marked: list[_Spot] = []
        self.divisions: list[_Spot] = []

    def add(self, clip: Clip, noise: float | None) -> None:
        for t, labels in enumerate(clip.labels):
            places = np.argwhere(labels[::3, ::3] > 0).astype(np.int16) * 3
            if len(places):
                spots = self.marked if t in clip.guessed else self.outlined
                spots.append(_Spot(clip, t, places, noise))
        for mother, t in sorted(set(clip.births.values())):
            if 0 < t < len(clip.labels) and (mask := clip.labels[t - 1] == mother).any():
                self.divisions.append(_Spot(clip, t, np.argwhere(mask), noise))

    def __call__(self, rng: np.random.Generator, step: int, frames: int, side: int) -> Clip:
        dividing = bool(self.divisions) and rng.random() < DIVISION_SHARE
        marked = self.marked and (not self.outlined or rng.random() < MARKED_SHARE)
        spots = self.divisions if dividing else self.marked if marked else self.outlined
        spot = spots[rng.integers(len(spots))]
        on_a_cell = dividing or rng.random() < 0.88
        centre = rng.choice(spot.places) + rng.normal(0, side / 6, 2) if on_a_cell else None
        # Now and then a scale far off, so that the model can still tell a wrong diameter.
        zoom = rng.lognormal(0, 0.14 if rng.random() < 0.97 else 0.7)
        span = spot.span(rng, frames, dividing)
        clip = view(rng, spot.clip, span or [spot.frame], side, zoom, centre, elastic=0.07)
        clip = clip if span else animate(rng, clip, frames)
        if spot.noise is None:
            shares = ((np.asarray(clip.images) + 1) / 2).clip(0)
            return replace(clip, images=2 * shares ** rng.lognormal(0, 0.2) - 1)
        if rng.random() < FAITHFUL_SHARE:
            gain = rng.lognormal(0, 0.15) / intensity.unit(1, spot.noise)
            return replace(
                clip, images=intensity.compress(np.asarray(clip.images) * gain).clip(-2, 2)
            )
        clip = dimmed(rng, clip) if rng.random() < 0.3 else clip
        return replace(clip, images=rerecord(rng, clip, spot.noise, self.flat))
