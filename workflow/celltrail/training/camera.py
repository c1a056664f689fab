"""Augmentation of intensities: what another lamp, lens or camera would have made of a clip."""

import numpy as np

from celltrail import intensity
from celltrail.simulate.optics import blur, smooth_noise


def rerecord(
    rng: np.random.Generator, images: np.ndarray, strength: float = 1.0, native_noise: float = 0.0
) -> np.ndarray:
    """Linear images (frame, y, x) to linear images. `strength` is the chance of the harsher changes."""
    u, shape = rng.uniform, images.shape[1:]
    images, is_empty = np.array(images, np.float32), not images.any()
    if u() < 0.4 * strength:
        images = np.sign(images) * np.abs(images) ** np.float32(rng.lognormal(0, 0.25))
    if u() < 0.15 * strength:
        sigma = u(0.4, 1.5)
        images = np.stack([blur(image, sigma) for image in images])
    if u() < 0.05:
        t = rng.integers(len(images))
        images[t] = blur(images[t], u(1, 3))
    images *= np.exp(smooth_noise(rng, shape, 90) * np.float32(u(0, 0.3)))
    images *= rng.lognormal(0, 0.04, (len(images), 1, 1)).astype(np.float32)
    typical = float(np.percentile(np.abs(intensity.sample(images, 3000)), u(91, 98))) + 0.02
    if u() < 0.5:
        images += smooth_noise(rng, shape, u(90, 300)) * np.float32(typical * u(0, 0.55) ** 2)

    noise = typical * np.exp(u(np.log(0.004), np.log(0.9 if u() < 0.45 * strength else 0.12)))
    grain = rng.standard_normal(images.shape, np.float32)
    if is_empty and u() < 0.8:
        noise = 1.0  # nothing else sets the contrast
    if u() < 0.1:
        grain = 0.7 * (grain + rng.standard_normal(shape, np.float32))  # the sensor's own pattern
    if u() < 0.12:
        grain = (
            np.square(grain) * np.float32(0.5) + grain * np.float32(0.5) - np.float32(0.25)
        )  # few photons
    if u() < (0.7 if is_empty else 0.35):
        # Frames of small cells are enlarged, and their noise with them.
        sigma = u(0.5, 1.4)
        grain = np.stack([blur(frame, sigma) for frame in grain]) * np.float32(sigma * u(1.6, 3.5))
    shot = np.float32(0 if is_empty else u(0, 0.7))
    images += (
        grain * np.float32(noise) * np.sqrt(1 - shot + shot * np.abs(images) / np.float32(typical))
    )
    if u() < 0.1:
        images += rng.standard_normal((len(images), shape[0], 1), np.float32) * np.float32(
            noise * 0.3
        )
    if u() < 0.12 * strength and not is_empty:
        images = images.clip(None, typical * u(0.9, 2))
    # Something brighter outside the crop may have set the contrast.
    gain = np.exp(u(np.log(0.2 if u() < 0.35 * strength else 0.65), np.log(1.5)))
    return images * np.float32(
        gain / intensity.unit(1, noise * rng.lognormal(0, 0.4) + native_noise)
    )
