"""Pick the frames most worth labelling, and write draft masks for them."""

from pathlib import Path

import numpy as np
import tifffile

from celltrail.lineage import Lineage
from celltrail.paths import atomic
from celltrail.readers import Movie


def worth_labelling(lineage: Lineage, count: int = 3) -> list[int]:
    """The usable frame with most doubt in each of `count` stretches of the movie, since
    neighbouring frames teach the same thing."""
    cells, first = lineage.cells, lineage.frames[0]
    doubt = np.bincount(cells["frame"] - first, 1.01 - cells["confidence"], len(lineage.frames))
    stretches = np.array_split(np.flatnonzero(lineage.usable), count)
    return [int(first + frames[doubt[frames].argmax()]) for frames in stretches if len(frames)]


def write(listing: Path, lineage: Lineage, movie: Movie) -> None:
    """Beside `listing`: images/ to look at and masks/ to edit. A mask that exists is the user's
    work by now, and is left alone."""
    frames = worth_labelling(lineage)
    for t in frames:
        rows = lineage.cells.rows(t)
        images = {
            "images": movie.planes(t),
            "masks": lineage.cells.masks.take(rows).paint(lineage.shape),
        }
        images["masks"] = images["masks"].astype(np.uint16 if len(rows) < 60000 else np.uint32)
        for folder, image in images.items():
            if not (file := listing.parent / folder / f"t{t:03}.tif").exists():
                with atomic(file) as partial:
                    tifffile.imwrite(partial, image.squeeze(), photometric="minisblack")
    with atomic(listing) as partial:
        partial.write_text("".join(f"{t}\n" for t in frames))
