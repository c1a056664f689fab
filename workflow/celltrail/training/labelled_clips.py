"""Step 1: from a labelled movie to clips that say what each pixel is known to be."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import cv2
import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.geometry import Geometry
from celltrail.core.masks import Masks
from celltrail.evaluate.scores import covering
from celltrail.stages.preprocess.normaliser import Normaliser
from celltrail.training.clips import LIKELY_EMPTY, UNKNOWN, Clip
from celltrail.training.labelled import LabelledMovie
from celltrail.training.slabs import Stack


def _grown(masks: Masks, shape: Sequence[int], pixels: int) -> np.ndarray:
    square = np.ones((2 * pixels + 1,) * 2, np.uint8)
    planes = (masks.paint(shape) > 0).view(np.uint8).reshape(-1, *shape[-2:])
    return np.reshape([cv2.dilate(plane, square) > 0 for plane in planes], shape)


def _marked(masks: Masks, markers: Masks, tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each mask's id: the track of the one marker that it covers, UNKNOWN if it covers several, or 0.
    Then the rows of the markers that have no mask to themselves."""
    marker, mask, _ = covering(markers, masks)
    alone, ids = np.bincount(mask)[mask] == 1, np.zeros(len(masks), int)
    ids[mask] = np.where(alone, tracks[marker], UNKNOWN)
    return ids, np.delete(np.arange(len(markers)), marker[alone])


def _ground(
    labelled: LabelledMovie, masks: Masks, guesses: Masks | None, complete: bool
) -> np.ndarray:
    """What is known of a frame's pixels outside the outlines `masks`."""
    shape, window = labelled.movie.shape, labelled.movie.window
    image = np.zeros(shape, np.float32)
    if not complete:
        far = ~_grown(masks, shape, int(0.08 * labelled.diameter) + 1)
        image[far] = UNKNOWN if guesses is None else LIKELY_EMPTY
        if guesses is not None:
            # Where the model overshoots an outline it is wrong; its other cells may be real.
            others = guesses.take(np.flatnonzero(masks.best_match(guesses, 0.3) < 0))
            image[far & _grown(guesses, shape, 1) | _grown(others, shape, 0)] = UNKNOWN
    if labelled.border:
        (top, left), (bottom, right) = window.field(labelled.border)[:, -2:].clip(0)
        image[..., :top, :] = image[..., bottom:, :] = image[..., :left] = image[..., right:] = (
            UNKNOWN
        )
    return image


def _labels(
    labelled: LabelledMovie,
    t: int,
    guesses: Masks | None,
    complete: bool,
    hidden: np.ndarray | None,
    fresh: Iterator[int],
) -> np.ndarray:
    """One frame's tracks, background and unknown pixels, at the movie's size."""
    if t not in labelled.outlines and t not in labelled.markers:
        return np.full(labelled.movie.shape, UNKNOWN, np.float32)
    nothing = Masks.none(len(labelled.movie.shape)), np.zeros(0, int)
    masks, ids = labelled.outlines.get(t, nothing)
    image = _ground(labelled, masks, guesses, complete)
    if t in labelled.slices:
        image[np.delete(np.arange(len(image)), labelled.slices[t])] = UNKNOWN
    if labelled.tracks is not None:
        markers, tracks = labelled.markers.get(t, nothing)
        ids, lone = _marked(masks, markers, tracks)
        ids[ids == 0] = list(islice(fresh, int(np.sum(ids == 0))))
        # A cell with a marker and no outline is often a dim one, which must not be forgotten.
        # It borrows the model's outline, or else is taught by the marker's own pixels.
        borrowed = guesses or nothing[0]
        borrowed_ids, bare = _marked(borrowed, markers.take(lone), tracks[lone])
        doubtful = lone if t in labelled.outlines else lone[bare]
        reach = round(0.9 * labelled.diameter)
        deep = round(reach / labelled.movie.spacing[0])
        for *z, y, x in markers.moments()[0][doubtful].astype(int).tolist():
            for plane in image[max(z[0] - deep, 0) : z[0] + deep + 1] if z else [image]:
                cv2.circle(plane, (x, y), reach, UNKNOWN, -1)
        masks = Masks.join([borrowed, markers.take(lone[bare]), masks])
        ids = np.concatenate([borrowed_ids, tracks[lone[bare]], ids])
    if hidden is not None:
        aside = (labelled.outlines or labelled.markers)[t][0].take(np.flatnonzero(hidden))
        ids = np.where(aside.best_match(masks, 0.5) >= 0, UNKNOWN, ids)
        image[..., max(0, int(aside.moments()[0][:, -1].min())) :] = UNKNOWN
    owner, index = masks.flat_pixels(image.shape)
    drawn = ids[owner] != 0
    image.ravel()[index[drawn]] = ids[owner[drawn]]
    return image


def _resampled(
    labelled: LabelledMovie, labels: np.ndarray, geometry: Geometry, t: int
) -> np.ndarray:
    size = tuple(geometry.resampled[:-3:-1])
    if labels.ndim == 2:
        return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    taken = ((np.arange(geometry.resampled[0]) + 0.5) / geometry.scale[0]).astype(int)
    if t in labelled.slices:
        taken[((labelled.slices[t] + 0.5) * geometry.scale[0]).astype(int)] = labelled.slices[t]
    return np.stack([_resampled(labelled, labels[z], geometry, t) for z in taken])


def stacks_of(
    labelled: LabelledMovie, clips: list[Clip], frames: list[int], z_step: float, noise: float
) -> list[Stack]:
    """Of a movie with depth, whose `clips` of these frames are taught a frame at a time."""
    pairs = (pair for clip in clips for pair in zip(clip.images, clip.labels, strict=True))
    return [
        Stack(image, labels.astype(np.int32), z_step, noise, t not in labelled.slices)
        for t, (image, labels) in zip(frames, pairs, strict=True)
        if (labels > 0).any()
    ]


def clips_of(
    labelled: LabelledMovie,
    normalise: Normaliser,
    frames: list[int],
    found: dict[int, Cells],
    complete: dict[int, bool],
    hidden: dict[int, np.ndarray],
) -> list[Clip]:
    """A clip for each run of consecutive frames. `hidden` marks the outlines that are kept aside."""
    tracks = np.zeros((0, 4), int) if labelled.tracks is None else labelled.tracks
    fresh, geometry = count(tracks[:, 0].max(initial=0) + 1), normalise.geometry
    daughters = tracks[
        (tracks[:, 3] > 0) & (np.bincount(tracks[:, 3], minlength=1)[tracks[:, 3]] == 2)
    ]
    clips = []
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1):
        run = run.tolist()
        whole = (
            _labels(
                labelled,
                t,
                found[t].masks if found else None,
                complete.get(t, True),
                hidden.get(t),
                fresh,
            )
            for t in run
        )
        labels = [
            _resampled(labelled, image, geometry, t) for t, image in zip(run, whole, strict=True)
        ]
        images = [normalise.linear(labelled.movie.image(t)) for t in run]
        births = {label: (parent, first - run[0]) for label, first, _, parent in daughters.tolist()}
        guessed = frozenset(i for i, t in enumerate(run) if t not in labelled.outlines)
        tracked = labelled.tracks is not None
        clips.append(
            Clip(images, labels, geometry.working_diameter, births, tracked, tracked, guessed)
        )
    return clips
