"""Label images made for a movie: a stack, a folder with some or all frames, or a celltrail result."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError
from celltrail.core.intensity import from_above
from celltrail.io import formats
from celltrail.io.readers.depth import Depth
from celltrail.io.readers.files import read_image
from celltrail.io.readers.folder import Layout, numbered
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.positions import chosen, label_folder, positions
from celltrail.io.readers.raw import RawArray

SLICE = re.compile(r"(?:man_seg_|t)(\d+)_z?(\d+)")
"""One slice of one frame, both from 0."""


def single_slices(folder: Path) -> dict[int, dict[int, Path]]:
    """By frame and by slice, if that is what the folder's files are."""
    found: dict[int, dict[int, Path]] = {}
    for file in sorted(folder.glob("*")):
        if file.suffix.lower() in formats.IMAGES and (name := SLICE.fullmatch(file.stem.lower())):
            found.setdefault(int(name[1]), {})[int(name[2])] = file
    return found


def stacked_slices(files: dict[int, Path], depth: int) -> np.ndarray:
    """The other slices are empty."""
    if max(files) >= depth:
        raise InputError(
            f"{files[max(files)]} is numbered for a slice that the movie does not have."
        )
    planes = {z: read_image(file) for z, file in files.items()}
    return np.stack([planes.get(z, 0 * planes[max(planes)]) for z in range(depth)])


def first_frame(folder: Path) -> int:
    return int(file.read_text()) if (file := folder / formats.FIRST_FRAME).exists() else 0


