"""Step 9: join the cells that plainly match through time, and list the other candidate links."""

from collections.abc import Iterable, Iterator

import numpy as np

from celltrail.core.cells import Candidates, Cells, FrameCells
from celltrail.core.errors import InputError
from celltrail.core.geometry import Geometry, ball_area
from celltrail.core.indexing import rank_within
from celltrail.core.links import candidate_links, look_up, no_links, renumber
from celltrail.core.masks import Masks
from celltrail.core.params import PropagateParams
from celltrail.core.table import Table, stack, take

MAX_CELLS = 5_000_000
SEARCH = 2.5
"""Diameters within which matches are listed, unless `reach` is set. `lineage` looks further if the cells are fast."""
MATCHED, CLOSE = 0.3, 1.7
"""The IoU from which a cell has some match; and how many of their own diameters apart two cells are close."""
DRIFT_WITNESSES = 8
"""With fewer matched cells than this, their own movement cannot be told from the stage's."""


def _across_blocks(frames: Iterable[FrameCells]) -> Iterator[FrameCells]:
    """Each frame once. A block opens with the frame that closed the one before; its links are
    renumbered to the cells found there the first time."""
    last, rows = None, None
    for found in frames:
        if last and found.frame == last.frame:
            rows = last.cells.masks.best_match(found.cells.masks, 0.5)
            continue
        if rows is not None:
            links = renumber(found.links, rows, np.arange(len(found.cells)))
            found, rows = FrameCells(found.frame, found.cells, links, found.cut), None
        yield (last := found)


def _plain(links: Table, close: np.ndarray, after: Cells, params: PropagateParams) -> np.ndarray:
    """Matches that nothing speaks against: no rival, no sign of a birth, and no cell close by that
    has no match and so may be a bud, a sister, or the cell that was meant."""
    source, target, overlap = links["source"], links["target"], links["overlap"]
    joined = overlap >= params.min_overlap
    for end in (source, target):
        rank = rank_within(end, overlap)
        joined &= (rank == 0) & ~np.isin(end, end[(rank == 1) & (overlap > params.max_rival)])
    doubt = 1 / (1 + np.exp(-after["newborn"][target]))
    for end, other in ((source, target), (target, source)):
        unmatched = ~np.isin(other, other[overlap > MATCHED])
        doubt[np.isin(end, end[unmatched & close])] = 1
    return joined & (doubt <= params.max_rival)


def propagate(
    frames: Iterable[FrameCells], geometry: Geometry, jolts: np.ndarray, params: PropagateParams
) -> Candidates:
    """`frames` are those of all time blocks in order. `jolts` (frame, axis) are in resampled pixels."""
    steps, usable = jolts / geometry.scale * params.motion, np.zeros(len(jolts), bool)
    cells: list[Cells] = []
    links = [no_links() | {"joined": np.zeros(0, bool)}]
    count, reach = 0, (params.reach or 0) * geometry.diameter
    search, unit = reach or SEARCH * geometry.diameter, ball_area(1, geometry.spacing)
    for found in _across_blocks(frames):
        after, t = found.cells, found.frame
        usable[t] = True
        if cells:
            before = cells[-1]
            back = after["motion"] * params.motion - steps[t]
            pairs = candidate_links(before, after, steps[t], back, search, geometry.spacing)
            i, j = pairs["source"], pairs["target"]
            paired = look_up(found.links, "overlap", i, j, np.nan)
            pairs["overlap"] = np.where(np.isnan(paired), pairs["overlap"], paired).astype(
                np.float32
            )
            pairs["similarity"] = look_up(found.links, "similarity", i, j, np.nan).astype(
                np.float32
            )
            way = (after["centre"][j] - steps[t] - before["centre"][i]) * geometry.spacing
            size = (np.maximum(before["area"][i], after["area"][j]) / unit) ** (1 / way.shape[1])
            pairs["joined"] = _plain(
                pairs, np.linalg.norm(way, axis=1) < CLOSE * size, after, params
            )
            matched = pairs["overlap"] > 0.4
            if params.motion and matched.sum() >= DRIFT_WITNESSES:
                slide = (
                    np.median(after["centre"][j[matched]] - before["centre"][i[matched]], 0)
                    - steps[t]
                )
                steps[t] += slide
                # From here on, motion is relative to the drifting scene.
                motion = after["motion"] + slide.astype(np.float32)
                after = Cells(after.table | {"motion": motion}, after.masks)
            pairs["source"], pairs["target"] = (
                i + np.int32(count - len(before)),
                j + np.int32(count),
            )
            # A link between two cells that both have plain matches has no chance.
            taken = np.isin(i, i[pairs["joined"]]) & np.isin(j, j[pairs["joined"]])
            links.append(take(pairs, pairs["joined"] | ~taken))
        cells.append(after)
        count += len(after)
        if count > MAX_CELLS:
            raise InputError(
                f"Over {MAX_CELLS:,} cells by frame {t}, which is the limit. Set `frames` or `crop`."
            )
    return Candidates(
        Cells.join(cells or [Cells.of(Masks.none(len(geometry.shape)), 0)]),
        stack(links),
        np.cumsum(steps, 0),
        usable,
        reach,
    )
