"""Augmentation of intensities: what another stain, lamp, lens or camera would have made of a clip."""

from dataclasses import replace

import numpy as np

from celltrail.core import intensity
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


def rerecord(rng: np.random.Generator, clip: Clip, native_noise: float) -> np.ndarray:
    """A clip's linear images, as the network takes them. They hold `native_noise` already."""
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
    if is_empty and u() < 0.8:
        noise = 1.0  # nothing else sets the contrast
    elif faint:
        noise = typical * log_uniform(rng, 0.2, 1.5)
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
    # These cells may have set the contrast, or something brighter outside the crop.
    contrast = 1.3 * peak if stained and u() < 0.4 else 1
    gain = log_uniform(rng, 0.25 if u() < 0.3 else 0.65, 1.5)
    unit = intensity.unit(contrast, noise * rng.lognormal(-0.1, 0.35) + native_noise)
    return intensity.compress(images * (gain / unit)).clip(-2, 2)
