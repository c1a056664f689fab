"""Cells' outlines and recent paths, drawn on a picture."""

import colorsys
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from celltrail.core.lineage import Lineage
from celltrail.core.outlines import polygons

TRAIL = 10
"""Frames of its past that are drawn behind a cell."""


def colour(number: int) -> tuple[int, ...]:
    return tuple(int(255 * part) for part in colorsys.hsv_to_rgb(number * 0.618 % 1, 0.75, 1))


class Trails:
    """Outlines with their recent paths, in a colour for each family, on a picture that begins at `origin`."""

    def __init__(
        self, lineage: Lineage, origin: Sequence[int], tracks: np.ndarray, zoom: float = 1
    ) -> None:
        self.cells, self.origin, self.zoom = lineage.cells, origin, zoom
        self.family, self.shown = lineage.root_numbers(), tracks[self.cells["track"] - 1]

    def _lines(
        self,
        canvas: np.ndarray,
        lines: Iterable[Iterable[np.ndarray]],
        rows: np.ndarray,
        closed: bool,
    ) -> None:
        for pieces, number in zip(lines, self.family[rows].tolist(), strict=True):
            points = [
                np.rint(((p - self.origin[:-3:-1] + 0.5) * self.zoom - 0.5) * 8).astype(np.int32)
                for p in pieces
            ]
            cv2.polylines(canvas, points, closed, colour(number), 1, cv2.LINE_AA, shift=3)

    def draw(self, canvas: np.ndarray, frame: int) -> None:
        cells, paths = self.cells, []
        rows = at = cells.rows(frame)[self.shown[cells.rows(frame)]]
        for _ in range(TRAIL):
            paths.append(cells["centre"][at, :-3:-1])
            at = np.where(cells["source"][at] >= 0, cells["source"][at], at)
        self._lines(canvas, polygons(cells.masks.take(rows), 0.5), rows, True)
        self._lines(canvas, np.stack(paths, 1)[:, None], rows, False)
