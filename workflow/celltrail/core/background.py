"""The light that is there without the cells, for prediction and for training."""

from functools import lru_cache

import cv2
import numpy as np

DETAIL = 4
"""Samples across a cell, in telling cells from the ground."""
DEGREES = (0, 2, 4, 8)
"""The lowest that fits is taken: a high one can bend into a cell in the frame's corner."""


def _resized(
    image: np.ndarray, shape: np.ndarray | tuple[int, ...], method: int = cv2.INTER_AREA
) -> np.ndarray:
    return cv2.resize(image, (int(shape[1]), int(shape[0])), interpolation=method)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def spread_into(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The values where their weight is 1; where it is 0, those of the nearest places with weight."""
    if max(values.shape) == 1:
        return values
    half = (np.array(values.shape) + 1) // 2
    total = _resized(weights, half)
    coarse = spread_into(
        _resized(values * weights, half) / (total + 1e-9), np.minimum(4 * total, 1)
    )
    return weights * values + (1 - weights) * _resized(coarse, values.shape, cv2.INTER_LINEAR)


@lru_cache(64)
def _terms(count: int, degree: int) -> np.ndarray:
    """(place, term) of a polynomial, at the middles of `count` equal parts of an axis."""
    return np.polynomial.legendre.legvander((np.arange(count) + 0.5) * 2 / count - 1, degree)


@lru_cache(64)
def _term_pairs(count: int, degree: int) -> np.ndarray:
    terms = _terms(count, degree)
    return (terms[:, :, None] * terms[:, None]).reshape(count, -1)


def polynomial(values: np.ndarray, weights: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """The coefficients (y term, x term) that fit best."""
    y, x = map(_terms, values.shape, degrees)
    pairs = list(map(_term_pairs, values.shape, degrees))
    m, n = degrees + 1
    normal = (pairs[0].T @ weights @ pairs[1]).reshape(m, m, n, n).transpose(0, 2, 1, 3)
    wanted = y.T @ (weights * values) @ x
    return np.linalg.solve(normal.reshape(m * n, -1), wanted.ravel()).reshape(m, n)


def surface(coefficients: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    y, x = map(_terms, shape, np.array(coefficients.shape) - 1)
    return (y @ coefficients).astype(np.float32) @ x.T.astype(np.float32)


def _quiet(rest: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Near 1 where nothing has edges, and near 0 on cells."""
    busy = _blurred(np.abs(rest - _blurred(rest, 1)), 1)
    calm = 2 * np.percentile(busy[known > 0], 15) + 1e-3 * busy.max() + 1e-20
    return (known / (1 + (busy / calm) ** 4)).astype(np.float32)


def _coarse(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A value for each cell's worth of room."""
    shape = -(-np.array(values.shape) // DETAIL)
    total = _resized(weights, shape)
    return spread_into(_resized(values * weights, shape) / (total + 1e-9), np.minimum(3 * total, 1))


def ground_light(image: np.ndarray, diameter: float, scene: np.ndarray | None = None) -> np.ndarray:
    """What varies only over several cells, in a float32 image (y, x), or in its pixels `scene`.

    It is read off the quietest places, so a crowd of cells is not taken for a bright patch. A
    polynomial takes the lamp's shading, which can be far stronger than the cells, right to the
    frame's edge; a running median takes the clouds and steps that are left.
    """
    fine = np.maximum(np.array(image.shape) * min(DETAIL / diameter, 1), 1).astype(int)
    if scene is None:
        small, known = _resized(image, fine), np.ones(fine, np.float32)
    else:
        share = _resized(scene.astype(np.float32), fine)
        small, known = (
            _resized(image * scene, fine) / (share + 1e-9),
            (share > 0.5).astype(np.float32),
        )
    if not known.any():
        return image
    level = float(np.median(small[known > 0]))
    small = spread_into(small - level, known)

    def fitted(weights: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray]:
        # Every place counts a little, so that the polynomial cannot run wild in a crowd.
        coefficients = polynomial(small, weights + 0.002, np.minimum(fine // (2 * DETAIL), degree))
        return coefficients, small - surface(coefficients, small.shape)

    quiet = _quiet(fitted(known, DEGREES[-1])[1], known)
    best = fitted(quiet, DEGREES[-1])[1]
    enough = 2 * np.average(best**2, weights=quiet) + (0.02 * np.percentile(np.abs(best), 99)) ** 2
    for degree in DEGREES:
        coefficients, rest = fitted(quiet, degree)
        if np.average(rest**2, weights=quiet) <= enough:
            break
    clouds = _blurred(cv2.medianBlur(_coarse(rest, _quiet(rest, known)), 5), 0.7)
    return surface(coefficients, image.shape) + _resized(
        clouds + level, image.shape, cv2.INTER_LINEAR
    )
