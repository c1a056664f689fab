"""The frames and outlines that a report carries, within a size that can be mailed."""

import base64
from typing import Any

import cv2
import numpy as np

from celltrail import store
from celltrail.lineage import Lineage
from celltrail.outlines import polygons
from celltrail.report.page import packed
from celltrail.stages.preprocess import spread
from celltrail.table import Table, take

IMAGE_BYTES = 9_000_000
MAX_CELLS = 150_000
MAX_PIXELS = 12e6
LEAST_DIAMETER = 16.0
"""Pixels. Frames shrink until cells are this small; past that, frames are left out."""


def _jpeg(image: np.ndarray, greys: np.ndarray, scale: float) -> str:
    grey = cv2.LUT(image.view(np.uint8), greys)
    grey = cv2.resize(
        grey,
        [max(1, round(side * scale)) for side in grey.shape[::-1]],
        interpolation=cv2.INTER_AREA,
    )
    return base64.b64encode(
        cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()
    ).decode()


def film(lineage: Lineage, frames: store.Frames, doubts: Table) -> tuple[dict[str, Any], Table]:
    """The page's frames and cells; and the doubts that they can show, with the page's cell numbers."""
    count, cells, first = len(lineage.frames), lineage.cells, int(lineage.frames[0])
    samples = np.stack([frame.image for frame in frames.read(spread(count, 3))])
    low, high = np.percentile(samples[:, ::3, ::3], [0.5, 99.9])
    greys = (
        (255 * (np.arange(256).astype(np.int8) - low) / max(high - low, 1))
        .clip(0, 255)
        .astype(np.uint8)
    )
    scale = min(1, float(np.sqrt(MAX_PIXELS / samples[0].size)))

    def frames_that_fit() -> float:
        return IMAGE_BYTES / (0.75 * max(len(_jpeg(image, greys, scale)) for image in samples))

    scale = min(
        scale,
        max(
            scale * np.sqrt(frames_that_fit() / count),
            LEAST_DIAMETER / frames.geometry.working_diameter,
        ),
    )
    room = max(4, int(min(frames_that_fit(), MAX_CELLS * count / max(len(cells), 1))))
    shown, fitting = set(spread(count, count if room >= count else room // 2)), []
    for row, (before, after) in enumerate(zip(doubts["before"], doubts["after"], strict=True)):
        t, u = (cells["frame"][cell] - first for cell in (before, after))
        needed = {t if before >= 0 else max(u - 1, 0), u if after >= 0 else min(t + 1, count - 1)}
        needed |= {cells["frame"][cell] - first for cell in [doubts["sister"][row]] if cell >= 0}
        if len(shown | needed) <= room:
            shown |= set(map(int, needed))
            fitting.append(row)

    images, size = dict[int, str](), 0
    for frame in frames.read(sorted(shown)):
        # Frames may turn out busier than the samples were.
        ahead = size / (IMAGE_BYTES / 0.75 * (len(images) + 1) / len(shown))
        images[first + frame.index] = _jpeg(frame.image, greys, scale * (0.7 if ahead > 1.1 else 1))
        size += len(images[first + frame.index])
    rows = np.flatnonzero(np.isin(cells["frame"], list(images)))
    kept = cells.take(rows)
    outlines = list(polygons(kept.masks, max(0.7, frames.geometry.diameter / 60)))
    corners = np.concatenate([np.zeros((0, 2)), *outlines]) - np.repeat(
        np.rint(kept.centres()[:, ::-1]), [len(o) for o in outlines], 0
    )
    columns = {
        name: packed(kept[name], dtype)
        for name, dtype in (
            ("frame", "<i4"),
            ("y", "<f4"),
            ("x", "<f4"),
            ("area", "<i4"),
            ("track", "<i4"),
            ("filled", "u1"),
        )
    }
    columns |= {
        "corner_count": packed(np.array([len(o) for o in outlines]), "<i4"),
        "corners": packed(corners, "<i2"),
    }
    doubts = take(doubts, np.array(fitting, int))
    doubts |= {
        name: np.where(doubts[name] < 0, -1, np.searchsorted(rows, doubts[name]))
        for name in ("before", "after", "sister")
    }
    return {"images": images, "cells": columns}, doubts
