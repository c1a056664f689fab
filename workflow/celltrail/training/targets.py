"""From labelled clips to what the loss compares the network's output with."""

from typing import Any

import cv2
import numpy as np

from celltrail import heads
from celltrail.simulate.optics import rims
from celltrail.training.clips import LIKELY_EMPTY, UNKNOWN, Clip

GUESS_WEIGHT = 0.1
"""Of a model's own outline or background, beside one that a person drew."""


def _cells(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tracks present (track,), and their areas (frame, track) and centres (frame, track, 2)."""
    t, y, x = np.nonzero(labels > 0)
    found = labels[t, y, x]
    tracks = np.flatnonzero(np.bincount(found))
    rank = np.zeros(tracks.max(initial=0) + 1, int)
    rank[tracks] = np.arange(len(tracks))
    cell, shape = t * len(tracks) + rank[found], (len(labels), len(tracks))
    area, *sums = (np.bincount(cell, w, shape[0] * shape[1]).reshape(shape) for w in (None, y, x))
    return tracks, area, np.stack(sums, -1) / np.maximum(area, 1)[..., None]


def _clip_targets(clip: Clip, grid: int, reach: float) -> tuple[np.ndarray, ...]:
    labels = np.asarray(clip.labels)
    tracks, area, centre = _cells(labels)
    radius = np.sqrt(np.maximum(area, 1) / np.pi)
    rank = {track: i for i, track in enumerate(tracks.tolist())}
    table = np.zeros((*area.shape, heads.COUNT), np.float32)
    weight = np.zeros_like(table)
    table[..., heads.SIZE] = np.log2(2 * radius / heads.NOMINAL_DIAMETER)
    weight[..., heads.SIZE] = 0.3
    weight[..., heads.OFFSET] = (heads.LENGTH / np.maximum(radius, 0.3 * clip.diameter))[..., None]

    gap = np.linalg.norm(centre[:, :, None] - centre[:, None], axis=-1)
    gap -= radius[:, :, None] + radius[:, None]
    present = area > 0
    near = (gap < reach * clip.diameter) & present[:, :, None] & present[:, None]
    neighbours = near.any(0)
    source = np.tile(np.arange(len(tracks)), (len(labels), 1))
    for daughter, (mother, born) in clip.births.items():
        if mother in rank and 0 < born <= len(labels):
            table[born - 1, rank[mother], heads.DIVIDING] = 1
            if daughter in rank and born < len(labels):
                source[born, rank[daughter]] = rank[mother]
                table[born, rank[daughter], heads.NEWBORN] = 1
                neighbours[rank[daughter], rank[mother]] = True
    before = np.arange(len(labels) - 1)[:, None], source[1:]
    table[1:, :, heads.MOTION] = (centre[before] - centre[1:]) / heads.LENGTH
    newborn = table[1:, :, heads.NEWBORN]
    weight[1:, :, heads.MOTION] = (present[before] * (0.6 + 2 * newborn))[..., None]
    weight[1:, :, heads.NEWBORN] = clip.knows_births * present[before] * (1 + 2 * newborn)
    weight[..., heads.DIVIDING] = clip.knows_mothers * (0.5 + table[..., heads.DIVIDING])
    neighbours = (neighbours | neighbours.T) & ~np.eye(len(tracks), dtype=bool)

    coarse = labels[:, ::grid, ::grid]
    t, y, x = np.nonzero(coarse > 0)
    cell = np.searchsorted(tracks, coarse[t, y, x])
    values = table[t, cell]
    place = np.stack([y, x], 1) * grid + (grid - 1) / 2
    values[:, heads.OFFSET] = (centre[t, cell] - place) / heads.LENGTH
    # Between a vote for each pixel and a vote for each cell, so that small daughters count.
    share = (heads.LENGTH / np.maximum(radius, 5))[t, cell, None].astype(np.float32)
    seen, instance = np.unique(cell, return_inverse=True)
    neighbours = neighbours[np.ix_(seen, seen)].astype(np.float32)
    return t, y * coarse.shape[2] + x, values, weight[t, cell] * share, instance, neighbours


def targets(clips: list[Clip], grid: int, neighbour_radius: float) -> dict[str, Any]:
    """The fields of `network.loss.Targets`, for clips of one shape."""
    labels = np.stack([np.asarray(clip.labels) for clip in clips], 1)
    labels = labels.reshape(-1, *labels.shape[2:])
    tall = labels.reshape(-1, labels.shape[-1])
    edges = cv2.dilate(rims(tall).view(np.uint8), np.ones((3, 3), np.uint8)).reshape(labels.shape)
    frames, places, values, weights, instances, neighbours = zip(
        *(_clip_targets(clip, grid, neighbour_radius) for clip in clips), strict=True
    )
    per_frame = labels[0].size // grid**2
    points = [(t * len(clips) + i) * per_frame + places[i] for i, t in enumerate(frames)]
    count = sum(map(len, points))
    guessed = np.array([[t in clip.guessed for clip in clips] for t in range(len(clips[0].labels))])
    trust = np.where(
        guessed.reshape(-1, 1, 1) | (labels == LIKELY_EMPTY),
        np.float32(GUESS_WEIGHT),
        np.float32(1),
    )
    return {
        "foreground": (labels > 0).astype(np.float32),
        "foreground_weight": trust * ((labels != UNKNOWN) * (1 + edges)),
        "points": np.concatenate(points),
        "heads": np.concatenate(values),
        "head_weight": np.concatenate(weights)
        / np.float32(max(count, 0.1 * per_frame * len(labels))),
        "instances": list(instances),
        "neighbours": list(neighbours),
    }
