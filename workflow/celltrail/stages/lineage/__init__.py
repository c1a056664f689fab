"""Steps 10 to 13: every decision that `propagate` left open, and the result that follows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from celltrail.core.cells import Candidates, Cells
from celltrail.core.corrections import Correction
from celltrail.core.geometry import Geometry, Window, usual_diameter
from celltrail.core.lineage import Lineage
from celltrail.core.params import LineageParams
from celltrail.core.table import Table
from celltrail.network.scorer import Scorer
from celltrail.stages.lineage import rounds, tracks
from celltrail.stages.lineage.confidence import calibrated
from celltrail.stages.lineage.corrected import Draft
from celltrail.stages.lineage.gaps import fill_gaps
from celltrail.stages.lineage.graph import Scene, undecided
from celltrail.stages.lineage.joint import Linker


def _scene(candidates: Candidates, geometry: Geometry) -> Scene:
    areas = candidates.cells["area"]
    diameter = usual_diameter(areas, geometry.spacing) if len(areas) else geometry.diameter
    return Scene(
        geometry.shape,
        geometry.spacing,
        diameter,
        candidates.reach,
        candidates.drift,
        candidates.usable,
    )


def _shifted(table: Table, **shifts: int | Sequence[int]) -> Table:
    return table | {name: table[name] + shift for name, shift in shifts.items()}


def draft(
    candidates: Candidates,
    geometry: Geometry,
    window: Window,
    params: LineageParams,
    scorer: Scorer,
    border: int = 0,
    given: bool = False,
) -> Draft:
    """`border` is the margin, in pixels, round the whole movie's field of interest. Cells that were
    `given` as masks are neither redrawn nor dropped."""
    scene = _scene(candidates, geometry)
    linker = Linker(scene, params, scorer, given)
    cells = rounds.settle(undecided(candidates.cells, scene), candidates.links, linker)
    cells = fill_gaps(cells, scene) if params.method == "joint" else cells
    return Draft.of(cells, linker, window.field(border))


def corrected(draft: Draft, line: Correction, window: Window) -> Draft:
    """The line is in the whole movie's frames and pixels."""
    if len(line.places[0]) == 1 + len(window.origin):
        runs = line.mask().moved(np.negative(window.origin)).runs.ravel().tolist()
        places = np.subtract(line.places, [window.first, *window.origin]).tolist()
        line = replace(line, places=places, runs=tuple(runs))
    return draft.corrected(line)


def finished(draft: Draft, window: Window) -> Lineage:
    """In the whole movie's frames and pixels."""
    cells, scene, first, origin = draft.cells, draft.linker.scene, window.first, window.origin
    beyond = np.flatnonzero(cells.masks.areas_within(draft.field) == 0)
    outside = Cells(
        {"frame": cells["frame"][beyond] + first}, cells.masks.take(beyond).moved(origin)
    )
    frames, problems = np.arange(len(scene.usable)), np.array(draft.problems(), str)
    cells, table = tracks.number_tracks(cells, scene, draft.field)
    result = Lineage(
        cells,
        table,
        window.whole,
        frames,
        scene.usable,
        scene.drift,
        problems,
        scene.spacing,
        outside,
    )
    result = calibrated(result, draft.linker, draft.field)
    return replace(
        result,
        cells=Cells(
            _shifted(result.cells.table, frame=first, centre=origin), cells.masks.moved(origin)
        ),
        tracks=_shifted(result.tracks, start=first, end=first),
        frames=first + frames,
    )
