"""What each job is given, and whether what it once made is stale. That is decided here alone.

A task's key is a hash of its settings, its files' marks, its code, and the keys of the tasks that it
follows. No path is part of it. A store holds the key that it was made with, and a result's is in the
folder's record, which outlives work/.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from celltrail import __version__
from celltrail.core.params import STAGES
from celltrail.project.entry import READING, Entry
from celltrail.project.fingerprint import hashed
from celltrail.project.folders import Former
from celltrail.project.jobs import DIGESTS, KEY
from celltrail.project.movies import FILES
from celltrail.project.project import DEMOS, POOLED, SUMMARY, Project
from celltrail.project.recipes import recipe
from celltrail.project.record import Record
from celltrail.project.settings import OUTPUTS, MovieFields
from celltrail.project.versions import stage_version, version

Task = dict[str, Any]
STORES: dict[str, tuple[str, ...]] = {
    "preprocess": ("source", "diameter", "masks", "model", "networked"),
    "tile": (),
    "embed": ("source", "model"),
    "cluster": (),
    "merge": ("masks", "source_of_masks", "networked"),
    "propagate": (),
    "lineage": ("model", "border", "corrections", "signature"),
    "second_look": ("source", "model"),
    "measure": ("source", "units", "measure"),
}
"""The tasks that write into work/, and what each is given beside its section."""
RESULTS: dict[str, tuple[list[str], tuple[str, ...], tuple[str, ...]]] = {
    "summary": ([SUMMARY], ("source", "units", "model"), ("evaluate.verdict",)),
    "ctc": (OUTPUTS["ctc"], (), ("exports.ctc",)),
    "tables": ([*OUTPUTS["tables"], DIGESTS["tables"]], (), ("exports.tables",)),
    "ome_zarr": (OUTPUTS["ome_zarr"], ("source", "units"), ("exports.ome_zarr",)),
    "geff": (OUTPUTS["geff"], ("source", "units", "image"), ("exports.geff",)),
    "trackmate": (
        [*OUTPUTS["trackmate"], "trackmate.tif"],
        ("source", "units", "place"),
        ("exports.trackmate",),
    ),
    "scores": (OUTPUTS["scores"], ("truth",), ("evaluate.scores",)),
    "report": (
        [*OUTPUTS["report"], DIGESTS["report"]],
        ("source", "units", "about", "corrections"),
        ("report.movie",),
    ),
    "figures": (
        [*OUTPUTS["figures"], DIGESTS["figures"]],
        ("source", "units"),
        ("report.figures",),
    ),
    **{
        f"picture-{stage}": ([f"stages/{stage}.png"], ("source",), ("report.pictures",))
        for stage in STAGES
    },
}
"""The tasks that make up a movie's result: their files, what they are given, and their code."""
AIDS: dict[str, tuple[list[str], tuple[str, ...], tuple[str, ...]]] = {
    "drafts": (["drafts/frames.txt"], ("source",), ("training.drafts",)),
    "tune": (
        ["tuned.yaml"],
        ("sections", "model", "border", "truth", "masks", "source", "networked"),
        ("evaluate.tune", "pipeline.run"),
    ),
}
"""Likewise, for what is no part of the result, and may be made with other settings."""
PUBLISHED = RESULTS | AIDS
POOLING = {
    "pool": ("exports.pooled", "measure.compare"),
    "overview": ("report.overview",),
    "group_figures": ("report.figures",),
    "pooled_cells": ("exports.pooled",),
}
NEEDS = {
    "preprocess": (),
    "tile": ("preprocess",),
    "embed": ("preprocess", "tile"),
    "cluster": ("preprocess", "embed"),
    "merge": ("preprocess", "tile", "cluster"),
    "propagate": ("preprocess", "tile", "merge"),
    "lineage": ("preprocess", "propagate"),
    "second_look": ("preprocess", "tile"),  # so that it does not take a core ahead of `embed`
    "summary": ("preprocess", "lineage", "second_look"),
    "tables": ("measure",),
    "scores": ("preprocess", "lineage"),
    "report": ("preprocess", "lineage", "measure", "summary"),
    "figures": ("lineage", "measure"),
    "tune": ("preprocess", "tile", "embed"),
    **{f"picture-{stage}": ("preprocess", stage) for stage in STAGES},
}
"""The tasks whose outputs a movie's task reads. The others read `lineage`."""


def _placeless(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_placeless, value))
    if isinstance(value, dict):
        return {key: _placeless(inner) for key, inner in value.items() if key != "path"}
    return value


