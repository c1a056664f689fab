"""The frames and outlines that a report carries, within a size that can be mailed."""

import base64
from typing import Any

import cv2
import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.frames import Frames
from celltrail.core.intensity import from_above, sample
from celltrail.core.lineage import Lineage
from celltrail.core.masks import Masks
from celltrail.core.outlines import polygons
from celltrail.core.table import Table, take
from celltrail.io.readers.movie import Movie
from celltrail.report.page import packed
from celltrail.stages.preprocess import spread

IMAGE_BYTES = 9_000_000
MAX_CELLS = 150_000
MAX_PIXELS = 12e6
LEAST_DIAMETER = 16.0
"""Pixels. Frames shrink until cells are this small; past that, frames are left out."""
SLICE_DIAMETER = 13.0
"""Likewise, for the slices of stacks, which have `IMAGE_BYTES` of their own. Three are carried for each diameter of depth."""
COLUMNS = {
    "frame": "<i4",
    "z": "<f4",
    "y": "<f4",
    "x": "<f4",
    "area": "<i4",
    "track": "<i4",
    "filled": "u1",
}


def _jpeg(image: np.ndarray, greys: np.ndarray, scale: float, quality: int = 70) -> str:
    grey = cv2.LUT(image.view(np.uint8), greys)
    grey = cv2.resize(
        grey,
        [max(1, round(side * scale)) for side in grey.shape[::-1]],
        interpolation=cv2.INTER_AREA,
    )
    return base64.b64encode(
        cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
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


def _packed_outlines(masks: Masks, centres: np.ndarray, diameter: float) -> dict[str, Any]:
    """Their corners, relative to those centres."""
    outlines = list(polygons(masks, max(0.7, diameter / 60)))
    counts = np.array([len(outline) for outline in outlines], int)
    origins = np.repeat(np.rint(centres[:, :-3:-1]), counts, 0)
    return {
        "corner_count": packed(counts, "<i4"),
        "corners": packed(np.concatenate([np.zeros((0, 2)), *outlines]) - origins, "<i2"),
    }


def _packed_cells(cells: Cells, diameter: float) -> dict[str, Any]:
    columns = cells.table | cells.coordinates()
    listed = {
        name: packed(columns[name], dtype) for name, dtype in COLUMNS.items() if name in columns
    }
    return listed | _packed_outlines(cells.masks, cells["centre"], diameter)


class _Slices:
    """Those of a movie's stacks that the page carries."""

    def __init__(self, frames: Frames, greys: np.ndarray) -> None:
        self.geometry, self.greys = geometry, _ = frames.geometry, greys
        every = max(1, int(geometry.working_diameter / 3 / geometry.working_spacing[0]))
        self.resampled = np.arange(every // 2, geometry.resampled[0], every)
        self.depths = ((self.resampled + 0.5) / geometry.scale[0]).astype(int)
        self.scale = min(1, SLICE_DIAMETER / geometry.working_diameter)

    def images(self, stack: np.ndarray) -> list[str]:
        return [_jpeg(stack[z], self.greys, self.scale, 45) for z in self.resampled]

    def outlines(self, cells: Cells) -> dict[str, Any]:
        sections, rows, depths = cells.masks.sections()
        shown = np.flatnonzero(np.isin(depths, self.depths))
        places = {"row": rows[shown], "slice": np.searchsorted(self.depths, depths[shown])}
        outlines = _packed_outlines(
            sections.take(shown), cells["centre"][rows[shown]], self.geometry.diameter
        )
        return {name: packed(column, "<i4") for name, column in places.items()} | outlines


def film(lineage: Lineage, frames: Frames, doubts: Table) -> tuple[dict[str, Any], Table]:
    """The page's frames and cells; and the doubts that they can show, with the page's cell numbers."""
    count, cells, first = len(lineage.frames), lineage.cells, int(lineage.frames[0])
    samples = np.stack([from_above(frame.image) for frame in frames.read(spread(count, 3))])
    greys, characters = _greys(samples), IMAGE_BYTES * 4 / 3  # in base64

    def frames_that_fit(scale: float) -> float:
        return characters / max(len(_jpeg(image, greys, scale)) for image in samples)

    largest = min(1, float(np.sqrt(MAX_PIXELS / samples[0].size)))
    smallest = LEAST_DIAMETER / frames.geometry.working_diameter
    scale = min(largest, max(largest * np.sqrt(frames_that_fit(largest) / count), smallest))
    room = max(4, int(min(frames_that_fit(scale), MAX_CELLS * count / max(len(cells), 1))))
    slices, stacks = _Slices(frames, greys) if cells.masks.axes > 2 else None, {}
    if slices:
        last = sum(map(len, slices.images(next(frames.read([count - 1])).image)))
        room = max(4, int(min(room, characters / last, MAX_CELLS * count / max(len(cells), 1) / 2)))
    shown, doubts = _choose(lineage, doubts, room)

    images, size = dict[int, str](), 0
    for frame in frames.read(shown):
        # Frames may turn out busier than the samples were.
        ahead = size / (characters * (len(images) + 1) / len(shown))
        images[first + frame.index] = _jpeg(
            from_above(frame.image), greys, scale * (0.7 if ahead > 1.1 else 1)
        )
        if slices:
            stacks[first + frame.index] = slices.images(frame.image)
        size += len(images[first + frame.index])
    rows = np.flatnonzero(np.isin(cells["frame"], list(images)))
    doubts |= {
        name: np.where(doubts[name] < 0, -1, np.searchsorted(rows, doubts[name]))
        for name in ("before", "after", "sister")
    }
    columns = _packed_cells(cells.take(rows), frames.geometry.diameter)
    pictures: dict[str, Any] = {"images": images, "cells": columns}
    if slices:
        pictures["depth"] = {
            "z": slices.depths.tolist(),
            "step": lineage.spacing[0],
            "images": stacks,
            "outlines": slices.outlines(cells.take(rows)),
        }
    return pictures, doubts


def other_channels(movie: Movie, shown: list[int], diameter: float) -> list[dict[str, Any]]:
    """Each channel's name; and but for the tracked one, those frames, in `IMAGE_BYTES` for all."""
    names = [{"name": name or f"channel {c}"} for c, name in enumerate(movie.channels)]
    if len(names) == 1 or movie.channel is None:
        return []
    others = [c for c in range(len(names)) if c != movie.channel]
    room = IMAGE_BYTES * 4 / 3 / len(others) / len(shown)
    middle = [from_above(plane) for plane in movie.cropped(movie.planes(shown[len(shown) // 2]))]
    ends = [np.nanpercentile(sample(plane), [0.5, 99.8]) for plane in middle]
    levels = np.arange(256, dtype=np.uint8)

    def grey(plane: np.ndarray, c: int) -> np.ndarray:
        low, high = ends[c]
        return (
            np.nan_to_num(255 * (from_above(plane) - np.float32(low)) / (high - low or 1))
            .clip(0, 255)
            .astype(np.uint8)
        )

    largest = min(1, 2 * LEAST_DIAMETER / diameter, float(np.sqrt(MAX_PIXELS / middle[0].size)))
    scales = {
        c: largest * min(1, (room / len(_jpeg(grey(middle[c], c), levels, largest))) ** 0.6)
        for c in others
    }
    found: list[dict[str, Any]] = [
        name | {"images": {} if c in others else None} for c, name in enumerate(names)
    ]
    for t in shown:
        planes = movie.cropped(movie.planes(t))
        for c in others:
            found[c]["images"][t] = _jpeg(grey(planes[c], c), levels, scales[c])
    return found
