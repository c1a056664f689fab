"""What every reader gives: a lazy array with named axes, and the units that the file states."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from celltrail.core.errors import InputError

MICROMETRES = {
    **dict.fromkeys(("å", "angstrom", "ångström"), 1e-4),
    **dict.fromkeys(("nm", "nanometer"), 1e-3),
    **dict.fromkeys(("um", "μm", "micron", "micrometer"), 1.0),
    **dict.fromkeys(("mm", "millimeter"), 1e3),
    **dict.fromkeys(("cm", "centimeter"), 1e4),
    **dict.fromkeys(("m", "meter"), 1e6),
}
SECONDS = {
    **dict.fromkeys(("us", "μs", "microsecond"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millisecond"), 1e-3),
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("m", "min", "minute"), 60.0),
    **dict.fromkeys(("h", "hr", "hour"), 3600.0),
    **dict.fromkeys(("d", "day"), 86400.0),
}
NO_UNITS = ("", "pixel", "px", "frame", "inch", "inche")
"""What files say when they are not calibrated. Inches are a printer's."""

Index = tuple[int | slice, ...]


def by_position(axes: str, planes: np.ndarray) -> list[np.ndarray]:
    """The parts of an array with those leading axes, one for each place on P."""
    return list(
        map(np.asarray, np.moveaxis(planes, axes.index("P"), 0) if "P" in axes else [planes])
    )


@dataclass
class RawArray:
    """One position of a file. Axes are T, Z, C, S (colour), Y and X, or Q where the file does not say."""

    axes: str
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Index], np.ndarray]
    name: str = ""
    pixel_size: tuple[float | None, float | None] = (None, None)  # (y, x), in µm
    z_step: float | None = None  # µm
    frame_interval: float | None = None  # seconds, as the microscope was asked
    times: Callable[[], Sequence[float] | np.ndarray] = list  # seconds, as the frames were taken
    files: list[Path] = field(default_factory=list)  # that hold its pixels, in order
    in_set: bool = False  # whether its file is one of several that describe an acquisition
    seeks: bool = True  # whether a frame can be read without those before it
    channels: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)  # in the frames' file names
    notes: list[str] = field(default_factory=list)
    verify: Callable[[], None] = lambda: None  # slower checks that the pixels are all there

    @classmethod
    def of(cls, array: Any, axes: str | None = None) -> RawArray:
        """Of anything that can be indexed like a numpy array."""
        if axes is None:
            colour = "S" * (array.ndim == 4 and array.shape[-1] in (3, 4))
            axes = "Q" * (array.ndim - 2 - len(colour)) + "YX" + colour
        return cls(
            axes, tuple(array.shape), np.dtype(array.dtype), lambda index: np.asarray(array[index])
        )

    def converted(self, value: Any, unit: Any, units: dict[str, float]) -> float | None:
        """None unless both the value and its unit are known. An unknown unit gets a note."""
        if not value or float(value) <= 0:
            return None
        # ImageJ writes µm as \u00B5m.
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(unit or ""))
        word = unicodedata.normalize("NFKC", text).strip(" .").lower().replace("metre", "meter")
        if factor := units.get(word) or units.get(word.removesuffix("s")):
            return float(value) * factor
        setting = "frame_interval" if units is SECONDS else "pixel_size"
        note = f"The file's unit `{text}` is unknown, and was not used. Set `{setting}`."
        if word.removesuffix("s") not in NO_UNITS and note not in self.notes:
            self.notes.append(note)
        return None

    def stacked(
        self, axes: str, parts: np.ndarray, read_part: Callable[[Any, Index], np.ndarray]
    ) -> RawArray:
        """Of `parts` that are each like this one, and are laid out along more `axes`."""

        def read(index: Index) -> np.ndarray:
            chosen = parts[(*index[: len(axes)], ...)]
            pixels = [read_part(part, index[len(axes) :]) for part in chosen.ravel().tolist()]
            whole = np.stack(pixels) if len(pixels) > 1 else pixels[0]
            return whole.reshape(chosen.shape + pixels[0].shape)

        shape, notes = parts.shape + self.shape, list(self.notes)
        return replace(self, axes=axes + self.axes, shape=shape, read=read, notes=notes)

    def along(self, letter: str) -> list[RawArray]:
        """One for each place on that axis, or itself if it has no such axis."""
        if (axis := self.axes.find(letter)) < 0:
            return [self]

        def at(place: int) -> RawArray:
            return replace(
                self,
                axes=self.axes[:axis] + self.axes[axis + 1 :],
                shape=self.shape[:axis] + self.shape[axis + 1 :],
                read=lambda index: self.read((*index[:axis], place, *index[axis:])),
                notes=list(self.notes),
            )

        return list(map(at, range(self.shape[axis])))

    def taken(self, present: np.ndarray, where: object) -> RawArray:
        """Without the frames that were planned and never taken. `present` says which planes
        exist, along the leading axes."""
        if present.all():
            return self
        axis = self.axes[: present.ndim].find("T")
        whole = np.array([frame.all() for frame in np.moveaxis(present, axis, 0)])
        count = int(whole.argmin()) if axis >= 0 else 0
        if not count or whole[count:].any():
            fault = InputError(f"{where} lacks some planes of frame {count}. Is a file missing?")

            def verify() -> None:
                raise fault

            return replace(self, verify=verify)
        note = (
            f"Only {count} of the {len(whole)} planned frames are there: the acquisition was "
            "stopped early, or the file that continues it is missing."
        )
        shape = (*self.shape[:axis], count, *self.shape[axis + 1 :])
        return replace(self, shape=shape, notes=[*self.notes, note])
