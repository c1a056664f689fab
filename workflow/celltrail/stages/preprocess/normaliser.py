"""Steps 2 to 4 for one frame: normalise, denoise and resample."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from celltrail.core import intensity
from celltrail.core.background import ground_light, spread_into
from celltrail.core.geometry import Geometry, ball_area
from celltrail.core.params import PreprocessParams
from celltrail.core.streams import map_ahead
from celltrail.stages.preprocess.foreign import Stamps, grown, padding

TABLE_STEPS = 4096


def _filled(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """As float32, with the median in place of NaN; and where that was, if anywhere."""
    image = raw.astype(np.float32, order="C")
    if raw.dtype.kind != "f" or (valid := np.isfinite(image)).all():
        return image, None
    image[~valid] = np.median(intensity.sample(image[valid])) if valid.any() else 0
    return image, ~valid


def _without_hot_pixels(image: np.ndarray) -> np.ndarray:
    """A hot or dead pixel is further from its neighbours than nearly any pixel is from any other."""
    smooth = cv2.medianBlur(image, 3)
    low, high = np.percentile(intensity.sample(smooth, 10_000), [0.1, 99.9])
    limit = max(1.5 * (high - low), 8 * intensity.noise_level(image[::4]))
    cv2.copyTo(smooth, (cv2.absdiff(image, smooth) > limit).view(np.uint8), image)
    return image


def _resized(image: np.ndarray, geometry: Geometry) -> np.ndarray:
    """A frame, or a slice of one."""
    if list(image.shape) == list(geometry.resampled[-2:]):
        return image
    method = cv2.INTER_AREA if geometry.scale[-2:].min() < 1 else cv2.INTER_CUBIC
    return cv2.resize(image, tuple(geometry.resampled[:-3:-1]), interpolation=method)


class Scenery:
    """Tells the scene in a movie's frames from all else in them, and takes its uneven light away."""

    def __init__(self, samples: Iterable[np.ndarray], threads: int = 1) -> None:
        self.stamps = Stamps([_filled(raw)[0] for raw in samples], threads)

    def cleaned(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The frame without its stamps; and which pixels show the scene, unless all do."""
        image, unknown = _filled(raw)
        outside = [mask for mask in (unknown, padding(image)) if mask is not None]
        # Interpolation has mixed the next pixel with the padding.
        scene = ~grown(np.any(outside, 0), 1) if outside else None
        if (ink := self.stamps(image)) is not None:
            known = ~grown(ink, 2) & (True if scene is None else scene)
            level = float(image[known].mean()) if known.any() else 0.0
            image = spread_into(image - level, known.astype(np.float32)) + level
        return image, scene


def flattened(image: np.ndarray, scene: np.ndarray | None, diameter: float) -> np.ndarray:
    """With the ground at 0, and all that is outside the `scene` too."""
    image = image - ground_light(image, diameter, scene)
    return image if scene is None else image * scene


def _levels(
    image: np.ndarray, scene: np.ndarray | None, diameter: float, ends: tuple[float, float]
) -> tuple[float, ...]:
    """Of a flattened frame: its contrast, its noise, and the roughness of its ground."""
    seen = image if scene is None or not scene.any() else image[scene][None]
    values = intensity.sample(seen.squeeze() if min(seen.shape) == 1 < seen.size else seen)
    dark, low, middle, high, bright = np.percentile(values, [ends[0], 16, 50, 84, 100 - ends[1]])
    contrast, rough = max(bright, -dark), min(middle - low, high - middle)
    if contrast < 6 * rough:
        # The ground has set it. Any cells are too few to reach those ranks, so take the clearest.
        smooth = np.abs(cv2.medianBlur(image, 3)).ravel()
        rank = min(int(0.1 * ball_area(diameter)) + 4, smooth.size // 1000 + 1)
        contrast = max(contrast, np.partition(smooth, -rank)[-rank])
    # Rounded, so that neighbours that were equal before the flattening are equal again.
    step = contrast / 1000 or 1
    return float(contrast), float(intensity.noise_level(np.rint(seen / step)) * step), float(rough)


class Normaliser:
    """Raw frames to the network's scale. The contrast is the movie's, so a blank frame stays blank."""

    def __init__(
        self,
        samples: Iterable[np.ndarray],
        geometry: Geometry,
        params: PreprocessParams,
        threads: int = 1,
    ) -> None:
        assert params.darkest is not None and params.brightest is not None
        self.geometry, self.params, self.ends = geometry, params, (params.darkest, params.brightest)
        self.scenery = None
        if params.normalise == "flat" and len(geometry.shape) == 2:
            self.scenery = Scenery(samples := list(samples), threads)
        levels = list(map_ahead(self._measured, samples, threads))
        self.contrast, self.noise, rough = np.median(
            [each for each in levels if each[0]] or [(1, 0, 0)], 0
        ).tolist()

        # A look-up table is several times quicker than computing each pixel.
        values = np.arange(-(2**15), 2**15, dtype=np.float32) / TABLE_STEPS
        gain = self.contrast / intensity.unit(self.contrast, self.noise, rough)
        self.table = intensity.quantise(
            values if params.normalise == "range" else intensity.compress(values * gain)
        )

    def _cleaned(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        if self.scenery is None:
            return _without_hot_pixels(_filled(raw)[0]), None
        image, scene = self.scenery.cleaned(raw)
        return _without_hot_pixels(flattened(image, scene, self.geometry.diameter)), scene

    def _slices(self, raw: np.ndarray, geometry: Geometry, every: int = 1) -> Iterator[np.ndarray]:
        """A stack's resampled slices, one at a time: as floats, the whole may not fit in memory."""
        bounds = np.linspace(0, len(raw), geometry.resampled[0] + 1).round().astype(int).tolist()
        for a, b in list(pairwise(bounds))[every // 2 :: every]:
            plane = raw[a] if b == a + 1 else raw[a:b].mean(0, np.float32)
            yield _resized(self._cleaned(plane)[0], geometry)

    def _measured(self, raw: np.ndarray) -> tuple[float, ...]:
        # Enlarging would make the noise look smooth, so it is measured before that.
        geometry = self.geometry
        geometry = replace(
            geometry, resampled=np.minimum(geometry.resampled, geometry.shape).tolist()
        )
        if raw.ndim > 2:
            image, scene = (
                np.stack(list(self._slices(raw, geometry, geometry.resampled[0] // 16 + 1))),
                None,
            )
        else:
            image, scene = self._cleaned(raw)
            image = _resized(image, geometry)
        if self.scenery is None:
            return intensity.contrast(image, *self.ends), intensity.noise_level(image), 0.0
        if scene is not None:
            scene = _resized(scene.astype(np.float32), geometry) > 0.99
        contrast, noise, rough = _levels(image, scene, geometry.working_diameter, self.ends)
        rounding = 1e-5 * abs(float(np.nan_to_num(raw.flat[raw.size // 2], posinf=0, neginf=0)))
        return contrast * (contrast > rounding), noise, rough

    def _levelled(self, raw: np.ndarray) -> tuple[Iterable[np.ndarray], float, float]:
        """The filtered image's planes, the intensity that becomes 0, and the step from there to 1."""
        planes: Iterable[np.ndarray]
        if raw.ndim > 2:
            planes, image = self._slices(raw, self.geometry), _filled(intensity.sample(raw))[0]
        else:
            planes = [image := _resized(self._cleaned(raw)[0], self.geometry)]
        if self.params.normalise == "range":
            # The median of the darkest p % is the p/2-th percentile.
            low, high = np.percentile(image, [self.ends[0] / 2, 100 - self.ends[1] / 2])
            middle, contrast = (low + high) / 2, (high - low) / 2 or 1
        else:
            middle = 0 if self.scenery else np.median(intensity.sample(image, 10_000))
            contrast = self.contrast
        if sigma := self.params.sigma:
            planes = (cv2.GaussianBlur(plane, (0, 0), sigma) for plane in planes)
        return planes, float(middle), float(contrast)

    def linear(self, raw: np.ndarray) -> np.ndarray:
        planes, middle, contrast = self._levelled(raw)
        return np.reshape(
            [(plane - middle) / contrast for plane in planes], self.geometry.resampled
        )

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        planes, middle, contrast = self._levelled(raw)
        gain, image = TABLE_STEPS / contrast, np.empty(self.geometry.resampled, np.int8)
        for plane, out in zip(planes, image.reshape(-1, *image.shape[-2:]), strict=True):
            steps: Any = cv2.addWeighted(
                plane, gain, plane, 0, 2**15 - middle * gain, dtype=cv2.CV_16U
            )
            self.table.take(steps, out=out, mode="clip")
        return image
