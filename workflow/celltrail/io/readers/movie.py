"""Users' movies, in whatever container, read a frame at a time."""

import hashlib
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.core.errors import InputError, reading
from celltrail.core.geometry import FLAT, Window
from celltrail.io.readers.axes import interpret
from celltrail.io.readers.depth import Depth, judge
from celltrail.io.readers.positions import chosen, positions
from celltrail.io.readers.raw import RawArray

MAX_SIDE = 30_000
MAX_PIXELS = 150_000_000
MAX_VALUES = 1_000_000_000
"""In one frame, over its channels and planes."""
MAX_FRAMES = 100_000
COLOURS = ("red", "green", "blue")


def _picture(labels: np.ndarray) -> np.ndarray:
    """Cells as white, with a black line where two touch."""
    inside = labels != 0
    inside[..., 1:, :] &= (labels[..., 1:, :] == labels[..., :-1, :]) | (labels[..., :-1, :] == 0)
    inside[..., 1:] &= (labels[..., 1:] == labels[..., :-1]) | (labels[..., :-1] == 0)
    return inside.view(np.uint8) * np.uint8(255)


class Movie:
    """`planes` counts frames and pixels as the file does. `image` gives the tracked channel of the
    part that `frames` and `crop` select, and counts from that part's first frame. A `drawn` movie
    is made from masks that came with none: it is a picture of them, and has no intensities.
    Frames are (z, y, x) if it is tracked in 3D. `depth` is an earlier opening's decision on that."""

    def __init__(
        self,
        source: RawArray,
        where: str,
        axes: str | None = None,
        channel: int | str | None = None,
        frames: Sequence[int] | None = None,
        crop: Sequence[int] | None = None,
        pixel_size: float | None = None,
        frame_interval: float | None = None,
        drawn: bool = False,
        z: str = "auto",
        z_step: float | None = None,
        depth: dict[str, Any] | None = None,
    ) -> None:
        self.source, self.where, self.drawn = source, where, drawn
        if len(source.axes) != len(source.shape) or not (axes or {"Y", "X"} <= set(source.axes)):
            raise InputError(f"{where} holds no image: its shape is {source.shape}.")
        deep = z == "volume" or bool(z_step)
        self.axes, notes = interpret(source.axes, source.shape, axes, where, deep, drawn)
        self.notes = source.notes + notes
        self.guessed_time = (
            not axes and "T" in self.axes and source.axes[self.axes.index("T")] in "ZC"
        )
        size = dict(zip(self.axes, source.shape, strict=True))
        self.length, whole = size.get("T", 1), [size["Y"], size["X"]]
        if (
            max(whole) > MAX_SIDE
            or prod(whole) > MAX_PIXELS
            or self.length > MAX_FRAMES
            or prod(source.shape) > MAX_VALUES * self.length
        ):
            raise InputError(
                f"{where} has {self.length} frames of {whole[0]} x {whole[1]} px. The limits are {MAX_FRAMES:,} frames, "
                f"{MAX_SIDE:,} px a side, {MAX_PIXELS // 10**6} megapixels a plane and {MAX_VALUES // 10**6} a frame."
            )
        if source.dtype.kind not in "buif" or 0 in source.shape:
            raise InputError(
                f"{where} holds no image: its shape is {source.shape} and its type {source.dtype}."
            )
        if min(whole) <= 4 and not axes:
            raise InputError(
                f"{where} has the shape {source.shape}, with frames only {min(whole)} px across. Set `axes`."
            )
        # Of grey with alpha, or RGB with alpha, the alpha is no channel.
        self.colours = {2: 1, 4: 3}.get(size.get("S", 1), size.get("S", 1))
        count = size.get("C", 1) * self.colours
        self.channels = list(COLOURS) if count == self.colours == 3 else source.channels
        if len(self.channels) != count:
            self.channels = [""] * count
        self.channel = self._channel(channel)

        first, stop = frames or (0, self.length)
        top, left, bottom, right = crop or (0, 0, *whole)
        self.count, self.shape = (
            min(stop, self.length) - first,
            [min(bottom, whole[0]) - top, min(right, whole[1]) - left],
        )
        if self.count <= 0:
            raise InputError(
                f"`frames: {frames}` selects none of the {self.length} frames of {where}."
            )
        if min(self.shape) <= 0:
            raise InputError(
                f"`crop: {crop}` selects nothing of the {whole[0]} x {whole[1]} px of {where}."
            )
        self._tracked: Sequence[int] = range(first, first + self.count)

        height, width = (pixel_size, pixel_size) if pixel_size else source.pixel_size
        self.pixel_size, self._interval = width, frame_interval
        if height and width and abs(height / width - 1) > 0.01:
            self.pixel_size = None
            self.notes.append(
                f"Pixels are not square ({height:g} x {width:g} µm), so lengths stay in pixels."
            )

        self.slices, z_step = size.get("Z", 1), z_step or source.z_step
        self.depth = Depth(**depth) if depth else Depth(self.slices > 1)
        if self.slices > 1 and not depth:
            stacks = map(self._channel_of, sorted({0, self.length // 2, self.length - 1}))
            self.depth = judge(stacks, z, z_step and width and z_step / width, drawn, self.slices)
        elif z == "volume" and self.slices == 1:
            raise InputError(
                f"{where} has no Z axis, which `z: volume` needs. If it has, set `axes`."
            )
        self.notes += [self.depth.note] * bool(self.depth.note)
        above = [self.slices] * self.depth.is_volume
        self.shape = above + self.shape
        self.window = Window(above + whole, [0] * len(above) + [top, left], first)
        self.spacing = (self.depth.z_step,) * len(above) + FLAT

    @classmethod
    def open(
        cls,
        path: str | Path,
        position: int | str | None = None,
        names: str | None = None,
        **options: Any,
    ) -> Movie:
        found = positions(path, names, options.get("drawn", False))
        with reading(path):
            source = found[chosen(found, position, path)][1]()
        return cls(source, str(path), **options)

    @cached_property
    def signature(self) -> str:
        """Tells it from other movies, wherever its file is and however that grows: by one of its first planes."""
        fixed: dict[str, int | slice] = {"Y": slice(None), "X": slice(None), "Z": self.slices // 2}
        with reading(self.where):
            plane = self.source.read(tuple(fixed.get(axis, 0) for axis in self.axes))
        return hashlib.sha256(plane.astype(np.float32).tobytes()).hexdigest()[:8]

    @cached_property
    def times(self) -> np.ndarray | None:
        """Seconds from the file's first frame to each of its frames, if they are known."""
        if not self._interval:
            with reading(self.where):
                taken = np.array(self.source.times(), float)[: self.length]
            if len(taken) == self.length > 1 and (np.diff(taken) > 0).all():
                return (taken - taken[0]).round(6)
        interval = self._interval or self.source.frame_interval
        return np.arange(self.length) * interval if interval else None

    @property
    def frame_interval(self) -> float | None:
        """The usual seconds between the tracked frames."""
        if self.times is None or self.length == 1:
            return self._interval or self.source.frame_interval
        steps = np.diff(self.times[self.window.first :][: self.count])
        return round(float(np.median(steps if len(steps) else np.diff(self.times))), 6)

    def remarks(self) -> list[str]:
        """What was assumed about the file, and what is odd in it."""
        if self.times is None or not (usual := self.frame_interval):
            return self.notes
        steps = np.diff(self.times[self.window.first :][: self.count])
        odd = np.flatnonzero(np.abs(steps / usual - 1) > 0.4)
        if not len(odd):
            return self.notes
        more = f", and {len(odd) - 1} more steps differ" * (len(odd) > 1)
        return [
            *self.notes,
            f"The frames are unevenly spaced: {usual:,.10g} s is usual, but the gap before frame "
            f"{self.window.first + odd[0] + 1} is {steps[odd[0]]:,.10g} s{more}. Each frame's own time is used.",
        ]

    def _channel(self, wanted: int | str | None) -> int | None:
        """None stands for the mean of red, green and blue."""
        names = [name.casefold() for name in self.channels]
        if wanted is None:
            if len(names) > 1:
                chosen = (
                    "the mean of the colours" if self.colours > 1 else f"channel 0 of {len(names)}"
                )
                self.notes.append(f"Cells were found in {chosen}; `channel` chooses another.")
            return None if self.colours > 1 else 0
        if str(wanted).isdigit() and int(wanted) < len(names):
            return int(wanted)
        if str(wanted).casefold() in names:
            return names.index(str(wanted).casefold())
        listed = ", ".join(f"{i} {name}".strip() for i, name in enumerate(self.channels))
        raise InputError(f"{self.where} has no channel `{wanted}`. Its channels are: {listed}.")

    def planes(self, frame: int) -> np.ndarray:
        """(channel, [z,] y, x)"""
        return _picture(self.stored(frame)) if self.drawn else self.stored(frame)

    def stored(self, frame: int, channels: slice = slice(None)) -> np.ndarray:
        fixed: dict[str, int | slice] = {"T": frame, "-": 0, "C": channels}
        index = tuple(fixed.get(axis, slice(None)) for axis in self.axes)
        with reading(f"{self.where}, frame {frame},"):
            pixels = self.source.read(index)
        axes = self.axes.replace("T", "").replace("-", "")
        for missing in set("ZCS") - set(axes):
            pixels, axes = pixels[None], missing + axes
        pixels = pixels.transpose([axes.index(a) for a in "ZCSYX"])[:, :, : self.colours]
        pixels = pixels.reshape(len(pixels), -1, *pixels.shape[3:])
        if self.depth.is_volume:
            pixels = pixels.swapaxes(0, 1)
        else:
            pixels = np.fmax.reduce(pixels) if len(pixels) > 1 else pixels[0]
        return pixels.astype(np.uint8 if pixels.dtype == bool else pixels.dtype, copy=False)

    def cropped(self, image: np.ndarray) -> np.ndarray:
        (top, left), (height, width) = self.window.origin[-2:], self.shape[-2:]
        return image[..., top : top + height, left : left + width]

    def only(self, frames: Sequence[int]) -> Movie:
        """With `image` and `count` for some of the tracked frames, as if they were all."""
        part = copy(self)
        part._tracked, part.count = [self._tracked[t] for t in frames], len(frames)
        return part

    def _channel_of(self, frame: int) -> np.ndarray:
        channel, colour = divmod(self.channel or 0, self.colours)
        planes = self.stored(frame, slice(channel, channel + 1))
        return planes.mean(0, np.float32) if self.channel is None else planes[colour]

    def image(self, t: int) -> np.ndarray:
        image = self.cropped(self._channel_of(self._tracked[t]))
        return _picture(image) if self.drawn else image
