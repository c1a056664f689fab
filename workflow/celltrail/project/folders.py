"""Which folder a movie's result goes to, and what that holds already."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from math import inf
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.project.entry import Entry
from celltrail.project.fingerprint import digest
from celltrail.project.headers import CACHE
from celltrail.project.jobs import CORRECTIONS, MADE
from celltrail.project.movies import NONE, folder_name
from celltrail.project.record import Record

FORMER_STAMPS = ".recipes"
"""What marks a results folder from before there were records."""


def _box(fields: dict[str, Any]) -> list[tuple[float, float]]:
    (first, stop), (top, left, bottom, right) = (
        fields.get("frames", (0, inf)),
        fields.get("crop", (0, 0, inf, inf)),
    )
    return [(first, stop), (top, bottom), (left, right)]


@dataclass
class Former:
    """What is in a folder, as a movie that is to be tracked into it sees it."""

    folder: Path
    entry: Entry

    @property
    def identity(self) -> dict[str, str]:
        path = os.path.relpath(os.path.realpath(self.entry.fields["path"]), self.folder.resolve())
        return {"path": path} | {key: self.entry.header[key] for key in ("position", "sample")}

    @property
    def settings(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / MADE).read_bytes())["settings"])
        except OSError, ValueError, KeyError, TypeError:
            return {}

    @property
    def is_this_movie(self) -> bool:
        """Though perhaps moved, or edited."""
        then, now = Record(self.folder).read("movie"), self.identity
        if not then or "fault" in self.entry.header:
            return bool(then) and then["path"] == now["path"]
        same_place = all(then[key] == now[key] for key in ("path", "position"))
        moved = not (self.folder / then["path"]).exists() or then["position"] == now["position"]
        return same_place or (then["sample"] == now["sample"] and moved)

    @property
    def is_another_movie(self) -> bool:
        return bool(Record(self.folder).read("movie")) and not self.is_this_movie

    @property
    def is_larger(self) -> bool:
        """Whether its result has frames or pixels that this one would lack."""
        if not (settings := self.settings):
            return False
        pairs = zip(_box(settings), _box(self.entry.fields), strict=True)
        return any(then[0] < now[0] or then[1] > now[1] for then, now in pairs)

    def corrections(self) -> dict[str, str] | None:
        """The file that applies, with its mark: one that is newly given, or else the result's own."""
        given, own = self.entry.fields.get("corrections", ""), self.folder / CORRECTIONS
        if given.lower() == NONE:
            return None
        taken = Record(self.folder).read("corrections")
        has_own = own.is_file() and not self.is_another_movie
        if given and not (has_own and digest(Path(given)) == taken.get("key")):
            return {"path": given, "mark": digest(Path(given))}
        if not has_own:
            return None
        unedited = digest(own) == taken.get("files", {}).get(CORRECTIONS)
        return {"path": str(own), "mark": (unedited and taken["key"]) or digest(own)}


def _other_names(entry: Entry) -> Iterator[str]:
    name, position = entry.fields["name"], entry.header["position"]
    yield name
    if position and not name.endswith(position):
        yield f"{name}_{position}"
    longer = f"{Path(os.path.abspath(entry.fields['path'])).parent.name}_{name}"
    yield longer
    yield from (f"{longer}_{n}" for n in count(2))


def _free_name(entry: Entry, results: Path, taken: set[str]) -> str:
    """The first name whose folder holds this movie; or else the first that holds none."""
    free = None
    for i, name in enumerate(_other_names(entry)):
        former = Former(results / folder_name(name), entry)
        if folder_name(name).casefold() not in taken:
            if former.is_this_movie:
                return name
            free = free or (None if former.is_another_movie else name)
        if free and i >= 2:
            break
    return str(free)


def by_folder(entries: list[tuple[Entry, bool]], results: Path) -> dict[str, Entry]:
    """Each entry comes with whether it may be renamed, to leave another result where it is."""
    found: dict[str, Entry] = {}
    named: dict[str, Entry] = {}  # letter case does not tell folders apart on every system
    counts = Counter(entry.fields["name"] for entry, _ in entries)
    taken = {folder_name(entry.fields["name"]).casefold() for entry, free in entries if not free}
    for entry, may_rename in entries:
        fields = entry.fields
        if counts[fields["name"]] > 1 and entry.header["position"]:
            fields["name"] += f"_{entry.header['position']}"
        if may_rename:
            fields["name"] = _free_name(entry, results, taken)
            if Former(results / folder_name(fields["name"]), entry).is_larger:
                parts = (key for key in ("frames", "crop") if key in fields)
                fields["name"] += "".join(f"_{k}_{'-'.join(map(str, fields[k]))}" for k in parts)
                entry.is_trial = True
        folder = folder_name(fields["name"])
        if (other := named.setdefault(folder.casefold(), entry)) is not entry:
            raise InputError(
                f"Two movies have the name `{folder}`: {other.fields['path']} and {fields['path']}. Give each its own `name`."
            )
        taken.add(folder.casefold())
        found[folder] = entry
    return found


def pooled_name(results: Path, output: str, name: str) -> str:
    """Of a file for all movies. One of the user's with that name stays where it is."""
    is_former = (results / FORMER_STAMPS).is_dir() and name in ("tracks.csv", "report.html")
    ours = is_former or name in Record(results).read(output).get("paths", [])
    return name if ours or not (results / name).exists() else f"celltrail-{name}"


def work_folder(results: Path) -> Path:
    """The command's. A `work` that is the user's stays theirs."""
    work = results / "work"
    free = not work.exists() or (work.is_dir() and not any(work.iterdir()))
    return work if free or (work / CACHE).exists() else results / "celltrail-work"
