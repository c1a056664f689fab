"""Draft masks for the frames most worth labelling."""

from pathlib import Path

import numpy as np
import tifffile

from celltrail.core.lineage import Lineage
from celltrail.evaluate.doubts import worth_labelling
from celltrail.io.readers.movie import Movie


def write(out: Path, lineage: Lineage, movie: Movie, frames: list[int] | None = None) -> None:
    """images/ to look at, masks/ to edit, and frames.txt, which lists them."""
    frames = frames or worth_labelling(lineage)
    for t in frames:
        rows = lineage.cells.rows(t)
        images = {
            "images": movie.planes(t),
            "masks": lineage.cells.masks.take(rows).paint(lineage.shape),
        }
        images["masks"] = images["masks"].astype(np.uint16 if len(rows) < 60000 else np.uint32)
        for folder, image in images.items():
            (out / folder).mkdir(parents=True, exist_ok=True)
            if folder == "images" and image.ndim > 3:
                image = image.swapaxes(0, 1)  # slices before channels, as ImageJ has them
            tifffile.imwrite(
                out / folder / f"t{t:03}.tif", image.squeeze(), photometric="minisblack"
            )
    (out / "frames.txt").write_text("".join(f"{t}\n" for t in frames))
