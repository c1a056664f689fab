"""What is in a frame and no part of the scene: padding, and burned-in stamps and scale bars."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from celltrail.core import intensity
from celltrail.core.streams import map_ahead

STRAIGHT = 24
"""Pixels. No cell's outline keeps within a pixel of a line for this long, all the way round."""
MARGIN = 0.25
"""Share of the frame, from each edge, in which stamps are looked for."""
INK = 0.04
"""Share of the frame's range by which compression may have moved a stamp's pixels."""


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)) > 0


def _rim(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _has_straight_edges(mask: np.ndarray) -> bool:
    """Leaving aside those along the frame's own."""
    last, lengths = np.array(mask.shape[::-1]) - 1, [np.zeros(0)]
    for contour in cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        a = cv2.approxPolyDP(contour, 1.0, True)[:, 0]
        b = np.roll(a, 1, 0)
        on_edge = ((a == b) & ((a == 0) | (a == last))).any(1)
        lengths.append(np.linalg.norm(a - b, axis=1)[~on_edge])
    sides = np.concatenate(lengths)
    return bool(sides[sides >= STRAIGHT].sum() > 0.8 * sides.sum())


def padding(image: np.ndarray) -> np.ndarray | None:
    """What registration or stitching filled in: one value, far from the scene's, from the frame's
    edge to straight lines. A ground that was cut off at zero ends at its cells' outlines instead."""
    rim = _rim(image)
    values, counts = np.unique(rim[1:][rim[1:] == rim[:-1]], return_counts=True)
    if counts.max(initial=0) < STRAIGHT:
        return None
    value = values[counts.argmax()]
    pairs = np.stack([intensity.sample(part, 10_000) for part in (image[:, 1:], image[:, :-1])])
    a, b = pairs[:, (pairs != value).all(0)]
    if not len(a) or abs(np.median(a) - value) <= 3 * np.percentile(np.abs(a - b), 70):
        return None
    _, parts = cv2.connectedComponents((image == value).view(np.uint8), connectivity=4)
    outer = np.bincount(_rim(parts), minlength=parts.max() + 1) >= STRAIGHT // 2
    outer[0] = False
    return filled if _has_straight_edges(~(filled := outer[parts])) else None


def _inked(image: np.ndarray, sign: int) -> np.ndarray:
    """The pixels at the frame's brightest value; or with a `sign` of -1, at its darkest."""
    low, high = cv2.minMaxLoc(image)[:2]
    slack = INK * (high - low)
    return image > high - slack if sign > 0 else image < low + slack


def _drawn(image: np.ndarray, sign: int) -> np.ndarray:
    """Marks of ink near the frame's edge that no lens has blurred, and that are strokes or bars."""
    found, ink = np.zeros(image.shape, bool), _inked(image, sign)
    ground = float(np.median(intensity.sample(image, 10_000)))
    if ink.mean() > 0.15 or not ink.any() or abs(image[ink][0] - ground) < 0.25 * np.ptp(image):
        return found
    _, parts, stats, centres = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    outer = (np.abs(centres / image.shape[::-1] - 0.5) > 0.5 - MARGIN).any(1)
    for part in 1 + np.flatnonzero((outer & (stats[:, cv2.CC_STAT_AREA] >= 12))[1:])[:300]:
        left, top, width, height, area = stats[part].tolist()
        box = np.s_[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]
        own, near = parts[box] == part, image[box] - ground
        strength = near / np.median(near[own])
        half_inked = np.count_nonzero((strength > 0.5) & grown(own, 2) & ~ink[box])
        around = strength[grown(own, 3) & ~grown(ink[box], 1)]
        sharp = around.size > 0 and np.median(around) < 0.25 and half_inked < 0.6 * area
        thickness = 2 * cv2.distanceTransform(own.view(np.uint8), cv2.DIST_L2, 3).max()
        is_bar = area > 0.97 * width * height and max(width, height) > 2.5 * min(width, height)
        bends = area < 0.9 * cv2.contourArea(cv2.convexHull(np.argwhere(own).astype(np.int32)))
        # A pen's stroke is as wide all along; a blob's greatest width is twice its mean one.
        outline = sum(
            cv2.arcLength(line, True)
            for line in cv2.findContours(own.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[
                0
            ]
        )
        is_stroke = bends and area > 2 * thickness**2 and (thickness - 1) * outline < 1.6 * 2 * area
        found[box] |= own & (sharp and (is_bar or is_stroke))
    return found


class Stamps:
    """Where a movie has writing, from a few of its frames."""

    def __init__(self, samples: Sequence[np.ndarray], threads: int = 1) -> None:
        self.zones: list[tuple[int, tuple[slice, ...]]] = []
        for sign in (1, -1):
            drawn = map_ahead(partial(_drawn, sign=sign), samples, threads)
            marks = np.count_nonzero([grown(ink, 4) for ink in drawn], 0) > len(samples) // 2
            if not marks.any():
                continue
            for left, top, width, height, _ in cv2.connectedComponentsWithStats(
                marks.view(np.uint8)
            )[2][1:].tolist():
                # Wide enough for the dots and digits beside it.
                reach = min(2 * height, 80)
                self.zones.append(
                    (sign, np.s_[top : top + height, max(left - reach, 0) : left + width + reach])
                )

    def __call__(self, image: np.ndarray) -> np.ndarray | None:
        if not self.zones:
            return None
        found, ink = (
            np.zeros(image.shape, bool),
            {sign: _inked(image, sign) for sign in dict(self.zones)},
        )
        for sign, zone in self.zones:
            found[zone] |= ink[sign][zone]
        return found
