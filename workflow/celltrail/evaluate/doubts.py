"""Where a person's time is best spent."""

import numpy as np

from celltrail.core.lineage import Lineage


def worth_labelling(lineage: Lineage, count: int = 3) -> list[int]:
    """The usable frame with most doubt in each of `count` stretches of the movie, since
    neighbouring frames teach the same thing."""
    cells, first = lineage.cells, lineage.frames[0]
    doubt = np.bincount(cells["frame"] - first, 1.01 - cells["confidence"], len(lineage.frames))
    stretches = np.array_split(np.flatnonzero(lineage.usable), count)
    return [int(first + frames[doubt[frames].argmax()]) for frames in stretches if len(frames)]
