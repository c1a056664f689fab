"""What can be measured of a result's quality without truth."""

import numpy as np

from celltrail.core.cells import SecondLook
from celltrail.core.geometry import Window, usual_diameter
from celltrail.core.lineage import Lineage, same_track

SLIVER = 0.15
"""Share of the usual area under which a mask at the edge of the view says nothing."""


def agreement(lineage: Lineage, look: SecondLook, window: Window) -> tuple[float, int]:
    """The F1 of the result's cells and the second look's. A pair counts from an IoU of 0.5, and
    wholly from 0.75. Cells that the result left out by its `border` do not count. Then, how many
    cells were compared."""
    cells = lineage.cells
    matched, total = 0.0, 0
    boxes = cells.masks.boxes()
    held = np.array([boxes[:, 0].min(0), boxes[:, 1].max(0)]) if len(cells) else None
    for t, box in zip(look.frames.tolist(), look.boxes + window.origin, strict=True):
        first = cells.masks.take(cells.rows(t + window.first))
        second = look.cells.masks.take(look.cells.rows(t)).moved(window.origin)
        i, j, shared = first.overlaps(second)
        areas = first.areas_within(box), second.areas()
        least = SLIVER * np.median(np.r_[areas[0][areas[0] > 0], areas[1], 0])
        counts = [area > least for area in areas]
        if held is not None:
            counts[1] &= second.areas_within(held) > 0.5 * areas[1]
        worth = ((shared / (areas[0][i] + areas[1][j] - shared) - 0.5) / 0.25).clip(0, 1)
        matched += float((worth * (counts[0][i] * 1 + counts[1][j])).sum())
        total += sum(map(np.count_nonzero, counts))
    return matched / max(total, 1), total // 2


def found_diameter(lineage: Lineage) -> float:
    return usual_diameter(lineage.cells["area"], lineage.spacing)


def continuity(lineage: Lineage) -> tuple[float, float]:
    """How much of a frame's cells the next frame's cover; and how much they would by chance, which
    is found by moving them some diameters aside."""
    cells, seen = lineage.cells, np.flatnonzero(lineage.usable)
    aside = (
        min(3 * found_diameter(lineage), min(lineage.shape[-2:]) / 4)
        * np.array([[0, 1, 1], [0, -1, 1], [0, 1, -1], [0, -1, -1]])[:, -len(lineage.shape) :]
    )
    covered = []
    for i in np.unique(np.linspace(1, len(seen) - 1, 12).astype(int)):
        before, after = (
            cells.masks.take(cells.rows(lineage.frames[t])) for t in seen[i - 1 : i + 1]
        )
        drift = lineage.drift[seen[i]] - lineage.drift[seen[i - 1]]
        shares = []
        for shift in (drift, *aside):
            moved = before.moved(shift)
            a, b, shared = after.overlaps(moved)
            best = np.zeros(len(before))
            np.maximum.at(best, b, shared / (after.areas()[a] + before.areas()[b] - shared))
            inside = moved.areas_within(np.array([[0] * len(shift), lineage.shape])) > 0
            shares.append(best[inside].mean() if inside.any() else 0)
        covered.append([shares[0], np.mean(shares[1:])])
    real, chance = np.median(covered, 0)
    return float(real), float(chance)


def usual_step(lineage: Lineage) -> float:
    """The median, in diameters, without the scene's drift."""
    cells = lineage.cells
    before, _ = same_track(cells["source"])
    place = cells["centre"] - lineage.drift[cells["frame"] - lineage.frames[0]]
    steps = np.linalg.norm((place - place[before]) * lineage.spacing, axis=1)[before >= 0]
    return float(np.median(steps)) / found_diameter(lineage) if len(steps) else np.inf
