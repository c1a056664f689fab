"""Augmentation of intensities: what another stain, lamp, lens or camera would have made of a clip."""

from dataclasses import replace

import cv2
import numpy as np

from celltrail.core import heads, intensity
from celltrail.core.background import ground_light
from celltrail.training.clips import Clip
from celltrail.training.simulate.filters import blur, log_uniform, smooth_noise


def is_stained(image: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the cells are brighter than their ground throughout, as in fluorescence."""
    inside = intensity.sample(image, 3000)[intensity.sample(labels, 3000) > 0]
    return bool(inside.sum() > 0.85 * np.abs(inside).sum())


def dimmed(rng: np.random.Generator, clip: Clip) -> Clip:
    """If the cells are stained, each is dimmed on its own, with the glow round it."""
    images, labels = np.array(clip.images), np.asarray(clip.labels).clip(0)
    if not is_stained(images, labels):
        return clip
    gains = np.exp(-3.5 * rng.random((2, labels.max() + 1), np.float32).prod(0))
    gains[0] = 0
    for image, tracks in zip(images, labels, strict=True):
        own, inside = gains[tracks], (tracks > 0).astype(np.float32)
        image *= np.where(tracks > 0, own, (blur(own, 2.5) + 0.002) / (blur(inside, 2.5) + 0.004))
    return replace(clip, images=images)


def _restained(rng: np.random.Generator, images: np.ndarray, clip: Clip) -> np.ndarray:
    """With the stain gathered in patches."""
    u = rng.uniform
    patches = smooth_noise(rng, images.shape[1:], max(3, clip.diameter * u(0.12, 0.45)))
    gain = np.exp(u(0.4, 1.3) * (patches.clip(u(-1, 0.4), 1.6) - 1))
    inside = np.stack([blur((frame > 0).astype(np.float32), 1) for frame in clip.labels])
    return images * (gain.min() + (gain - gain.min()) * inside)


def _grain(rng: np.random.Generator, shape: tuple[int, ...], is_empty: bool) -> np.ndarray:
    """Noise (frame, y, x) of about unit size."""
    u, grain = rng.uniform, rng.standard_normal(shape, np.float32)
    if u() < 0.1:  # the sensor's own pattern
        grain = 0.7 * (grain + rng.standard_normal(shape[1:], np.float32))
    if u() < 0.12:  # few photons
        grain = 0.5 * (np.square(grain) + grain) - 0.25
    if u() < (0.7 if is_empty else 0.3):  # frames of small cells are enlarged, and their noise too
        sigma = u(0.5, 1.4)
        grain = np.stack([blur(frame, sigma) for frame in grain]) * (sigma * u(1.6, 3))
    if u() < 0.1:  # rows that are read out unevenly
        grain += 0.3 * rng.standard_normal((*shape[:2], 1), np.float32)
    return grain


def _texture(rng: np.random.Generator, shape: tuple[int, ...], diameter: float) -> np.ndarray:
    """What lies behind the cells, (frame, y, x) of about unit size: gel, yolk, a rough dish."""
    u = rng.uniform
    grain, change = log_uniform(rng, 2, max(0.7 * diameter, 4)), u() ** 2
    granular, density = u() < 0.45, u(0.1, 0.8)
    grain = max(2.5, diameter * u(0.08, 0.25)) if granular else grain
    clumps = np.exp(smooth_noise(rng, shape[1:], diameter * u(0.4, 1.5)) * u(0.2, 0.7))

    def layer() -> np.ndarray:
        if granular:
            draws = rng.random(shape[1:], np.float32) / (clumps * density / grain**2)
            dots = blur((1.3 - draws) * (draws < 1), grain / 3)
            return (dots - np.median(dots)) / (dots.std() + 1e-9)
        return 0.8 * smooth_noise(rng, shape[1:], grain) + 0.5 * smooth_noise(
            rng, shape[1:], 2.5 * grain
        )

    moving = np.array([layer() for _ in range(shape[0])])
    return (np.sqrt(1 - change) * layer() + np.sqrt(change) * moving).astype(np.float32)


def _coarsened(images: np.ndarray, factor: float) -> np.ndarray:
    """As small cells are after they were enlarged."""
    shape = images.shape[:0:-1]
    small = [max(2, round(side / factor)) for side in shape]
    shrunk = (cv2.resize(image, small, interpolation=cv2.INTER_AREA) for image in images)
    return np.stack([cv2.resize(image, shape, interpolation=cv2.INTER_CUBIC) for image in shrunk])


def _compressed(images: np.ndarray, quality: int) -> np.ndarray:
    """Through 8-bit JPEG."""
    low, step = images.min(), np.ptp(images) / 255 + 1e-6
    greys = np.rint((images - low) / step).astype(np.uint8)
    files = (cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1] for grey in greys)
    return (
        np.array([cv2.imdecode(file, cv2.IMREAD_GRAYSCALE) for file in files], np.float32) * step
        + low
    )


def rerecord(rng: np.random.Generator, clip: Clip, native_noise: float, flat: bool) -> np.ndarray:
    """A clip's linear images, as the network takes them. They hold `native_noise` already. With
    `flat`, the model is one whose preprocessing takes the background away."""
    u, labels = rng.uniform, np.asarray(clip.labels)
    images: np.ndarray = np.array(clip.images, np.float32)
    shape, is_empty, stained = images.shape[1:], not images.any(), is_stained(images, labels)
    faint = u() < (0.3 if stained else 0.15)
    if u() < 0.4:
        images = np.sign(images) * np.abs(images) ** rng.lognormal(0, 0.25)
    if stained and u() < (0.35 if faint else 0.05):
        images = _restained(rng, images, clip)
    if u() < 0.15:
        sigma = u(0.4, 1.5)
        images = np.stack([blur(image, sigma) for image in images])
    if u() < 0.05:
        t = rng.integers(len(images))
        images[t] = blur(images[t], u(1, 3))
    images *= np.exp(smooth_noise(rng, shape, 90) * u(0, 0.3))
    images *= rng.lognormal(0, 0.04, (len(images), 1, 1)).astype(np.float32)

    cells = np.abs(intensity.sample(images, 6000)[intensity.sample(labels, 6000) > 0])
    typical, peak = (np.percentile(cells, [60, 97]) + 0.01).tolist() if cells.size else (0.2, 0.5)
    if u() < 0.5:
        images += smooth_noise(rng, shape, u(90, 300)) * (typical * u(0, 0.6) ** 2)
    textured = u() < (0.6 if is_empty else 0.42 if stained else 0.2) and not faint
    if textured:
        strength = typical * (log_uniform(rng, 0.01, 0.12) if u() < 0.5 else u(0.1, 0.35))
        behind = 1 - u() * np.stack([blur((frame > 0).astype(np.float32), 1.5) for frame in labels])
        images += _texture(rng, images.shape, clip.diameter) * behind * strength
    if textured and u() < 0.5:
        noise = strength * log_uniform(rng, 0.02, 0.5)
    elif is_empty and u() < 0.8:
        noise = 1.0  # nothing else sets the contrast
    elif faint:
        noise = typical * log_uniform(rng, 0.2, 2.0 if stained else 1.5)
    else:
        noise = typical * log_uniform(rng, 0.005, 0.25 if stained else 0.4)
    shot = 0 if is_empty else u(0, 0.5 if faint else 0.95)
    images += _grain(rng, images.shape, is_empty) * np.sqrt(
        noise**2 * (1 - shot) + noise**2 * shot / typical * np.abs(images)
    )
    if u() < 0.1:  # few grey levels, and an offset that cuts off the darkest
        level = noise * u(0.5, 2)
        images = np.rint(images / level + u(-0.5, 0.5)) * level
        images = images.clip(0) if stained and u() < 0.5 else images
    if u() < 0.12 and not is_empty:
        images = images.clip(None, max(peak * u(0.6, 1.3), 3 * noise))
    if u() < 0.08:
        images = _compressed(images, int(rng.integers(25, 90)))
    if u() < 0.22:
        images = _coarsened(images, u(1.3, 2.6) if clip.diameter > 16 else 1.3)
    if flat and u() < 0.75:
        images = images - ground_light(images.mean(0), heads.NOMINAL_DIAMETER * u(0.8, 1.5))
    # These cells may have set the contrast, or something brighter outside the crop.
    contrast = 1.3 * peak if stained and u() < 0.4 else 1
    contrast = 4 * strength if textured and is_empty and u() < 0.4 else contrast
    gain = log_uniform(rng, 0.25 if u() < 0.3 else 0.65, 1.5)
    unit = intensity.unit(contrast, noise * rng.lognormal(-0.1, 0.35) + native_noise)
    return intensity.compress(images * (gain / unit)).clip(-2, 2)


def rerecord_slices(
    rng: np.random.Generator, images: np.ndarray, cells: np.ndarray, native_noise: float
) -> np.ndarray:
    """Likewise, for linear slices (z, y, x) of a stained stack, in which cells have the values `cells`."""
    u, shape = rng.uniform, images.shape
    typical = float(np.percentile(np.abs(cells), 60)) + 0.01 if cells.size else 0.2
    noise = typical * log_uniform(rng, 0.02, 0.7) * (not native_noise or u() < 0.4)
    if u() < 0.3:
        images = np.sign(images) * typical * np.abs(images / typical) ** rng.lognormal(0, 0.2)
    images = images * np.exp(smooth_noise(rng, shape[1:], 90) * u(0, 0.3))
    if u() < 0.3:  # a lamp that flickers, and a ground that changes from slice to slice
        images *= rng.lognormal(0, u(0, 0.1), (len(images), 1, 1)).astype(np.float32)
        images += (rng.normal(0, typical * u(0, 0.2) ** 1.5, len(images)).cumsum()).astype(
            np.float32
        )[:, None, None]
    if u() < 0.15:  # a light sheet's stripes
        images *= 1 + smooth_noise(rng, (shape[1], 1), u(2, 8)).clip(-2, 2) * u(0, 0.2)
    if u() < 0.2:
        ground = _texture(rng, (2, *shape[1:]), 18) * (typical * log_uniform(rng, 0.02, 0.2))
        turn = np.arange(len(images), dtype=np.float32)[:, None, None] * u(0.1, 1)
        images += np.cos(turn) * ground[0] + np.sin(turn) * ground[1]
    if noise:
        shot = u(0, 0.97)
        images += _grain(rng, shape, False) * (
            noise * np.sqrt(1 - shot + shot / typical * np.abs(images))
        )
        noise *= np.sqrt(1 - 0.8 * shot)
    if u() < 0.1:
        images = images.clip(None, typical * u(1, 2))
    if u() < 0.15:
        images = _coarsened(images, u(1.2, 1.8))
    # The stack's median is taken for its ground. It may lie in tissue, or in padding.
    images -= np.median(intensity.sample(images, 2000)) * u(0, 1.1) * (u() < 0.6)
    if u() < 0.3:
        images += (smooth_noise(rng, shape[1:], u(90, 300)) + u(-0.5, 1)) * (
            typical * u(0, 0.6) ** 2
        )
    unit = intensity.unit(1, noise * rng.lognormal(0, 0.3) + native_noise)
    return intensity.compress(
        images * (log_uniform(rng, 0.3 if u() < 0.25 else 0.7, 1.5) / unit)
    ).clip(-2, 2)


def enlarged_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Empty slices, as they are shown when far too small a diameter is tried on them."""
    factor = log_uniform(rng, 1, 5)
    small = rng.standard_normal(
        (shape[0], *(int(side / factor) + 1 for side in shape[1:])), np.float32
    )
    grain = np.stack(
        [cv2.resize(plane, shape[:0:-1], interpolation=cv2.INTER_CUBIC) for plane in small]
    )
    return intensity.compress(
        (grain + rng.uniform(-0.5, 2) * (rng.random() < 0.5)) * log_uniform(rng, 0.03, 0.22)
    )
