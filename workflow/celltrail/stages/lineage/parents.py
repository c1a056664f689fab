"""Steps 11 and 13 as published: a new track's parent is the cell that it overlaps most."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from celltrail.core.cells import Cells
from celltrail.core.lineage import child_counts, same_track
from celltrail.core.masks import Masks
from celltrail.core.params import LineageParams
from celltrail.stages.lineage.graph import Scene


def _dilated(mask: Masks, radius: int, scene: Scene) -> Masks:
    low, high = mask.boxes()[0] + [[-radius], [radius]]
    distance = distance_transform_edt(mask.moved(-low).paint(high - low) == 0, scene.spacing)
    return Masks.from_image((distance <= radius).view(np.uint8), low)[0]


def adopt(cells: Cells, scene: Scene, params: LineageParams) -> None:
    """Set the `source` of new tracks, in place.

    A new track hangs from its parent's last cell before it. If the parent lives on, that cell now
    has two children: the parent ends there, and its rest is the second daughter.
    """
    source, frames = cells["source"], cells["frame"]
    children, after = child_counts(source), same_track(source)[1]
    radius = round(params.parent_dilation * scene.diameter)
    for t in np.unique(frames[source < 0]):
        rows = cells.rows(t)
        heads = rows[source[rows] < 0]
        grown = Masks.join([_dilated(cells.masks.take([head]), radius, scene) for head in heads])
        offers: list[tuple[float, int, int]] = []
        for u in range(max(0, t - params.parent_frames), t):
            earlier = cells.rows(u)
            i, j, shared = cells.masks.take(earlier).overlaps(grown)
            iou = shared / (cells["area"][earlier[i]] + grown.areas()[j] - shared)
            offers += zip(iou.tolist(), earlier[i].tolist(), heads[j].tolist(), strict=True)
        for overlap, parent, head in sorted(offers, reverse=True):
            while after[parent] >= 0 and frames[after[parent]] < t:
                parent = after[parent]
            if overlap > params.parent_overlap and source[head] < 0 and children[parent] < 2:
                source[head], cells["sure_before"][head] = parent, overlap
                children[parent] += 1
                after[parent] = head if children[parent] == 1 else -1
