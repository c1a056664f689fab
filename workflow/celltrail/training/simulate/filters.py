"""Small image operations that the simulator and the augmentation share."""

import cv2
import numpy as np


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    if sigma < 0.25:
        return image
    if sigma < 4:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    small = cv2.resize(image, None, fx=2 / sigma, fy=2 / sigma, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), image.shape[::-1])


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Noise of about unit size whose features are `grain` pixels across."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def rims(labels: np.ndarray) -> np.ndarray:
    """Pixels beside a pixel with another label."""
    image, cross = labels.astype(np.float32), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, cross) > 0


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
