"""The user's corrections to links."""

import numpy as np

from celltrail.core.cells import Cells
from celltrail.core.corrections import Correction, Refused
from celltrail.core.lineage import child_counts


def _agree(agrees: bool, number: int) -> None:
    if not agrees:
        raise Refused(f"contradicts line {number}")


class Constraints:
    """What the lines say of each cell's source and children, with the number of the line."""

    def __init__(self) -> None:
        self.source: dict[int, tuple[int, int]] = {}  # -1 where a track starts
        self.children: dict[int, tuple[set[int], int]] = {}  # none where a track ends
        self.apart: dict[tuple[int, int], int] = {}
        self.barren: dict[int, int] = {}
        self.dead: list[int] = []

    def add(self, line: Correction, rows: list[int]) -> None:
        """`rows` are the cells at the line's places."""
        first, later = rows[0], set(rows[1:])
        if len(later) < len(rows) - 1:
            raise Refused("both daughters are the same cell")
        if line.action == "unlink":
            said, number = self.source.get(rows[1], (-1, 0))
            _agree(said != first, number)
            self.apart[first, rows[1]] = line.number
        elif line.action == "undivide":
            children, number = self.children.get(first, (set(), 0))
            _agree(len(children) < 2, number)
            self.barren[first] = line.number
        elif line.action == "start":
            said, number = self.source.setdefault(first, (-1, line.number))
            _agree(said == -1, number)
        else:
            self._set_children(first, later, line)
            if line.action == "death":
                self.dead.append(first)

    def _set_children(self, parent: int, children: set[int], line: Correction) -> None:
        earlier, number = self.children.get(parent, (children, 0))
        _agree(earlier == children, number)
        _agree(len(children) < 2 or parent not in self.barren, self.barren.get(parent, 0))
        for child in children:
            said, number = self.source.get(child, (parent, 0))
            _agree(said == parent, number)
            _agree((parent, child) not in self.apart, self.apart.get((parent, child), 0))
        self.children[parent] = (children, line.number)
        self.source |= dict.fromkeys(children, (parent, line.number))

    def impose(self, cells: Cells) -> None:
        """Change the cells to fit, in place."""
        source = cells["source"]
        counts = child_counts(source)
        undivided = [cell for cell in self.barren if counts[cell] == 2]
        cut = np.isin(source, [*self.children, *undivided])
        for parent, child in self.apart:
            cut[child] |= source[child] == parent
        source[cut] = -1
        for child, (parent, _) in self.source.items():
            source[child] = parent
        cells["dead"][self.dead] = True
        # Infinite, which `confidence` takes as certain.
        cells["sure_before"][list(self.source)] = np.inf
        cells["sure_after"][list(self.children)] = np.inf

    def forbidden(self) -> np.ndarray:
        """(n, 2) links that may not be made, with -1 for any cell."""
        ends = [(cell, -1) for cell, (children, _) in self.children.items() if not children]
        starts = [(-1, cell) for cell, (parent, _) in self.source.items() if parent < 0]
        return np.array([*self.apart, *ends, *starts], int).reshape(-1, 2)
