"""One step of the torch network as an ONNX graph in 8-bit integers, with channels last.

The network is run on sample clips. Each call that it makes to torch becomes a node, and the values
that the call gave set the node's range. The stock exporter and quantiser leave transposes and float
detours that cost a third more time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from celltrail.core import intensity
from celltrail.core.frames import HEAD_STEPS, LOGIT_STEPS
from celltrail.io.paths import bundled
from celltrail.network.hourglass import ConvGRU, State
from celltrail.network.model import Model
from celltrail.network.weights import folded

WEIGHT_STEPS = 64
"""Not 127: AVX2 adds two products in 16 bits, and would give other results than the newer CPUs."""
CLIPPED = 1e-5
"""Share of a node's sample values that may lie past each end of its range."""
CONTRIB = "com.microsoft"


@dataclass
class _Scale:
    """A byte b stands for (b - zero) * size."""

    size: float
    zero: int = 128

    @classmethod
    def of(cls, values: Tensor) -> _Scale:
        low, high = np.quantile(values.numpy().ravel(), [CLIPPED, 1 - CLIPPED]).tolist()
        low, high = min(low, 0), max(high, 1e-3)
        # Coarsely rounded, so that machines whose floats differ in the last place agree.
        size = 2 ** (np.ceil(8 * np.log2((high - low) / 255)) / 8)
        return cls(size, round(-low / size))


@dataclass
class _Value:
    """A node's output: bytes in those `steps`, or else floats."""

    name: str
    steps: _Scale | None = None


STATE = _Scale(1 / 127)


