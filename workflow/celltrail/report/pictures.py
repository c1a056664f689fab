"""A picture of each stage's output for one frame, for tuning."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from celltrail.core.cells import Candidates, Cells, FrameCells
from celltrail.core.frames import EMBEDDING_STEPS, LOGIT_STEPS, Field, Frames
from celltrail.core.intensity import from_above
from celltrail.core.lineage import Lineage
from celltrail.core.outlines import polygons
from celltrail.io import store
from celltrail.report.trails import Trails, colour
from celltrail.stages.tile import Plan, Region

GREEN, ORANGE = (80, 220, 80), (0, 150, 255)


def _outline(canvas: np.ndarray, cells: Cells, ids: Iterable[int]) -> None:
    for polygon, number in zip(polygons(cells.masks, 0.5), ids, strict=True):
        cv2.polylines(canvas, polygon, True, colour(number))


def _join(canvas: np.ndarray, a: np.ndarray, b: np.ndarray, paint: tuple[int, ...]) -> None:
    lines = np.stack([a, b], 1)[..., :-3:-1].round().astype(np.int32)
    cv2.polylines(canvas, list(lines), False, paint, 1, cv2.LINE_AA)


def _tiles(canvas: np.ndarray, regions: Iterable[Region]) -> None:
    for number, region in enumerate(regions):
        for top, left, bottom, right in (
            region.tiles.reshape(len(region.tiles), 2, -1)[..., -2:].reshape(-1, 4).tolist()
        ):
            cv2.rectangle(canvas, (left, top), (right - 1, bottom - 1), colour(number), 2)


def _embedding(canvas: np.ndarray, field: Field) -> None:
    """Three of its dimensions as colour, as bright as the foreground is likely."""
    three = np.resize(field.embedding.T, (3, len(field.embedding)))
    hue = np.zeros((*field.is_point.shape, 3))
    hue[field.is_point] = 0.5 + 0.9 * three.T / EMBEDDING_STEPS
    top, left, bottom, right = field.box.reshape(2, -1)[:, -2:].ravel()
    if hue.ndim > 3:  # of the first point from above
        hue = np.take_along_axis(hue, field.is_point.argmax(0)[None, ..., None], 0)[0]
    hue = hue.repeat(field.grid, 0).repeat(field.grid, 1)[: bottom - top, : right - left]
    odds_against = np.exp(-from_above(field.foreground) / LOGIT_STEPS)[..., None]
    canvas[top:bottom, left:right] = 255 * hue.clip(0, 1) / (1 + odds_against)


def _links(canvas: np.ndarray, candidates: Candidates, t: int) -> None:
    """Plain matches in green, and the other candidates in orange."""
    cells, links = candidates.cells, candidates.links
    _outline(canvas, cells.take(cells.rows(t)), cells.rows(t))
    for paint, joined in ((ORANGE, False), (GREEN, True)):
        shown = (cells["frame"][links["target"]] == t) & (links["joined"] == joined)
        before, after = (cells["centre"][links[end][shown]] for end in ("source", "target"))
        _join(canvas, before, after, paint)


def picture(stage: str, frames: Frames, inputs: Sequence[str]) -> np.ndarray:
    """BGR, of the middle usable frame. `inputs` are the stage's stores."""
    seen = np.flatnonzero(frames.usable)
    t, window = int(seen[len(seen) // 2]), frames.window

    def of_frame(kind: Any) -> list[Any]:
        return [record for path in inputs for record in store.read(path, kind) if record.frame == t]

    image = from_above(next(frames.read([t])).image).astype(np.float32)
    grey = cv2.normalize(image, np.zeros(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if stage not in ("preprocess", "tile", "embed"):  # later stages are in the movie's pixels
        canvas = cv2.resize(canvas, tuple(frames.geometry.shape[:-3:-1]))
    if stage == "tile":
        _tiles(canvas, store.read_one(inputs[0], Plan).regions)
    elif stage == "embed":
        for field in of_frame(Field):
            _embedding(canvas, field)
    elif stage in ("cluster", "merge"):
        for found in of_frame(FrameCells):
            _outline(canvas, found.cells, range(len(found.cells)))
    elif stage == "propagate":
        _links(canvas, store.read_one(inputs[0], Candidates), t)
    elif stage == "lineage":
        lineage = store.read_one(inputs[0], Lineage)
        Trails(lineage, window.origin, lineage.tracks["track"] > 0).draw(canvas, t + window.first)
    return canvas


def write(path: Path, stage: str, frames: Frames, inputs: Sequence[str]) -> None:
    path.write_bytes(cv2.imencode(".png", picture(stage, frames, inputs))[1].tobytes())
