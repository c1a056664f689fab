"""Step 1: a movie and whatever labels its owner has, as clips to train on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice

import cv2
import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.errors import InputError
from celltrail.core.geometry import Geometry, ball_area, ball_diameter
from celltrail.core.masks import Masks
from celltrail.core.params import PreprocessParams, StageParams
from celltrail.evaluate.scores import covering
from celltrail.evaluate.truth import LabelFrames, Truth
from celltrail.io.readers.labels import Labels, first_frame
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.positions import label_folder
from celltrail.network.model import Model
from celltrail.pipeline.prepare import label_diameter
from celltrail.pipeline.run import Run
from celltrail.stages.preprocess import spread
from celltrail.stages.preprocess.normaliser import Normaliser
from celltrail.training.clips import LIKELY_EMPTY, UNKNOWN, Clip
from celltrail.training.slabs import Stack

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


def _grown(masks: Masks, shape: Sequence[int], pixels: int) -> np.ndarray:
    square = np.ones((2 * pixels + 1,) * 2, np.uint8)
    planes = (masks.paint(shape) > 0).view(np.uint8).reshape(-1, *shape[-2:])
    return np.reshape([cv2.dilate(plane, square) > 0 for plane in planes], shape)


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


def _marked(masks: Masks, markers: Masks, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each mask's id: the track of the one marker that it covers, UNKNOWN if it covers several, or 0.
    Then the rows of the markers that have no mask to themselves."""
    marker, mask, _ = covering(markers, masks)
    alone, ids = np.bincount(mask)[mask] == 1, np.zeros(len(masks), int)
    ids[mask] = np.where(alone, tracks[marker], UNKNOWN)
    return ids, np.delete(np.arange(len(markers)), marker[alone])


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

    def for_outlines(self) -> "LabelledMovie":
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
    ) -> "LabelledMovie":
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

    def _ground(self, masks: Masks, guesses: Masks | None, complete: bool) -> np.ndarray:
        """What is known of a frame's pixels outside the outlines `masks`."""
        shape, window = self.movie.shape, self.movie.window
        image = np.zeros(shape, np.float32)
        if not complete:
            far = ~_grown(masks, shape, int(0.08 * self.diameter) + 1)
            image[far] = UNKNOWN if guesses is None else LIKELY_EMPTY
            if guesses is not None:
                # Where the model overshoots an outline it is wrong; its other cells may be real.
                others = guesses.take(np.flatnonzero(masks.best_match(guesses, 0.3) < 0))
                image[far & _grown(guesses, shape, 1) | _grown(others, shape, 0)] = UNKNOWN
        if self.border:
            (top, left), (bottom, right) = window.field(self.border)[:, -2:].clip(0)
            image[..., :top, :] = image[..., bottom:, :] = image[..., :left] = image[
                ..., right:
            ] = UNKNOWN
        return image

    def _labels(
        self,
        t: int,
        guesses: Masks | None,
        complete: bool,
        hidden: np.ndarray | None,
        fresh: Iterator[int],
    ) -> np.ndarray:
        """One frame's tracks, background and unknown pixels, at the movie's size."""
        if t not in self.outlines and t not in self.markers:
            return np.full(self.movie.shape, UNKNOWN, np.float32)
        nothing = Masks.none(len(self.movie.shape)), np.zeros(0, int)
        masks, ids = self.outlines.get(t, nothing)
        image = self._ground(masks, guesses, complete)
        if t in self.slices:
            image[np.delete(np.arange(len(image)), self.slices[t])] = UNKNOWN
        if self.tracks is not None:
            markers, tracks = self.markers.get(t, nothing)
            ids, lone = _marked(masks, markers, tracks)
            ids[ids == 0] = list(islice(fresh, int(np.sum(ids == 0))))
            # A cell with a marker and no outline is often a dim one, which must not be forgotten.
            # It borrows the model's outline, or else is taught by the marker's own pixels.
            borrowed = guesses or nothing[0]
            borrowed_ids, bare = _marked(borrowed, markers.take(lone), tracks[lone])
            doubtful = lone if t in self.outlines else lone[bare]
            reach = round(0.9 * self.diameter)
            deep = round(reach / self.movie.spacing[0])
            for *z, y, x in markers.moments()[0][doubtful].astype(int).tolist():
                for plane in image[max(z[0] - deep, 0) : z[0] + deep + 1] if z else [image]:
                    cv2.circle(plane, (x, y), reach, UNKNOWN, -1)
            masks = Masks.join([borrowed, markers.take(lone[bare]), masks])
            ids = np.concatenate([borrowed_ids, tracks[lone[bare]], ids])
        if hidden is not None:
            aside = (self.outlines or self.markers)[t][0].take(np.flatnonzero(hidden))
            ids = np.where(aside.best_match(masks, 0.5) >= 0, UNKNOWN, ids)
            image[..., max(0, int(aside.moments()[0][:, -1].min())) :] = UNKNOWN
        owner, index = masks.flat_pixels(image.shape)
        drawn = ids[owner] != 0
        image.ravel()[index[drawn]] = ids[owner[drawn]]
        return image

    def _resampled(self, labels: np.ndarray, geometry: Geometry, t: int) -> np.ndarray:
        size = tuple(geometry.resampled[:-3:-1])
        if labels.ndim == 2:
            return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        taken = ((np.arange(geometry.resampled[0]) + 0.5) / geometry.scale[0]).astype(int)
        if t in self.slices:
            taken[((self.slices[t] + 0.5) * geometry.scale[0]).astype(int)] = self.slices[t]
        return np.stack([self._resampled(labels[z], geometry, t) for z in taken])

    def stacks(
        self, clips: list[Clip], frames: list[int], z_step: float, noise: float
    ) -> list[Stack]:
        """Of a movie with depth, whose `clips` of these frames are taught a frame at a time."""
        pairs = (pair for clip in clips for pair in zip(clip.images, clip.labels, strict=True))
        return [
            Stack(image, labels.astype(np.int32), z_step, noise, t not in self.slices)
            for t, (image, labels) in zip(frames, pairs, strict=True)
            if (labels > 0).any()
        ]

    def clips(
        self,
        normalise: Normaliser,
        frames: list[int],
        found: dict[int, Cells],
        complete: dict[int, bool],
        hidden: dict[int, np.ndarray],
    ) -> list[Clip]:
        """A clip for each run of consecutive frames. `hidden` marks the outlines that are kept aside."""
        tracks = np.zeros((0, 4), int) if self.tracks is None else self.tracks
        fresh, geometry = count(tracks[:, 0].max(initial=0) + 1), normalise.geometry
        daughters = tracks[
            (tracks[:, 3] > 0) & (np.bincount(tracks[:, 3], minlength=1)[tracks[:, 3]] == 2)
        ]
        clips = []
        for run in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1):
            run = run.tolist()
            whole = (
                self._labels(
                    t,
                    found[t].masks if found else None,
                    complete.get(t, True),
                    hidden.get(t),
                    fresh,
                )
                for t in run
            )
            labels = [
                self._resampled(image, geometry, t) for t, image in zip(run, whole, strict=True)
            ]
            images = [normalise.linear(self.movie.image(t)) for t in run]
            births = {
                label: (parent, first - run[0]) for label, first, _, parent in daughters.tolist()
            }
            guessed = frozenset(i for i, t in enumerate(run) if t not in self.outlines)
            tracked = self.tracks is not None
            clips.append(
                Clip(images, labels, geometry.working_diameter, births, tracked, tracked, guessed)
            )
        return clips
