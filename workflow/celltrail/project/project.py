"""A checked config: its movies and models, and where their results go."""

import os
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.core.params import STAGES
from celltrail.io.paths import protect
from celltrail.io.readers.remembered import remembering
from celltrail.project import movies
from celltrail.project.check import checked
from celltrail.project.entry import Entry
from celltrail.project.fingerprint import fingerprint
from celltrail.project.folders import by_folder, pooled_name
from celltrail.project.headers import UNKNOWN, Headers
from celltrail.project.models import Models
from celltrail.project.record import Record
from celltrail.project.settings import CONFIG, OUTPUTS, RunFields, section
from celltrail.project.versions import version

SUMMARY = "summary.json"
POOLED = {
    "pool": ("tables", ["tracks.csv", "movies.csv", "comparisons.csv"]),
    "overview": ("report", ["report.html"]),
    "group_figures": ("figures", ["figures"]),
    "pooled_cells": ("tables", ["cells.parquet"]),
}
"""The tasks for all movies: the output of each movie that they gather, and their files."""
DEMO = {"name": "demo", "group": "simulated", "pixel_size": 0.65, "frame_interval": 1200.0}
DEMOS: dict[str, dict[str, Any]] = {
    "flat": {"count": 48, "shape": [400, 560]},
    "volume": {
        "count": 30,
        "shape": [44, 176, 176],
        "stacks": {"depth": {"is_volume": True, "z_step": 3.0, "note": "Tracked in 3D."}},
    },
}
"""What their headers would say."""
SIMULATED = ".simulated"
"""In work/: the demo's movie and truth."""
IN_CONFIG, IN_DEMO = "config", "demo"
AS_BEFORE = "as before"
"""In place of the sheet that a movie was listed in."""


class Project:
    def __init__(
        self, config: dict[str, Any], results: Path | None = None, work: Path | None = None
    ) -> None:
        """`results` and `work` replace the config's, for a caller in another folder."""
        self.config = RunFields().model_dump(mode="json") | checked(config, CONFIG)
        self.results = results or Path(self.config["results"])
        self.work = work or Path(self.config["work"])
        self.is_demo = not self.config.get("movies")
        headers = Headers(self.work, version("project.headers"))
        with remembering():
            entries = [(self._demo(), False)] if self.is_demo else list(self._listed(headers))
        self.movies = by_folder(entries, self.results)
        self.models = Models(self.config, self.results / "models", self.movies.values(), headers)
        for folder, entry in self.movies.items():
            self.models.weights(entry.model)  # it must exist
            self._protect_inputs(folder, entry)
        headers.save()

    def _entry(self, movie: dict[str, Any], header: dict[str, Any], marks: dict[str, str]) -> Entry:
        sections = {name: section(name, self.config, movie) for name in STAGES}
        return Entry(movie, header, sections, marks, section("measure", self.config, movie))

    def _demo(self) -> Entry:
        made, mark = self.work / SIMULATED, version("training.simulate.export")
        files = {"path": str(made / "movie.tif"), "truth": str(made / "truth")}
        header = (
            UNKNOWN
            | DEMOS[self.config["demo"]]
            | {"mark": mark + self.config["demo"], "sample": IN_DEMO}
        )
        return self._entry(DEMO | files | {"listed_in": IN_DEMO}, header, {})

    def _listed(self, headers: Headers) -> Iterator[tuple[Entry, bool]]:
        """A movie for each position in each file that the config, or its sheet, names; and whether
        the command may choose its name."""
        rows = self.config["movies"]
        rows = movies.read_sheet(Path(rows).expanduser()) if isinstance(rows, str) else rows
        matches = [list(movies.expanded(row, headers.holds_frames)) for row in rows]
        paths = {os.path.realpath(movie["path"]) for movie in chain(*matches)}
        mark = cache(fingerprint)  # the rows of a plate's wells share one path
        for row, matched in zip(rows, matches, strict=True):
            found = []
            for movie in matched:
                marks = {key: mark(movie[key]) for key in movies.files_of(movie)}
                for header in headers.of(movie, marks):
                    begins = (header.get("files") or [None])[0]
                    if begins in paths and begins != os.path.realpath(movie["path"]):
                        continue  # this file only continues another
                    suffix = f"_{header['position']}" * (
                        header["others"] and "position" not in movie
                    )
                    found.append(
                        self._entry(movie | {"name": movie["name"] + suffix}, header, marks)
                    )
            own = [key for key in movies.files_of(row) if key != "path"]
            own = [key for key in own if key != "masks" or ("path" in row and len(matched) > 1)]
            if len(found) > 1 and own:
                raise InputError(
                    f"`{own[0]}` belongs to one movie, and {row.get('path') or row['masks']} is {len(found)}. "
                    "Choose one with `position`, or give each a row in a sheet."
                )
            yield from ((entry, "listed_in" in row and "name" not in row) for entry in found)

    def _protect_inputs(self, folder: str, entry: Entry) -> None:
        name = entry.fields["name"]
        files = [(key, entry.fields[key]) for key in movies.files_of(entry.fields)]
        protect(name, files, [self.work / folder])
        # A movie's results may serve as labels, except for the model that makes them.
        files = [(key, path) for key, path in files if key != "labels"]
        files += [("labels", path) for path in self.models.labels(entry.model)]
        results = [self.results / folder / file for file in chain([SUMMARY], *OUTPUTS.values())]
        protect(name, files, [self.work / folder, *results])

    def readable(self) -> list[str]:
        return [folder for folder, entry in self.movies.items() if "fault" not in entry.header]

    def faults(self) -> dict[str, str]:
        return {
            e.fields["name"]: e.header["fault"] for e in self.movies.values() if "fault" in e.header
        }

    @cached_property
    def compared(self) -> list[str]:
        return [folder for folder in self.readable() if not self.movies[folder].is_trial]

    @cached_property
    def captions(self) -> list[dict[str, Any]]:
        """Of the movies to compare: those of earlier runs into this folder, and then these. A movie
        that was taken out of its sheet or config is left out."""
        own = [
            {"folder": folder, "group": "", "listed_in": IN_CONFIG}
            | {
                key: value
                for key, value in self.movies[folder].fields.items()
                if key in ("name", "group", "replicate", "columns", "listed_in")
            }
            for folder in self.compared
        ]
        before = Record(self.results).read("movies")
        if any(entry.fields.get("listed_in") == AS_BEFORE for entry in self.movies.values()):
            return before or own
        lists = {IN_DEMO, *(e.fields.get("listed_in", IN_CONFIG) for e in self.movies.values())}
        earlier = [
            caption
            for caption in before
            if caption["folder"] not in self.movies and caption["listed_in"] not in lists - {""}
        ]
        return earlier + own

    @cached_property
    def pooled(self) -> dict[str, list[Path]]:
        return {
            name: [self.results / pooled_name(self.results, name, file) for file in files]
            for name, (_, files) in POOLED.items()
        }
