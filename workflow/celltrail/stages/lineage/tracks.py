"""Steps 10 and 13: keep the field of interest, and number the tracks of a legal lineage."""

import numpy as np

from celltrail.core.cells import EVIDENCE, Cells
from celltrail.core.indexing import pick
from celltrail.core.lineage import chain_heads, child_counts, same_track
from celltrail.core.table import Table
from celltrail.stages.lineage.graph import Scene, edited, stain


def _trust(cells: Cells, scene: Scene, inside: np.ndarray) -> np.ndarray:
    """How sure it is that each mask is one whole cell, and in the field."""
    size = cells["area"] / scene.usual_area
    trust = np.minimum(cells["quality"] / 0.98, 1) * (1 - 0.5 * np.exp(-8 * size))
    # A pixel's change of outline decides whether a cell that barely reaches into the field counts.
    trust *= 1 - 0.35 * np.exp(-inside / 0.1)
    if (brightness := stain(cells)) is not None:
        trust *= 1 - 0.2 * np.nan_to_num(np.exp(-brightness / np.nanmedian(brightness) / 0.05))
    return trust * np.where(cells["filled"], 0.6, 1) * np.where(cells["redrawn"], 0.7, 1)


def number_tracks(cells: Cells, scene: Scene, field: np.ndarray) -> tuple[Cells, Table]:
    """The cells inside the box `field` with the columns of `Lineage.cells`, and their tracks."""
    inside = cells.masks.areas_within(field) / cells["area"]
    source, kept = cells["source"], inside > 0
    before, _ = same_track(source)
    had_source, had_child = source >= 0, child_counts(source) > 0
    trust = _trust(cells, scene, inside)
    # A track that strays outside and returns goes on. A division counts only if all three are seen.
    last_seen = chain_heads(np.where(kept, -1, before))
    last_seen = np.where(kept[last_seen], last_seen, -1)
    whole = kept & (child_counts(np.where(kept, source, -1)) == 2)
    mother = np.where(pick(whole, source, False), source, -1)
    source = np.where(before >= 0, last_seen[before], mother)
    # A mask that suddenly swells or shrinks may have taken in or lost a part of another.
    jump = np.where(before >= 0, np.abs(np.log(cells["area"] / cells["area"][before])), 0)
    steady = 1 - 0.3 * np.tanh(jump**2)
    extra = {
        "source": source,
        "had_source": had_source,
        "had_child": had_child,
        "sure_before": cells["sure_before"] * trust * pick(trust, source, 1) * steady,
        "sure_after": cells["sure_after"] * trust,
        "at_edge": scene.margin(cells) < 0.5 * scene.diameter,
    }
    cells, _ = edited(Cells(cells.table | extra, cells.masks), ~kept)

    source, frames = cells["source"], cells["frame"]
    before, after = same_track(source)
    first, track = np.unique(chain_heads(before), return_inverse=True)
    last = np.flatnonzero(after < 0)
    last = last[np.argsort(track[last])]
    divided = child_counts(source)[last] == 2
    shifts = scene.length(np.diff(scene.drift, axis=0, prepend=0, append=scene.drift[-1:]))
    margin = scene.margin(cells)
    began = np.select(
        [
            source[first] >= 0,
            scene.clock[frames[first]] <= 0,
            (cells["had_source"] | cells["at_edge"] | (margin < shifts[frames]))[first],
        ],
        ["division", "first_frame", "entered"],
        "appeared",
    )
    fate = np.select(
        [
            divided,
            cells["dead"][last],
            scene.clock[frames[last]] >= scene.clock[-1],
            (cells["had_child"] | cells["at_edge"] | (margin < shifts[frames + 1]))[last],
        ],
        ["divided", "died", "last_frame", "left"],
        "vanished",
    )
    # Cells seldom come from nowhere or go nowhere, however poor the other choices were.
    confidence, ending = cells["sure_before"], cells["sure_after"][last]
    confidence[first[began == "appeared"]] *= 0.3
    ending[fate == "vanished"] *= 0.4
    born = np.flatnonzero(began == "division")
    # Where the signs of division are weak, it may be real and yet be a frame early or late.
    daughters = first[born]
    signs = (
        cells["newborn"][daughters]
        + 0.5 * cells["dividing"][source[daughters]]
        - cells["dividing"][daughters] / 2
    )
    confidence[daughters] *= 1 - 0.8 / (1 + np.exp(signs - 2))
    ending[track[source[first[born]]]] = confidence[first[born]]
    columns = {
        name: cells[name] for name in ("frame", "centre", "area", *EVIDENCE, "source", "filled")
    }
    columns |= {"track": (track + 1).astype(np.int32), "confidence": confidence.clip(0, 1)}
    tracks = {
        "track": np.arange(1, len(first) + 1),
        "parent": pick(track + 1, source[first], 0),
        "start": frames[first],
        "end": frames[last],
        "began": began,
        "fate": fate,
        "start_confidence": confidence[first].clip(0, 1),
        "end_confidence": ending.clip(0, 1),
    }
    return Cells(columns, cells.masks), tracks
