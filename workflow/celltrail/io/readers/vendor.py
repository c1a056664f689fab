"""Nikon's ND2 and Zeiss's CZI, through bioio."""

from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from celltrail.core.errors import InputError
from celltrail.io.readers.raw import Index, RawArray

_LOCK = Lock()


def sources(path: Path) -> list[RawArray]:
    try:
        from bioio import BioImage
    except ImportError as error:
        raise InputError(
            f'{path} needs the vendor readers. In celltrail\'s folder: pip install ".[vendor]"'
        ) from error
    image = BioImage(path)

    @cache
    def array(scene: int) -> Any:
        image.set_scene(scene)
        return image.dask_data

    def read(scene: int, index: Index) -> np.ndarray:
        with _LOCK:
            return np.asarray(array(scene)[index].compute(scheduler="synchronous"))

    found = []
    for scene in range(len(image.scenes)):
        image.set_scene(scene)
        sizes, interval = image.physical_pixel_sizes, image.time_interval
        source = RawArray(image.dims.order, image.shape, image.dtype, partial(read, scene))
        source.pixel_size = (sizes.Y or None, sizes.X or None)
        source.frame_interval = interval.total_seconds() if interval else None
        source.channels = list(map(str, image.channel_names))
        found.append(source)
    return found