class Tasks:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.key = cache(self._key)
        self.corrections = cache(lambda folder: self.former(folder).corrections())

    def former(self, folder: str) -> Former:
        return Former(self.project.results / folder, self.project.movies[folder])

    def _given(self, what: str, folder: str) -> Any:
        entry, outputs = self.project.movies[folder], self.project.config["outputs"]
        ways: dict[str, Callable[[], Any]] = {
            "model": lambda: self.project.models.param(entry.model),
            "corrections": lambda: self.corrections(folder),
            "border": lambda: entry.fields.get("border", 0),
            "signature": lambda: entry.header["signature"],
            "diameter": lambda: entry.fields.get("diameter"),
            # Only a job that reads masks needs the movie, to number and crop them.
            "source_of_masks": lambda: entry.file("masks") and entry.source,
            "image": lambda: "ome_zarr" in outputs or "geff" not in outputs,
            "place": lambda: os.path.realpath(entry.fields["path"]),
            "about": lambda: self._about(entry),
        }
        if what in ways:
            return ways[what]()
        return entry.file(what) if what in FILES else getattr(entry, what)

    def _about(self, entry: Entry) -> dict[str, Any]:
        shown = {
            key: entry.fields[key] for key in ("name", "border", *READING) if key in entry.fields
        }
        files = {
            "model": self.project.models.param(entry.model),
            "masks": entry.file("masks"),
        }
        return (
            shown
            | {key: file for key, file in files.items() if file}
            | {
                "parameters": entry.sections | {"measure": entry.measure},
                "overview": self.project.pooled["overview"][0].name,
            }
        )

    def _inputs(self, name: str, folder: str) -> Task:
        if name == "demo":
            return DEMOS[self.project.config["demo"]] | {
                "code": version("training.simulate.export")
            }
        if name in POOLED:
            return self._pooled(name)
        entry = self.project.movies[folder]
        given: tuple[str, ...]
        task: Task
        if name == "measure":
            given, task = STORES[name], {"code": version("measure.tables", "io.store")}
        elif name in STORES:
            sections = {name: entry.sections[name]} if name in STAGES else entry.outlining
            given, task = STORES[name], {"sections": sections, "code": stage_version(name)}
        else:
            _, given, code = PUBLISHED[name]
            task = {"code": version(*code)}
        return task | {what.removesuffix("_of_masks"): self._given(what, folder) for what in given}

    def _pooled(self, name: str) -> Task:
        project, output, movies = self.project, POOLED[name][0], []
        for caption in project.captions:
            folder, record = caption["folder"], Record(project.results / caption["folder"])
            own = folder in project.movies
            marks = [
                self.key(part, folder) if own else record.key(part) for part in (output, "summary")
            ]
            if all(marks) and (own or (record.folder / DIGESTS[output]).exists()):
                columns = {
                    key: caption[key] for key in ["replicate"] if key in caption
                } | caption.get("columns", {})
                shown = {key: caption[key] for key in ("folder", "name", "group")}
                movies.append(
                    shown | {"columns": columns, "path": str(record.folder), "marks": marks}
                )
        files = [path.name for path in project.pooled[name]]
        task = {
            "movies": movies,
            "faults": project.faults(),
            "paths": files,
            "digest": DIGESTS[output],
        }
        return task | {"code": version(*POOLING[name])}

    def needs(self, name: str, folder: str) -> list[str]:
        skips = name in ("merge", "tune") and not self.project.movies[folder].networked
        return [
            n for n in NEEDS.get(name, ["lineage"]) if not (skips and n in ("embed", "cluster"))
        ]

    def _key(self, name: str, folder: str = "") -> str:
        before = self.needs(name, folder) if folder else []
        return hashed(
            _placeless(self._inputs(name, folder)), [self.key(task, folder) for task in before]
        )

    def settings(self, folder: str) -> dict[str, Any]:
        """What makes a movie's result, by the names that the user knows."""
        entry = self.project.movies[folder]
        own = {key: entry.fields[key] for key in MovieFields.model_fields if key in entry.fields}
        own = {
            key: value
            for key, value in own.items()
            if key not in ("name", "group", "replicate", "labels", "corrections")
        }
        own |= {key: Path(own[key]).name for key in (*FILES, "model") if key in own}
        if corrections := self.corrections(folder):
            own["corrections"] = f"file {corrections['mark'][:8]}"
        return own | {
            f"{stage}.{key}": v
            for stage, values in (entry.sections | {"measure": entry.measure}).items()
            for key, v in values.items()
        }

    def of(self, name: str, folder: str = "") -> Task:
        """All that a job needs. One that writes a result also gets what it takes to clear the stale ones away."""
        task = self._inputs(name, folder) | {"name": name, "key": self.key(name, folder)}
        if name in POOLED:
            return task | {"folder": str(self.project.results)}
        task |= {"work": str(self.project.work / folder)}
        if name in PUBLISHED:
            task |= {"folder": str(self.project.results / folder), "paths": PUBLISHED[name][0]}
        if name in RESULTS:
            task["result"] = {
                "keys": {other: self.key(other, folder) for other in RESULTS},
                "pooled": {other: self.key(other, "") for other in POOLED},
                "made": {"celltrail": __version__, "settings": self.settings(folder)},
                "corrections": self.corrections(folder),
                "take_off": "corrections" in self.project.movies[folder].fields
                and not self.corrections(folder),
                "recipe": recipe(self.project, folder),
            }
        return task

    def awaits_model(self, folder: str) -> bool:
        """Whether the movie's model is yet to be trained; with no folder, any movie's."""
        models, movies = self.project.models, self.project.movies
        names = {movies[each].model for each in ([folder] if folder else self.project.compared)}
        return any(map(models.is_stale, names & set(models.trained)))

    def is_stale(self, name: str, folder: str = "", store: Path | None = None) -> bool:
        """Of a task's `store`, or else of its files among the results."""
        if self.project.models.trained and self.awaits_model(folder):
            return True  # see `void`
        if store is None:
            return Record(self.project.results / folder).key(name) != self.key(name, folder)
        try:
            return (store / KEY).read_text() != self.key(name, folder)
        except OSError:
            return True

    def void(self, model: str) -> None:
        """Before it is trained. One that was only deleted keeps its key, but may not come out the
        same again; so what was made with it must stay stale if the run stops."""
        project = self.project
        folders = [folder for folder in project.readable() if project.movies[folder].model == model]
        for folder in folders:
            Record(project.results / folder).void(PUBLISHED)
            for stores in ("*.zarr", "*/*.zarr"):
                for key in (project.work / folder).glob(f"{stores}/{KEY}"):
                    key.unlink()
        Record(project.results).void(POOLED if folders else [])
