"""Frames that are out of focus, and jolts of the stage."""

from collections.abc import Sequence

import cv2
import numpy as np

NEIGHBOURS = 3
"""Frames on each side that a frame's sharpness is compared with."""
SHRINK = 4


def edges_of(image: np.ndarray) -> np.ndarray:
    """A small picture of structure at the scale of cells' edges."""
    height, width = (max(1, side // SHRINK) for side in image.shape)
    whole = image[: height * SHRINK, : width * SHRINK].view(np.uint8) ^ np.uint8(128)
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    return small - cv2.GaussianBlur(small, (7, 7), 1.5)


def jolt_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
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


def in_focus(sharpness: Sequence[float], t: int, least: float) -> bool:
    sides = [side for side in (sharpness[max(0, t - NEIGHBOURS) : t], sharpness[t + 1 :]) if side]
    # With one side only, the scene itself may have changed, so the frame must be far worse.
    return not sides or bool(
        sharpness[t] >= least ** (1 if len(sides) == 2 else 3) * min(map(np.median, sides))
    )
