"""A result folder's record: which of its files are ours, and what each was made from.

`.record/` has a receipt for each output, with its key (see `tasks.py`) and its files' digests. A file
that no receipt vouches for is the user's. When it is in the way, it goes to `kept/`.
"""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from celltrail.io import formats
from celltrail.io.paths import atomic, remove
from celltrail.project.fingerprint import digest, files_under
from celltrail.project.lock import locked

RECEIPTS, KEPT = ".record", "kept"


class Record:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kept: list[Path] = []
        """Where the user's files were moved to."""
        self._shelf: Path | None = None

    def read(self, name: str) -> Any:
        """A receipt, or another note; empty if there is none."""
        try:
            return json.loads((self.folder / RECEIPTS / f"{name}.json").read_bytes())
        except OSError, ValueError:
            return {}

    def write(self, name: str, content: Any) -> None:
        with atomic(self.folder / RECEIPTS / f"{name}.json") as partial:
            partial.write_text(json.dumps(content))

    def key(self, name: str) -> str | None:
        """Of an output that is there."""
        receipt = self.read(name)
        there = all((self.folder / path).exists() for path in receipt.get("paths", []))
        return receipt.get("key") if there else None

    def _digests(self, path: str, base: Path | None = None) -> dict[str, str]:
        base = base or self.folder
        return {f.relative_to(base).as_posix(): digest(f) for f in files_under(base / path)}

    def _unvouched(self, name: str, path: str) -> list[str]:
        ours = self.read(name).get("files", {})
        return [file for file, found in self._digests(path).items() if ours.get(file) != found]

    def keep(self, paths: Iterable[str]) -> None:
        """Move those that exist to a new folder in kept/."""
        for path in filter(lambda path: (self.folder / path).exists(), paths):
            if self._shelf is None or (self._shelf / path).exists():
                now = time.strftime("%Y-%m-%d_%H-%M-%S")
                shelves = (self.folder / KEPT / (now + f"_{n}" * (n > 1)) for n in count(1))
                self._shelf = next(shelf for shelf in shelves if not shelf.exists())
            (self._shelf / path).parent.mkdir(parents=True, exist_ok=True)
            self.kept.append((self.folder / path).rename(self._shelf / path))

    def rescue(self, name: str, path: str) -> None:
        """Before one of an output's files or folders is deleted. A folder that was edited is kept
        whole; notes that were only laid in it come back with the next one."""
        receipt, changed = self.read(name), self._unvouched(name, path)
        notes = [
            file
            for file in changed
            if receipt
            and file not in receipt["files"]
            and Path(file).parent == Path(path)
            and not file.lower().endswith(formats.TIFFS)
        ]
        self.keep([path] if changed != notes else notes)
        if notes and changed == notes:
            places = (
                place.relative_to(self.folder).as_posix() for place in self.kept[-len(notes) :]
            )
            moved = receipt.get("notes", {}) | dict(zip(notes, places, strict=True))
            self.write(name, receipt | {"notes": moved})

    def _clear(self, name: str, paths: Iterable[str]) -> None:
        for path in dict.fromkeys([*self.read(name).get("paths", []), *paths]):
            self.rescue(name, path)
            remove(self.folder / path)

    def sweep(self, keys: Mapping[str, str]) -> None:
        """Take away those of these outputs that were made with another key."""
        with locked(self.folder / RECEIPTS / "lock"):
            for name, key in keys.items():
                if (receipt := self.read(name)).get("paths") and receipt["key"] != key:
                    self._clear(name, [])
                    self.write(name, self.read(name) | {"key": None, "paths": [], "files": {}})

    def void(self, names: Iterable[str]) -> None:
        """These outputs stay where they are, but count as stale."""
        for name in filter(self.read, names):
            self.write(name, self.read(name) | {"key": None})

    @contextmanager
    def _staging(self, name: str) -> Iterator[Path]:
        remove(staging := self.folder / f".partial-{name}")
        staging.mkdir(parents=True)
        try:
            yield staging
        finally:
            remove(staging)

    def _move_in(self, name: str, staging: Path, paths: list[str], receipt: dict[str, Any]) -> None:
        """The receipt vouches for the files before they are there, and has its key only after."""
        self.write(name, receipt | {"key": None})
        for path in paths:
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (staging / path).rename(self.folder / path)
        self.write(name, receipt)

    @contextmanager
    def publishing(
        self, name: str, key: str, paths: Iterable[str], keep_former: bool = False
    ) -> Iterator[Path]:
        """A folder in which to write an output's `paths`, or some of them. If the block succeeds,
        they replace the former ones."""
        with self._staging(name) as staging:
            yield staging
            made = [path for path in paths if (staging / path).exists()]
            files = {f: d for path in made for f, d in self._digests(path, staging).items()}
            with locked(self.folder / RECEIPTS / "lock"):
                self.keep(made if keep_former else [])
                self._clear(name, made)
                for note, place in self.read(name).get("notes", {}).items():
                    if (self.folder / place).exists() and (staging / note).parent.is_dir():
                        (self.folder / place).rename(staging / note)
                self._move_in(name, staging, made, {"key": key, "paths": made, "files": files})

    @contextmanager
    def refreshing(self, name: str, key: str, path: str) -> Iterator[Path]:
        """Like `publishing`, for a folder that the user works in. Files that were edited stay where
        they are, and so do their namesakes."""
        with self._staging(name) as staging:
            yield staging
            edited = {Path(file).name for file in self._unvouched(name, path)}
            ours = self.read(name).get("files", {})
            files = {file: found for file, found in ours.items() if Path(file).name in edited}
            for file in ours.keys() - files.keys():
                remove(self.folder / file)
            new = self._digests(path, staging)
            new = {file: found for file, found in new.items() if not (self.folder / file).exists()}
            self._move_in(
                name, staging, list(new), {"key": key, "paths": list(new), "files": files | new}
            )

    def told(self) -> str:
        """What was kept, for the user."""
        names = [place.name for place in self.kept if RECEIPTS not in place.parts]
        shelf = self._shelf and self._shelf.resolve()
        return f"Kept in {shelf}, and not replaced: {', '.join(names)}." * bool(names)
