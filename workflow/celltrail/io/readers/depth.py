"""Whether a movie's stacks are tracked in 3D, and how far apart their slices are."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from celltrail.core.background import ground_light
from celltrail.core.busiest import busiest
from celltrail.core.intensity import from_above

SIDE = 384
"""Of the part of a stack that is looked at."""
MOST_SLICES = 64
DARK = 0.3
"""How far the darkest parts lie under the ground, beside the brightest above it, in transmitted light."""
EVEN = 0.07
FEWEST = 4
"""Slices, under which a stack is never taken for a volume."""
MANY = 12
"""Cells that must lie in one plane, before that is taken for more than chance."""


@dataclass(frozen=True)
class Depth:
    is_volume: bool
    z_step: float = 1.0  # in pixel widths
    note: str = ""


def _busiest(stack: np.ndarray) -> np.ndarray:
    """Its slices are all kept."""
    box = busiest(from_above(stack[:: len(stack) // 16 + 1]), SIDE)
    return np.nan_to_num(stack[:, *map(slice, *box)].astype(np.float32))


def _blurred(stack: np.ndarray, sigma: float) -> np.ndarray:
    return np.stack([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in stack])


def _has_dark_parts(smooth: np.ndarray, even: float = 1) -> bool:
    """Under a ground that spans at most the share `even` of all values."""
    values = np.sort(smooth[:, ::2, ::2].ravel())
    low, high = np.quantile(values, [0.002, 0.9995])
    third = len(values) // 3
    widths = values[third:] - values[: len(values) - third]
    ground = values[widths.argmin() + third // 2]  # the commonest value
    return bool(ground - low > DARK * (high - ground) and widths.min() < even * (high - low))


def _is_transmitted(stack: np.ndarray) -> bool:
    """Shading gives dark parts too, and so does levelling the light of a packed tissue; but not both."""
    smooth = _blurred(stack[:: len(stack) // 12 + 1], 2)
    return _has_dark_parts(smooth) and _has_dark_parts(
        np.stack([p - ground_light(p, 30) for p in smooth]), EVEN
    )


def _is_one_layer(stack: np.ndarray) -> bool:
    """Whether the stack is hardly deeper than what it shows, or shows many cells that all lie in a plane."""
    stack = stack[:: len(stack) // MOST_SLICES + 1]
    detail = _blurred(stack, 2) - _blurred(stack, 6)
    clear = np.maximum(detail - 0.25 * np.percentile(detail, 99.9), 0)[:, ::2, ::2]
    flat = clear.reshape(len(clear), -1)
    products = flat @ flat.T
    if len(stack) < FEWEST or not (energy := products.diagonal()).any():
        return True
    alike = np.array([np.trace(products, lag) for lag in range(len(flat) + 1)]) / energy.sum()
    lag = int(np.argmax(alike < 0.5))
    half = lag - (0.5 - alike[lag]) / (alike[lag - 1] - alike[lag])  # slices until half is alike
    spread = energy.sum() ** 2 / np.square(energy).sum()
    cells = cv2.connectedComponents((clear.max(0) > 0.25 * clear.max()).view(np.uint8))[0] - 1
    return bool(len(flat) < 3.6 * half or (spread < 1.9 * half + 0.5 and cells >= MANY))


def _z_step(stack: np.ndarray, drawn: bool) -> float:
    """How far one must go within a slice to find as much change as in the next slice. That makes cells round."""

    def change(axis: int, lag: int) -> float:
        a, b = (np.moveaxis(stack, axis, 0)[part] for part in (np.s_[lag:], np.s_[:-lag]))
        return float(np.mean(a != b if drawn else np.square(a - b)))

    lags = [lag for lag in (1, 2, 3, 4, 6, 8, 11, 15) if lag < min(stack.shape[1:])]
    within = np.maximum.accumulate([(change(1, lag) + change(2, lag)) / 2 for lag in lags])
    for apart in (1, 2, 4):
        step = float(np.interp(change(0, min(apart, len(stack) - 1)), within, lags))
        if step > 3 or 2 * apart >= len(stack):
            break
    return round(step / apart, 2)


def judge(
    stacks: Iterable[np.ndarray], z: str, z_step: float | None, drawn: bool, slices: int
) -> Depth:
    """From a few stacks (z, y, x), which are read only if needed. `z` is the setting, and `z_step` is in pixels."""
    projected = f"The {slices} Z planes of each frame were projected to their maximum"
    if z == "project":
        return Depth(False, note=f"{projected}.")
    judged = z == "auto" and not drawn
    parts = list(map(_busiest, stacks)) if judged or not z_step else []
    if judged:
        tests = {
            "they show transmitted light": _is_transmitted,
            "they show one layer of cells": _is_one_layer,
        }
        for cause, test in tests.items():
            if all(map(test, parts)):
                return Depth(False, note=f"{projected}, since {cause}; `z: volume` tracks in 3D.")
    note = (
        f"Tracked in 3D, through {slices} slices"
        + "; `z: project` would project them" * (z == "auto")
        + "."
    )
    if not z_step:
        z_step = float(np.median([_z_step(part, drawn) for part in parts]))
        note += f" Their step was measured from the cells' shape, as {z_step:g} pixels; `z_step` and `pixel_size` together set it."
    return Depth(True, z_step, note)
