"""Two stacked hourglasses with convolutional GRUs on their skip paths."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from celltrail.core import heads
from celltrail.core.params import NetworkParams

State = dict[nn.Module, Tensor]
"""What each module remembers of the frames so far, as (clip, channel, y, x). Empty at the start."""


class Output(NamedTuple):
    """`foreground` is a logit for each pixel, (frame * clip, y, x). The others have a vector for
    each square of `Network.grid` pixels, (frame * clip, y, x, channel)."""

    embedding: Tensor
    foreground: Tensor | None
    heads: Tensor | None


def at(maps: Tensor, points: Tensor) -> Tensor:
    """What maps (image, y, x, ...) hold at flat indices into their first three axes."""
    return maps.flatten(0, 2).index_select(0, points)


class Block(nn.Module):
    """Convolution, batch norm and ReLU. A norm that is not training is folded into the weights."""

    def __init__(self, inputs: int, outputs: int, norm: bool) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1, bias=not norm)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02) if norm else None
        nn.init.kaiming_normal_(self.conv.weight, nonlinearity="relu" if norm else "linear")

    def folded(self) -> tuple[Tensor, Tensor | None]:
        if self.norm is None:
            return self.conv.weight, self.conv.bias
        assert self.norm.running_var is not None and self.norm.running_mean is not None
        gain = self.norm.weight * (self.norm.running_var + self.norm.eps).rsqrt()
        shift = self.norm.bias - self.norm.running_mean * gain
        return self.conv.weight * gain[:, None, None, None], shift

    def fold(self) -> None:
        weight, bias = self.folded()
        assert bias is not None
        self.conv.weight, self.conv.bias, self.norm = nn.Parameter(weight), nn.Parameter(bias), None

    def forward(self, x: Tensor) -> Tensor:
        if self.norm is not None and self.norm.training:
            return self.norm(self.conv(x)).relu_()
        return F.conv2d(x, *self.folded(), padding=1).relu_()


class ConvGRU(nn.Module):
    """h' = h + z (f(W x + U (r h)) - h), with gates z and r computed from x and h."""

    def __init__(self, channels: int, sizes: NetworkParams) -> None:
        super().__init__()
        k = sizes.gate_kernel
        self.from_input = nn.Conv2d(channels, 3 * channels, k, padding=k // 2)
        self.gates = nn.Conv2d(channels, 2 * channels, k, padding=k // 2, bias=False)
        self.candidate = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.least = sizes.least_update
        self.activation = torch.tanh if sizes.candidate == "tanh" else torch.relu

    def _share(self, gate: Tensor) -> Tensor:
        return (gate * (1 - self.least)).add_(self.least)

    def forward(self, x: Tensor, frames: int, state: State) -> Tensor:
        h, outputs, c = state.get(self), [], x.shape[1]
        for step in self.from_input(x).chunk(frames):
            gates, candidate = step.split([2 * c, c], 1)
            if h is None:
                h = self._share(gates[:, :c].sigmoid()) * self.activation(candidate)
            else:
                update, reset = self.gates(h).add_(gates).sigmoid_().chunk(2, 1)
                h = torch.lerp(
                    h,
                    self.activation(self.candidate(reset * h).add_(candidate)),
                    self._share(update),
                )
            outputs.append(h)
        state[self] = outputs[-1]
        return torch.cat(outputs) if frames > 1 else outputs[0]


class Hourglass(nn.Module):
    """One level of an hourglass, holding the levels below it."""

    def __init__(self, inputs: int, outputs: int, sizes: NetworkParams, level: int = 0) -> None:
        super().__init__()
        width = sizes.filters[level]
        self.down = Block(inputs, width, sizes.norm)
        self.memory = ConvGRU(width, sizes) if level >= sizes.first_gru else None
        deepest = level + 1 == len(sizes.filters)
        self.below = None if deepest else Hourglass(width, width, sizes, level + 1)
        self.up = Block(width, outputs, sizes.norm)
        self.residual = sizes.residual

    def forward(self, x: Tensor, frames: int, state: State) -> Tensor:
        skip = x = self.down(x)
        if self.memory is not None:
            skip = self.memory(x, frames, state)
            skip = skip + x if self.residual else skip
        if self.below is not None:
            below = self.below(F.max_pool2d(x, 2), frames, state)
            skip = F.interpolate(below, scale_factor=2.0).add_(skip)
        return self.up(skip)


class Head(nn.Module):
    """A 1x1 convolution that gives `channels` values for each of factor x factor sub-squares."""

    def __init__(self, inputs: int, channels: int, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.conv = nn.Conv2d(inputs, channels * factor**2, 1)
        # Sub-squares start with the same filter, so there is no chequerboard to unlearn.
        for tensor in self.conv.parameters():
            tensor.data.copy_(torch.cat([tensor.data[:channels]] * factor**2))

    def forward(self, x: Tensor) -> Tensor:
        squares = self.conv(x).permute(0, 2, 3, 1).unflatten(3, (self.factor, -1))
        count, height, width = squares.shape[:3]
        return squares.transpose(2, 3).reshape(count, height * self.factor, width * self.factor, -1)


class StackedHourglass(nn.Module):
    def __init__(self, sizes: NetworkParams) -> None:
        super().__init__()
        self.sizes = sizes
        width = sizes.filters[0]
        pixels = sizes.stride**2 * (2 if sizes.previous_frame else 1) * (1 + 2 * len(sizes.slices))
        relayed = pixels + sizes.dimensions * (sizes.stride // sizes.grid) ** 2
        self.stem = Block(pixels, width, sizes.norm)
        self.first = Hourglass(width, width, sizes)
        self.second = Hourglass(width if sizes.residual else relayed, width, sizes)
        factor = sizes.stride // sizes.grid
        self.first_head = Head(width, sizes.dimensions, factor)
        self.second_head = Head(width, sizes.dimensions, factor)
        if sizes.heads:
            self.foreground_head = Head(width, 1, sizes.stride)
            self.point_head = Head(width, heads.COUNT + bool(sizes.slices), factor)

    def features(self, clips: Tensor, state: State) -> tuple[Tensor, Tensor]:
        """Both hourglasses' features for clips of shape (frame, clip, y, x), with an axis of slices
        before y if it sees several. Updates `state`."""
        frames, count = clips.shape[:2]
        image = F.pixel_unshuffle(
            clips.reshape(frames * count, -1, *clips.shape[-2:]), self.sizes.stride
        )
        image = image.contiguous(memory_format=torch.channels_last)
        if self.sizes.previous_frame:
            before = state.get(self, image[:count])
            state[self] = image[-count:]
            before = torch.cat([before, image[:-count]]) if frames > 1 else before
            image = torch.cat([image, before], 1)
        return self.hourglasses(image, frames, state)

    def hourglasses(self, image: Tensor, frames: int, state: State) -> tuple[Tensor, Tensor]:
        """As `features`, from (frame * clip, pixels of a square, y, x)."""
        stem = self.stem(image)
        first = self.first(stem, frames, state)
        if self.sizes.residual:
            joined = first + stem
        else:
            unit = F.normalize(self.first_head(first).permute(0, 3, 1, 2))
            unit = F.pixel_unshuffle(unit, self.sizes.stride // self.sizes.grid)
            joined = torch.cat([image, unit], 1)
        return first, self.second(joined, frames, state)

    def output(self, features: Tensor) -> Output:
        embedding = self.second_head(features)
        if not self.sizes.heads:
            return Output(embedding, None, None)
        return Output(embedding, self.foreground_head(features)[..., 0], self.point_head(features))

    def forward(self, clips: Tensor, state: State) -> tuple[Tensor, Output]:
        """The first hourglass's embedding, which only training needs, and the second's output."""
        first, second = self.features(clips, state)
        return self.first_head(first), self.output(second)
