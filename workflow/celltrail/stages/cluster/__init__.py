"""Step 7: group each tile's points into cells, and score them against the frame before."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from celltrail.core import heads
from celltrail.core.cells import Cells, FrameCells
from celltrail.core.frames import LOGIT_STEPS, Field
from celltrail.core.geometry import Geometry, ball_area
from celltrail.core.indexing import key_pairs, near_pairs, pair_keys
from celltrail.core.links import look_up, no_links
from celltrail.core.masks import Masks
from celltrail.core.params import ClusterParams
from celltrail.core.table import Table
from celltrail.stages.cluster.drawing import draw
from celltrail.stages.cluster.joining import join_pieces
from celltrail.stages.cluster.mean_shift import mean_shift
from celltrail.stages.cluster.points import Points, unit_length

SIMILARITY_REACH = 2.0
"""Diameters. Further apart, two cells may share a direction by chance."""
STAINED = 0.85
"""Share of a tile's points that are brighter than its background, where the cells are stained."""
CLEAR_LOGIT = 2.4
"""Mean foreground logit under which a cell is faint."""
LOWEST_OUTLINE = -2.5
"""Logit. Any lower, and plain background would pass."""
SCATTER, MISFIT = 20.0, 10.0
"""How much it speaks against a cell that its embeddings differ, and that its points expect another size."""


@dataclass
class _Seen:
    """A tile's cells in one frame, with what is needed to score the next frame's against them."""

    points: Points | None  # kept only for pairs, since a stack's tiles have millions
    cells: Cells
    cut: np.ndarray
    member: np.ndarray  # (point,) its cell's row, or -1
    embedding: np.ndarray  # (d, cell)


def _thresholds(
    points: Points, parts: np.ndarray, least: float, params: ClusterParams
) -> np.ndarray:
    """The logit at which each part's outline runs."""
    part, count = parts.ravel()[points.index], parts.max() + 1
    sizes = np.bincount(part, minlength=count).clip(1)
    brightness, logit = (
        np.bincount(part, v, count) / sizes for v in (points.brightness, points.logit)
    )
    widening = np.zeros(count)
    if np.count_nonzero(points.brightness > 0) >= STAINED * len(part):
        # People outline stained cells at one display contrast, at which dim cells look smaller and
        # bright ones larger than a network draws them that did not learn from such outlines.
        widening = params.glow * points.field.glow * np.log(brightness.clip(0.24, 2.2) / 1.2)
    # Of a faint cell, the part that is likely enough is smaller than the cell.
    widening = np.maximum(widening, CLEAR_LOGIT - logit / LOGIT_STEPS)
    return (least - widening * LOGIT_STEPS).clip(LOWEST_OUTLINE * LOGIT_STEPS)


def _segment(
    points: Points, labels: np.ndarray, least: float, geometry: Geometry, params: ClusterParams
) -> _Seen:
    field, scale = points.field, geometry.scale
    typical = ball_area(geometry.working_diameter, points.spacing)
    parts = join_pieces(points.parts(labels, params.min_area * typical), points, params.join)
    # The movie's pixels whose centres lie in this tile.
    low, high = np.ceil(field.box.reshape(2, -1) / scale - 0.5).astype(int)
    places = [
        (np.arange(low[i], high[i]) + 0.5) * scale[i] - 0.5 - field.box[i] for i in range(len(low))
    ]
    image = draw(
        parts, field.grid, field.foreground, _thresholds(points, parts, least, params), places
    )
    masks, ids = Masks.from_image(image, low)
    rows = np.full(parts.max() + 1, -1)
    rows[ids] = np.arange(len(ids))
    member = rows[parts.ravel()[points.index]]
    bins = member + 1
    sizes = np.bincount(bins, minlength=len(ids) + 1)[1:]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(bins, values, len(ids) + 1)[1:] / sizes

    motion = np.zeros((len(ids), len(low)))
    motion[:, -2:] = np.transpose(
        [mean(values) * heads.LENGTH for values in points.heads[heads.MOTION]]
    )
    direction = np.array([mean(e) for e in points.embedding])
    told = heads.NOMINAL_DIAMETER * 2 ** mean(points.heads[heads.SIZE])
    drawn = (masks.areas() * scale.prod() / ball_area(1, geometry.working_spacing)) ** (
        1 / len(low)
    )
    doubt = (
        SCATTER * (1 - np.linalg.norm(direction, axis=0)).clip(0)
        + MISFIT * np.log2(told / drawn) ** 2
    )
    cells = Cells.of(
        masks,
        field.frame,
        quality=1 / (1 + np.exp(-mean(points.logit) / LOGIT_STEPS)),
        whole=np.exp(-doubt),
        brightness=mean(points.brightness),
        motion=motion / scale,
        newborn=mean(points.heads[heads.NEWBORN]),
        dividing=mean(points.heads[heads.DIVIDING]),
    )
    inner = np.array([low > 0, high < geometry.shape])
    cut = ((masks.boxes() == [low, high]) & inner).any((1, 2))
    return _Seen(
        points if params.pairs else None,
        cells,
        cut,
        member if params.pairs else member[:0].copy(),
        unit_length(direction),
    )


