"""results/<movie>/report.html, and the figures by which all movies are compared."""

import hashlib
import json
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from celltrail import __version__
from celltrail.core.frames import Frames
from celltrail.core.lineage import BEGINNINGS, FATES, Lineage
from celltrail.core.params import PreprocessParams
from celltrail.core.table import Table
from celltrail.evaluate.signs import loose_share
from celltrail.evaluate.verdict import HEADLINES
from celltrail.io.corrections import columns, read_corrections
from celltrail.io.paths import atomic
from celltrail.io.readers.movie import Movie
from celltrail.measure.tables import steps, track_table
from celltrail.network.model import Model
from celltrail.report import review
from celltrail.report.film import film
from celltrail.report.page import listed, packed, write_page

LIBRARIES = ("torch", "numpy", "scipy", "numba", "zarr", "snakemake")
SCRIPTS = ["film.js", "viewer.js", "trees.js", "fixes.js", "review.js", "movie.js"]


def _units(movie: Movie) -> dict[str, tuple[float, str]]:
    """For each kind of quantity: what to multiply pixels and seconds, or else frames, by, and the unit's name."""
    length = (movie.pixel_size, "µm") if movie.pixel_size else (1.0, "px")
    time = (1.0, "frames")
    if interval := movie.frame_interval:
        time = next(
            (1 / s, name)
            for s, name in ((3600, "h"), (60, "min"), (1, "s"))
            if s == 1 or interval * movie.count > 3 * s
        )
    speed = (length[0] / time[0], f"{length[1]}/{time[1].replace('frames', 'frame')}")
    axes = len(movie.shape)
    size = (length[0] ** axes * movie.spacing[0], length[1] + "²³"[axes - 2])
    return {"time": time, "area": size, "speed": speed}


def _median(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(np.median(values)) if len(values) else np.nan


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


def _figures(
    lineage: Lineage, tracks: Table, movie: Movie, summary: dict[str, Any]
) -> dict[str, Any]:
    """What the movie's page and the page of all movies both show."""
    cells, units = lineage.cells, _units(movie)
    speed = np.divide(*steps(lineage, movie.times)) * units["speed"][0]
    area = cells["area"] * units["area"][0]
    cycles, divided = (
        tracks.get("cycle_time_s", tracks["cycle_time"]) * units["time"][0],
        tracks["fate"] == "divided",
    )
    clock = lineage.frames if movie.times is None else movie.times[lineage.frames]
    by_frame = [cells.rows(t) for t in lineage.frames]
    size = "volume" if movie.depth.is_volume else "area"
    figures = {
        "Cells per frame": float(np.median([len(rows) for rows in by_frame])),
        "Tracks": len(divided),
        "Divisions": int(divided.sum()),
        f"Median cycle ({units['time'][1]})": listed(np.array([_median(cycles)]))[0],
        f"Median speed ({units['speed'][1]})": listed(np.array([_median(speed)]))[0],
        f"Median {size} ({units['area'][1]})": listed(np.array([_median(area)]))[0],
        **{
            f"Wrong {name}, expected": round(count)
            for name, count in summary["expected_wrong"].items()
        },
        "Tracks with a loose end (%)": round(100 * loose_share(lineage)),
    }
    series = {
        "time": (clock * units["time"][0]).round(4).tolist(),
        "count": [len(rows) for rows in by_frame],
        "divisions": np.cumsum(
            np.bincount(tracks["end"][divided] - lineage.frames[0], minlength=len(by_frame))
        ).tolist(),
        "speed": listed(np.array([_median(speed[rows]) for rows in by_frame])),
        "area": listed(np.array([_median(area[rows]) for rows in by_frame])),
    }
    return {
        "verdict": summary["verdict"],
        "headline": HEADLINES[summary["verdict"]],
        "reasons": summary["reasons"],
        "figures": figures,
        "series": series,
        "units": units,
        "size": size,
    }


def _packed_tracks(tracks: Table) -> dict[str, Any]:
    """How each began and ended is a place in `BEGINNINGS` and `FATES`."""
    columns = {name: tracks[name] for name in ("parent", "root", "start", "end")}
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
    figures: Path,
    summary: dict[str, Any],
    lineage: Lineage,
    frames: Frames,
    movie: Movie,
    about: dict[str, Any],
    corrections: str | None,
) -> None:
    tracks, pixels = track_table(lineage, movie), frames.geometry.diameter
    shared = _figures(lineage, tracks, movie, summary)
    with atomic(figures) as partial:
        partial.write_text(json.dumps(shared))

    lines = read_corrections(corrections) if corrections else []
    origin = frames.diameter_from.replace("masks", "from the masks")
    diameter = f"{pixels:.0f} px, {origin}"
    identity = f"{about['name']}\n{Path(movie.where).resolve()}\n{movie.source.name}"
    pictures, doubts = film(lineage, frames, review.queue(lineage))
    doubt_rows = zip(*(column.tolist() for column in doubts.values()), strict=True)
    data = {
        **shared,
        **pictures,
        "key": hashlib.sha256(identity.encode()).hexdigest()[:16],
        "first": movie.window.first,
        "box": [*movie.window.origin[-2:], *movie.shape[-2:]],
        "diameter": pixels,
        "notes": [f"Cell diameter: {diameter}."],
        "assumed": summary["assumed"],
        "tracks": _packed_tracks(tracks),
        "beginnings": BEGINNINGS,
        "fates": FATES,
        "doubts": [dict(zip(doubts, row, strict=True)) for row in doubt_rows],
        "columns": columns(len(movie.shape)),
        "corrections": [[line.action, *np.ravel(line.places).tolist()] for line in lines],
        "methods": _methods(about, diameter, len(lines) - len(lineage.problems)),
        "provenance": _provenance(about),
    }
    write_page(page, "movie.html", about["name"], SCRIPTS, data)
