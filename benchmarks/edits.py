"""How long the viewer takes to open a result, and to show an edit.

    xvfb-run python benchmarks/edits.py RESULT

The edits are undone again.
"""

import sys
import time
from pathlib import Path

import napari
import numpy as np
from common import print_table
from qtpy.QtWidgets import QApplication

from celltrail.viewer import open_result

EDITS = {"link": 2, "unlink": 2, "remove": 1, "remove_track": 1, "split": 1, "split_track": 1}

if __name__ == "__main__":
    viewer, rng = napari.Viewer(), np.random.default_rng(0)
    start = time.perf_counter()
    panel = open_result(viewer, Path(sys.argv[1]))
    rows = [["open", *[time.perf_counter() - start] * 2]]
    for action, count in EDITS.items():
        seconds = []
        for _ in range(5):
            source = panel.session.lineage.cells["source"]
            row = int(rng.choice(np.flatnonzero(source >= 0)))
            panel.clear()
            panel.picks.rows = [int(source[row]), row][:count]
            start = time.perf_counter()
            panel.act(action)
            QApplication.processEvents()
            seconds.append(time.perf_counter() - start)
        rows.append([action, float(np.median(seconds)), max(seconds)])
    while panel.session.edits:
        panel.undo()
    print_table(["Seconds", "Median", "Longest"], rows)
