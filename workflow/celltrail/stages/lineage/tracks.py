"""Steps 10 and 13: keep the field of interest, and number the tracks of a legal lineage."""

import numpy as np

from celltrail.core.cells import EVIDENCE, Cells
from celltrail.core.indexing import pick
from celltrail.core.lineage import chain_heads, child_counts, same_track
from celltrail.core.table import Table
from celltrail.stages.lineage.graph import Scene, edited


def number_tracks(cells: Cells, scene: Scene, field: np.ndarray) -> tuple[Cells, Table]:
    """The cells inside the box `field` with the columns of `Lineage.cells`, and their tracks.
    Their confidences are still the linker's own."""
    source, kept = cells["source"], cells.masks.areas_within(field) > 0
    before, _ = same_track(source)
    had_source, had_child = source >= 0, child_counts(source) > 0
    # A track that strays outside and returns goes on. A division counts only if all three are seen.
    last_seen = chain_heads(np.where(kept, -1, before))
    last_seen = np.where(kept[last_seen], last_seen, -1)
    whole = kept & (child_counts(np.where(kept, source, -1)) == 2)
    mother = np.where(pick(whole, source, False), source, -1)
    source = np.where(before >= 0, last_seen[before], mother)
    extra = {
        "source": source,
        "had_source": had_source,
        "had_child": had_child,
        "at_edge": cells["margin"] < 0.5 * scene.diameter,
    }
    cells, _ = edited(Cells(cells.table | extra, cells.masks), ~kept)

    source, frames = cells["source"], cells["frame"]
    before, after = same_track(source)
    first, track = np.unique(chain_heads(before), return_inverse=True)
    last = np.flatnonzero(after < 0)
    last = last[np.argsort(track[last])]
    divided = child_counts(source)[last] == 2
    shifts = scene.length(np.diff(scene.drift, axis=0, prepend=0, append=scene.drift[-1:]))
    margin = cells["margin"]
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
    names = ("frame", "centre", "area", *EVIDENCE, "source", "filled", "redrawn")
    columns = {name: cells[name] for name in names}
    columns |= {"track": (track + 1).astype(np.int32), "confidence": cells["sure_before"]}
    tracks = {
        "track": np.arange(1, len(first) + 1),
        "number": cells["number"][first],
        "parent": pick(track + 1, source[first], 0),
        "start": frames[first],
        "end": frames[last],
        "began": began,
        "fate": fate,
        "start_confidence": cells["sure_before"][first],
        "end_confidence": cells["sure_after"][last],
    }
    return Cells(columns, cells.masks), tracks