class _Recorder(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[tuple[str, list[Any], list[str], dict[str, Any]]] = []
        self.values: dict[Tensor, _Value] = {}
        self.names = (f"v{i}" for i in count())

    def __torch_function__(
        self, call: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        first = args[0]
        result = call(*args, **(kwargs or {}))
        if isinstance(first, Tensor) and first in self.values and call.__name__ != "__get__":
            found = getattr(self, f"_{call.__name__.strip('_')}")(result, *args, **(kwargs or {}))
            if isinstance(result, Tensor):
                self.values[result] = found
            else:
                self.values |= dict(zip(result, found, strict=True))
        return result

    def node(self, kind: str, inputs: list[Any], steps: _Scale | None, **options: Any) -> _Value:
        """An input is a name, a constant, or `_Scale`, which stand for two and may yet change."""
        self.nodes.append((kind, inputs, [name := next(self.names)], options))
        return _Value(name, steps)

    def as_bytes(self, x: Tensor, steps: _Scale | None = None) -> list[Any]:
        if (value := self.values[x]).steps is None:
            steps = steps or _Scale.of(x)
            value = self.values[x] = self.node("QuantizeLinear", [value.name, steps], steps)
        return [value.name, value.steps]

    def as_floats(self, x: Tensor) -> str:
        value = self.values[x]
        if value.steps is None:
            return value.name
        return self.node("DequantizeLinear", [value.name, value.steps], None).name

    def _conv2d(
        self, y: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None, *_: Any, **__: Any
    ) -> _Value:
        (name, steps), kernel = self.as_bytes(x), weight.numpy().astype(float)
        offsets = np.zeros(len(kernel)) if bias is None else bias.numpy()
        least = np.abs(offsets) / steps.size / 2**30  # or a dead channel's bias would overflow
        sizes = np.maximum(np.abs(kernel).max((1, 2, 3)).clip(1e-4) / WEIGHT_STEPS, least)
        rounded = np.rint(kernel / sizes[:, None, None, None])
        # The bias makes up for what rounding the weights adds on average.
        lost = np.einsum(
            "oiyx,i->o", kernel - rounded * sizes[:, None, None, None], x.mean((0, 2, 3))
        )
        shift = (lost + offsets) / (sizes * steps.size)
        weights = [rounded.astype(np.int8), sizes.astype(np.float32), np.zeros(len(sizes), np.int8)]
        inputs = [name, steps, *weights, out := _Scale.of(y), np.rint(shift).astype(np.int32)]
        pads = [kernel.shape[-1] // 2] * 4
        return self.node("QLinearConv", inputs, out, domain=CONTRIB, channels_last=1, pads=pads)

    def _relu(self, y: Tensor, x: Tensor) -> _Value:
        """In place, so the node before can do it by beginning its range at 0."""
        vars(self.values[x].steps).update(vars(_Scale.of(y)))
        return self.values[x]

    def _max_pool2d(self, y: Tensor, x: Tensor, side: int, **_: Any) -> _Value:
        (name, steps), square = self.as_bytes(x), [side, side]
        return self.node(
            "NhwcMaxPool", [name], steps, domain=CONTRIB, kernel_shape=square, strides=square
        )

    def _interpolate(self, y: Tensor, x: Tensor, **_: Any) -> _Value:
        """Each pixel twice along each axis. `Resize` would copy byte by byte."""
        name, steps = self.as_bytes(x)
        twice = self.node("Concat", [name, name], steps, axis=3).name
        wide = self.node("Reshape", [twice, np.array([0, 0, -1, x.shape[1]])], steps).name
        twice = self.node("Concat", [wide, wide], steps, axis=2).name
        rest = self.node("Shape", [wide], None, start=2).name
        whole = self.node("Concat", [np.array([0, -1]), rest], None, axis=0).name
        return self.node("Reshape", [twice, whole], steps)

    def _arithmetic(self, kind: str, y: Tensor, x: Tensor, other: Tensor | float) -> _Value:
        if not isinstance(other, Tensor):
            return self.node(kind, [self.as_floats(x), np.float32(other)], None)
        inputs = [*self.as_bytes(x), *self.as_bytes(other), out := _Scale.of(y)]
        return self.node(f"QLinear{kind}", inputs, out, domain=CONTRIB)

    def _add(self, y: Tensor, x: Tensor, other: Tensor | float) -> _Value:
        return self._arithmetic("Add", y, x, other)

    def _mul(self, y: Tensor, x: Tensor, other: Tensor | float) -> _Value:
        value = self.values[x]
        if value.steps and not isinstance(other, Tensor) and other > 0:
            return _Value(value.name, replace(value.steps, size=value.steps.size * other))
        return self._arithmetic("Mul", y, x, other)

    def _sigmoid(self, y: Tensor, x: Tensor) -> _Value:
        out = _Scale(1 / 255, 0)
        return self.node("QLinearSigmoid", [*self.as_bytes(x), out], out, domain=CONTRIB)

    def _tanh(self, y: Tensor, x: Tensor) -> _Value:
        """tanh x = 2 sigmoid 2x - 1"""
        name, steps = self.as_bytes(x)
        inputs = [name, replace(steps, size=2 * steps.size), _Scale(1 / 256, 0)]
        return self.node("QLinearSigmoid", inputs, _Scale(1 / 128), domain=CONTRIB)

    def _lerp(self, y: Tensor, start: Tensor, end: Tensor, share: Tensor) -> _Value:
        base = self.as_floats(start)
        way = self.node("Sub", [self.as_floats(end), base], None)
        step = self.node("Mul", [way.name, self.as_floats(share)], None)
        reached = self.node("Add", [base, step.name], None)
        return self.node("QuantizeLinear", [reached.name, STATE], STATE)

    def _split(self, parts: Sequence[Tensor], x: Tensor, *_: Any, **__: Any) -> list[_Value]:
        """Along the channels."""
        (name, steps), names = self.as_bytes(x), [next(self.names) for _ in parts]
        if len(parts) == 1:
            return [self.values[x]]
        widths = np.array([part.shape[1] for part in parts])
        self.nodes.append(("Split", [name, widths], names, {"axis": 3}))
        return [_Value(each, steps) for each in names]

    _chunk = _split

    def model(self, inputs: list[str], outputs: list[str]) -> onnx.ModelProto:
        constants: list[TensorProto] = []

        def named(given: Any) -> list[str]:
            if isinstance(given, str):
                return [given]
            if isinstance(given, _Scale):
                return named(np.float32(given.size)) + named(np.uint8(given.zero))
            constants.append(numpy_helper.from_array(np.asarray(given), next(self.names)))
            return [constants[-1].name]

        nodes = [
            helper.make_node(
                kind, [name for each in given for name in named(each)], made, **options
            )
            for kind, given, made, options in self.nodes
        ]
        first, last = (
            [helper.make_tensor_value_info(name, TensorProto.UINT8, [None] * 4) for name in names]
            for names in (inputs, outputs)
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        graph = helper.make_graph(nodes, "step", first, last, constants)
        return helper.make_model(graph, ir_version=8, opset_imports=versions)


def _samples(model: Model) -> Tensor:
    """(frame, clip, slice, y, x), made by models/export.py."""
    slices, multiple = 1 + 2 * len(model.network.slices), model.network.multiple
    with np.load(bundled("models") / "samples.npz") as file:
        clips = file["stacks" if slices > 1 else "flat"]
    clips = clips[:, :, np.linspace(0, clips.shape[2] - 1, slices).round().astype(int)]
    clips = np.pad(clips, [(0, 0)] * 3 + [(0, -clips.shape[-1] % multiple)] * 2, "symmetric")
    return torch.from_numpy(clips / np.float32(intensity.LEVELS))


@torch.no_grad()
def export(model: Model) -> bytes:
    """Inputs: the `squares`, then each GRU's state, whose name ends in its level. Outputs: the
    heads for foreground, embedding and points before they are spread, then the new states."""
    net, clips, state, sizes = (
        folded(model).requires_grad_(False),
        _samples(model),
        State(),
        model.network,
    )
    if sizes.remembers:
        net.features(clips[:-1], state)
    squares = F.pixel_unshuffle(clips[-1], sizes.stride)
    if sizes.previous_frame:
        squares = torch.cat([squares, state[net]], 1)
    recorder, inputs = _Recorder(), ["squares"]
    recorder.values[squares] = _Value("squares", _Scale(1 / intensity.LEVELS))
    grus = [module for module in state if isinstance(module, ConvGRU)]
    for i, gru in enumerate(grus):
        level = (squares.shape[-1] // state[gru].shape[-1]).bit_length() - 1
        inputs.append(f"state{i}_{level}")
        recorder.values[state[gru]] = _Value(inputs[-1], STATE)
    with recorder:
        _, features = net.hourglasses(squares, 1, state)
        ends = [
            head.conv(features) for head in (net.foreground_head, net.second_head, net.point_head)
        ]
    signed = _Scale.of(torch.cat([ends[1], -ends[1]]))
    for end, size in zip(ends, (1 / LOGIT_STEPS, signed.size, 1 / HEAD_STEPS), strict=True):
        vars(recorder.values[end].steps).update(size=size, zero=128)
    outputs = [recorder.values[end].name for end in (*ends, *(state[gru] for gru in grus))]
    return recorder.model(inputs, outputs).SerializeToString()
