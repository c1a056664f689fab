"""Draft masks for the frames most worth labelling."""

from pathlib import Path

import numpy as np
import tifffile

from celltrail.core.lineage import Lineage
from celltrail.evaluate.doubts import worth_labelling
from celltrail.io.paths import atomic
from celltrail.io.readers.movie import Movie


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
