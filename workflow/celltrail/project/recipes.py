"""The config that makes one result again. The viewer opens a result by it, and `celltrail update` runs it."""

import os
import re
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.network.model import shipped
from celltrail.project.movies import FILES
from celltrail.project.project import AS_BEFORE, Project
from celltrail.project.record import Record
from celltrail.project.settings import OUTPUTS

LABELS = "labels"
"""In a result's folder: the frames that the user has labelled in the viewer."""


def _with_paths(movie: dict[str, Any], change: Any) -> dict[str, Any]:
    files = [key for key in (*FILES, "model") if key in movie and movie[key] not in shipped()]
    return movie | {key: change(movie[key]) for key in files}


def recipe(project: Project, folder: str) -> dict[str, Any]:
    """Its paths start at the result's folder."""
    entry, base = project.movies[folder], (project.results / folder).resolve()
    left_out = ("corrections", "labels", "drawn", "preset", *["path"] * ("drawn" in entry.fields))
    movie = {key: value for key, value in entry.fields.items() if key not in left_out}
    movie |= {"position": entry.header["position"]} if entry.header["position"] else {}
    movie |= {"model": project.models.param(entry.model)["path"]} if "model" in movie else {}
    if project.is_demo and len(entry.header["shape"]) > 2:
        movie["z_step"] = entry.header["stacks"]["depth"]["z_step"] * movie["pixel_size"]
    movie = _with_paths(movie, lambda path: os.path.relpath(os.path.realpath(path), base))
    movie |= entry.sections | {"measure": entry.measure, "listed_in": AS_BEFORE}
    return {"movie": movie, "work": os.path.relpath(project.work.resolve(), base)}


def reopened(folder: Path, minutes: float | None = None) -> tuple[dict[str, Any], Path, Path]:
    """The config, its results folder and its work folder. With `minutes`, it first trains on the result's labels."""
    folder = folder.resolve()
    if not (stored := (record := Record(folder)).read("recipe")):
        raise InputError(
            f"{folder} is not one movie's result, or is of an earlier release. Run the movie again."
        )
    movie = _with_paths(stored["movie"], lambda path: os.path.normpath(folder / path))
    outputs = [name for name in OUTPUTS if record.read(name).get("paths")]
    outputs += ["pooled_cells"] * bool(Record(folder.parent).read("pooled_cells").get("paths"))
    config = {"movies": [movie], "outputs": outputs or ["tables"]}
    if minutes:
        name = "for_" + re.sub(r"[^\w.+-]", "_", folder.name)
        start = (
            {"start": movie["model"]}
            if Path(movie.get("model", name)).name.removesuffix(".safetensors") != name
            else {}
        )
        config["models"] = [{"name": name, "movies": [movie["name"]], "minutes": minutes} | start]
        movie |= {"labels": str(folder / LABELS), "model": name}
    return config, folder.parent, Path(os.path.normpath(folder / stored["work"]))
