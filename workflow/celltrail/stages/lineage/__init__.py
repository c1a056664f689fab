"""Steps 10 to 13: every decision that `propagate` left open, and the result that follows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from celltrail.corrections import Correction
from celltrail.frames import Candidates, Cells, Geometry, Window, disc_diameter, renumber
from celltrail.lineage import Lineage, chain_heads, child_counts, same_track
from celltrail.params import Lineage as Params
from celltrail.stages.lineage import joint, repair, tracks
from celltrail.stages.lineage.corrected import correct
from celltrail.stages.lineage.graph import Scene, edited, links_between, undecided
from celltrail.table import Table, rank_within, stack, take

ROUNDS = 3
"""Times that masks are mended and links decided again."""


def _too_soon(cells: Cells, frames: int) -> np.ndarray:
    """Mothers to bar: of two divisions less than `frames` apart in one line, the less likely."""
    source = cells["source"]
    mothers = np.flatnonzero(child_counts(source) == 2)
    grandmothers = source[chain_heads(same_track(source)[0])[mothers]]
    soon = (grandmothers >= 0) & (cells["frame"][mothers] - cells["frame"][grandmothers] < frames)
    signs = (
        np.bincount(source[source >= 0], cells["newborn"][source >= 0], len(cells))
        + cells["dividing"]
    )
    return np.where(signs[mothers] < signs[grandmothers], mothers, grandmothers)[soon]


def _decide(
    cells: Cells, links: Table, scene: Scene, params: Params, given: bool, barren: np.ndarray
) -> None:
    plain = take(links, links["joined"])
    cells["source"][:], cells["speck"][:] = -1, False
    cells["source"][plain["target"]] = plain["source"]
    if params.method == "joint":
        joint.decide(cells, links, scene, params, drop=not given, barren=barren)
    else:
        from celltrail.stages.lineage.parents import adopt  # its imports are slow

        adopt(cells, scene, params)


def _relink(cells: Cells, links: Table, fresh: np.ndarray, scene: Scene, params: Params) -> Table:
    """The links, and candidates for the cells marked `fresh`."""
    plain, rows = take(links, links["joined"]), np.arange(len(cells))
    tails, heads = (np.setdiff1d(rows, plain[end]) for end in ("source", "target"))
    new = stack(
        [
            links_between(cells, rows[fresh], heads, range(1, 2), scene),
            links_between(cells, tails[~fresh[tails]], rows[fresh], range(1, 2), scene),
        ]
    )
    best = np.maximum(*(rank_within(new[end], new["overlap"]) for end in ("source", "target"))) == 0
    return stack(
        [links, new | {"joined": best & (new["overlap"] > 0.25) & (params.method == "overlap")}]
    )


def lineage(
    candidates: Candidates,
    geometry: Geometry,
    window: Window,
    params: Params,
    border: int = 0,
    given: bool = False,
    corrections: Sequence[Correction] = (),
) -> Lineage:
    """`border` is the margin, in pixels, round the whole movie's field of interest. Cells that were
    `given` as masks are neither redrawn nor dropped."""
    cells, links = undecided(candidates.cells), candidates.links
    areas = cells["area"]
    # Specks can outnumber cells, but not outweigh them.
    diameter = (
        disc_diameter(areas[areas >= 0.25 * areas.mean()]) if len(cells) else geometry.diameter
    )
    scene = Scene(geometry.shape, diameter, candidates.reach, candidates.drift, candidates.usable)
    barren = np.zeros(len(cells), bool)
    for left in reversed(range(ROUNDS)):
        _decide(cells, links, scene, params, given, barren)
        if not left:
            break
        soon = _too_soon(cells, params.min_cycle * (params.method == "joint"))
        gone, new = (
            repair.mend(cells, scene, params)
            if params.repair and not given
            else (barren & False, [])
        )
        if not new and not len(soon):
            break
        barren[soon] = left == 1 or not new
        count, (cells, rows) = len(cells), edited(cells, gone, new)
        barren = np.isin(np.arange(len(cells)), rows[:count][barren])
        links = _relink(
            cells,
            renumber(links, rows, rows),
            np.isin(np.arange(len(cells)), rows[count:]),
            scene,
            params,
        )
    cells, _ = edited(cells, cells["speck"])
    if params.method == "joint":
        cells = repair.fill_gaps(cells, scene)
    problems: list[str] = []
    offset = np.array([window.first, *window.origin])
    if corrections:
        local = [replace(line, places=(line.places - offset).tolist()) for line in corrections]
        cells, problems = correct(cells, local, scene, params)

    field = np.r_[border - offset[1:], np.subtract(window.whole, border) - offset[1:]]
    cells, table = tracks.number(cells, scene, field)
    for columns, names, shifts in (
        (cells.table, ("frame", "y", "x"), offset),
        (table, ("start", "end"), offset[[0, 0]]),
    ):
        columns.update(
            {
                name: columns[name] + shift
                for name, shift in zip(names, shifts.tolist(), strict=True)
            }
        )
    frames = window.first + np.arange(len(scene.usable))
    cells = Cells(cells.table, cells.masks.moved(window.origin))
    return Lineage(
        cells, table, window.whole, frames, scene.usable, scene.drift, np.array(problems, str)
    )
