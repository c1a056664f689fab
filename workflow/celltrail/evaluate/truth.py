"""Tracking truth in the challenge's layout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.geometry import Window
from celltrail.core.intensity import from_above
from celltrail.core.masks import Masks
from celltrail.io.readers.files import read_image
from celltrail.io.readers.labels import single_slices, stacked_slices

LabelFrames = dict[int, tuple[Masks, np.ndarray]]
"""For each frame, its masks and their labels."""


def _frames(folder: Path, whole: Sequence[int]) -> tuple[LabelFrames, set[tuple[int, ...]]]:
    frames, shapes = {}, set()
    named = (
        (re.fullmatch(r"[a-z_]+(\d+)\.tiff?", f.name.lower()), f) for f in sorted(folder.glob("*"))
    )
    images = chain(
        ((int(name[1]), read_image(file)) for name, file in named if name),
        ((t, stacked_slices(files, whole[0])) for t, files in single_slices(folder).items()),
    )
    for t, image in images:
        image = image if len(whole) > 2 else from_above(image)
        frames[t] = Masks.from_image(image)
        shapes.add(image.shape)
    return frames, shapes


@dataclass
class Truth:
    markers: LabelFrames  # a mark in every cell of every frame, labelled by track
    outlines: LabelFrames  # of some cells in some frames
    tracks: np.ndarray  # rows of label, first frame, last frame, parent
    sliced: frozenset[int] = frozenset()  # the frames of which only single slices are outlined

    @staticmethod
    def folder(path: str | Path) -> Path:
        return Path(path).parent if Path(path).name == "TRA" else Path(path)

    @staticmethod
    def read_tracks(file: Path) -> np.ndarray:
        try:
            return np.array(file.read_text("utf-8-sig").split(), int).reshape(-1, 4)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{file} should hold lines of `label first last parent`: {error}"
            ) from error

    @classmethod
    def load(cls, path: str | Path | None, window: Window, shape: Sequence[int]) -> Truth:
        """For the tracked part of a movie, which has that `shape`."""
        if path is None:
            raise InputError("Scores and tuning need the movie's `truth`.")
        folder = cls.folder(path)
        tracks = cls.read_tracks(folder / "TRA" / "man_track.txt")
        (markers, some), (outlines, others) = (
            _frames(folder / part, window.whole) for part in ("TRA", "SEG")
        )
        if some | others != {tuple(window.whole)}:
            raise InputError(
                f"{folder} has frames of sizes {sorted(some | others)}, but the movie's are {tuple(window.whole)}."
            )
        return cls(markers, outlines, tracks, frozenset(single_slices(folder / "SEG")))._cropped(
            window, shape
        )

    def _cropped(self, window: Window, shape: Sequence[int]) -> Truth:
        """For a part of the frame: of each cell what lies inside it, and only while its marker
        does. A cell that comes back goes on as its own child, as the challenge writes a gap."""
        if list(shape) == list(window.whole):
            return self
        part = tuple(
            slice(first, first + side) for first, side in zip(window.origin, shape, strict=True)
        )

        def cut(frames: LabelFrames) -> LabelFrames:
            return {
                t: Masks.from_image(masks.paint(window.whole, ids)[part], window.origin)
                for t, (masks, ids) in frames.items()
            }

        markers = cut(self.markers)
        parents = {label: parent for label, _, _, parent in self.tracks.tolist()}
        rows: list[list[int]] = []
        latest: dict[int, list[int]] = {}
        ends = {label: last for label, _, last, _ in self.tracks.tolist()}
        for t, (masks, ids) in sorted(markers.items()):
            for label in ids.tolist():
                if label not in latest or latest[label][2] < t - 1:
                    mother = parents.get(label, 0)
                    family = [child for child, parent in parents.items() if parent == mother]
                    # A division counts only if all three are seen.
                    born = (
                        mother in latest
                        and latest[mother][2] == ends[mother]
                        and np.isin(family, ids).all()
                    )
                    before = latest.get(label) or (latest[mother] if born else [0])
                    rows.append([len(rows) + 1, t, t, before[0]])
                    latest[label] = rows[-1]
                latest[label][2] = t
            markers[t] = masks, np.array([latest[label][0] for label in ids.tolist()], int)
        return Truth(markers, cut(self.outlines), np.array(rows, int).reshape(-1, 4), self.sliced)

    def during(self, frames: np.ndarray) -> np.ndarray:
        """The tracks that live in these consecutive frames, cut to them."""
        tracks = self.tracks[
            (self.tracks[:, 1] <= frames[-1]) & (self.tracks[:, 2] >= frames[0])
        ].copy()
        tracks[:, 1:3] = tracks[:, 1:3].clip(frames[0], frames[-1])
        tracks[~np.isin(tracks[:, 3], tracks[:, 0]), 3] = 0
        return tracks
