"""Step 5: run the network over a region's tiles, frame after frame."""

from collections.abc import Iterable, Iterator

import numpy as np

from celltrail.core.frames import Field, Frame
from celltrail.core.params import EmbedParams
from celltrail.network.predict import Memory, Predictor


def embed(
    frames: Iterable[Frame],
    tiles: np.ndarray,
    network: Predictor,
    params: EmbedParams,
    first: int = 0,
    z_step: float = 1,
) -> Iterator[Field]:
    """A field for each tile of each frame from `first` on; earlier frames only warm the state up.

    The frames' images begin at the top left corner of the tiles. `z_step` is in their pixels.
    """
    corner = np.split(tiles, 2, 1)[0].min(0)
    parts = [tuple(map(slice, *(box.reshape(2, -1) - corner))) for box in tiles]
    states: list[Memory] = [{} for _ in tiles]
    for frame in frames:
        if frame.image.ndim > 2:
            for box, part in zip(tiles, parts, strict=True):
                yield network.stack(frame.index, frame.image[part], box, z_step)
            continue
        images = np.stack([frame.image[part] for part in parts])
        fields, after = network(frame.index, images, tiles, states, frame.jolt)
        states = after if params.recurrent else states
        if frame.index >= first:
            yield from fields
