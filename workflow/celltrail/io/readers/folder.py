"""A folder with a TIFF or PNG file for each frame."""

import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError, reading
from celltrail.io import formats
from celltrail.io.readers import tiff
from celltrail.io.readers.raw import RawArray

CLOCK = re.compile(r"(\d+y\d+m)?\d+d_?\d+h\d+m")
"""Names such as 02d13h30m count time in several numbers at once."""


def read_image(file: Path) -> np.ndarray:
    with reading(file):
        if file.suffix.lower() != ".png":
            return tiff.read_image(file)
        from imagecodecs import png_decode

        return png_decode(file.read_bytes())


def describe(file: Path) -> RawArray:
    """One image file, from its header."""
    with reading(file):
        if file.suffix.lower() != ".png":
            return tiff.sources(file)[0]
        from PIL import Image

        with Image.open(file) as image:
            image.verify()  # also refuses a header that claims an absurd size
        return RawArray.of(pixels := read_image(file), "YXS"[: pixels.ndim])


def label_folder(path: str | Path) -> Path:
    """The folder that holds the images, where `path` is a challenge's or celltrail's folder above it."""
    path = Path(path)
    return next(
        (path / inner for inner in ("SEG", "ctc", "masks") if (path / inner).is_dir()), path
    )


def numbered(folder: Path, masks: bool = False) -> tuple[dict[int, Path], list[str]]:
    """The frames' files by their number, in order, and the names of other images that were left out.
    Cellpose saves its masks beside the frames; `masks` says which of the two are wanted."""
    families: dict[str, list[Path]] = defaultdict(list)
    for file in sorted(folder.iterdir()):
        if file.suffix.lower() in formats.IMAGES and not file.name.startswith("."):
            families[re.sub(r"\d+", "#", file.stem.lower())].append(file)
    if not families:
        raise InputError(f"{folder} holds no TIFF or PNG files.")
    families = {
        name: f for name, f in families.items() if name.endswith("_masks") == masks
    } or families
    files, *others = sorted(
        families.values(), key=lambda family: (-len(family), not re.search(r"\d", family[0].stem))
    )
    if others and (len(others[0]) > 1 or (len(files) == 1 and re.search(r"\d", others[0][0].stem))):
        raise _mixed(folder, files[0], others[0][0])
    left_out = [other[0].name for other in others]
    timeless = {CLOCK.sub("", file.stem) for file in files}
    if len(files) > 1 and len(timeless) == 1 and CLOCK.search(files[0].stem):
        return dict(enumerate(files)), left_out
    fields = list(zip(*(map(int, re.findall(r"\d+", file.stem)) for file in files), strict=True))
    if len(files) == 1:
        return {fields[-1][0] if fields else 0: files[0]}, left_out
    counter = next((field for field in fields if len(set(field)) == len(files)), None)
    if counter is None:
        longest = max(fields, key=lambda field: len(set(field)), default=[0] * len(files))
        twins = next(
            pair
            for pair in pairwise(sorted(zip(longest, files, strict=True)))
            if pair[0][0] == pair[1][0]
        )
        raise _mixed(folder, twins[0][1], twins[1][1])
    return dict(sorted(zip(counter, files, strict=True))), left_out


def _mixed(folder: Path, one: Path, other: Path) -> InputError:
    return InputError(
        f"{folder} mixes more than one series of frames, such as two channels or positions: {one.name} and "
        f"{other.name}. Give each series a folder of its own."
    )


def source(folder: Path, masks: bool = False) -> RawArray:
    by_number, left_out = numbered(folder, masks)
    numbers, files = list(by_number), list(by_number.values())
    steps = np.diff(numbers)
    if len(set(steps)) > 1:
        at = int(np.argmax(steps > steps.min()))
        raise InputError(
            f"{folder}: frame number {numbers[at] + steps.min()} is missing, between {files[at].name} and "
            f"{files[at + 1].name}. Restore it, or put a blank frame in its place."
        )
    first = describe(files[0])

    def verify() -> None:
        for file in files:
            frame = describe(file)
            with reading(file):
                frame.verify()
            if frame.shape != first.shape:
                raise InputError(
                    f"{file} has the size {frame.shape}, but {files[0].name} has {first.shape}."
                )
            if frame.dtype != first.dtype:
                raise InputError(
                    f"{file} has {frame.dtype} pixels, but {files[0].name} has {first.dtype}."
                )

    if "T" in first.axes or ("Q" in first.axes and first.shape[first.axes.index("Q")] > 4):
        if len(files) == 1:
            return first
        if "T" in first.axes:
            raise InputError(
                f"{folder} holds whole movies, not frames. To track each, give {folder}/*{files[0].suffix}"
            )
    stack = RawArray.stacked(first, len(files), lambda t: read_image(files[t]), verify)
    stack.numbers = numbers
    stack.notes = [
        f"{name} is not one of the numbered frames, and was left out." for name in left_out
    ]
    return stack
