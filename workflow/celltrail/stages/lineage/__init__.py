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
from celltrail.network.scorer import Scorer, shipped_weights
from celltrail.stages.lineage import rounds, tracks
from celltrail.stages.lineage.confidence import calibrated
from celltrail.stages.lineage.corrected import correct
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


def lineage(
    candidates: Candidates,
    geometry: Geometry,
    window: Window,
    params: LineageParams,
    border: int = 0,
    given: bool = False,
    corrections: Sequence[Correction] = (),
    scorer: Scorer | None = None,
) -> Lineage:
    """`border` is the margin, in pixels, round the whole movie's field of interest. Cells that were
    `given` as masks are neither redrawn nor dropped.

    The work is done in the window's frames and pixels; `corrections` and the result are in the
    whole movie's.
    """
    scene = _scene(candidates, geometry)
    first, origin = window.first, window.origin
    linker = Linker(scene, params, scorer or Scorer(shipped_weights()), given)
    cells = rounds.settle(undecided(candidates.cells, scene), candidates.links, linker)
    if params.method == "joint":
        cells = fill_gaps(cells, scene)

    problems: list[str] = []
    if corrections:
        local = [
            replace(line, places=np.subtract(line.places, [first, *origin]).tolist())
            for line in corrections
            if len(line.places[0]) == 1 + len(origin)
        ]
        cells, problems = correct(cells, local, linker)
        if len(local) < len(corrections):
            cause = (
                "lack a z, and this movie is tracked in 3D"
                if len(origin) > 2
                else "have a z, and this movie is tracked in 2D"
            )
            problems.append(
                f"{len(corrections) - len(local)} lines were not applied: they {cause}."
            )

    field, frames = window.field(border), np.arange(len(scene.usable))
    beyond = np.flatnonzero(cells.masks.areas_within(field) == 0)
    outside = Cells(
        {"frame": cells["frame"][beyond] + first}, cells.masks.take(beyond).moved(origin)
    )
    cells, table = tracks.number_tracks(cells, scene, field)
    result = Lineage(
        cells,
        table,
        window.whole,
        frames,
        scene.usable,
        scene.drift,
        np.array(problems, str),
        scene.spacing,
        outside,
    )
    result = calibrated(result, linker, field)
    return replace(
        result,
        cells=Cells(
            _shifted(result.cells.table, frame=first, centre=origin), cells.masks.moved(origin)
        ),
        tracks=_shifted(result.tracks, start=first, end=first),
        frames=first + frames,
    )
