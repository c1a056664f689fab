"""Label images made for a movie: a stack, a folder with some or all frames, or a celltrail result."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from celltrail.core.errors import InputError
from celltrail.io import formats
from celltrail.io.readers import folder
from celltrail.io.readers.movie import Movie


class Labels:
    """Frames are counted from the first tracked one, and cropped like the movie."""

    def __init__(
        self, read: Callable[[int], np.ndarray], present: list[int], movie: Movie, where: str
    ) -> None:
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
        path = folder.label_folder(path)
        if not path.is_dir() or formats.is_zarr(path):
            return cls.of_stack(Movie.open(path), movie)
        files, _ = folder.numbered(path, masks=True)
        frame_of = {number: t for t, number in enumerate(movie.source.numbers)}
        # celltrail's own files count frames from 0, whatever the movie's files are called.
        own = (path / "res_track.txt").exists() or (path.parent / "frames.txt").exists()
        if len(files) == movie.length:
            frame_of = {number: t for t, number in enumerate(files)}
        elif own or not frame_of:
            frame_of = {t: t for t in range(movie.length)}
        if stray := [file for number, file in files.items() if number not in frame_of]:
            raise InputError(
                f"{stray[0]} is numbered for a frame that {movie.where} does not have."
            )
        by_frame = {frame_of[number]: file for number, file in files.items()}
        return cls(lambda t: folder.read_image(by_frame[t]), list(by_frame), movie, str(path))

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
        return self.movie.cropped(image.astype(np.int64) if image.dtype.kind in "fb" else image)
