"""A movie, and whatever labels its owner has."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.errors import InputError
from celltrail.core.geometry import ball_area, ball_diameter
from celltrail.core.masks import Masks
from celltrail.core.params import PreprocessParams, StageParams
from celltrail.evaluate.truth import LabelFrames, Truth
from celltrail.io.readers.labels import Labels, first_frame
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.positions import label_folder
from celltrail.network.model import Model
from celltrail.pipeline.prepare import label_diameter
from celltrail.pipeline.run import Run
from celltrail.stages.preprocess import spread

CONTEXT = 2
"""Unlabelled frames kept on each side of a labelled one, for the recurrent state."""
MAX_MEGAPIXELS = 100
"""Of a movie that are held in memory; of a larger one, stretches evenly through it."""
STRETCH = 8
PARTLY = 0.25
"""A frame is taken as partly outlined if this share of the model's clear cells has no outline."""


def _read(labels: Labels) -> LabelFrames:
    frames = {t: Masks.from_image(labels(t)) for t in sorted(labels.frames)}
    return {t: pair for t, pair in frames.items() if len(pair[0])}


def _linked(outlines: LabelFrames) -> LabelFrames:
    """Ids that last through time, from overlaps, whatever the ids were."""
    linked: LabelFrames = {}
    total = 0
    for t, (masks, _) in outlines.items():
        ids = total + 1 + np.arange(len(masks))
        if t - 1 in linked:
            before, earlier = linked[t - 1]
            back, forth = before.best_match(masks, 0.3), masks.best_match(before, 0.3)
            mutual = (back >= 0) & (forth[back] == np.arange(len(masks)))
            ids[mutual] = earlier[back[mutual]]
        linked[t], total = (masks, ids), total + len(masks)
    return linked


def _single_slices(outlines: LabelFrames, spacing: Sequence[float]) -> dict[int, np.ndarray]:
    """The outlined slices of each frame in which they are too few in a row to hold whole cells."""
    found = {}
    for t, (masks, _) in outlines.items() if len(spacing) > 2 else ():
        sections, _, depths = masks.sections()
        slices = np.unique(depths)
        longest = max(map(len, np.split(slices, np.flatnonzero(np.diff(slices) > 1) + 1)))
        if longest * spacing[0] < 0.6 * ball_diameter(sections.areas()):
            found[t] = slices
    return found


@dataclass
class LabelledMovie:
    """Frames are counted from the first tracked one."""

    movie: Movie
    outlines: LabelFrames
    markers: LabelFrames  # where there are any, they mark every cell
    tracks: np.ndarray | None  # rows of label, first frame, last frame, parent
    diameter: float
    border: int
    reference: LabelFrames  # the truth's own outlines, where `labels` are trained on in their place
    masks: Labels | None = None  # made elsewhere, to be linked
    slices: dict[int, np.ndarray] = field(default_factory=dict)
    """Of frames with depth that are outlined only in some slices, those. Each has outlines of its own."""

    @property
    def context(self) -> int:
        return 0 if self.movie.depth.is_volume else CONTEXT

    def for_outlines(self) -> LabelledMovie:
        """Markers lie in other slices than single outlined ones, and then teach only the linker."""
        return replace(self, markers={}, tracks=None) if self.slices else self

    @classmethod
    def open(
        cls,
        movie: Movie,
        labels: str | None,
        truth: str | None,
        diameter: float | None,
        border: int,
        judge: Model,
        masks: str | None = None,
    ) -> LabelledMovie:
        markers: LabelFrames = {}
        reference: LabelFrames = {}
        outlines, tracks = _read(Labels.open(labels, movie)) if labels else {}, None
        if truth:
            folder = Truth.folder(truth)
            tracks, markers = (
                Truth.read_tracks(folder / "TRA" / "man_track.txt"),
                _read(Labels.open(folder / "TRA", movie)),
            )
            if any(folder.glob("SEG/*")):
                reference = _read(Labels.open(folder / "SEG", movie))
            if not labels:
                outlines, reference = reference, {}
        elif labels and (table := label_folder(labels) / "res_track.txt").exists():
            tracks, markers = Truth.read_tracks(table), outlines
            tracks[:, 1:3] += first_frame(table.parent)
        if not outlines and not markers:
            raise InputError(
                f"{labels or truth} has no cells in the tracked frames of {movie.where}."
            )
        slices = _single_slices(outlines, movie.spacing)
        for t in slices:
            sections = outlines[t][0].sections()[0]
            outlines[t] = sections, np.arange(len(sections)) + 1
        reference = {} if slices or _single_slices(reference, movie.spacing) else reference
        if tracks is None:
            outlines = _linked(outlines)
        else:
            tracks = tracks - [0, movie.window.first, movie.window.first, 0]
        if not diameter and outlines:
            areas = np.concatenate([outlines[t][0].areas() for t in slices or outlines])
            # The median slice through a ball has three quarters of its widest area.
            diameter = (
                ball_diameter(areas / 0.75) if slices else ball_diameter(areas, movie.spacing)
            )
        given = Labels.open(masks, movie) if masks else None
        diameter = (
            diameter
            or (given and label_diameter(given))
            or Run(movie.only(spread(movie.count, 4)), model=judge).frames().geometry.diameter
        )
        return cls(movie, outlines, markers, tracks, diameter, border, reference, given, slices)

    def frames(self, pixels: float) -> list[int]:
        """Those to hold in memory, if each takes that many pixels."""
        near = {t + step for t in self.outlines for step in range(-self.context, self.context + 1)}
        frames = sorted(near & set(range(self.movie.count)) | set(self.markers))
        room = int(MAX_MEGAPIXELS * 1e6 / pixels)
        if len(frames) <= room:
            return frames
        anchors, length = (
            sorted(self.outlines or self.markers),
            min(STRETCH, max(room, 2)) if self.context else 1,
        )
        firsts = [
            max(0, anchors[i] - (length > 1)) for i in spread(len(anchors), max(1, room // length))
        ]
        return sorted({t + step for t in firsts for step in range(length)} & set(frames))

    def segment(self, model: Model, frames: list[int], threads: int) -> dict[int, Cells]:
        """What the model finds in those frames."""
        params = StageParams.preset("default" if model.network.heads else "published")
        params = replace(params, preprocess=PreprocessParams(min_focus=0, jolts=False))
        run = Run(self.movie.only(frames), params, model, self.diameter, threads=threads)
        cells = run.candidates().cells
        found = {t: cells.take(cells.rows(i)) for i, t in enumerate(frames)}
        for t in found.keys() & self.slices.keys():
            sections, rows, depths = found[t].masks.sections()
            cut = Cells.of(sections, t, quality=found[t]["quality"][rows])
            found[t] = cut.take(np.flatnonzero(np.isin(depths, self.slices[t])))
        return found

    def is_complete(self, t: int, found: Cells | None, outlined: str) -> bool:
        """Whether what is neither outlined nor marked in a frame is background."""
        if t in self.markers or outlined != "auto" or found is None:
            return t in self.markers or outlined != "some"
        usual = ball_area(self.diameter, self.movie.spacing[-2 if t in self.slices else 0 :])
        clear = (found["quality"] > 0.9) & (found["area"] > 0.3 * usual)
        boxes = found.masks.boxes()[..., -2:]
        clear &= (boxes[:, 0] > self.border).all(1) & (
            boxes[:, 1] < np.subtract(self.movie.shape[-2:], self.border)
        ).all(1)
        missing = self.outlines[t][0].best_match(found.masks, 0.3) < 0
        return bool((missing & clear).sum() <= PARTLY * clear.sum())
