"""The panel that reviews, fixes and retrains an open result."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QLabel, QPushButton, QWidget

from celltrail.core.corrections import ACTIONS, Refused
from celltrail.core.errors import InputError
from celltrail.evaluate.doubts import worth_labelling
from celltrail.report import review
from celltrail.viewer.command import Command
from celltrail.viewer.layers import Layers
from celltrail.viewer.picks import Picks
from celltrail.viewer.session import Session
from celltrail.viewer.tree import Tree

COLUMNS = 3
CAPS = {"Left": "←", "Right": "→", "Escape": "Esc"}


def text_label() -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


class Panel(QWidget):
    def __init__(self, viewer: Any, session: Session) -> None:
        super().__init__()
        self.viewer, self.session, self.layers = viewer, session, Layers(viewer, session)
        self.question, self.status, self.tree = text_label(), text_label(), Tree()
        self.command = Command(self.status)
        self.right = QCheckBox("This frame's outlines are right")
        self.minutes = QDoubleSpinBox()
        self.minutes.setSuffix(" min")
        self.minutes.setMinimum(0.01)
        self.minutes.setValue(3)
        self.skipped: list[tuple[Any, ...]] = []
        self.doubt: tuple[Any, ...] | None = None  # its kind, and its cells' places
        self.picks = Picks(session)
        self.buttons: dict[str, QPushButton] = {}
        self._lay_out()
        self.tree.chosen.connect(self._chosen_in_tree)
        self.right.clicked.connect(self._mark)
        viewer.dims.events.point.connect(self._frame_changed)
        self.layers.picks.mouse_drag_callbacks.append(self._clicked)
        # napari is still busy with the stroke when it tells of it.
        self.layers.masks.events.paint.connect(lambda: QTimer.singleShot(0, self._painted))
        self.layers.masks.bind_key("Control-Z", lambda _: self.undo(), overwrite=True)
        self.status.setText("\n".join(session.lineage.problems))
        self.next_doubt()

    def _lay_out(self) -> None:
        keys: dict[str, tuple[str, Callable[[], object]]] = {
            "Left": ("Back", self.back),
            "Right": ("Skip", self.skip),
            "Enter": ("Accept", lambda: self.act(self.picks.affirmed())),
            **{
                a.key.upper(): (a.label, partial(self.act, name))
                for name, a in ACTIONS.items()
                if a.key
            },
            "Z": ("Undo", self.undo),
            "Escape": ("Pick anew", self.clear),
        }
        unseen: dict[str, Callable[[], object]] = {
            key: partial(self._key_pick, key) for key in "".join(review.KEYS)
        }
        unseen |= {",": partial(self._step, -1), ".": partial(self._step, 1)}
        for key, function in (
            {key: function for key, (_, function) in keys.items()} | unseen
        ).items():
            self.layers.picks.bind_key(key, lambda _, function=function: function(), overwrite=True)
        others = {"Review": self.next_doubt, "Paint": self.paint, "New cell": self.new_cell}
        grid = QGridLayout(self)
        for row, widget in enumerate((self.tree, self.question)):
            grid.addWidget(widget, row, 0, 1, COLUMNS)
        entries = [
            (label, f"{label}  {CAPS.get(key, key)}", function)
            for key, (label, function) in keys.items()
        ]
        entries = [*((label, label, function) for label, function in others.items()), *entries]
        for i, (name, text, function) in enumerate(entries):
            grid.addWidget(self._button(name, text, function), 2 + i // COLUMNS, i % COLUMNS)
        row = grid.rowCount()
        grid.addWidget(self._button("Next", "Frame to label", self.next_to_label), row, 0)
        grid.addWidget(self.right, row, 1, 1, 2)
        grid.addWidget(self._button("Train", "Train", self.train), row + 1, 0)
        grid.addWidget(self.minutes, row + 1, 1)
        last = (
            self._button("Update", "Update the tables and exports", self.update_result),
            self.command,
            self.status,
        )
        for i, part in enumerate(last):
            grid.addWidget(part, row + 2 + i, 0, 1, COLUMNS)
        grid.setRowStretch(0, 1)

    def _button(self, name: str, text: str, function: Callable[[], object]) -> QPushButton:
        button = self.buttons[name] = QPushButton(text)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # keys stay with the canvas
        button.clicked.connect(lambda: function())
        return button

    def _show(self) -> None:
        self.layers.show(self.picks)
        self.tree.show_family(self.session.lineage, self.picks.rows[-1] if self.picks.rows else -1)
        self._frame_changed()

    def _frame_changed(self) -> None:
        self.tree.show_frame(self.layers.frame)
        self.right.setChecked(self.layers.frame in self.session.labelled)

    def _step(self, frames: int) -> None:
        self.viewer.dims.set_point(-len(self.layers.scale), self.layers.frame + frames)

    def next_doubt(self) -> None:
        """The first of the queue that was not skipped. The queue follows each edit."""
        self.viewer.layers.selection.active = self.layers.picks
        queue = review.queue(self.session.lineage, len(self.skipped) + 1)
        for kind, sure, *rows in zip(*(column.tolist() for column in queue.values()), strict=True):
            places = [self.session.place(row) for row in rows if row >= 0]
            if (kind, *places) not in self.skipped:
                self.doubt, self.picks = (kind, *places), Picks(self.session, *rows)
                self.question.setText(
                    f"{review.QUESTIONS[kind]} (confidence {sure:.2f})\nThe keys , and . step through the frames."
                )
                self.layers.go_to(places[-1], close_up=True)
                return self._show()
        self.clear()
        return self.question.setText(
            "Done: nothing more is in doubt. Click cells to fix anything else."
        )

    def skip(self) -> None:
        self.skipped += [self.doubt] if self.doubt else []
        self.next_doubt()

    def back(self) -> None:
        del self.skipped[-1:]
        self.next_doubt()

    def clear(self) -> None:
        self.doubt, self.picks = None, Picks(self.session)
        self.question.setText("Click cells to pick them, then press a key.")
        self._show()

    def _key_pick(self, key: str) -> None:
        if key in self.picks.keys:
            self.picks.pick(self.picks.keys[key])
            self._show()

    def _clicked(self, layer: Any, event: Any) -> Iterator[None]:
        """A drag pans, and picks nothing."""
        start = event.pos
        yield
        while event.type == "mouse_move":
            yield
        if max(abs(a - b) for a, b in zip(start, event.pos, strict=True)) < 4:
            row, place = self.layers.cell_at(event.position)
            if row >= 0 and row not in self.picks.keys.values() and self.doubt:
                self.clear()
            if row >= 0:
                self.picks.pick(row)
            else:
                self.picks.spot = place
            self._show()

    def _chosen_in_tree(self, row: int) -> None:
        self.clear()
        self.picks.pick(row)
        self.layers.go_to(self.session.place(row))
        self._show()

    def _edit(self, change: Callable[[], None], label: str) -> bool:
        try:
            change()
        except (Refused, InputError, OSError) as why:
            self.status.setText(f"{label}: {why}")
            return False
        self.status.setText(
            f"{label}: saved. The result has {len(self.session.run.corrections)} corrections."
        )
        self.layers.refresh()
        return True

    def act(self, action: str) -> None:
        if self._edit(lambda: self.session.apply(self.picks.line(action)), ACTIONS[action].label):
            self.skip() if self.doubt else self.clear()

    def undo(self) -> None:
        if self._edit(self.session.undo, "Undo"):
            self.back() if self.doubt else self.clear()

    def paint(self) -> None:
        """On the picked cell, with napari's own brush, eraser and bucket."""
        if self.picks.rows:
            self.layers.masks.selected_label = int(
                self.session.lineage.numbers()[self.picks.rows[-1]]
            )
        self.viewer.layers.selection.active = self.layers.masks
        self.layers.masks.mode = "paint"

    def new_cell(self) -> None:
        self.paint()
        self.layers.masks.selected_label = (
            int(self.session.lineage.tracks["number"].max(initial=0)) + 1
        )

    def _painted(self) -> None:
        masks = self.layers.masks
        for frame, labels in list(self.layers.canvas.written.items()):
            stroke = labels == masks.selected_label
            if not self._edit(partial(self.session.paint, frame, labels), "Paint"):
                self.layers.refresh()
            elif stroke.any():  # a new cell may have joined a track, and have its number now
                masks.selected_label = (
                    int(self.layers.canvas.frame(frame)[stroke].max()) or masks.selected_label
                )
        self.clear()

    def next_to_label(self) -> None:
        frames = worth_labelling(self.session.lineage)
        frame = next((t for t in frames if t > self.layers.frame), frames[0])
        self.clear()
        self.viewer.reset_view()
        self._step(frame - self.layers.frame)
        self.question.setText(
            f"Frame {frame}: paint until every outline is right, then tick the box."
        )

    def _mark(self, right: bool) -> None:
        others = [t for t in self.session.labelled if t != self.layers.frame]
        self.session.set_labelled(others + [self.layers.frame] * right)

    def _reopen(self, said: str) -> None:
        self.session.reopen()
        self.layers.refresh()
        self.clear()

    def train(self) -> None:
        if not self.session.labelled:
            return self.status.setText(
                "Train: first mend a frame, and tick that its outlines are right."
            )
        self.session.write_labels()
        return self.command.start(
            ["update", str(self.session.folder), "--train", str(self.minutes.value())], self._reopen
        )

    def update_result(self) -> None:
        self.command.start(["update", str(self.session.folder)], lambda said: None)
