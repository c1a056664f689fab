"""What the files' headers say, cached: the workflow is parsed again by every cluster job."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from celltrail.core.errors import InputError, reading
from celltrail.io import formats
from celltrail.network.model import Model, shipped
from celltrail.project.entry import READING
from celltrail.project.fingerprint import content, fingerprint, hashed

if TYPE_CHECKING:
    from celltrail.io.readers.raw import RawArray

Header = dict[str, Any]
"""Of one position: its name (`position`), whether its file has `others`, its frames' `count` and `shape`,
any `fault`, and `remarks` on its files' names. `mark` changes with its files, and `sample` with its pixels
alone. `files` are those of a set, if it is in one; `stacks` are options that open it with the same depth."""
CACHE = "headers.json"
UNKNOWN: Header = {
    "position": "",
    "others": False,
    "count": 1,
    "shape": [1, 1],
    "mark": "",
    "sample": "",
    "signature": "",
}


def _position(
    path: str,
    name: str,
    source: Callable[[], RawArray],
    options: dict[str, Any],
    labels: dict[str, str],
    model: str | None,
) -> Header:
    from celltrail.evaluate.truth import Truth
    from celltrail.io.readers.labels import Labels, open_to_fit
    from celltrail.io.readers.movie import Movie

    def first_labels(movie: Movie) -> Labels:
        key, where = next(iter(labels.items()))
        return Labels.open(Truth.folder(where) / "TRA" if key == "truth" else where, movie)

    with reading(path):
        (raw := source()).verify()
    rest = {key: value for key, value in options.items() if key != "z"}
    fitted = first_labels if labels and not options.get("drawn") else None
    is_flat = bool(model and not Model.load(model).network.slices)
    movie = open_to_fit(
        partial(Movie, raw, path, **rest), options.get("z", "auto"), fitted, is_flat
    )
    if "masks" in labels:
        masks = first_labels(movie)
        masks(min(masks.frames, default=0))
    stacks = {"axes": movie.axes.replace("-", ""), "depth": asdict(movie.depth)}
    files, middle = movie.source.files, movie.stored(movie.length // 2, slice(1))
    step = 1 + movie.slices // 8
    return {
        "stacks": stacks if movie.slices > 1 else {},
        "count": movie.count,
        "shape": movie.shape,
        "signature": movie.signature,
        "mark": hashed(name, fingerprint(*files)),
        "sample": hashed(
            movie.length, hashlib.sha256(middle[..., ::step, ::step].tobytes()).hexdigest()
        ),
        "remarks": [note for note in movie.notes if "`names`" in note or note == movie.depth.note],
        "files": list(map(str, files)) if movie.source.in_set and os.path.isfile(path) else [],
    }


def _read(
    path: str, options: dict[str, Any], labels: dict[str, str], model: str | None
) -> list[Header]:
    from celltrail.io.readers.positions import chosen, label_folder, positions

    options, headers, masks = dict(options), [], labels.get("masks")
    names, only = options.pop("names", None), options.pop("position", None)
    try:
        found = positions(path, names, options.get("drawn", False))
        others = len(found) > 1
        found = found if only is None else [found[chosen(found, only, path)]]
        shared = masks and len(found) > 1 and not options.get("drawn")
        if shared and masks and len(positions(label_folder(masks), drawn=True)) == 1:
            raise InputError(
                f"{masks} has masks for one movie, and {path} has {len(found)}. Choose one with `position`."
            )
    except InputError as error:
        return [UNKNOWN | {"fault": str(error)}]
    for name, source in found:
        header = UNKNOWN | {"position": name * others, "others": others}
        try:
            headers.append(header | _position(path, name * others, source, options, labels, model))
        except InputError as error:
            headers.append(header | {"fault": str(error)})
    return headers


def _holds_frames(pattern: str) -> bool:
    from celltrail.io.readers.folder import Layout

    try:
        with reading(pattern):
            return Layout.of(Path(pattern)).has_frames
    except InputError:
        return False


class Headers:
    def __init__(self, work: Path, version: str) -> None:
        self.file, self.version = work / CACHE, version
        self.used: dict[str, Any] = {}
        self.known: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self.known = json.loads(self.file.read_text())

    def _cached(
        self, key: list[Any], compute: Callable[[], Any], valid: Callable[[Any], bool]
    ) -> Any:
        name = hashed(self.version, key)
        found = self.used.get(name, self.known.get(name))
        self.used[name] = found if found is not None and valid(found) else compute()
        return self.used[name]

    def of(self, movie: dict[str, Any], marks: dict[str, str]) -> list[Header]:
        path, model = movie["path"], movie.get("model", "")
        options = {
            key: movie[key] for key in (*READING, "z", "z_step", "pixel_size") if key in movie
        }
        labels: dict[str, str] = {
            key: movie[key] for key in ("masks", "labels", "truth") if key in movie
        }
        model = (
            model if model in shipped() or os.path.isfile(model) else None
        )  # or it is yet to be trained

        def valid(headers: list[Header]) -> bool:
            # A fault may be cured without touching the file, by installing a reader or by permissions.
            return not any(
                "fault" in h
                or (h["files"] and h["mark"] != hashed(h["position"], fingerprint(*h["files"])))
                for h in headers
            )

        key = [os.path.abspath(path), options, [marks[key] for key in ("path", *labels)], model]
        return self._cached(key, lambda: _read(path, options, labels, model), valid)

    def holds_frames(self, pattern: str, matches: list[str]) -> bool:
        """Whether a pattern's matches are the frames of movies, and not movies themselves."""
        if len(matches) < 2 or not all(match.lower().endswith(formats.IMAGES) for match in matches):
            return False
        key = ["frames", os.path.abspath(pattern), fingerprint(pattern)]
        return self._cached(key, lambda: _holds_frames(pattern), lambda _: True)

    def content(self, path: str) -> str:
        key = ["content", os.path.abspath(path), fingerprint(path)]
        return self._cached(key, lambda: content(path), lambda _: True)

    def save(self) -> None:
        if self.used != self.known or not self.file.exists():
            with suppress(OSError):
                self.file.parent.mkdir(parents=True, exist_ok=True)
                partial = self.file.with_suffix(f".{os.getpid()}")
                partial.write_text(json.dumps(self.used))
                partial.replace(self.file)
