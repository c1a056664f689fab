"""The Cell Tracking Challenge's format: maskNNN.tif and res_track.txt."""

from pathlib import Path

import numpy as np
import tifffile
from imagecodecs import zlibng_encode

from celltrail.core.errors import InputError
from celltrail.core.indexing import pick
from celltrail.core.lineage import Lineage, chain_heads, same_track
from celltrail.core.streams import map_ahead
from celltrail.io.formats import FIRST_FRAME

MAX_LABEL = 65535


def segments(lineage: Lineage) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's label, and the rows (label, first, last, parent) of res_track.txt.

    A label is the track's number. The format allows no gap, so after one a track goes on under a
    new label, above all tracks' numbers, with the old one as its parent.
    """
    source, frames = lineage.cells["source"], lineage.cells["frame"]
    before, _ = same_track(source)
    resumes = (before >= 0) & (frames - frames[before] > 1)
    heads = chain_heads(np.where(resumes, -1, before))
    labels = np.where(
        resumes, lineage.tracks["number"].max(initial=0) + np.cumsum(resumes), lineage.numbers()
    )[heads]
    _, first, counts = np.unique(labels, return_index=True, return_counts=True)
    last = frames[first] + counts - 1
    return labels, np.stack([labels[first], frames[first], last, pick(labels, source[first], 0)], 1)


def write(folder: Path, lineage: Lineage, threads: int = 1) -> None:
    labels, table = segments(lineage)
    if labels.max(initial=0) > MAX_LABEL:
        raise InputError(
            f"The challenge's format has 16-bit labels and cannot hold {len(table):,} tracks (at most "
            f"{MAX_LABEL:,}). The other formats can: leave `ctc` out of `outputs`."
        )
    folder.mkdir()
    # The format counts frames from its first mask.
    if first := int(lineage.frames[0]):
        (folder / FIRST_FRAME).write_text(f"{first}\n")
    ids, digits = labels.astype(np.uint16), max(3, len(str(len(lineage.frames) - 1)))

    def save(t: int) -> None:
        image = lineage.labels(t, ids)
        planes = image.reshape(-1, *image.shape[-2:])
        # zlib-ng writes the same format as tifffile's own compressor, four times as fast.
        tifffile.imwrite(
            folder / f"mask{t - first:0{digits}}.tif",
            (bytes(zlibng_encode(plane.tobytes(), level=2)) for plane in planes),
            shape=image.shape,
            dtype=image.dtype,
            compression="zlib",
            rowsperstrip=image.shape[-2],
            photometric="minisblack",
        )

    list(map_ahead(save, lineage.frames.tolist(), threads))
    np.savetxt(folder / "res_track.txt", table - [0, first, first, 0], "%d")
