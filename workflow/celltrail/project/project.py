"""A checked config, as the questions that the workflow's rules ask of it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.core.params import STAGES
from celltrail.io.paths import protect
from celltrail.project import movies
from celltrail.project.check import checked
from celltrail.project.entry import READING, Entry
from celltrail.project.fingerprint import fingerprint
from celltrail.project.headers import Headers
from celltrail.project.models import Models
from celltrail.project.settings import CONFIG, OUTPUTS, RunFields, section
from celltrail.project.versions import version

SUMMARY = "summary.json"
DEMO = {"name": "demo", "group": "simulated", "pixel_size": 0.65, "frame_interval": 1200.0}
DEMO_HEADER = {"position": 0, "suffix": "", "count": 48, "shape": [400, 560]}


Listed = tuple[dict[str, Any], dict[str, Any], dict[str, str]]
"""A movie's fields, header and marks, as in `Entry`."""


def _demo(work: Path) -> Listed:
    made = work / "demo" / "simulated"
    return DEMO | {"path": str(made / "movie.tif"), "truth": str(made / "truth")}, DEMO_HEADER, {}


def _listed(rows: list[dict[str, Any]] | str, headers: Headers) -> Iterator[Listed]:
    """A movie for each position in each file that the rows, or their sheet, name."""
    rows = movies.read_sheet(Path(rows).expanduser()) if isinstance(rows, str) else rows
    for movie in [movie for row in rows for movie in movies.expanded(row)]:
        marks = {key: fingerprint(movie[key]) for key in movies.FILES if key in movie}
        for header in headers.of(movie, marks):
            yield movie | {"name": movie["name"] + header["suffix"]}, header, marks


def _by_folder(found: Iterable[Listed], config: dict[str, Any]) -> dict[str, Entry]:
    entries, named = {}, dict[str, dict[str, Any]]()
    for movie, header, marks in found:
        folder = movies.folder_name(movie["name"])
        # Letter case does not tell folders apart on every system.
        if (other := named.setdefault(folder.casefold(), movie)) is not movie:
            raise InputError(
                f"Two movies have the name `{folder}`: {other['path']} and {movie['path']}. Give each its own `name`."
            )
        sections = {name: section(name, config, movie) for name in STAGES}
        entries[folder] = Entry(movie, header, sections, marks)
    return entries


class Project:
    def __init__(
        self, config: dict[str, Any], results: Path | None = None, work: Path | None = None
    ) -> None:
        """`results` and `work` replace the config's, for a caller in another folder."""
        self.config = RunFields().model_dump(mode="json") | checked(config, CONFIG)
        self.results = results or Path(self.config["results"])
        self.work = work or Path(self.config["work"])
        self.is_demo = not self.config.get("movies")
        headers = Headers(self.work / "headers.json", version("project.headers"))
        found = [_demo(self.work)] if self.is_demo else _listed(self.config["movies"], headers)
        self.movies = _by_folder(found, self.config)
        self.models = Models(self.config, self.results / "models", self.movies.values())
        for folder, entry in self.movies.items():
            self.models.weights(entry.fields.get("model"))  # it must exist
            if not self.is_demo:
                self._protect_inputs(folder, entry)
        headers.save()

    def _protect_inputs(self, folder: str, entry: Entry) -> None:
        name = entry.fields["name"]
        files = [(key, entry.fields[key]) for key in movies.FILES if key in entry.fields]
        protect(name, files, [self.work / folder])
        # A movie's results may serve as labels, except for the model that makes them.
        files = [(key, path) for key, path in files if key != "labels"]
        files += [("labels", path) for path in self.models.labels(entry.fields.get("model"))]
        results = [self.results / folder / file for file in chain([SUMMARY], *OUTPUTS.values())]
        protect(name, files, [self.work / folder, *results])

    def recipe(self, folder: str) -> Path:
        """A file named by a hash of all that a movie's results depend on."""
        entry = self.movies[folder]
        fields = {key: value for key, value in entry.fields.items() if key != "group"}
        parts = [
            fields,
            entry.marks,
            entry.sections,
            self.models.param(fields.get("model")),
            version("pipeline.run", "evaluate.verdict"),
        ]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
        return self.results / ".recipes" / folder / digest

    def readable(self) -> list[str]:
        return [folder for folder, entry in self.movies.items() if "fault" not in entry.header]

    def faults(self) -> dict[str, str]:
        return {
            e.fields["name"]: e.header["fault"] for e in self.movies.values() if "fault" in e.header
        }

    def captions(self) -> list[dict[str, str]]:
        """Of the readable movies."""
        fields = {folder: self.movies[folder].fields for folder in self.readable()}
        return [
            {"folder": folder, "name": f["name"], "group": f.get("group", "")}
            for folder, f in fields.items()
        ]

    def about(self, folder: str) -> dict[str, Any]:
        """What made a movie's result, for its report."""
        entry = self.movies[folder]
        shown = {
            key: entry.fields[key]
            for key in ("name", "border", "masks", *READING)
            if key in entry.fields
        }
        return shown | {
            "model": self.models.param(entry.fields.get("model"))["path"],
            "parameters": entry.sections,
        }

    def closing_lines(self) -> Iterator[str]:
        """Each finished movie's counts and verdict. A remedy is given once."""
        remedies = set()
        for folder in self.readable():
            if (
                not (file := self.results / folder / SUMMARY).exists()
                or not self.recipe(folder).exists()
            ):
                continue
            summary = json.loads(file.read_bytes())
            counts = "{cells:,} cells, {tracks:,} tracks, {divisions:,} divisions".format_map(
                summary["counts"]
            )
            yield f"{self.movies[folder].fields['name']}: {counts}. Verdict: {summary['verdict']}."
            if summary["counts"]["frames"] > 1 and summary["counts"]["cells"]:
                yield "  Expect about {tracks:,.0f} wrong tracks and {divisions:,.0f} wrong divisions.".format_map(
                    summary["expected_wrong"]
                )
            for reason in summary["reasons"]:
                yield f"  {reason['reason']}" + f" {reason['remedy']}" * (
                    reason["remedy"] not in remedies
                )
                remedies.add(reason["remedy"])
            yield from (f"  {note}" for note in summary["assumed"])

    def targets(self) -> list[str]:
        outputs, files = self.config["outputs"], []
        for folder, entry in self.movies.items():
            if "fault" in entry.header:
                files.append(self.work / folder / "readable")
                continue
            files += [self.recipe(folder), self.results / folder / SUMMARY]
            wanted = [name for name in outputs if name != "scores" or "truth" in entry.fields]
            files += [self.results / folder / file for name in wanted for file in OUTPUTS[name]]
        pooled = {"tables": "tracks.csv", "report": "report.html"} if self.readable() else {}
        files += [self.results / file for name, file in pooled.items() if name in outputs]
        return list(map(str, files))
