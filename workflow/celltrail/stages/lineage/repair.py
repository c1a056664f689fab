"""Tracks correct the segmentation: step 12, its opposite, and missed frames.

Where two tracks run into one mask, either one of them was a short-lived piece of the other, and
they are joined, or the mask covers two cells, and it is split. The same holds backwards in time.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from celltrail.frames import Cells
from celltrail.lineage import child_counts, same_track
from celltrail.masks import Masks
from celltrail.params import Lineage
from celltrail.stages.lineage import shapes
from celltrail.stages.lineage.graph import Scene, edited

LONGEST = 8
"""Frames. A mask that covers two tracks for longer is left alone."""
COVER = 0.4
"""Share of a cell that a mask in the next frame must cover to have taken it in."""
FIT = 0.6
"""Share of its area that each of two cells must keep in a split."""


def _collisions(
    cells: Cells, onward: np.ndarray, skip: np.ndarray, scene: Scene, direction: int
) -> Iterator[tuple[int, int]]:
    """(cell, mask): the cell's track does not go on into the next frame, where the mask covers it."""
    clock = scene.clock[cells["frame"]]
    stops = np.flatnonzero(((onward < 0) | (clock[onward] != clock + direction)) & ~skip)
    for now in np.unique(clock[stops]):
        if 0 <= now + direction < len(scene.seen):
            t, u = scene.seen[now], scene.seen[now + direction]
            rows, there = stops[clock[stops] == now], cells.rows(u)
            moved = cells.masks.take(rows).moved(scene.drift[u] - scene.drift[t])
            cover = cells.masks.take(there).best_match(moved, COVER)
            yield from zip(
                rows[cover >= 0].tolist(), there[cover[cover >= 0]].tolist(), strict=True
            )


def _follow(first: int, step: np.ndarray, most: int) -> list[int]:
    rows = [first]
    while len(rows) < most and step[rows[-1]] >= 0:
        rows.append(int(step[rows[-1]]))
    return rows


def _split_along(cells: Cells, pair: Cells, rows: list[int]) -> list[Cells]:
    """Each mask cut like the two cells in the frame before it; nothing if one does not fit."""
    spreads, parts = pair.masks.moments()[1], []
    for row in rows:
        centres = (
            pair.centres()
            + cells.centres(np.array([row]))
            - np.average(pair.centres(), 0, pair["area"])
        )
        halves = shapes.split(cells, row, centres, spreads)
        if halves is None or (halves["area"] < FIT * pair["area"]).any():
            return []
        parts.append(pair := halves)
    return parts


def mend(cells: Cells, scene: Scene, params: Lineage) -> tuple[np.ndarray, list[Cells]]:
    """Which cells to take out, and the cells to put in their place."""
    source, frames, area = cells["source"], cells["frame"], cells["area"]
    before, after = same_track(source)
    mothers, daughters = child_counts(source) == 2, (source >= 0) & (before < 0)
    gone, new, pieces = np.zeros(len(cells), bool), [], []
    joint = params.method == "joint"
    ways = [(1, after, before, mothers), (-1, before, after, daughters)]
    for direction, onward, back, dividing in ways if joint else ways[:1]:
        hits = list(_collisions(cells, onward, dividing, scene, direction))
        opens_again = {
            mask
            for _, mask in _collisions(
                cells, back, daughters if direction > 0 else mothers, scene, -direction
            )
        }
        for a, mask in hits:
            b = int(back[mask])
            if b < 0 or frames[b] != frames[a] or gone[[a, b, mask]].any():
                continue
            lives = [_follow(cell, back, LONGEST + params.merge_frames) for cell in (a, b)]
            short = min(lives, key=len)
            together = _follow(mask, onward, LONGEST + 1)
            if onward[a] >= 0:
                together = [
                    row for row in together if (frames[onward[a]] - frames[row]) * direction > 0
                ]
            together = together[
                : next((k + 1 for k, row in enumerate(together) if row in opens_again), None)
            ]
            parted = (
                onward[a] >= 0
                or together[-1] in opens_again
                or (direction > 0 and mothers[together[-1]])
            )
            born = direction > 0 and daughters[short[-1]] and cells["newborn"][short[-1]] > 0
            sisters = direction > 0 and source[lives[0][-1]] == source[lives[1][-1]] >= 0
            pairs = [
                pair for pair in zip(*lives, strict=False) if frames[pair[0]] == frames[pair[1]]
            ]
            brief = len(short) <= params.merge_frames and not (joint and born and parted)
            # A track cut short by the movie's own start or end may have lived long.
            brief &= frames[short[-1]] not in scene.seen[[0, -1]] or len(together) > 2 * len(short)
            if brief and (sisters or (joint and shapes.touch(cells, a, b))):
                if not gone[np.ravel(pairs)].any():
                    gone[np.ravel(pairs)] = True
                    pieces += pairs
            elif (
                joint
                and not cells["speck"][a]
                and len(together) <= LONGEST
                and (parted or len(together) < len(short))
            ):
                swollen = area[mask] > max(area[[a, b]]) + 0.3 * min(area[[a, b]])
                if swollen and not gone[together].any():
                    parts = _split_along(cells, cells.take(np.array([a, b])), together)
                    gone[together] = bool(parts)
                    new += parts
    return gone, new + ([shapes.joined(cells, np.array(pieces))] if pieces else [])


def fill_gaps(cells: Cells, scene: Scene, keep_clear: Cells | None = None) -> Cells:
    """Draw a cell in each frame that a link skips, where there is room."""
    source, frames = cells["source"], cells["frame"]
    children = child_counts(source)
    wanted: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for target in np.flatnonzero((source >= 0) & (frames - frames[source] > 1)).tolist():
        origin, first = int(source[target]), frames[source[target]] + 1
        if children[origin] == 2:
            # It is the mother that was missed, until her first daughter shows.
            near = np.arange(origin, np.searchsorted(frames, frames[target], "right"))
            elder = int(near[source[near] == origin][0])
            if elder == target:
                for t in range(first, frames[target]):
                    wanted[t].append((origin, origin))
            continue
        for t in range(first, frames[target]):
            wanted[t].append((origin, target))
    new, latest, count = [], dict[int, int](), len(cells)
    for t in sorted(wanted):
        origins, targets = np.array(wanted[t]).T
        share = (t - frames[origins]) / np.maximum(frames[targets] - frames[origins], 1)
        start, stop = (
            cells.centres(rows) - scene.drift[frames[rows]] for rows in (origins, targets)
        )
        place = start + (stop - start) * share[:, None] + scene.drift[t]
        like = origins + (targets - origins) * (cells["area"][targets] > cells["area"][origins])
        taken = [part.masks.take(part.rows(t)) for part in (cells, keep_clear) if part]
        masks = cells.masks.take(like).moved(place - cells.centres(like))
        drawn, which = shapes.into_free_space(masks, Masks.join(taken), scene.shape, t)
        for k, origin in enumerate(origins[which].tolist()):
            drawn["source"][k], latest[origin] = latest.get(origin, origin), count + k
        drawn["sure_before"][:] = cells["sure_before"][targets[which]]
        count += len(drawn)
        new.append(drawn)
    last = np.arange(len(cells) + 1)
    last[list(latest)], last[-1] = list(latest.values()), -1
    return edited(
        Cells(cells.table | {"source": last[source]}, cells.masks), np.zeros(len(cells), bool), new
    )[0]
