"""Candidate links between two sets of cells, with what speaks for each."""

import numpy as np

from celltrail.frames import Cells
from celltrail.masks import Layers
from celltrail.table import Table, look_up, near_pairs, rank_within

RIVALS = 5
"""A link is a candidate if it is among this many nearest of its source or of its target."""


def motion(cells: Cells, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    return np.stack([cells["motion_y"][rows], cells["motion_x"][rows]], -1)


def candidate_links(
    before: Cells,
    after: Cells,
    drift: np.ndarray,
    back: np.ndarray,
    reach: float,
    layers: Layers = None,
) -> Table:
    """source, target and overlap, for cells of two frames at most `reach` pixels apart.

    `drift`, for all or for each later cell, is how far the scene moved between the frames. `back`
    (cell, 2) takes each later cell to where it is expected in the earlier frame; the IoU is
    measured there. With `layers`, many pairs of frames are done at once.
    """
    here, there = before.centres(), after.centres() - drift
    if layers:
        here[:, 0] += layers[0] * 1e6
        there[:, 0] += layers[1] * 1e6
    i, j = near_pairs(here, there, reach)
    distance = np.linalg.norm(here[i] - there[j], axis=1)
    near = np.minimum(rank_within(i, -distance), rank_within(j, -distance)) < RIVALS
    a, b, shared = before.masks.overlaps(after.masks.moved(back), layers)
    overlaps = {
        "source": a,
        "target": b,
        "iou": shared / (before["area"][a] + after["area"][b] - shared),
    }
    keys = np.union1d(i[near] << 32 | j[near], a << 32 | b)
    i, j = (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)
    return {
        "source": i,
        "target": j,
        "overlap": look_up(overlaps, "iou", i, j, 0).astype(np.float32),
    }
