"""The widget that tracks an open image layer."""

import re
from itertools import count
from pathlib import Path
from typing import Any

import napari
import numpy as np
import tifffile
from magicgui.types import FileDialogMode
from magicgui.widgets import FileEdit, create_widget
from napari.qt.threading import create_worker
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QDoubleSpinBox, QFormLayout, QLineEdit, QPushButton, QWidget

from celltrail.core.errors import InputError
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.raw import RawArray
from celltrail.pipeline.run import Cancelled, Run
from celltrail.project.movies import folder_name
from celltrail.viewer import open_result
from celltrail.viewer.command import Command
from celltrail.viewer.panel import text_label

PREVIEW = 3
"""Frames, from the one that is shown."""


class Tracker(QWidget):
    progressed = Signal(int)

    def __init__(self, napari_viewer: napari.viewer.Viewer) -> None:
        super().__init__()
        self.viewer, self.status = napari_viewer, text_label()
        self.layer: Any = create_widget(annotation=napari.layers.Image)
        self.out: Any = FileEdit(mode=FileDialogMode.EXISTING_DIRECTORY, value=Path("results"))
        self.axes, self.diameter = QLineEdit(), QDoubleSpinBox()
        self.axes.setPlaceholderText("TYX, or TZYX")
        self.diameter.setMaximum(2000)
        self.diameter.setSuffix(" px")
        self.diameter.setSpecialValueText("measure it")
        self.preview, self.track, self.command = (
            QPushButton("Preview"),
            QPushButton("Track"),
            Command(self.status),
        )
        form = QFormLayout(self)
        for label, field in (
            ("Image", self.layer.native),
            ("Axes", self.axes),
            ("Diameter", self.diameter),
            ("Results", self.out.native),
        ):
            form.addRow(label, field)
        form.addRow(self.preview, self.track)
        form.addRow(self.command)
        form.addRow(self.status)
        self.preview.clicked.connect(lambda: self._guarded(self._preview))
        self.track.clicked.connect(lambda: self._guarded(self._track))
        self.progressed.connect(self.command.bar.setValue)
        for event in (napari_viewer.layers.events.inserted, napari_viewer.layers.events.removed):
            event.connect(self.reset_choices)

    def reset_choices(self, event: Any = None) -> None:
        self.layer.choices = [
            layer for layer in self.viewer.layers if isinstance(layer, napari.layers.Image)
        ]

    def showEvent(self, event: Any) -> None:
        self.reset_choices()

    def _guarded(self, work: Any) -> None:
        try:
            if self.layer.value is None:
                raise InputError("Open an image first.")
            if not self.command.stop:
                work(self.layer.value)
        except (InputError, OSError) as error:
            self.status.setText(str(error))

    def _movie(self, layer: Any, **options: Any) -> Movie:
        """A layer's scale is taken for µm, unless it is 1 throughout."""
        data = layer.data[0] if layer.multiscale else layer.data
        axes = (
            self.axes.text().strip().upper()
            or {2: "YX", 3: "TYX"}.get(layer.ndim, "TZYX") + "S" * layer.rgb
        )
        scale = dict(zip(axes, layer.scale.tolist(), strict=False))
        units: dict[str, Any] = (
            {"pixel_size": scale.get("X"), "z_step": scale.get("Z")}
            if set(scale.values()) != {1}
            else {}
        )
        return Movie(
            RawArray.of(data, "Q" * data.ndim), f"The layer {layer.name}", axes, **units, **options
        )

    def _preview(self, layer: Any) -> None:
        whole = self._movie(layer, z="project")
        now = (
            layer.world_to_data(self.viewer.dims.point)[whole.axes.index("T")]
            if "T" in whole.axes
            else 0
        )
        first = int(np.clip(round(now), 0, max(whole.length - PREVIEW, 0)))
        movie = self._movie(layer, frames=[first, first + PREVIEW])
        steps = {"preprocess": 0, "merge": 1, "lineage": 2}

        def progress(stage: str, done: int, total: int) -> None:
            self.progressed.emit(round(100 * (steps[stage] + done / total) / len(steps)))

        def show(lineage: Any) -> None:
            scale = np.array([1, *np.multiply(movie.spacing, layer.scale[-1])])
            scale[0] = layer.scale[whole.axes.index("T")] if "T" in whole.axes else 1
            masks = np.stack([lineage.labels(t) for t in lineage.frames])
            if "preview" in self.viewer.layers:
                self.viewer.layers.remove("preview")
            shift = np.r_[first * scale[0], [0] * len(movie.shape)] + layer.translate[-len(scale) :]
            self.viewer.add_labels(masks, name="preview", scale=scale, translate=shift)
            size = run.frames().geometry.diameter
            self.status.setText(
                f"About {len(lineage.cells) / len(masks):.0f} cells a frame, {size:.0f} px across."
            )

        def failed(error: Exception) -> None:
            self.status.setText("Cancelled." if isinstance(error, Cancelled) else str(error))

        run = Run(movie, diameter=self.diameter.value() or None, threads=2, progress=progress)
        self.command.begin(run.cancel)
        create_worker(
            run.lineage,
            _connect={"returned": show, "errored": failed, "finished": self.command.end},
        )

    def _track(self, layer: Any) -> None:
        movie, results = self._movie(layer, z="project"), Path(self.out.value).resolve()
        path, options = layer.source.path, ["--axes", movie.axes.replace("-", "")]
        if not (
            path
            and Path(path).suffix.lower() in (".tif", ".tiff")
            and tifffile.TiffFile(path).series[0].shape == movie.source.shape
        ):
            # The result needs a file that outlasts the window.
            names = (
                results / ".layers" / str(n) / f"{folder_name(layer.name)}.tif" for n in count(1)
            )
            path = next(name for name in names if not name.parent.exists())
            path.parent.mkdir(parents=True)
            parts = (movie.source.read((i,)) for i in range(movie.source.shape[0]))
            tifffile.imwrite(
                path,
                parts,
                shape=movie.source.shape,
                dtype=movie.source.dtype,
                bigtiff=True,
                photometric="rgb" if layer.rgb else "minisblack",
            )
        z_step = movie.pixel_size and movie.slices > 1 and layer.scale[movie.axes.index("Z")]
        for name, value in (
            ("diameter", self.diameter.value()),
            ("pixel-size", movie.pixel_size),
            ("z-step", z_step),
        ):
            options += [f"--{name}", str(value)] * bool(value)

        def opened(said: str) -> None:
            report = re.findall(r"^Report: (.*)", said, re.MULTILINE)[-1]
            layer.visible = False
            self.panel = open_result(self.viewer, Path(report).parent)

        self.command.start(["run", str(path), "--out", str(results), *options], opened)
