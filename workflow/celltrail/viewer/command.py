"""The `celltrail` command, run beside the window with a progress bar and a way to cancel it."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import Event

from napari.qt.threading import create_worker
from qtpy.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QWidget


class Command(QWidget):
    def __init__(self, status: QLabel) -> None:
        super().__init__()
        self.status, self.bar, self.cancel = status, QProgressBar(), QPushButton("Cancel")
        self.stop: Callable[[], None] | None = None
        """Of the work that is going on."""
        row = QHBoxLayout(self)
        row.addWidget(self.bar)
        row.addWidget(self.cancel)
        self.cancel.clicked.connect(lambda: self.stop and self.stop())
        self.hide()

    def begin(self, stop: Callable[[], None]) -> None:
        self.stop = stop
        self.bar.setValue(0)
        self.status.clear()
        self.show()

    def end(self) -> None:
        self.stop = None
        self.hide()

    def start(self, words: list[str], on_success: Callable[[str], None]) -> None:
        """`on_success` is given what the command said."""
        if self.stop:
            return
        process = subprocess.Popen(
            [sys.executable, "-m", "celltrail", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"CELLTRAIL_PROGRESS": "1"},
            start_new_session=True,
            # A viewer that a script has started in the background passes on that SIGINT is ignored.
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
        )
        said: list[str] = []
        cancelled = Event()

        def interrupt() -> None:
            cancelled.set()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)

        def lines() -> Iterator[str]:
            yield from process.stdout or ()
            process.wait()

        def read(line: str) -> None:
            if bar := re.search(r"(\d+)% \|[^|]*\|.*?(?=celltrail: |$)", line):
                self.bar.setValue(int(bar[1]))
            if text := line[bar.end() if bar else 0 :].strip():
                said.append(text)

        def finished() -> None:
            self.end()
            was_stopped = cancelled.is_set() and process.returncode
            self.status.setText("Cancelled." if was_stopped else "\n".join(said[-5:]))
            if not process.returncode:
                on_success("\n".join(said))

        self.begin(interrupt)
        create_worker(lines, _connect={"yielded": read, "finished": finished})
