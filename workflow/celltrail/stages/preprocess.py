"""Steps 2 to 4: normalise, denoise and resample. Also finds unusable frames and stage jolts."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from celltrail.core import intensity
from celltrail.core.errors import InputError
from celltrail.core.frames import Frame
from celltrail.core.geometry import Geometry
from celltrail.core.heads import NOMINAL_DIAMETER
from celltrail.core.params import PreprocessParams
from celltrail.core.streams import map_ahead

Read = Callable[[int], np.ndarray]
"""A frame's index to its raw pixels (y, x)."""

MAX_RESAMPLED_PIXELS = 150e6
NEIGHBOURS = 3
"""Frames on each side that a frame's sharpness is compared with."""
SHRINK = 4
TABLE_STEPS = 4096


def plan(shape: Sequence[int], diameter: float, params: PreprocessParams) -> Geometry:
    """Cells are brought most of the way to one size: large ones keep some of their detail, and
    small ones are not enlarged more than they need. Scales go in steps of 19 %, so a roughly
    known diameter gives the same result as an exact one."""
    assert params.working_diameter is not None
    wanted = params.working_diameter * (diameter / NOMINAL_DIAMETER) ** 0.3
    scale = 2 ** (round(4 * np.log2(wanted / diameter)) / 4)
    resampled = list(params.resize or [max(1, round(side * scale)) for side in shape])
    if np.prod(resampled) > MAX_RESAMPLED_PIXELS:
        raise InputError(
            f"Cells of {diameter:g} px need frames of {resampled[0]} x {resampled[1]} px, over the limit "
            f"of {MAX_RESAMPLED_PIXELS / 1e6:g} megapixels. Check `diameter`, or set `crop`."
        )
    return Geometry(list(shape), resampled, diameter)


def spread(count: int, most: int) -> list[int]:
    """At most `most` frames, evenly through the movie."""
    return sorted({int(t) for t in (np.arange(most) + 0.5) * count / most})


def _resampled(raw: np.ndarray, geometry: Geometry) -> np.ndarray:
    image = raw.astype(np.float32, order="C")
    if raw.dtype.kind == "f" and not (valid := np.isfinite(image)).all():
        image[~valid] = np.median(intensity.sample(image[valid])) if valid.any() else 0
    # A hot or dead pixel is further from its neighbours than nearly any pixel is from any other.
    smooth = cv2.medianBlur(image, 3)
    low, high = np.percentile(intensity.sample(smooth, 10_000), [0.1, 99.9])
    limit = max(1.5 * (high - low), 8 * intensity.noise_level(image[::4]))
    cv2.copyTo(smooth, (cv2.absdiff(image, smooth) > limit).view(np.uint8), image)
    if list(image.shape) == list(geometry.resampled):
        return image
    method = cv2.INTER_AREA if geometry.scale.min() < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, tuple(geometry.resampled[::-1]), interpolation=method)


