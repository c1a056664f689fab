"""Candidate links between two sets of cells, with what speaks for each."""

import numpy as np

from celltrail.frames import Cells
from celltrail.table import Table, look_up, near_pairs, rank_within

RIVALS = 5
"""A link is a candidate if it is among this many nearest of its source or of its target."""


def motion(cells: Cells, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    return np.stack([cells["motion_y"][rows], cells["motion_x"][rows]], -1)


def candidate_links(
    before: Cells, after: Cells, drift: np.ndarray, back: np.ndarray, reach: float
) -> Table:
    """source, target and overlap, for cells of two frames at most `reach` pixels apart.

    `drift` (2,) is how far the scene moved between them. `back` (cell, 2) takes each later cell to
    where it is expected in the earlier frame; the IoU is measured there.
    """
    i, j = near_pairs(before.centres(), after.centres() - drift, reach)
    distance = np.linalg.norm(before.centres(i) - after.centres(j) + drift, axis=1)
    near = np.minimum(rank_within(i, -distance), rank_within(j, -distance)) < RIVALS
    a, b, shared = before.masks.overlaps(after.masks.moved(back))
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
