"""Step 8: join the tiles of each frame into one set of cells."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, groupby
from operator import attrgetter

import numpy as np

from celltrail.core.cells import EVIDENCE, Cells, FrameCells
from celltrail.core.geometry import Geometry
from celltrail.core.indexing import pair_keys, pick
from celltrail.core.links import no_links, renumber
from celltrail.core.masks import Masks
from celltrail.core.params import MergeParams
from celltrail.core.table import stack, take


def _same_cells(tiles: Sequence[FrameCells], least: float) -> Iterator[tuple[int, int]]:
    """Pairs of rows, counted through all tiles, that are one cell seen twice."""
    firsts = np.cumsum([0] + [len(tile.cells) for tile in tiles])
    boxes = [tile.cells.masks.boxes() for tile in tiles]
    bounds = {i: (box[:, 0].min(0), box[:, 1].max(0)) for i, box in enumerate(boxes) if len(box)}
    for a, b in combinations(bounds, 2):
        low, high = np.maximum(bounds[a][0], bounds[b][0]), np.minimum(bounds[a][1], bounds[b][1])
        if (low < high).all():
            here, there = (
                np.flatnonzero(((boxes[k][:, 0] < high) & (boxes[k][:, 1] > low)).all(1))
                for k in (a, b)
            )
            i, j, shared = (
                tiles[a].cells.masks.take(here).overlaps(tiles[b].cells.masks.take(there))
            )
            i, j = here[i], there[j]
            same = shared >= least * np.minimum(
                tiles[a].cells["area"][i], tiles[b].cells["area"][j]
            )
            yield from zip(
                (i[same] + firsts[a]).tolist(), (j[same] + firsts[b]).tolist(), strict=True
            )


def _join_tiles(
    tiles: Sequence[FrameCells], shape: Sequence[int], params: MergeParams
) -> tuple[Cells, np.ndarray]:
    """The frame's cells, and for each tile's cell the row that stands for it, or -1."""
    cells, cut = (
        Cells.join([tile.cells for tile in tiles]),
        np.concatenate([tile.cut for tile in tiles]),
    )
    if len(tiles) == 1:
        return cells, np.arange(len(cells))
    # Whole cells before cut ones, and then the largest wins.
    order = np.lexsort((-cells["area"], cut))
    rank = np.argsort(order).tolist()
    winner = np.where(cut & (not params.keep_cut), -1, np.arange(len(cells)))
    for first, second in sorted(
        sorted((rank[a], rank[b])) for a, b in _same_cells(tiles, params.same_cell)
    ):
        a, b = order[first], order[second]
        if winner[a] == a and winner[b] == b:
            winner[b] = a
    kept = order[winner[order] == order][::-1]
    masks, ids = Masks.from_image(cells.masks.take(kept).paint(shape, kept.astype(np.int32) + 1))
    rows = np.full(len(cells), -1)
    rows[ids - 1] = np.arange(len(ids))
    evidence = {name: cells[name][ids - 1] for name in EVIDENCE}
    return Cells.of(masks, tiles[0].frame, **evidence), pick(rows, winner, -1)


def _adopt(given: np.ndarray, found: Cells, frame: int) -> tuple[Cells, np.ndarray]:
    """Outlines made elsewhere, each with the evidence of the network's cell under it."""
    masks, _ = Masks.from_image(given)
    under = found.masks.best_match(masks, 0.5)
    evidence = {
        name: pick(found[name], under, default)
        for name, default in EVIDENCE.items()
        if name != "quality"
    }
    return Cells.of(masks, frame, **evidence), masks.best_match(found.masks, 0.5)


def unseen(given: Callable[[int], np.ndarray], frames: Iterable[int]) -> Iterator[FrameCells]:
    """In place of `merge`, for label images that the network does not look at."""
    for frame in frames:
        cells = Cells.of(Masks.from_image(given(frame))[0], frame)
        yield FrameCells(frame, cells, no_links(), np.zeros(len(cells), bool))


def merge(
    regions: Sequence[Iterable[FrameCells]],
    geometry: Geometry,
    params: MergeParams,
    given: Callable[[int], np.ndarray] | None = None,
) -> Iterator[FrameCells]:
    """One `FrameCells` for each frame. With `given` label images, those are the cells."""
    frame_of = attrgetter("frame")
    before: list[np.ndarray] = []
    for frame, group in groupby(heapq.merge(*regions, key=frame_of), frame_of):
        tiles = list(group)
        cells, rows = _join_tiles(tiles, geometry.shape, params)
        if given:
            cells, adopted = _adopt(given(frame), cells, frame)
            rows = pick(adopted, rows, -1)
        now = np.split(rows, np.cumsum([len(tile.cells) for tile in tiles])[:-1])
        links = stack(
            [
                renumber(tile.links, old, new)
                for tile, old, new in zip(tiles, before or now, now, strict=True)
            ]
        )
        # Where several tiles scored one link, the best score stands.
        order = np.lexsort((-links["similarity"], -np.nan_to_num(links["overlap"])))
        keys = pair_keys(links["source"], links["target"])
        links = take(links, order[np.unique(keys[order], return_index=True)[1]])
        yield FrameCells(frame, cells, links, np.zeros(len(cells), bool))
        before = now