class Labels:
    """Frames are counted from the first tracked one, and cropped like the movie."""

    def __init__(
        self,
        read: Callable[[int], np.ndarray],
        present: list[int],
        movie: Movie,
        where: str,
        tracked: bool = False,
    ) -> None:
        """`tracked` ids are those of a table of tracks, and stay as they are."""
        self.tracked = tracked
        self.read, self.movie, self.where, first = read, movie, where, movie.window.first
        self.frames = {t - first for t in present if 0 <= t - first < movie.count}

    @classmethod
    def of_array(cls, source: RawArray, where: str, movie: Movie) -> Labels:
        # One stack of labels, for a movie of one stack, has depth and not time.
        z = (
            "volume"
            if movie.length == 1 < movie.slices
            and np.prod(source.shape) > np.prod(movie.window.whole[-2:])
            else "auto"
        )
        stack = Movie(source, where, drawn=True, z=z, depth={"is_volume": True})
        stack.depth = Depth(stack.slices > 1)
        return cls.of_stack(stack, movie)

    @classmethod
    def of_stack(cls, stack: Movie, movie: Movie) -> Labels:
        if stack.length != movie.length or len(stack.channels) > 1:
            raise InputError(
                f"{stack.where} has {stack.length} frames of {len(stack.channels)} channels, but labels for {movie.where} need "
                f"{movie.length} frames of one. Leave unlabelled frames empty, or use a folder of files named by frame number."
            )
        return cls(lambda t: stack.stored(t)[0], list(range(stack.length)), movie, stack.where)

    @classmethod
    def open(cls, path: str | Path, movie: Movie) -> Labels:
        if movie.drawn:
            return cls.of_stack(movie, movie)
        path = label_folder(path)
        is_folder = path.is_dir() and not formats.is_zarr(path)
        tracked = any((path / name).exists() for name in ("res_track.txt", "man_track.txt"))
        if (
            is_folder
            and (slices := single_slices(path))
            and len(next(iter(slices.values()))) != movie.slices
        ):
            return cls(
                lambda t: stacked_slices(slices[t], movie.slices), list(slices), movie, str(path)
            )
        if not is_folder or ((layout := Layout.of(path, masks=True)).whole and not tracked):
            found = positions(path, drawn=True)
            own = chosen(found, movie.source.name if len(found) > 1 else None, path)
            return cls.of_array(found[own][1](), str(path), movie)
        files = numbered(layout, movie.source.name)
        frame_of = {number: t for t, number in enumerate(movie.source.numbers)}
        # celltrail's own files count frames from 0, whatever the movie's files are called.
        own = (path / "res_track.txt").exists() or (path.parent / "frames.txt").exists()
        if len(files) == movie.length:
            frame_of = {number: t for t, number in enumerate(files)}
        elif own or not frame_of:
            frame_of = {t - first_frame(path): t for t in range(movie.length)}
        if stray := [file[0] for number, file in files.items() if number not in frame_of]:
            raise InputError(
                f"{stray[0]} is numbered for a frame that {movie.where} does not have."
            )
        by_frame = {frame_of[number]: file for number, file in files.items()}

        def read(t: int) -> np.ndarray:
            planes = list(map(read_image, by_frame[t]))
            return np.stack(planes) if len(planes) > 1 else planes[0]

        return cls(read, list(by_frame), movie, str(path), tracked)

    @property
    def have_depth(self) -> bool:
        return any(self.read(t + self.movie.window.first).ndim > 2 for t in sorted(self.frames)[:1])

    @cached_property
    def _values(self) -> tuple[float, bool]:
        """The background's value, and whether all cells share one other. From five frames with cells."""
        frames, first = sorted(self.frames), self.movie.window.first
        seen, pixels = list[np.ndarray](), np.zeros(0)
        for t in dict.fromkeys(frames[:: max(len(frames) // 5, 1)] + frames):
            flat = self.read(t + first).ravel()
            if len(changes := np.flatnonzero(flat[1:] != flat[:-1])):
                seen.append(np.unique(np.r_[flat[changes], flat[-1]]))
                pixels, ids = flat[:: 1 + flat.size // 10_000], np.unique(np.concatenate(seen))
                if len(seen) == 5 or (len(ids) > 2 and ids[0] == 0):
                    break
        if not seen:
            return 0, False
        values, counts = np.unique(pixels, return_counts=True)
        commonest = values[counts.argmax()]
        # Some tools count cells from 0 on a ground of -1, and ilastik's two classes are 1 and 2.
        odd = commonest == ids[0] == -1 or (len(ids) == 2 and 0 not in ids)
        return commonest if odd else 0, len(ids) == 2

    def _ids(self, image: np.ndarray) -> np.ndarray:
        ground, binary = (0, False) if self.tracked else self._values
        if binary:
            from scipy import ndimage

            return ndimage.label(image != ground)[0]
        image = image.astype(np.int64) if image.dtype.kind in "fb" or ground else image
        if ground:
            return image - int(ground)
        if image.dtype.kind == "i" and image.min() < 0:
            # Ids that outgrew a signed type, or were given signs.
            return np.where(image < 0, image.max() - image.astype(np.int64), image)
        return image

    def __call__(self, t: int) -> np.ndarray:
        """Ids above 0 are cells. A frame with no file has none."""
        if t not in self.frames:
            return np.zeros(self.movie.shape, np.uint8)
        frame = t + self.movie.window.first
        image = self.read(frame)
        if self.movie.slices > 1 and not self.movie.depth.is_volume:
            image = from_above(image)
        if list(image.shape) != list(self.movie.window.whole):
            raise InputError(
                f"{self.where}, frame {frame}, has the shape {image.shape}, but the movie's frames have {tuple(self.movie.window.whole)}."
            )
        if image.dtype.kind == "f" and not np.array_equal(image, np.rint(image)):
            raise InputError(
                f"{self.where}, frame {frame}, holds fractions, so it is not a label image."
            )
        return self.movie.cropped(self._ids(image))


def open_to_fit(
    opener: Callable[..., Movie], z: str, labels: Callable[[Movie], Labels] | None, flat_model: bool
) -> Movie:
    """A movie whose `z: auto` follows its labels, if it has any, or a model that knows no depth."""
    if z != "auto" or not (labels or flat_model):
        return opener(z=z)
    flat = opener(z="project")
    return opener(z="volume") if flat.slices > 1 and labels and labels(flat).have_depth else flat
