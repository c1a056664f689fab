"""A result as napari's layers: read a frame at a time, in the whole movie's frames, and in µm."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from celltrail.core.intensity import sample
from celltrail.viewer.picks import Picks
from celltrail.viewer.session import Session

COLOURS = ("green", "magenta", "cyan", "yellow", "red")


class LazyMovie:
    """An array (frame, ...) whose frames are made as they are asked for. What is written into one lasts until `forget`."""

    def __init__(self, frame: Callable[[int], np.ndarray], count: int, first: int) -> None:
        self.frame = lru_cache(3)(frame)
        like = self.frame(first)
        self.shape, self.dtype, self.ndim = (count, *like.shape), like.dtype, 1 + like.ndim
        self.size = int(np.prod(self.shape))
        self.written: dict[int, np.ndarray] = {}

    def _at(self, t: int) -> np.ndarray:
        return self.written[t] if t in self.written else self.frame(t)

    def __getitem__(self, key: Any) -> np.ndarray:
        first, *rest = key if isinstance(key, tuple) else (key,)
        if isinstance(first, slice):
            return np.stack([self._at(t)[*rest] for t in range(*first.indices(self.shape[0]))])
        if np.ndim(first):  # napari's brush names each pixel, all in one frame
            return self._at(int(first[0]))[*rest] if len(first) else np.zeros(0, self.dtype)
        return np.array(self._at(int(first))[*rest])

    def __setitem__(self, key: Any, values: Any) -> None:
        first, *rest = key
        for t in np.unique(np.arange(self.shape[0])[first]).tolist():
            self.written.setdefault(t, self.frame(t).copy())[*rest] = values

    def forget(self) -> None:
        self.written.clear()
        self.frame.cache_clear()


class Layers:
    def __init__(self, viewer: Any, session: Session) -> None:
        self.viewer, self.session, movie = viewer, session, session.movie
        size, first = movie.pixel_size, movie.window.first
        self.scale = np.array([1, *np.multiply(movie.spacing, size or 1)])
        placed: dict[str, Any] = {
            "scale": self.scale,
            "units": ["pixel", *["µm" if size else "pixel"] * len(movie.shape)],
        }
        planes = lru_cache(2)(movie.planes)
        for c, name in enumerate([] if movie.drawn else movie.channels):
            image = LazyMovie(lambda t, c=c: planes(t)[c], movie.length, first)  # type: ignore[misc]
            low, high = np.nanpercentile(sample(image.frame(first)), [0.5, 99.9]).tolist()
            colour = "gray" if c == movie.channel else COLOURS[c % len(COLOURS)]
            shown = c == (movie.channel or 0)
            viewer.add_image(
                image,
                name=name or f"channel {c}",
                contrast_limits=(low, max(high, low + 1)),
                colormap=colour,
                blending="additive",
                visible=shown,
                rgb=False,
                **placed,
            )
        self.canvas = LazyMovie(lambda t: session.lineage.labels(t), movie.length, first)
        self.masks = viewer.add_labels(self.canvas, name="masks", opacity=0.35, **placed)
        self.tracks = viewer.add_tracks(
            np.zeros((1, len(self.scale) + 1)), name="tracks", tail_length=10, **placed
        )
        text = {"string": "{key}", "color": "white", "size": 14}
        self.picks = viewer.add_points(
            ndim=len(self.scale),
            name="review",
            features={"key": np.zeros(0, str)},
            text=text,
            out_of_slice_display=False,
            **placed,
        )
        viewer.dims.axis_labels = ["frame", *"zyx"[-len(movie.shape) :]]
        viewer.dims.set_point(0, first)
        self.refresh()

    @property
    def frame(self) -> int:
        return round(self.viewer.dims.point[-len(self.scale)])

    def refresh(self) -> None:
        lineage = self.session.lineage
        self.canvas.forget()
        self.masks.refresh()
        cells, numbers, parents = lineage.cells, lineage.tracks["number"], lineage.tracks["parent"]
        self.tracks.visible = bool(len(cells))
        if len(cells):
            self.tracks.data = np.column_stack([lineage.numbers(), cells["frame"], cells["centre"]])
            self.tracks.graph = {
                int(numbers[i]): [int(numbers[parents[i] - 1])] for i in np.flatnonzero(parents)
            }

    def show(self, picks: Picks) -> None:
        """Picked cells in orange, and the others that have a key in blue."""
        keys = {row: key for key, row in picks.keys.items()}
        rows = list(dict.fromkeys([*picks.rows, *keys]))
        places = [*map(self.session.place, rows), *[picks.spot] * bool(picks.spot)]
        self.picks.data = np.rint(np.array(places, float).reshape(-1, len(self.scale)))
        self.picks.features = {
            "key": np.array([*(keys.get(row, "") for row in rows), "+"][: len(places)], str)
        }
        if places:
            self.picks.size, self.picks.face_color = 1.3 * self.session.diameter, "transparent"
            self.picks.border_color = [
                *("orange" if row in picks.rows else "deepskyblue" for row in rows),
                "white",
            ][: len(places)]
        self.picks.selected_data = set()

    def go_to(self, place: list[float], close_up: bool = False) -> None:
        world = np.multiply(place, self.scale)
        for axis, value in enumerate(world[:-2], -len(world)):
            self.viewer.dims.set_point(axis, value)
        self.viewer.camera.center = world[-3:] if len(world) > 3 else world[-2:]
        if close_up:
            self.viewer.camera.zoom = 70 / (self.session.diameter * self.scale[-1])

    def cell_at(self, position: Any) -> tuple[int, list[float]]:
        """The row of the cell at a position of the viewer, or -1; and that place."""
        lineage, place = self.session.lineage, np.rint(self.masks.world_to_data(position))
        rows = lineage.cells.rows(int(place[0]))
        covering = rows[lineage.cells.masks.take(rows).areas_within(place[1:] + [[0], [1]]) > 0]
        return int(covering[0]) if len(covering) else -1, place.tolist()
