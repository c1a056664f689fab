"""The network in 8-bit integers, under ONNX Runtime. Its arrays are (tile, y, x, channel), and a
signed value is stored 128 higher."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from celltrail.io.paths import bundled
from celltrail.network.fields import Maps, carried
from celltrail.network.model import Model

# ONNX Runtime reports to its maker, unless this is set when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # noqa: E402

EXPORT = 1
"""Raise it when export.py gives other graphs, and run models/export.py."""
ZERO = np.uint8(128)
PREVIOUS = "previous"
_exporting = Lock()

Memory = dict[str, np.ndarray]


def suits(model: Model) -> bool:
    """The published architecture has an unbounded state, and passes unit vectors on. And frames
    that are normalised by their `range` are unlike the samples that set an export's own."""
    sizes, is_like_samples = model.network, model.preprocess.get("normalise") != "range"
    return sizes.heads and sizes.residual and sizes.candidate == "tanh" and is_like_samples


def file_name(model: Model) -> str:
    digest = hashlib.sha256(f"{EXPORT} {model.network}".encode())
    for name in sorted(model.weights):
        digest.update(model.weights[name].tobytes())
    return f"{digest.hexdigest()[:16]}.onnx"


def _graph(model: Model) -> bytes:
    """As shipped, from the user's cache, or newly exported."""
    from platformdirs import user_cache_path

    name = file_name(model)
    cached = user_cache_path("celltrail") / name
    for file in (*bundled("models").glob(f"*.{name}"), cached):
        with suppress(OSError):
            return file.read_bytes()
    from celltrail.network.export import export

    graph = export(model)
    if model.is_from_file:  # and not one of the many that training tries out
        with suppress(OSError):
            cached.parent.mkdir(parents=True, exist_ok=True)
            partial = Path(f"{cached}.{os.uname().nodename}-{os.getpid()}")
            partial.write_bytes(graph)
            partial.replace(cached)
    return graph


@lru_cache(2)
def _session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_mem_pattern = 1, False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _squares(images: np.ndarray, side: int) -> np.ndarray:
    """Each square's pixels, slice after slice, as its channels."""
    count, (height, width) = len(images), images.shape[-2:]
    rows = (images.view(np.uint8) ^ ZERO).view(f"u{side}")
    rows = rows.reshape(count, -1, height // side, side, width // side)
    squares = np.ascontiguousarray(rows.transpose(0, 2, 4, 1, 3))
    return squares.reshape(*squares.shape[:3], -1).view(np.uint8)


def _spread(squares: np.ndarray, factor: int) -> np.ndarray:
    """A `Head`'s channels to the sub-squares that they are of."""
    count, height, width, channels = squares.shape
    rows = (squares ^ ZERO).view(f"V{channels // factor}")
    spread = np.ascontiguousarray(rows.swapaxes(2, 3)).view(np.int8)
    return spread.reshape(count, height * factor, width * factor, -1)


def _shifted(memory: np.ndarray, jolt: np.ndarray, height: int) -> np.ndarray:
    before, after = carried(jolt, height, memory.shape[1:3])
    moved = np.full_like(memory, ZERO)
    moved[:, *after] = memory[:, *before]
    return moved


class Integer:
    """An `Engine`."""

    on_gpu = False

    def __init__(self, model: Model) -> None:
        with _exporting:
            self.sizes, self.session = model.network, _session(_graph(model))
        self.levels = {each.name: int(each.name[-1]) for each in self.session.get_inputs()[1:]}

    def __call__(
        self, images: np.ndarray, states: list[Memory], jolt: np.ndarray
    ) -> tuple[Maps, list[Memory]]:
        sizes, squares = self.sizes, _squares(images, self.sizes.stride)
        count, height, width, _ = squares.shape
        state = states[0]
        if count > 1:
            state = {key: np.concatenate([each[key] for each in states]) for key in state}
        if jolt.any():
            state = {key: _shifted(h, jolt, images.shape[-2]) for key, h in state.items()}
        feed, after = {"squares": squares}, {}
        if sizes.previous_frame:
            feed["squares"] = np.concatenate([squares, state.get(PREVIOUS, squares)], -1)
            after[PREVIOUS] = squares
        for name, level in self.levels.items():
            shape = (count, height >> level, width >> level, sizes.filters[level])
            feed[name] = state[name] if state else np.full(shape, ZERO)
        foreground, embedding, told, *memories = self.session.run(None, feed)
        after |= dict(zip(self.levels, memories, strict=True))
        factor = sizes.stride // sizes.grid
        maps = Maps(
            _spread(foreground, sizes.stride)[..., 0],
            _spread(embedding, factor),
            _spread(told, factor),
        )
        return maps, [{key: h[i : i + 1] for key, h in after.items()} for i in range(count)]
