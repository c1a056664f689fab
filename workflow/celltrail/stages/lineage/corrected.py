"""The user's corrections, applied to a finished lineage."""

from collections.abc import Sequence

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.corrections import MASK_ACTIONS, Correction, Refused
from celltrail.core.indexing import marked
from celltrail.core.links import no_links
from celltrail.stages.lineage.constraints import Constraints
from celltrail.stages.lineage.edits import Editor
from celltrail.stages.lineage.gaps import fill_gaps
from celltrail.stages.lineage.graph import edited, open_slots
from celltrail.stages.lineage.joint import Linker


def _apply(lines: Sequence[Correction], editor: Editor, constraints: Constraints) -> list[str]:
    """Masks first, so that links can name the new cells. Returns why any lines were refused."""
    problems = []
    for line in sorted(lines, key=lambda line: line.action not in MASK_ACTIONS):
        try:
            if line.action in MASK_ACTIONS:
                editor.edit(line)
            else:
                constraints.add(line, [editor.find(place) for place in line.places])
        except Refused as reason:
            text = f"Line {line.number} ({line.action}) was not applied: {reason}."
            problems.append((line.number, text))
    return [text for _, text in sorted(problems)]


def correct(cells: Cells, lines: Sequence[Correction], linker: Linker) -> tuple[Cells, list[str]]:
    """The corrected cells, and a message for each line that could not be applied. Only the ends
    that the corrections leave loose are decided anew."""
    scene, were_open = linker.scene, open_slots(cells["source"])
    editor, constraints = Editor(cells, scene), Constraints()
    problems = _apply(lines, editor, constraints)
    constraints.impose(editor.cells)
    cells, rows = edited(editor.cells, editor.gone_by > 0)

    is_open = open_slots(cells["source"])
    loose = is_open & ~np.stack([marked(len(cells), rows[np.flatnonzero(s)]) for s in were_open])
    linker.decide(
        cells,
        no_links(),
        cells["source"].copy(),
        forbidden=rows[constraints.forbidden()],
        loose=loose,
        barren=marked(len(cells), rows[list(constraints.barren)]),
    )
    removed = sorted(editor.removed, key=lambda row: editor.cells["frame"][row])
    return fill_gaps(cells, scene, editor.cells.take(np.array(removed, int))), problems
