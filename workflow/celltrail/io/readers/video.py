"""Video, through PyAV. Its frame rate is that of playing, and says nothing of the experiment."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from celltrail.core.errors import InputError
from celltrail.io.readers.raw import Index, RawArray

TINT = 8
"""Levels by which compression can part the colours of a grey pixel."""


def _decoded(path: Path) -> Iterator[Any]:
    import av

    with path.open("rb") as file, av.open(file, "r") as container:
        yield from container.decode(video=0)


class _Frames:
    """Decodes from the start, since few containers seek to an exact frame."""

    def __init__(self, path: Path, layout: str) -> None:
        self.path, self.layout, self.lock = path, layout, Lock()
        self.stream, self.count = _decoded(path), 0
        self.recent: deque[Any] = deque(maxlen=16)  # threads ask a little out of order

    def __call__(self, index: Index) -> np.ndarray:
        t = index[0]
        if not isinstance(t, int):
            raise ValueError("`axes` must begin with T for a video")
        with self.lock:
            if t < self.count - len(self.recent):
                self.stream, self.count = _decoded(self.path), 0
                self.recent.clear()
            while self.count <= t:
                self.recent.append(next(self.stream))
                self.count += 1
            return self.recent[t - self.count].to_ndarray(format=self.layout)[index[1:]]


def source(path: Path) -> RawArray:
    import av

    with path.open("rb") as file, av.open(file, "r") as container:
        stream = container.streams.video[0]
        packets = [(p.is_discard, p.is_corrupt) for p in container.demux(stream) if p.size]
        declared = stream.frames
    if any(corrupt for _, corrupt in packets) or len(packets) < 0.5 * declared:
        raise InputError(f"{path} is truncated or damaged. Copy it again.")
    first = list(islice(_decoded(path), 5))
    deep = first[0].format.components[0].bits > 8
    colours = np.stack([frame.to_ndarray(format="rgb24")[::2, ::2] for frame in first])
    grey = np.ptp(colours, axis=-1).max() <= TINT
    layout = ("gray16le" if deep else "gray") if grey else "rgb24"
    like = first[0].to_ndarray(format=layout)
    shape = (sum(not discarded for discarded, _ in packets), *like.shape)
    return RawArray("TYXS"[: len(shape)], shape, like.dtype, _Frames(path, layout), seeks=False)
