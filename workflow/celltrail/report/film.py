"""The frames and outlines that a report carries, within a size that can be mailed."""

import base64
from typing import Any

import cv2
import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.frames import Frames
from celltrail.core.lineage import Lineage
from celltrail.core.outlines import polygons
from celltrail.core.table import Table, take
from celltrail.report.page import packed
from celltrail.stages.preprocess import spread

IMAGE_BYTES = 9_000_000
MAX_CELLS = 150_000
MAX_PIXELS = 12e6
LEAST_DIAMETER = 16.0
"""Pixels. Frames shrink until cells are this small; past that, frames are left out."""
COLUMNS = {"frame": "<i4", "y": "<f4", "x": "<f4", "area": "<i4", "track": "<i4", "filled": "u1"}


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


def _greys(samples: np.ndarray) -> np.ndarray:
    """For each byte of an int8 image, its grey."""
    low, high = np.percentile(samples[:, ::3, ::3], [0.5, 99.9])
    levels = np.arange(256).astype(np.int8)
    return (255 * (levels - low) / max(high - low, 1)).clip(0, 255).astype(np.uint8)


def _choose(lineage: Lineage, doubts: Table, room: int) -> tuple[list[int], Table]:
    """At most `room` frames, counted from the first tracked one, and the doubts that they show.
    If not all fit, half the room is spread through the movie and the rest goes to the doubts."""
    count, frames = len(lineage.frames), lineage.cells["frame"] - lineage.frames[0]
    shown, fitting = set(spread(count, count if room >= count else room // 2)), []
    cells = zip(doubts["before"], doubts["after"], doubts["sister"], strict=True)
    for row, (before, after, sister) in enumerate(cells):
        t, u = frames[before], frames[after]
        needed = {t if before >= 0 else max(u - 1, 0), u if after >= 0 else min(t + 1, count - 1)}
        if sister >= 0:
            needed.add(frames[sister])
        if len(shown | needed) <= room:
            shown |= set(map(int, needed))
            fitting.append(row)
    return sorted(shown), take(doubts, np.array(fitting, int))


def _packed_cells(cells: Cells, diameter: float) -> dict[str, Any]:
    """Their columns, and their outlines' corners relative to their centres."""
    outlines = list(polygons(cells.masks, max(0.7, diameter / 60)))
    counts = np.array([len(outline) for outline in outlines], int)
    centres = np.repeat(np.rint(cells["centre"][:, ::-1]), counts, 0)
    columns = cells.table | cells.coordinates()
    return {name: packed(columns[name], dtype) for name, dtype in COLUMNS.items()} | {
        "corner_count": packed(counts, "<i4"),
        "corners": packed(np.concatenate([np.zeros((0, 2)), *outlines]) - centres, "<i2"),
    }


def film(lineage: Lineage, frames: Frames, doubts: Table) -> tuple[dict[str, Any], Table]:
    """The page's frames and cells; and the doubts that they can show, with the page's cell numbers."""
    count, cells, first = len(lineage.frames), lineage.cells, int(lineage.frames[0])
    samples = np.stack([frame.image for frame in frames.read(spread(count, 3))])
    greys, characters = _greys(samples), IMAGE_BYTES * 4 / 3  # in base64

    def frames_that_fit(scale: float) -> float:
        return characters / max(len(_jpeg(image, greys, scale)) for image in samples)

    largest = min(1, float(np.sqrt(MAX_PIXELS / samples[0].size)))
    smallest = LEAST_DIAMETER / frames.geometry.working_diameter
    scale = min(largest, max(largest * np.sqrt(frames_that_fit(largest) / count), smallest))
    room = max(4, int(min(frames_that_fit(scale), MAX_CELLS * count / max(len(cells), 1))))
    shown, doubts = _choose(lineage, doubts, room)

    images, size = dict[int, str](), 0
    for frame in frames.read(shown):
        # Frames may turn out busier than the samples were.
        ahead = size / (characters * (len(images) + 1) / len(shown))
        images[first + frame.index] = _jpeg(frame.image, greys, scale * (0.7 if ahead > 1.1 else 1))
        size += len(images[first + frame.index])
    rows = np.flatnonzero(np.isin(cells["frame"], list(images)))
    doubts |= {
        name: np.where(doubts[name] < 0, -1, np.searchsorted(rows, doubts[name]))
        for name in ("before", "after", "sister")
    }
    columns = _packed_cells(cells.take(rows), frames.geometry.diameter)
    return {"images": images, "cells": columns}, doubts
