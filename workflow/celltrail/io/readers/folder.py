"""Movies that are spread over the files of a folder, or of a pattern."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError, reading
from celltrail.io import formats
from celltrail.io.readers import files as one_file
from celltrail.io.readers.listing import listed, regular
from celltrail.io.readers.names import Place, Reading, by_pattern, channel_name, natural, read_names
from celltrail.io.readers.raw import Index, RawArray
from celltrail.io.readers.tiff_tags import taken_at

Positions = list[tuple[str, Callable[[], RawArray]]]
"""Each one's name, and what opens it."""
Placed = list[tuple[Place, Path]]
FRAME = re.compile(r"(t|mask|man_seg|man_track)\d+")
ALIKE = 0.25
"""The correlation above which two stacks show one scene, a frame apart."""


def _first(file: Path) -> RawArray:
    return one_file.sources(file)[0]


def _depth(source: RawArray) -> int:
    """Of its axes that may be z or time."""
    sizes = [
        n
        for a, n in zip(source.axes, source.shape, strict=True)
        if a == "Z" or (a == "Q" and n > 4)
    ]
    return max(sizes, default=1)


def _one_scene(a: Path, b: Path, masks: bool) -> bool:
    import cv2

    views = []
    for stack in map(_first, (a, b)):
        step = -(-_depth(stack) // 12)
        pixels = stack.read(tuple(slice(None, None, 1 if x in "YX" else step) for x in stack.axes))
        pixels = pixels != 0 if masks else pixels
        flat = pixels.max(tuple(i for i, x in enumerate(stack.axes) if x not in "YX"))
        small = cv2.resize(
            np.nan_to_num(flat.astype(np.float32)), (48, 48), interpolation=cv2.INTER_AREA
        )
        views.append((stack.shape, small - cv2.GaussianBlur(small, (0, 0), 5)))
    (shape, one), (other_shape, other) = views
    return shape == other_shape and np.vdot(one, other) > ALIKE * cv2.norm(one) * cv2.norm(other)


@dataclass
class Layout:
    """A folder's files, and how their names were read."""

    where: Path
    files: list[Path]
    reading: Reading
    left_out: list[Path]
    whole: bool = False  # each file is a movie, or one of its channels
    self_described: bool = False  # the files themselves say which positions they hold

    @classmethod
    def of(cls, path: Path, pattern: str | None = None, masks: bool = False) -> Layout:
        root, files, others = listed(path, masks, "/" in (pattern or ""))
        if pattern:
            files += others
            rows, read = by_pattern(pattern, [f.relative_to(root).as_posix() for f in files])
            return cls(path, [files[row] for row in rows], read, [])

        def names(some: list[Path]) -> list[str]:
            cut = len(str(root / "x")) - 1
            return [str(file)[cut : -len(file.suffix)].removesuffix(".ome") for file in some]

        frames = regular(files)
        read, inside = read_names(names(frames)), _readable(frames)
        whole = any(
            size > 1 for a, size in zip(inside[0].axes, inside[0].shape, strict=True) if a == "T"
        )
        if _depth(inside[0]) > 1 and not whole:
            series = [
                f for p, f in zip(read.places, frames, strict=True) if p[:3] == read.places[0][:3]
            ]
            whole = len(series) < 2 or (
                read.guessed and not _one_scene(series[0], series[1], masks)
            )
            # Drafts and a challenge's masks are frames, however few and however unlike.
            whole &= not (masks and FRAME.fullmatch(frames[0].stem))
        described = len(inside) > 1 or inside[0].in_set or files[0].suffix.lower() in formats.VENDOR
        if whole or described:
            return cls(path, files, read_names(names(files), True), others, True, described)
        kept = set(frames)
        return cls(path, frames, read, others + [file for file in files if file not in kept])

    @property
    def has_frames(self) -> bool:
        return any(place.frame is not None for place in self.reading.places)

    @property
    def one_file_each(self) -> bool:
        """Whether each movie is in a file of its own."""
        return (
            self.whole
            and len(self.groups()) == len(self.files)
            and not _readable(self.files)[0].in_set
        )

    def groups(self) -> dict[str, Placed]:
        found = defaultdict(list)
        for place, file in zip(self.reading.places, self.files, strict=True):
            found[place.position].append((place, file))
        return {name: found[name] for name in sorted(found, key=natural)}

    def notes(self) -> list[str]:
        told, notes = self.reading.told, []
        if told and not self.self_described and not (told.startswith("frames") and ";" not in told):
            notes.append(f"The files' names were read as: {told}. `names` overrules that.")
        if self.left_out:
            more = f" and {len(self.left_out) - 1} more" * (len(self.left_out) > 1)
            notes.append(f"Left out, as unlike the other files: {self.left_out[0].name}{more}.")
        return notes


def _readable(files: Sequence[Path]) -> list[RawArray]:
    """The positions of one of the first files. A damaged one spoils only its own movie."""
    for file in files[:3]:
        try:
            return one_file.sources(file)
        except InputError as error:
            fault = error
    raise fault


def _check_numbers(where: Path, series: Placed) -> None:
    steps = np.diff([place.frame for place, _ in series])
    if len(set(steps)) > 1:
        at = int(np.argmax(steps > steps.min()))
        (place, before), (_, after) = series[at : at + 2]
        raise InputError(
            f"{where}: frame number {place.frame + steps.min()} is missing, between {before.name} and "
            f"{after.name}. Restore it, or put a blank frame in its place."
        )


def _series(where: Path, placed: Placed) -> dict[tuple[str, int], Placed]:
    """By channel and slice, each in order of time."""
    series: dict[tuple[str, int], Placed] = defaultdict(list)
    for place, file in sorted(placed, key=lambda pair: pair[0].frame or 0):
        own = series[place.channel, place.slice]
        if own and own[-1][0].frame == place.frame:
            raise InputError(
                f"{where}: {own[-1][1].name} and {file.name} seem to hold the same image. "
                "Say what the names mean with `names`, such as {well}_w{channel}_t{t}.tif"
            )
        own.append((place, file))
    return series


def numbered(layout: Layout, position: str) -> dict[int, list[Path]]:
    """Label images by their frame's number, each frame's slices in order. Frames may be missing."""
    groups = layout.groups()
    if len(groups) > 1 and position not in groups:
        raise InputError(
            f"{layout.where} holds labels for several movies ({layout.reading.told}), and none is "
            "named like this one. Give each series a folder of its own."
        )
    series = _series(layout.where, groups.get(position) or next(iter(groups.values())))
    if len({channel for channel, _ in series}) > 1:
        raise InputError(
            f"{layout.where} mixes the labels of several channels: {layout.reading.told}."
        )
    found = defaultdict(list)
    for key in sorted(series):
        for place, file in series[key]:
            found[_number(place, file)].append(file)
    return dict(sorted(found.items()))


def _number(place: Place, file: Path) -> int:
    """A file that is alone has no field that varies, and its last number counts."""
    numbers = [part for part in natural(file.stem) if isinstance(part, int)]
    return place.frame if place.frame is not None else numbers[-1] if numbers else 0


def _verify(first: RawArray, files: Sequence[Path]) -> None:
    """A plate has too many files to open them all, and those of one size are alike."""
    for file in {file.stat().st_size: file for file in files}.values():
        other = _first(file)
        with reading(file):
            other.verify()
        if other.shape != first.shape:
            raise InputError(
                f"{file} has the size {other.shape}, but {files[0].name} has {first.shape}."
            )
        if other.dtype != first.dtype:
            raise InputError(
                f"{file} has {other.dtype} pixels, but {files[0].name} has {first.dtype}."
            )


def _times(series: Placed) -> list[float]:
    if series[0][0].clock is not None:
        return [place.clock or 0.0 for place, _ in series]
    if series[0][1].suffix.lower() in formats.TIFFS and taken_at(series[0][1]) is not None:
        return [taken_at(file) or 0.0 for _, file in series]
    return []


def _assembled(layout: Layout, position: str, placed: Placed) -> RawArray:
    series = _series(layout.where, placed)
    channels = sorted({channel for channel, _ in series}, key=natural)
    slices = sorted({z for _, z in series})
    longest = max(series.values(), key=len)
    grid = np.full((len(longest), len(channels), len(slices)), None, object)
    for (channel, z), own in series.items():
        if layout.reading.counted:
            _check_numbers(layout.where, own)
        in_step = not layout.reading.counted or own[0][0].frame == longest[0][0].frame
        if (
            len(own) < len(longest) - 1
            or not in_step
            or (len(own) < len(longest) and _skips(own, longest))
        ):
            raise InputError(
                f"{layout.where} has {len(own)} files like {own[0][1].name}, but {len(longest)} like "
                f"{longest[0][1].name}. Restore the others, or choose one channel with a pattern."
            )
        grid[: len(own), channels.index(channel), slices.index(z)] = [file for _, file in own]
    first = _first(longest[0][1])
    sizes = {"T": len(grid), "C": len(channels), "Z": len(slices)}
    axes = "".join(axis for axis, size in sizes.items() if size > 1)
    if len(grid) > 1 and "Z" not in axes + first.axes and _depth(first) > 1:
        first.axes = first.axes.replace("Q", "Z", 1)
    opened = cache(_first)

    def read(file: Path, index: Index) -> np.ndarray:
        return (
            opened(file).read(index)
            if layout.whole or "T" in first.axes
            else one_file.read_image(file)[index]
        )

    source = first.stacked(axes, grid.squeeze(), read)
    source.name, source.files = position, [file for file in grid.ravel() if file]
    source.notes += layout.notes()
    source.verify = partial(_verify, first, source.files)
    if "C" in axes:
        source.channels = list(map(channel_name, channels))
    if not layout.whole:
        source.numbers = [_number(*pair) for pair in longest]
    if "T" in axes:
        source.times = partial(_times, longest)
    return source.taken(grid.squeeze().astype(bool), layout.where)


def _skips(own: Placed, longest: Placed) -> bool:
    """Whether the frame that a series lacks is another than the last."""
    frames = np.array([place.frame or 0 for place, _ in longest])
    return bool(np.abs(frames - (own[-1][0].frame or 0)).argmin() != len(own) - 1)


def _self_described(layout: Layout) -> Positions:
    found: Positions = []
    seen: set[Path] = set()
    for place, file in zip(layout.reading.places, layout.files, strict=True):
        if file.resolve() in seen:
            continue
        name = "_".join(filter(None, (place.position, channel_name(place.channel))))
        try:
            inside = one_file.sources(file)
        except InputError:
            found.append((name, partial(_first, file)))
            continue
        if inside[0].in_set:
            name = formats.stem(file).rpartition("MMStack_")[2] if "MMStack_" in file.name else name
        for i, source in enumerate(inside):
            seen |= set(source.files)
            own = f"{name}_{source.name or f'p{i}'}".lstrip("_") if len(inside) > 1 else name
            found.append(
                (own, partial(replace, source, name=own, notes=source.notes + layout.notes()))
            )
    return found


def positions(path: Path, pattern: str | None, masks: bool) -> Positions:
    layout = Layout.of(path, pattern, masks)
    if layout.self_described:
        return _self_described(layout)
    return [(name, partial(_assembled, layout, name, own)) for name, own in layout.groups().items()]
