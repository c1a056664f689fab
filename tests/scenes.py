"""Small scenes with known answers."""

import numpy as np

from celltrail.core import heads
from celltrail.core.cells import Cells, FrameCells
from celltrail.core.frames import EMBEDDING_STEPS, HEAD_STEPS, Field, Frames
from celltrail.core.geometry import Geometry, Window
from celltrail.core.lineage import child_counts
from celltrail.core.links import no_links
from celltrail.core.masks import Masks
from celltrail.core.params import StageParams
from celltrail.network.scorer import Scorer, shipped_weights
from celltrail.pipeline.run import Run
from celltrail.stages.lineage import corrected, draft, finished
from celltrail.stages.propagate import propagate
from celltrail.stages.tile import replayed

SHAPE = (120, 160)
DEFAULT = StageParams()
PUBLISHED = StageParams.preset("published")


def discs(*frames, shape=SHAPE):
    """Label images from, for each frame, a list of (y, x) or (y, x, radius)."""
    y, x = np.indices(shape)
    movie = np.zeros((len(frames), *shape), np.int32)
    for image, cells in zip(movie, frames, strict=True):
        for label, (cy, cx, *radius) in enumerate(cells, 1):
            image[np.hypot(y - cy, x - cx) <= (radius or [10])[0]] = label
    return movie


def link(
    movie, params=DEFAULT, spacing=(1, 1), evidence=lambda t, ids: {}, corrections=(), **options
):
    """Label images through propagate and lineage, with what a network might have said of each frame."""
    geometry = Geometry(movie.shape[1:], movie.shape[1:], 20, spacing)
    found = []
    for t, image in enumerate(movie):
        masks, ids = Masks.from_image(image)
        cells = Cells.of(masks, t, **{"quality": 0.98, "whole": 0.7} | evidence(t, ids))
        found.append(FrameCells(t, cells, no_links(), np.zeros(len(ids), bool)))
    candidates = propagate(found, geometry, np.zeros((len(movie), len(spacing))), params.propagate)
    window = Window(geometry.shape, [0] * len(spacing))
    result = draft(
        candidates, geometry, window, params.lineage, Scorer(shipped_weights()), **options
    )
    for line in corrections:
        result = corrected(result, line, window)
    return finished(result, window)


def spans(result):
    """(start, end, parent) of each track."""
    return list(
        zip(*(result.tracks[name].tolist() for name in ("start", "end", "parent")), strict=True)
    )


def painted(result):
    return np.stack([result.labels(t) for t in result.frames])


def assert_legal(result):
    cells, tracks = result.cells, result.tracks
    frame, track, source = cells["frame"], cells["track"], cells["source"]
    assert (
        tracks["track"].tolist()
        == sorted(set(track.tolist()))
        == list(range(1, len(tracks["track"]) + 1))
    )
    assert len(set(tracks["number"])) == len(tracks["track"]) and tracks["number"].all()
    assert len(set(zip(frame.tolist(), track.tolist(), strict=True))) == len(cells)
    assert (frame[source] < frame)[source >= 0].all() and child_counts(source).max(initial=0) <= 2
    for number, (start, end, parent) in enumerate(spans(result), 1):
        assert (start, end) == (frame[track == number].min(), frame[track == number].max())
        assert (tracks["parent"] == number).sum() == (
            2 if tracks["fate"][number - 1] == "divided" else 0
        )
        assert (parent > 0) == (tracks["began"][number - 1] == "division")
        assert not parent or tracks["end"][parent - 1] < start
    assert np.count_nonzero(painted(result)) == cells["area"].sum(), "masks overlap"
    assert ((cells["confidence"] >= 0) & (cells["confidence"] <= 1)).all()


def perfect_field(labels, tracks, t, box):
    """What a flawless network would say of one tile: each track has a direction of its own."""
    top, left, bottom, right = box
    crop = labels[t, top:bottom, left:right]
    ids, points = crop[crop > 0], np.argwhere(crop > 0)
    values = np.zeros((heads.COUNT, len(ids)))
    for label in np.unique(ids):
        _, first, last, parent = tracks[label - 1]
        mine, centre = ids == label, np.argwhere(labels[t] == label).mean(0)
        values[heads.OFFSET, mine] = (centre - (top, left) - points[mine]).T / heads.LENGTH
        if earlier := label if t > first else parent:
            values[heads.MOTION, mine] = (np.argwhere(labels[t - 1] == earlier).mean(0) - centre)[
                :, None
            ] / heads.LENGTH
        diameter = 2 * np.sqrt(np.count_nonzero(labels[t] == label) / np.pi)
        values[heads.SIZE, mine] = np.log2(diameter / heads.NOMINAL_DIAMETER)
        values[heads.NEWBORN, mine] = 7 if parent and t == first else -7
        values[heads.DIVIDING, mine] = 7 if t == last and label in tracks[:, 3] else -7
    embedding = np.eye(len(tracks))[:, ids - 1] * EMBEDDING_STEPS
    int8 = [
        np.rint(a).astype(np.int8)
        for a in (np.where(crop > 0, 32, -24), embedding.T, values.T * HEAD_STEPS, 0 * ids + 64)
    ]
    return Field(t, np.array(box), 1, int8[0], crop > 0, *int8[1:])


def decode(labels, tracks, params):
    """Perfect fields through cluster, merge, propagate and lineage."""
    count, *shape = labels.shape
    usable = np.ones(count, bool)

    class Flawless(Run):
        def frames(self):
            geometry, window = Geometry(shape, shape, 24), Window(shape, (0, 0))
            return Frames(geometry, window, "given", False, None, usable, np.zeros((count, 2)))

        def _embed(self, region, block):
            for t in replayed(range(*self._plan.blocks[block]), usable, 0)[0]:
                for box in self._plan.regions[region].tiles:
                    yield perfect_field(labels, tracks, t, box)

    return Flawless(params=params).lineage()
