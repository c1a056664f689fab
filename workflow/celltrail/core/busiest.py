"""The part of a frame that is most worth a look, where there is no time for all of it."""

import cv2
import numpy as np

from celltrail.core.background import spread_into
from celltrail.core.intensity import from_above


def busiest(image: np.ndarray, side: int) -> np.ndarray:
    """The box (2, axis) of that side with most going on, at about a twentieth of its size."""
    step = max(1, min(side // 24, *image.shape))
    small = shrunk(image.astype(np.float32), step)
    known = np.isfinite(small)
    small = spread_into(np.where(known, small, 0), known.astype(np.float32))
    change = np.abs(small - cv2.GaussianBlur(small, (0, 0), 2))
    total = cv2.integral(np.minimum(change, np.percentile(change, 99.5)).astype(float))
    h, w = (min(side // step, n) for n in small.shape)
    sums = total[h:, w:] - total[:-h, w:] - total[h:, :-w] + total[:-h, :-w]
    low = np.multiply(np.unravel_index(sums.argmax(), sums.shape), step)
    return np.array([low, np.minimum(low + side, image.shape)])


def busiest_part(image: np.ndarray, side: int, slices: int) -> np.ndarray:
    """As `busiest`; of a stack, the box also has that many slices."""
    box = busiest(from_above(image), side)
    if image.ndim == 2:
        return box
    part = image[:, *map(slice, *box)]
    step = max(1, min(side // 48, *part.shape[1:]))
    change = [np.nanstd(shrunk(plane.astype(np.float32), step)) for plane in part]
    first = int(np.convolve(change, np.ones(slices := min(slices, len(image))), "valid").argmax())
    return np.column_stack([[first, first + slices], box])


def shrunk(image: np.ndarray, factor: int) -> np.ndarray:
    height, width = (max(1, side // factor) for side in image.shape)
    return cv2.resize(
        image[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA
    )
