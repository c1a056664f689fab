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
from celltrail.core.table import Table
from celltrail.io.readers.movie import Movie
from celltrail.report.page import packed
from celltrail.report.review import frames_of
from celltrail.stages.preprocess import spread

IMAGE_BYTES = 9_000_000
MAX_CELLS = 150_000
MAX_PIXELS = 12e6
LEAST_DIAMETER = 16.0
"""Pixels. Frames shrink until cells are this small; past that, frames are left out."""
SLICE_DIAMETER = 13.0
"""Likewise, for the slices of stacks, which have `IMAGE_BYTES` of their own. Three are carried for each diameter of depth."""
BREAK = -(2**15)
REACH = 2.2
"""Diameters round a doubt that its strip shows."""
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
        interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR,  # which is far quicker
    )
    return base64.b64encode(
        cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
    ).decode()


def _greys(samples: np.ndarray) -> np.ndarray:
    """For each byte of an int8 image, its grey."""
    low, high = np.percentile(samples[:, ::3, ::3], [0.5, 99.9])
    levels = np.arange(256).astype(np.int8)
    return (255 * (levels - low) / max(high - low, 1)).clip(0, 255).astype(np.uint8)


def _packed_outlines(masks: Masks, centres: np.ndarray, diameter: float) -> dict[str, Any]:
    """Their corners, relative to those centres, with `BREAK` between a mask's pieces."""
    gap = np.full((1, 2), BREAK, np.int32)
    outlines = [
        pieces[0]
        if len(pieces) == 1
        else np.concatenate([p for piece in pieces for p in (gap, piece)][1:])
        for pieces in polygons(masks, max(0.7, diameter / 60))
    ]
    counts, corners = np.array(list(map(len, outlines)), int), np.concatenate([gap[:0], *outlines])
    relative = corners - np.repeat(np.rint(centres[:, :-3:-1]), counts, 0)
    return {
        "corner_count": packed(counts, "<i4"),
        "corners": packed(np.where(corners == BREAK, BREAK, relative), "<i2"),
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

    def images(self, stack: np.ndarray, near: float | None = None) -> list[str | None]:
        """All, or those within a diameter and a half of the slice `near`."""
        apart = (
            np.abs(self.depths - (self.depths if near is None else near)) * self.geometry.spacing[0]
        )
        wanted = apart <= np.maximum(1.5 * self.geometry.diameter, apart.min())
        return [
            _jpeg(stack[z], self.greys, self.scale, 45) if w else None
            for z, w in zip(self.resampled, wanted, strict=True)
        ]

    def outlines(self, cells: Cells) -> dict[str, Any]:
        sections, rows, depths = cells.masks.sections()
        shown = np.flatnonzero(np.isin(depths, self.depths))
        places = {"row": rows[shown], "slice": np.searchsorted(self.depths, depths[shown])}
        outlines = _packed_outlines(
            sections.take(shown), cells["centre"][rows[shown]], self.geometry.diameter
        )
        return {name: packed(column, "<i4") for name, column in places.items()} | outlines


def _doubts(lineage: Lineage, doubts: Table, diameter: float) -> list[dict[str, Any]]:
    """Each with the `frames` of its strip, and the `reach` round its first cell that those show."""
    found: list[dict[str, Any]] = []
    for values in zip(*(column.tolist() for column in doubts.values()), strict=True):
        doubt = dict(zip(doubts, values, strict=True))
        rows = [doubt[name] for name in ("before", "after", "sister") if doubt[name] >= 0]
        centres = lineage.cells["centre"][rows]
        reach = max(
            REACH * diameter,
            np.linalg.norm((centres - centres[0])[:, -2:], axis=1).max() + diameter,
        )
        found.append(
            doubt
            | {
                "frames": frames_of(lineage, rows, doubt["kind"]),
                "reach": reach,
                "centre": centres[0].tolist(),
                "crops": {},
            }
        )
    return found


def _crop(
    doubt: dict[str, Any],
    image: np.ndarray,
    frames: Frames,
    greys: np.ndarray,
    slices: _Slices | None,
) -> dict[str, Any]:
    """What a doubt shows of a frame that the page does not carry. Its box is (top, left, height, width)."""
    origin, scale = frames.window.origin[-2:], frames.geometry.scale[-2:]
    corners = (
        np.subtract(doubt["centre"][-2:], origin) + [[-doubt["reach"]], [doubt["reach"]]]
    ) * scale
    low, high = (
        np.floor(corners[0]).clip(0).astype(int),
        np.minimum(np.ceil(corners[1]), image.shape[-2:]).astype(int),
    )
    part = image[..., low[0] : high[0], low[1] : high[1]]
    pictures = (
        slices.images(part, doubt["centre"][0])
        if slices
        else _jpeg(part, greys, min(1, 160 / max(part.shape)))
    )
    return {"box": [*(low / scale + origin), *((high - low) / scale)], "images": pictures}


def film(lineage: Lineage, frames: Frames, queue: Table) -> dict[str, Any]:
    """The page's frames and cells; and the doubts, with the page's cell numbers."""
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
        last = sum(
            len(image or "") for image in slices.images(next(frames.read([count - 1])).image)
        )
        room = max(4, int(min(room, characters / last, MAX_CELLS * count / max(len(cells), 1) / 2)))
    shown, doubts = (
        set(spread(count, min(room, count))),
        _doubts(lineage, queue, frames.geometry.diameter),
    )
    needed = {t - first for doubt in doubts for t in doubt["frames"]}

    images, size, rows = dict[int, str](), 0, [np.zeros(0, int)]
    for frame in frames.read(sorted(shown | needed)):
        own = cells.rows(first + frame.index)
        if frame.index not in shown:
            for doubt in (doubt for doubt in doubts if first + frame.index in doubt["frames"]):
                doubt["crops"][first + frame.index] = _crop(
                    doubt, frame.image, frames, greys, slices
                )
                apart = np.abs(cells["centre"][own] - doubt["centre"])[:, -2:].max(1)
                rows.append(own[apart < doubt["reach"] + frames.geometry.diameter / 2])
            continue
        rows.append(own)
        # Frames may turn out busier than the samples were.
        ahead = size / (characters * (len(images) + 1) / len(shown))
        images[first + frame.index] = _jpeg(
            from_above(frame.image), greys, scale * (0.7 if ahead > 1.1 else 1)
        )
        if slices:
            stacks[first + frame.index] = slices.images(frame.image)
        size += len(images[first + frame.index])
    carried = np.unique(np.concatenate(rows))
    for doubt in doubts:
        doubt |= {
            name: int(np.searchsorted(carried, doubt[name]))
            for name in ("before", "after", "sister")
            if doubt[name] >= 0
        }
    columns = _packed_cells(cells.take(carried), frames.geometry.diameter)
    pictures: dict[str, Any] = {"images": images, "cells": columns, "doubts": doubts}
    if slices:
        pictures["depth"] = {
            "z": slices.depths.tolist(),
            "step": lineage.spacing[0],
            "images": stacks,
            "outlines": slices.outlines(cells.take(carried)),
        }
    return pictures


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
