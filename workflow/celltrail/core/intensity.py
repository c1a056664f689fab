"""Intensity scales, shared by prediction and training."""

import numpy as np

KNEE = 10.0
"""Below a tenth of the contrast the scale is linear; above, logarithmic."""
LEVELS = 64.0
"""Steps of an int8 pixel in one unit of normalised intensity."""
BEYOND = -1.0
"""The normalised intensity above and below a stack. Were it the ground's, haze there would seem to end like a cell."""


def sample(image: np.ndarray, count: int = 40_000) -> np.ndarray:
    """About `count` pixels on a regular grid."""
    step = max(1, int((image.size / count) ** (1 / image.ndim)))
    return image[(slice(None, None, step),) * image.ndim].ravel()


def from_above(image: np.ndarray) -> np.ndarray:
    """The brightest of each pixel's slices, if it has any."""
    return np.fmax.reduce(image) if image.ndim > 2 else image


def noise_level(image: np.ndarray) -> float:
    """Standard deviation of pixel noise, from differences between neighbours."""
    steps = np.abs(sample(np.diff(image[..., ::4, :], axis=-1, append=image[..., ::4, -1:])))
    # With a few photons a pixel, most neighbours are equal and the median says nothing.
    half, most = np.percentile(steps, [50, 85])
    return float(half / 0.954 or most / 2.04)


def contrast(image: np.ndarray, low: float = 0.1, high: float = 0.1) -> float:
    """How far the darkest `low` % or brightest `high` % of pixels lie from the median."""
    dark, middle, bright = np.percentile(sample(image), [low, 50, 100 - high])
    reach = float(max(bright - middle, middle - dark))
    return reach if reach > 1e-6 * abs(middle) else 0.0  # any less is rounding


def unit(contrast: float, noise: float, rough: float = 0.0) -> float:
    """The intensity that becomes 1. Never under six times the noise, so that an empty frame is not
    stretched into objects; and down to a quarter of the contrast in a clean one, where cells a
    hundred times dimmer than the brightest can still be seen. A `rough` ground is not clean."""
    return max(6 * noise, min(contrast, max(50 * noise, 25 * rough, contrast / 4)))


def compress(linear: np.ndarray) -> np.ndarray:
    """Keep dim cells visible beside bright ones. Maps -1, 0 and 1 to themselves."""
    return np.arcsinh(linear * np.float32(KNEE)) * np.float32(1 / np.arcsinh(KNEE))


def expand(compressed: np.ndarray) -> np.ndarray:
    return np.sinh(compressed * np.float32(np.arcsinh(KNEE))) / np.float32(KNEE)


def quantise(normalised: np.ndarray) -> np.ndarray:
    return np.rint(normalised * np.float32(LEVELS)).clip(-127, 127).astype(np.int8)
