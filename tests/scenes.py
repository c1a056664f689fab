"""Small scenes with known answers."""

import numpy as np

from celltrail import driver, heads
from celltrail.frames import (
    EMBEDDING_STEPS,
    HEAD_STEPS,
    Cells,
    Field,
    Found,
    Geometry,
    Window,
    no_links,
)
from celltrail.lineage import child_counts
from celltrail.masks import Masks
from celltrail.params import PRESETS, STAGES, Stages
from celltrail.stages.lineage import lineage
from celltrail.stages.propagate import propagate
from celltrail.stages.tile import blocks, replayed, tile

SHAPE = (120, 160)
DEFAULT = Stages()
PUBLISHED = Stages.of({name: PRESETS["published"].get(name, {}) for name in STAGES})


def discs(*frames, shape=SHAPE):
    """Label images from, for each frame, a list of (y, x) or (y, x, radius)."""
    y, x = np.indices(shape)
    movie = np.zeros((len(frames), *shape), np.int32)
    for image, cells in zip(movie, frames, strict=True):
        for label, (cy, cx, *radius) in enumerate(cells, 1):
            image[np.hypot(y - cy, x - cx) <= (radius or [10])[0]] = label
    return movie


def link(movie, params=DEFAULT, newborn=(), **options):
    """Label images through propagate and lineage. The network is taken to have seen a birth at
    each (frame, label) in `newborn`."""
    geometry = Geometry(movie.shape[1:], movie.shape[1:], 20)
    found = []
    for t, image in enumerate(movie):
        masks, ids = Masks.from_image(image)
        born = np.array([3.0 if (t, label) in newborn else -4.0 for label in ids])
        found.append(
            Found(t, Cells.of(masks, t, newborn=born), no_links(), np.zeros(len(ids), bool))
        )
    candidates = propagate(found, geometry, np.zeros((len(movie), 2)), params.propagate)
    return lineage(candidates, geometry, Window(geometry.shape), params.lineage, **options)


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
        values[heads.NEWBORN, mine] = 7 if parent and t == first else -7
        values[heads.DIVIDING, mine] = 7 if t == last and label in tracks[:, 3] else -7
    embedding = np.eye(len(tracks))[:, ids - 1] * EMBEDDING_STEPS
    int8 = [
        np.rint(a).astype(np.int8)
        for a in (np.where(crop > 0, 32, -24), embedding, values * HEAD_STEPS, 0 * ids + 64)
    ]
    return Field(t, np.array(box), 1, int8[0], crop > 0, *int8[1:])


def decode(labels, tracks, params):
    """Perfect fields through cluster, merge, propagate and lineage."""
    count, *shape = labels.shape
    geometry = Geometry(shape, shape, 24)
    fields = [
        [
            [
                perfect_field(labels, tracks, t, box)
                for t in replayed(block, np.ones(count, bool), 0)[0]
                for box in region.tiles
            ]
            for region in tile(geometry, params.tile)
        ]
        for block in blocks(count, shape, params.tile)
    ]
    candidates = driver.candidates(fields, geometry, np.zeros((count, 2)), params)
    return lineage(candidates, geometry, Window(shape), params.lineage)
