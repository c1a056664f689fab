"""What the files' headers say, cached: the workflow is parsed again by every cluster job."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError, reading
from celltrail.project.entry import READING


def _read(path: str, options: dict[str, Any], masks: str | None) -> list[dict[str, Any]]:
    from celltrail.io.readers.labels import Labels
    from celltrail.io.readers.movie import Movie, positions

    options, headers = dict(options), list[dict[str, Any]]()
    try:
        sources = list(enumerate(positions(path, options.get("drawn", False))))
        if (only := options.pop("position", None)) is not None:
            sources = [(only, Movie.open(path, only, **options).source)]
        for position, source in sources:
            movie = Movie(source, path, **options)
            if not headers:
                with reading(path):
                    source.verify()
            if masks:
                labels = Labels.open(masks, movie)
                labels(min(labels.frames, default=0))
            suffix = f"_{source.name or f'p{position}'}" * (len(sources) > 1)
            headers.append(
                {"position": position, "suffix": suffix, "count": movie.count, "shape": movie.shape}
            )
    except InputError as error:
        return [{"position": 0, "suffix": "", "count": 1, "shape": [1, 1], "fault": str(error)}]
    return headers


class Headers:
    def __init__(self, file: Path, version: str) -> None:
        self.file, self.version = file, version
        self.used: dict[str, list[dict[str, Any]]] = {}
        self.known: dict[str, list[dict[str, Any]]] = {}
        with suppress(OSError, ValueError):
            self.known = json.loads(file.read_text())

    def of(self, movie: dict[str, Any], marks: dict[str, str]) -> list[dict[str, Any]]:
        """For each position: position, suffix (for its name), count, shape, and any fault."""
        path, masks = movie["path"], movie.get("masks")
        options = {key: movie[key] for key in READING if key in movie}
        key = json.dumps([self.version, path, options, marks["path"], marks.get("masks")])
        cached = self.known.get(key)
        # A fault may be cured without touching the file, by installing a reader or by permissions.
        self.used[key] = (
            cached if cached and "fault" not in cached[0] else _read(path, options, masks)
        )
        return self.used[key]

    def save(self) -> None:
        if self.used != self.known:
            with suppress(OSError):
                self.file.parent.mkdir(parents=True, exist_ok=True)
                partial = self.file.with_suffix(f".{os.getpid()}")
                partial.write_text(json.dumps(self.used))
                partial.replace(self.file)
