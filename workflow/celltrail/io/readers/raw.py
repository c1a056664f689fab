"""What every reader gives: a lazy array with named axes, and the units that the file states."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

MICROMETRES = {
    "nm": 1e-3,
    "nanometer": 1e-3,
    "um": 1.0,
    "µm": 1.0,
    "μm": 1.0,
    "\\u00b5m": 1.0,
    "micron": 1.0,
    "microns": 1.0,
    "micrometer": 1.0,
    "mm": 1e3,
    "millimeter": 1e3,
    "cm": 1e4,
    "centimeter": 1e4,
    "m": 1e6,
    "meter": 1e6,
}
SECONDS = {
    "ms": 1e-3,
    "msec": 1e-3,
    "millisecond": 1e-3,
    "s": 1.0,
    "sec": 1.0,
    "second": 1.0,
    "min": 60.0,
    "minute": 60.0,
    "h": 3600.0,
    "hr": 3600.0,
    "hour": 3600.0,
    "d": 86400.0,
    "day": 86400.0,
}

Index = tuple[int | slice, ...]


def converted(value: Any, unit: Any, units: dict[str, float]) -> float | None:
    """None unless both the value and its unit are known."""
    factor = units.get(str(unit).strip().lower())
    return float(value) * factor if factor and value and float(value) > 0 else None


@dataclass
class RawArray:
    """One position of a file. Axes are T, Z, C, S (colour), Y and X, or Q where the file does not say."""

    axes: str
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Index], np.ndarray]
    name: str = ""
    pixel_size: tuple[float | None, float | None] = (None, None)  # (y, x), in µm
    frame_interval: float | None = None  # seconds
    channels: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)  # in the frames' file names
    notes: list[str] = field(default_factory=list)
    verify: Callable[[], None] = lambda: None  # slower checks that the pixels are all there

    @classmethod
    def of(cls, array: Any, axes: str | None = None) -> "RawArray":
        """Of anything that can be indexed like a numpy array."""
        if axes is None:
            colour = "S" * (array.ndim == 4 and array.shape[-1] in (3, 4))
            axes = "Q" * (array.ndim - 2 - len(colour)) + "YX" + colour
        return cls(
            axes, tuple(array.shape), np.dtype(array.dtype), lambda index: np.asarray(array[index])
        )

    @classmethod
    def stacked(
        cls,
        first: "RawArray",
        count: int,
        frame: Callable[[int], np.ndarray],
        verify: Callable[[], None],
    ) -> "RawArray":
        """Frames like `first`, along a new time axis."""

        def read(index: Index) -> np.ndarray:
            if not isinstance(index[0], int):
                raise ValueError("`axes` must begin with T, since each frame is stored by itself")
            return frame(index[0])[index[1:]]

        axes, shape = "T" + first.axes.replace("T", "Q"), (count, *first.shape)
        return replace(first, axes=axes, shape=shape, read=read, verify=verify)
