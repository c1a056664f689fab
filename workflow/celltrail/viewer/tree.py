"""The chosen cell's family tree."""

from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, Qt, Signal
from qtpy.QtGui import QColor, QPainter, QPen
from qtpy.QtWidgets import QWidget

from celltrail.core.lineage import Lineage
from celltrail.report.forest import tree_rows

MARGIN = 14


class Tree(QWidget):
    chosen = Signal(int)
    """The row of the cell nearest to a click."""

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(130)
        self.lineage: Lineage | None = None
        self.members, self.track, self.frame = np.zeros(0, int), -1, 0

    def show_family(self, lineage: Lineage, row: int) -> None:
        self.lineage, self.track = lineage, lineage.cells["track"][row] - 1 if row >= 0 else -1
        roots = lineage.families()[0]
        self.members = np.flatnonzero(roots == roots[self.track]) if row >= 0 else np.zeros(0, int)
        self.rows = tree_rows(lineage.tracks, np.ones(len(roots), bool))[0]
        self.update()

    def show_frame(self, frame: int) -> None:
        self.frame = frame
        self.update()

    def point(self, frame: int, track: int) -> QPointF:
        assert self.lineage
        frames, rows = self.lineage.frames, self.rows[self.members]
        x = (frame - frames[0]) / max(len(frames) - 1, 1) * (self.width() - 2 * MARGIN)
        y = (
            (self.rows[track] - rows.min() + 0.5)
            / (np.ptp(rows) + 1)
            * (self.height() - 2 * MARGIN)
        )
        return QPointF(MARGIN + x, MARGIN + y)

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.setPen(QColor("lightgray"))
        if self.lineage is None or not len(self.members):
            painter.drawText(
                self.rect(), Qt.AlignmentFlag.AlignCenter, "Click a cell to see its family."
            )
            return
        tracks, x = self.lineage.tracks, self.point(self.frame, self.track).x()
        painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))
        for i in self.members.tolist():
            painter.setPen(QPen(QColor("orange" if i == self.track else "deepskyblue"), 2))
            mother = tracks["parent"][i] - 1
            start = self.point(tracks["end"][mother] if mother >= 0 else tracks["start"][i], i)
            painter.drawLine(start, self.point(tracks["end"][i], i))
            painter.drawText(start + QPointF(4, -3), str(tracks["number"][i]))
            if mother >= 0:
                painter.drawLine(start, self.point(tracks["end"][mother], mother))

    def mousePressEvent(self, event: Any) -> None:
        if self.lineage is not None and len(self.members):
            cells = self.lineage.cells
            rows = np.flatnonzero(np.isin(cells["track"] - 1, self.members))
            apart = [
                (
                    self.point(cells["frame"][row], cells["track"][row] - 1) - event.position()
                ).manhattanLength()
                for row in rows
            ]
            self.chosen.emit(int(rows[np.argmin(apart)]))
