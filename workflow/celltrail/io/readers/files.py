"""One file, by its format."""

from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError, reading
from celltrail.io import formats
from celltrail.io.readers import tiff, vendor, video
from celltrail.io.readers.raw import RawArray


def read_image(file: Path) -> np.ndarray:
    """All of a picture or a TIFF."""
    with reading(file):
        if file.suffix.lower() not in formats.PICTURES:
            return tiff.read_image(file)
        from imagecodecs import imread

        return imread(file.read_bytes(), file.suffix[1:].lower().replace("jpg", "jpeg"))


def _picture(file: Path) -> RawArray:
    from PIL import Image

    with Image.open(file) as image:
        image.verify()  # also refuses a header that claims an absurd size
    return RawArray.of(pixels := read_image(file), "YXS"[: pixels.ndim])


def sources(file: Path) -> list[RawArray]:
    """Its positions, from its header."""
    suffix = file.suffix.lower()
    with reading(file):
        if suffix in formats.PICTURES:
            found = [_picture(file)]
        elif suffix in formats.VENDOR:
            found = vendor.sources(file)
        elif suffix in formats.VIDEOS:
            found = [video.source(file)]
        elif suffix in formats.TIFFS or (suffix not in formats.NOT_READ and tiff.is_tiff(file)):
            found = tiff.sources(file)
        else:
            raise InputError(formats.not_read(file))
    if not found:
        raise InputError(f"{file} holds no image.")
    for source in found:
        source.files = source.files or [file]
    return found