def _shared_overlap(before: _Seen, after: _Seen, earlier: np.ndarray, later: np.ndarray) -> Table:
    """IoU, in the frame before, between its cells and the pair's clusters that this frame's belong to."""
    source, cluster = before.member, earlier.astype(np.int64)
    keys, shared = np.unique(pair_keys(source, cluster)[source >= 0], return_counts=True)
    i, k = key_pairs(keys)
    union = np.bincount(source + 1)[i + 1] + np.bincount(cluster)[k] - shared
    # A cell's cluster is that of most of its points.
    keys, votes = np.unique(pair_keys(after.member, later)[after.member >= 0], return_counts=True)
    cell, voted = key_pairs(keys[np.argsort(votes, kind="stable")])
    own = np.zeros(len(after.cells), np.int64)
    own[cell] = voted
    return {"source": i, "target": k, "overlap": shared / union, "own": own}


def cluster(
    fields: Iterable[Field], geometry: Geometry, jolts: np.ndarray, params: ClusterParams
) -> Iterator[FrameCells]:
    """A `FrameCells` for each field. `jolts` (frame, axis) are in resampled pixels."""
    least = float(np.log(params.foreground / (1 - params.foreground)) * LOGIT_STEPS)
    weight = np.float32(params.coordinate_weight / geometry.working_diameter)
    pairs = (
        params.pairs and len(geometry.shape) == 2
    )  # in 3D no embedding lasts from frame to frame
    latest: dict[bytes, _Seen] = {}
    for field in fields:
        points = Points.of(field, least, params.offsets, geometry.working_spacing)
        before = latest.get(field.box.tobytes())
        position, embedding, jolt = points.position, points.embedding, jolts[field.frame]
        if pairs and before and before.points:
            moved = points.heads[heads.MOTION] * heads.LENGTH * params.offsets - jolt[:, None]
            position = np.concatenate(
                [before.points.position, position + moved], 1, dtype=np.float32
            )
            embedding = np.concatenate([before.points.embedding, embedding], 1)
        labels = mean_shift(position * weight, embedding, params.bandwidth)
        earlier, later = np.split(labels, [len(labels) - len(points.index)])
        seen = latest[field.box.tobytes()] = _segment(points, later, least, geometry, params)
        links = no_links()
        if before:
            here = seen.cells["centre"] - jolt / geometry.scale
            i, j = near_pairs(
                before.cells["centre"] * geometry.spacing,
                here * geometry.spacing,
                SIMILARITY_REACH * geometry.diameter,
            )
            overlap = np.full(len(i), np.nan)
            if pairs:
                shared = _shared_overlap(before, seen, earlier, later)
                overlap = look_up(shared, "overlap", i, shared["own"][j], 0)
            similarity = np.einsum("dn,dn->n", before.embedding[:, i], seen.embedding[:, j])
            values = (i, j, similarity, overlap)
            links = {
                name: v.astype(links[name].dtype) for name, v in zip(links, values, strict=True)
            }
        yield FrameCells(field.frame, seen.cells, links, seen.cut)