class Normaliser:
    """Raw frames to the network's scale. The contrast is the movie's, so a blank frame stays blank."""

    def __init__(
        self, samples: Iterable[np.ndarray], geometry: Geometry, params: PreprocessParams
    ) -> None:
        assert params.darkest is not None and params.brightest is not None
        self.geometry, self.params, self.ends = geometry, params, (params.darkest, params.brightest)
        # Enlarging would make the noise look smooth, so it is measured before that.
        unenlarged = replace(
            geometry, resampled=np.minimum(geometry.resampled, geometry.shape).tolist()
        )
        images = (_resampled(raw, unenlarged) for raw in samples)
        levels = [(intensity.contrast(i, *self.ends), intensity.noise_level(i)) for i in images]
        self.contrast, self.noise = np.median(
            [pair for pair in levels if pair[0]] or [(1, 0)], 0
        ).tolist()

        # A look-up table is several times quicker than computing each pixel.
        values = np.arange(-(2**15), 2**15, dtype=np.float32) / TABLE_STEPS
        gain = self.contrast / intensity.unit(self.contrast, self.noise)
        self.table = intensity.quantise(
            intensity.compress(values * gain) if params.normalise == "contrast" else values
        )

    def _levelled(self, raw: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The filtered image, the intensity that becomes 0, and the step from there to 1."""
        image = _resampled(raw, self.geometry)
        if self.params.normalise == "range":
            # The median of the darkest p % is the p/2-th percentile.
            low, high = np.percentile(image, [self.ends[0] / 2, 100 - self.ends[1] / 2])
            middle, contrast = (low + high) / 2, (high - low) / 2 or 1
        else:
            middle, contrast = np.median(intensity.sample(image, 10_000)), self.contrast
        if self.params.sigma:
            image = cv2.GaussianBlur(image, (0, 0), self.params.sigma)
        return image, float(middle), float(contrast)

    def linear(self, raw: np.ndarray) -> np.ndarray:
        image, middle, contrast = self._levelled(raw)
        return (image - middle) / contrast

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        image, middle, contrast = self._levelled(raw)
        gain = TABLE_STEPS / contrast
        steps: np.ndarray = cv2.addWeighted(
            image, gain, image, 0, 2**15 - middle * gain, dtype=cv2.CV_16U
        )
        return self.table.take(steps)


def _edges(image: np.ndarray) -> np.ndarray:
    """A small picture of structure at the scale of cells' edges."""
    height, width = (max(1, side // SHRINK) for side in image.shape)
    whole = image[: height * SHRINK, : width * SHRINK].view(np.uint8) ^ np.uint8(128)
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    return small - cv2.GaussianBlur(small, (7, 7), 1.5)


def _jolt(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The shift that brings most of the scene back into register, if it has left it."""
    norm = cv2.norm(before) * cv2.norm(after)
    unmoved = float(np.vdot(before, after)) / (norm or 1)
    if unmoved > 0.5 or not norm:
        return np.zeros(2)
    # Clipped, so that one bright cell cannot outvote the others.
    before, after = (np.tanh(image / (2 * image.std() + 1e-6)) for image in (before, after))
    reach = np.array(before.shape) // 3
    padded = np.pad(after, np.c_[reach, reach])
    match = cv2.matchTemplate(padded, before, cv2.TM_CCORR) / (
        cv2.norm(before) * cv2.norm(after) + 1e-6
    )
    shift = np.unravel_index(match.argmax(), match.shape) - reach
    clear = match.max() > max(0.15, 2 * match[tuple(reach)])
    # The best of all shifts must stand alone: cells that each go their own way give many peaks.
    rivals = cv2.circle(match.astype(np.float32), (shift + reach)[::-1].tolist(), 5, 0, -1)
    return shift * float(SHRINK) * (clear and match.max() > 1.8 * rivals.max())


def _in_focus(sharpness: Sequence[float], t: int, least: float) -> bool:
    sides = [side for side in (sharpness[max(0, t - NEIGHBOURS) : t], sharpness[t + 1 :]) if side]
    # With one side only, the scene itself may have changed, so the frame must be far worse.
    return not sides or bool(
        sharpness[t] >= least ** (1 if len(sides) == 2 else 3) * min(map(np.median, sides))
    )


def preprocess(
    read: Read, count: int, geometry: Geometry, params: PreprocessParams, threads: int = 1
) -> Iterator[Frame]:
    normalise = Normaliser(map(read, spread(count, 5)), geometry, params)

    def prepare(t: int) -> tuple[np.ndarray, np.ndarray]:
        image = normalise(read(t))
        return image, _edges(image)

    waiting: deque[tuple[np.ndarray, np.ndarray]] = deque()
    sharpness: list[float] = []
    last = None
    prepared = chain(map_ahead(prepare, range(count), threads), [None] * NEIGHBOURS)
    for t, ahead in enumerate(prepared, -NEIGHBOURS):
        if ahead is not None:
            waiting.append(ahead)
            sharpness.append(cv2.norm(ahead[1]))
        if t >= 0:
            image, edges = waiting.popleft()
            usable, jolt = _in_focus(sharpness, t, params.min_focus), np.zeros(2)
            if usable and params.jolts:
                jolt = jolt if last is None else _jolt(last, edges)
                last = edges
            yield Frame(t, image, usable, jolt)
