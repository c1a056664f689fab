"""Random clips from labelled stacks. A clip's frames are neighbouring slices of one stack, so the loss
that keeps a cell's embedding through time keeps it through depth."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from celltrail.core import intensity
from celltrail.core.geometry import ball_area, slices_around
from celltrail.core.masks import Masks
from celltrail.training.camera import enlarged_noise, rerecord_slices
from celltrail.training.clips import UNKNOWN, Clip, view_matrix
from celltrail.training.user_clips import FAITHFUL_SHARE

EMPTY_SHARE = 0.06


@dataclass
class Stack:
    """At the network's scale."""

    image: np.ndarray  # (z, y, x): linear, ground 0, contrast 1
    labels: np.ndarray  # (z, y, x): a cell's number, 0 or UNKNOWN
    z_step: float  # pixels
    noise: float  # that the image holds
    solid: bool = True  # whether a number stands for a whole cell, and not for one slice of it
    solids: np.ndarray = field(init=False)  # (number, 4): z, y, x and radius, in pixels
    places: np.ndarray = field(init=False)  # (n, 3): voxels worth centring a clip on

    def __post_init__(self) -> None:
        masks, ids = Masks.from_image(self.labels)
        spacing = (self.z_step, 1, 1)
        self.solids = np.full((ids.max(initial=0) + 1, 4), np.nan, np.float32)
        centres = masks.moments()[0]
        if self.solid:
            self.solids[ids, :3] = centres * spacing
            self.solids[ids, 3] = (masks.areas() / ball_area(2, spacing)) ** (1 / 3)
        self.places = centres


@dataclass
class Slabs:
    """A `ClipMaker`."""

    stacks: Sequence[Stack]
    distances: Sequence[float]  # of the slices that the network sees
    zoom_spread: float = 0.15

    def __call__(self, rng: np.random.Generator, step: int, frames: int, side: int) -> Clip:
        stack = self.stacks[int(rng.integers(len(self.stacks)))]
        # Now and then a scale far off, so that the model can still tell a wrong diameter.
        zoom = rng.lognormal(0, self.zoom_spread if rng.random() < 0.92 else 0.8)
        skip = int(rng.integers(2, 5)) if rng.random() < 0.25 and stack.z_step * zoom < 3 else 1
        way = int(rng.choice([-1, 1])) * skip
        depth_zoom = zoom * rng.lognormal(0, 0.12)
        shape = np.array(stack.image.shape)
        centre = rng.random(3) * shape
        if len(stack.places) and (rng.random() < 0.8 or not stack.solid):
            centre = rng.choice(stack.places) + rng.normal(
                0, [stack.solid * 8 / stack.z_step, side / 5, side / 5]
            )
        elif rng.random() < 0.4:
            centre[0] = rng.choice([0, shape[0]])
        own = int(centre[0]) + way * (np.arange(frames) - frames // 2)
        own += np.clip(0, -own.min(), shape[0] - 1 - own.max())
        seen = own[:, None] + way * slices_around(self.distances, stack.z_step * skip * depth_zoom)
        depths = np.unique(seen[(seen >= 0) & (seen < shape[0])])

        room = np.maximum(shape[1:] - side / zoom, 0)
        middle = np.clip(centre[1:], (shape[1:] - room - 1) / 2, (shape[1:] + room - 1) / 2)
        matrix = view_matrix(rng, middle, side, zoom, turn=rng.random() < 0.6)

        def warped(plane: np.ndarray, method: int, **border: float) -> np.ndarray:
            flags = method | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(
                plane.astype(np.float32), matrix, (side, side), flags=flags, **border
            )  # type: ignore[call-overload]

        images = np.stack(
            [
                warped(stack.image[z], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
                for z in depths
            ]
        )
        labels = np.full((frames, side, side), UNKNOWN, np.int32)
        for i in np.flatnonzero(np.isin(own, depths)):
            labels[i] = warped(stack.labels[own[i]], cv2.INTER_NEAREST, borderValue=UNKNOWN)
        cells = images[np.searchsorted(depths, own).clip(max=len(depths) - 1)][labels > 0]
        if stack.noise and rng.random() < FAITHFUL_SHARE:
            images = intensity.compress(
                images * (rng.lognormal(0, 0.2) / intensity.unit(1, stack.noise))
            ).clip(-2, 2)
        elif rng.random() < EMPTY_SHARE:
            images, labels = enlarged_noise(rng, images.shape), 0 * labels
        else:
            images = rerecord_slices(rng, images, intensity.sample(cells, 2000), stack.noise)
        rows = np.where(np.isin(seen, depths), np.searchsorted(depths, seen), -1)

        solids = np.tile(stack.solids, (frames, 1, 1))
        back = cv2.invertAffineTransform(matrix)
        solids[..., 1:3] = (stack.solids[:, [2, 1]] @ back[:, :2].T + back[:, 2])[:, ::-1]
        solids[..., 0] = (solids[..., 0] - own[:, None] * stack.z_step) * np.sign(way) * depth_zoom
        solids[..., 3] *= (zoom**2 * depth_zoom) ** (1 / 3)
        radius = np.nanmedian(np.r_[solids[0, :, 3], 9 * zoom])
        padded = np.concatenate([images, np.full_like(images[:1], intensity.BEYOND)])
        return Clip(
            padded[rows], labels, 2 * radius, knows_births=False, knows_mothers=False, solids=solids
        )
