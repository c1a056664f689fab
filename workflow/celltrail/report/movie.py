"""results/<movie>/report.html."""

from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from celltrail import __version__
from celltrail.core.corrections import ACTIONS
from celltrail.core.frames import Frames
from celltrail.core.lineage import BEGINNINGS, FATES, Lineage
from celltrail.core.params import PreprocessParams
from celltrail.core.table import Table
from celltrail.evaluate.verdict import HEADLINES
from celltrail.io.corrections import as_rows, movie_label, read_corrections
from celltrail.io.readers.movie import Movie
from celltrail.measure.digest import Measured, preferred, quantities, rounded
from celltrail.network.model import Model
from celltrail.report import review
from celltrail.report.film import film, other_channels
from celltrail.report.forest import Forest
from celltrail.report.movie_plots import movie_plots
from celltrail.report.page import packed, write_page
from celltrail.report.plots import for_page

LIBRARIES = ("onnxruntime", "torch", "numpy", "numba", "zarr")
SCRIPTS = ["film.js", "viewer.js", "trees.js", "fixes.js", "strip.js", "review.js", "movie.js"]


def _methods(about: dict[str, Any], diameter: str, corrections: int) -> str:
    found = (
        "Cell outlines were made beforehand and linked"
        if "masks" in about
        else "Cells were segmented by clustering the pixel embeddings of an hourglass network (after Payer et al., MICCAI 2018) and tracked"
    )
    joint = about["parameters"]["lineage"]["method"] == "joint"
    return (
        f"{found} with celltrail {__version__} (model: {Path(about['model']['path']).stem}; cell diameter {diameter}). "
        + (
            "Links and divisions were scored by a learned model, adapted to the movie, and chosen jointly by belief propagation; "
            f"gaps of up to {about['parameters']['lineage']['max_gap']} frames were bridged."
            if joint
            else "Cells were linked, and daughters assigned to mothers, by mask overlap."
        )
        + f" Cells wholly within {about.get('border')} px of the image's edge were excluded."
        * bool(about.get("border"))
        + f" {corrections} manual corrections were applied." * bool(corrections)
    )


def _figures(digest: dict[str, Any], summary: dict[str, Any]) -> dict[str, float]:
    known = {name for name, value in digest["numbers"].items() if value is not None}
    shown = preferred(quantities(digest["channels"]), known)
    figures = {quantity.title: digest["numbers"][name] for name, quantity in shown.items()}
    return figures | {
        f"Wrong {name}, expected": round(n) for name, n in summary["expected_wrong"].items()
    }


def _size(movie: Movie) -> dict[str, Any]:
    """What a cell's size is called, its unit, and how many of those a pixel is."""
    axes, size = len(movie.shape), movie.pixel_size
    unit = ("µm²", "µm³")[axes - 2] if size else ("px²", "voxels")[axes - 2]
    factor = size**axes * movie.spacing[0] if size else 1
    return {"name": ("area", "volume")[axes - 2], "unit": unit, "factor": factor}


def _packed_tracks(tracks: Table) -> dict[str, Any]:
    """How each began and ended is a place in `BEGINNINGS` and `FATES`."""
    columns = {name: tracks[name] for name in ("number", "parent", "root", "start", "end")}
    for name, words in (("began", BEGINNINGS), ("fate", FATES)):
        columns[name] = (tracks[name][:, None] == np.array(words)).argmax(1)
    return {name: packed(column, "<i4") for name, column in columns.items()}


def _provenance(about: dict[str, Any]) -> dict[str, Any]:
    """With the values that the model supplied, the libraries' versions, and no folders."""
    used = Model.load(about["model"]["path"]).complete(
        PreprocessParams(**about["parameters"]["preprocess"])
    )
    installed = {
        name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)
    }
    names: dict[str, str] = {
        key: Path(about[key]["path"]).name for key in ("model", "masks") if key in about
    }
    return {
        **about,
        **names,
        "parameters": about["parameters"] | {"preprocess": asdict(used)},
        "versions": {"celltrail": __version__} | installed,
    }


def write(
    page: Path,
    measured: Measured,
    digest: dict[str, Any],
    summary: dict[str, Any],
    lineage: Lineage,
    frames: Frames,
    movie: Movie,
    about: dict[str, Any],
    corrections: dict[str, str] | None,
) -> None:
    tracks, pixels = measured.tracks, frames.geometry.diameter
    lines = read_corrections(corrections["path"]) if corrections else []
    origin = frames.diameter_from.replace("masks", "from the masks")
    diameter = f"{pixels:.0f} px, {origin}"
    label, pictures = (
        movie_label(about["name"], movie.signature),
        film(lineage, frames, review.queue(lineage)),
    )
    header, *applied = as_rows(lines, len(movie.shape), label)
    data = {
        "verdict": summary["verdict"],
        "headline": HEADLINES[summary["verdict"]],
        "reasons": summary["reasons"],
        "figures": _figures(digest, summary),
        "times": rounded(measured.clock()[lineage.frames]),
        "time_unit": "h" if digest["timed"] else "frames",
        "size": _size(movie),
        "plots": for_page(movie_plots(measured, digest)),
        "forest": for_page(Forest.of(measured, digest)),
        "channels": other_channels(movie, list(pictures["images"]), pixels),
        "overview": about.pop("overview"),
        **pictures,
        "key": label,
        "round": corrections["mark"] if corrections else "",
        "first": movie.window.first,
        "box": [*movie.window.origin[-2:], *movie.shape[-2:]],
        "diameter": pixels,
        "notes": [
            f"Cell diameter: {diameter}.",
            f"{measured.included.sum()} of {len(measured.included)} tracks enter the figures and plots.",
        ],
        "assumed": summary["assumed"],
        "tracks": _packed_tracks(tracks),
        "beginnings": BEGINNINGS,
        "fates": FATES,
        "columns": header,
        "corrections": applied,
        "actions": {name: action._asdict() for name, action in ACTIONS.items() if action.key},
        "keys": review.KEYS,
        "questions": review.QUESTIONS,
        "methods": _methods(about, diameter, len(lines) - len(lineage.problems)),
        "provenance": _provenance(about),
    }
    write_page(page, "movie.html", about["name"], SCRIPTS, data)
