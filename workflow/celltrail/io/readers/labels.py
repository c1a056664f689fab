"""Label images made for a movie: a stack, a folder with some or all frames, or a celltrail result."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError
from celltrail.io import formats
from celltrail.io.readers.files import read_image
from celltrail.io.readers.folder import Layout, numbered
from celltrail.io.readers.movie import Movie
from celltrail.io.readers.positions import label_folder, positions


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
    def of_stack(cls, stack: Movie, movie: Movie) -> "Labels":
        if stack.length != movie.length or len(stack.channels) > 1:
            raise InputError(
                f"{stack.where} has {stack.length} frames of {len(stack.channels)} channels, but labels for {movie.where} need "
                f"{movie.length} frames of one. Leave unlabelled frames empty, or use a folder of files named by frame number."
            )
        return cls(lambda t: stack.stored(t)[0], list(range(stack.length)), movie, stack.where)

    @classmethod
    def open(cls, path: str | Path, movie: Movie) -> "Labels":
        if movie.drawn:
            return cls.of_stack(movie, movie)
        path = label_folder(path)
        if not path.is_dir() or formats.is_zarr(path):
            several = len(positions(path)) > 1
            return cls.of_stack(Movie.open(path, movie.source.name if several else None), movie)
        layout = Layout.of(path, masks=True)
        if layout.whole:
            several = len(layout.groups()) > 1
            stack = Movie.open(path, movie.source.name if several else None, drawn=True)
            return cls.of_stack(stack, movie)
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
        tracked = any((path / name).exists() for name in ("res_track.txt", "man_track.txt"))
        return cls(lambda t: read_image(by_frame[t][0]), list(by_frame), movie, str(path), tracked)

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
        if list(image.shape) != list(self.movie.window.whole):
            raise InputError(
                f"{self.where}, frame {frame}, has the shape {image.shape}, but the movie's frames have {tuple(self.movie.window.whole)}."
            )
        if image.dtype.kind == "f" and not np.array_equal(image, np.rint(image)):
            raise InputError(
                f"{self.where}, frame {frame}, holds fractions, so it is not a label image."
            )
        return self.movie.cropped(self._ids(image))
