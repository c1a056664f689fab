"""Step 5: run the network over a region's tiles, frame after frame."""

from collections.abc import Iterable, Iterator

import numpy as np

from celltrail.core.frames import Field, Frame
from celltrail.core.params import EmbedParams
from celltrail.network.hourglass import State
from celltrail.network.predict import Predictor


def embed(
    frames: Iterable[Frame],
    tiles: np.ndarray,
    network: Predictor,
    params: EmbedParams,
    first: int = 0,
) -> Iterator[Field]:
    """A field for each tile of each frame from `first` on; earlier frames only warm the state up.

    The frames' images begin at the top left corner of the tiles.
    """
    local = tiles - np.tile(tiles[:, :2].min(0), 2)
    states: list[State] = [{} for _ in tiles]
    for frame in frames:
        images = np.stack(
            [frame.image[top:bottom, left:right] for top, left, bottom, right in local]
        )
        fields, after = network(frame.index, images, tiles, states, frame.jolt)
        states = after if params.recurrent else states
        if frame.index >= first:
            yield from fields
