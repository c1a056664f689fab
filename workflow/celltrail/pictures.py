"""A picture of each stage's output for one frame, for tuning."""

import colorsys
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from celltrail import store
from celltrail.frames import EMBEDDING_STEPS, LOGIT_STEPS, Candidates, Cells, Field, Found
from celltrail.lineage import Lineage
from celltrail.outlines import polygons
from celltrail.stages.tile import Region

GREEN, ORANGE = (80, 220, 80), (0, 150, 255)


def colour(number: int) -> tuple[int, ...]:
    return tuple(int(255 * part) for part in colorsys.hsv_to_rgb(number * 0.618 % 1, 0.75, 1))


def _outline(
    canvas: np.ndarray, cells: Cells, ids: Iterable[int], origin: Sequence[int] = (0, 0)
) -> None:
    for polygon, number in zip(
        polygons(cells.masks.moved(np.negative(origin)), 0.5), ids, strict=True
    ):
        cv2.polylines(canvas, [polygon], True, colour(number))


def _join(canvas: np.ndarray, a: np.ndarray, b: np.ndarray, paint: tuple[int, ...]) -> None:
    cv2.polylines(
        canvas,
        list(np.stack([a, b], 1)[..., ::-1].round().astype(np.int32)),
        False,
        paint,
        1,
        cv2.LINE_AA,
    )


def picture(stage: str, frames: store.Frames, inputs: Sequence[str]) -> np.ndarray:
    """BGR, of the middle usable frame. `inputs` are the stage's stores."""
    seen = np.flatnonzero(frames.usable)
    t, geometry = int(seen[len(seen) // 2]), frames.geometry
    grey = cv2.normalize(
        next(frames.read([t])).image.astype(np.float32),
        np.zeros(0),
        0,
        255,
        cv2.NORM_MINMAX,
        cv2.CV_8U,
    )
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if stage == "tile":
        for number, region in enumerate(store.read(inputs[0], Region)):
            for top, left, bottom, right in region.tiles.tolist():
                cv2.rectangle(canvas, (left, top), (right - 1, bottom - 1), colour(number), 2)
    elif stage == "embed":
        for field in (
            field for path in inputs for field in store.read(path, Field) if field.frame == t
        ):
            # Three dimensions of the embedding as colour, as bright as the foreground is likely.
            hue = np.zeros((*field.is_point.shape, 3))
            hue[field.is_point] = (
                0.5
                + 0.9
                * np.resize(field.embedding, (3, field.embedding.shape[1])).T
                / EMBEDDING_STEPS
            )
            top, left, bottom, right = field.box
            hue = hue.repeat(field.grid, 0).repeat(field.grid, 1)[: bottom - top, : right - left]
            canvas[top:bottom, left:right] = (
                255 * hue.clip(0, 1) / (1 + np.exp(-field.foreground / LOGIT_STEPS))[..., None]
            )
    if stage in ("preprocess", "tile", "embed"):
        return canvas

    canvas = cv2.resize(canvas, tuple(geometry.shape[::-1]))
    if stage in ("cluster", "merge"):
        for found in (
            found for path in inputs for found in store.read(path, Found) if found.frame == t
        ):
            _outline(canvas, found.cells, range(len(found.cells)))
    elif stage == "propagate":
        candidates = store.read_one(inputs[0], Candidates)
        cells, links = candidates.cells, candidates.links
        _outline(canvas, cells.take(cells.rows(t)), cells.rows(t))
        for paint, joined in ((ORANGE, False), (GREEN, True)):
            shown = (cells["frame"][links["target"]] == t) & (links["joined"] == joined)
            _join(
                canvas,
                cells.centres(links["source"][shown]),
                cells.centres(links["target"][shown]),
                paint,
            )
    else:
        lineage, window = store.read_one(inputs[0], Lineage), frames.window
        cells, t = lineage.cells, t + window.first
        family = lineage.families()[0][cells["track"] - 1]
        _outline(canvas, cells.take(cells.rows(t)), family[cells.rows(t)], window.origin)
        recent = np.flatnonzero(
            (cells["source"] >= 0) & (cells["frame"] <= t) & (cells["frame"] > t - 10)
        )
        for number in np.unique(family[recent]):
            rows = recent[family[recent] == number]
            _join(
                canvas,
                cells.centres(rows) - window.origin,
                cells.centres(cells["source"][rows]) - window.origin,
                colour(number),
            )
    return canvas


def write(path: Path, stage: str, frames: store.Frames, inputs: Sequence[str]) -> None:
    path.write_bytes(cv2.imencode(".png", picture(stage, frames, inputs))[1].tobytes())
