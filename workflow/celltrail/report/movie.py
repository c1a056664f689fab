"""results/<movie>/report.html, and the summary from which all movies are compared."""

import hashlib
import json
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from celltrail import __version__, measure, store
from celltrail.corrections import COLUMNS, read_corrections
from celltrail.lineage import BEGINNINGS, FATES, Lineage
from celltrail.model import Model
from celltrail.params import Preprocess
from celltrail.paths import atomic
from celltrail.readers import Movie
from celltrail.report import review, verdict
from celltrail.report.film import film
from celltrail.report.page import listed, packed, write_page

LIBRARIES = ("torch", "numpy", "scipy", "numba", "zarr", "snakemake")


def _units(movie: Movie) -> dict[str, tuple[float, str]]:
    """For each kind of quantity: what to multiply pixels and frames by, and the unit's name."""
    length = (movie.pixel_size, "µm") if movie.pixel_size else (1.0, "px")
    time = (1.0, "frames")
    if interval := movie.frame_interval:
        time = next(
            (interval / s, name)
            for s, name in ((3600, "h"), (60, "min"), (1, "s"))
            if s == 1 or interval * movie.count > 3 * s
        )
    speed = (length[0] / time[0], f"{length[1]}/{time[1].replace('frames', 'frame')}")
    return {"time": time, "area": (length[0] ** 2, f"{length[1]}²"), "speed": speed}


def _median(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(np.median(values)) if len(values) else np.nan


def _methods(about: dict[str, Any], diameter: str, corrections: int) -> str:
    found = (
        "Cell outlines were made beforehand and linked"
        if "masks" in about
        else "Cells were segmented by clustering the pixel embeddings of a recurrent hourglass network (after Payer et al., MICCAI 2018) and tracked"
    )
    joint = about["parameters"]["lineage"]["method"] == "joint"
    return (
        f"{found} with celltrail {__version__} (model: {Path(about['model']).stem}; cell diameter {diameter}). "
        + (
            "Links and divisions were chosen jointly by integer programming, from overlap, motion, size, brightness, embedding similarity "
            f"and predicted signs of division, and gaps of up to {about['parameters']['lineage']['max_gap']} frames were bridged."
            if joint
            else "Cells were linked, and daughters assigned to mothers, by mask overlap."
        )
        + f" Cells wholly within {about.get('border')} px of the image's edge were excluded."
        * bool(about.get("border"))
        + f" {corrections} manual corrections were applied." * bool(corrections)
    )


def write(
    page: str,
    summary: str,
    lineage: Lineage,
    frames: store.Frames,
    movie: Movie,
    about: dict[str, Any],
    corrections: str | None,
) -> None:
    cells, units, tracks = lineage.cells, _units(movie), measure.track_table(lineage, movie)
    speed, area = (
        np.divide(*measure.steps(lineage)) * units["speed"][0],
        cells["area"] * units["area"][0],
    )
    cycles, divided = tracks["cycle_time"] * units["time"][0], tracks["fate"] == "divided"
    by_frame = [cells.rows(t) for t in lineage.frames]
    doubtful = int((lineage.decisions()["confidence"] < 0.5).sum())
    symptoms = verdict.symptoms(lineage, frames.geometry.diameter, "masks" in about)
    figures = {
        "Cells per frame": float(np.median([len(rows) for rows in by_frame])),
        "Tracks": len(divided),
        "Divisions": int(divided.sum()),
        f"Median cycle ({units['time'][1]})": listed(np.array([_median(cycles)]))[0],
        f"Median speed ({units['speed'][1]})": listed(np.array([_median(speed)]))[0],
        f"Median area ({units['area'][1]})": listed(np.array([_median(area)]))[0],
        "Tracks with a loose end (%)": round(100 * verdict.loose_share(lineage)),
    }
    series = {
        "time": (lineage.frames * units["time"][0]).round(4).tolist(),
        "count": [len(rows) for rows in by_frame],
        "divisions": np.cumsum(
            np.bincount(tracks["end"][divided] - lineage.frames[0], minlength=len(by_frame))
        ).tolist(),
        "speed": listed(np.array([_median(speed[rows]) for rows in by_frame])),
        "area": listed(np.array([_median(area[rows]) for rows in by_frame])),
    }
    shared = {
        "verdict": verdict.verdict(symptoms, doubtful),
        "symptoms": symptoms,
        "figures": figures,
        "series": series,
        "units": units,
    }
    with atomic(summary) as partial:
        partial.write_text(json.dumps(shared))

    lines = read_corrections(corrections) if corrections else []
    diameter = f"{frames.geometry.diameter:.0f} px, {frames.attributes['diameter_from'].replace('masks', 'from the masks')}"
    used = Model.load(about["model"]).complete(Preprocess(**about["parameters"]["preprocess"]))
    about = about | {"parameters": about["parameters"] | {"preprocess": asdict(used)}}
    pictures, doubts = film(lineage, frames, review.queue(lineage))
    coded = {
        name: (tracks[name][:, None] == np.array(words)).argmax(1)
        for name, words in (("began", BEGINNINGS), ("fate", FATES))
    }
    installed = {
        name: found.version for name in LIBRARIES for found in metadata.distributions(name=name)
    }
    data = (
        shared
        | pictures
        | {
            "key": hashlib.sha256(
                f"{about['name']}\n{Path(movie.where).resolve()}".encode()
            ).hexdigest()[:16],
            "box": [*movie.window.origin, *movie.shape],
            "diameter": frames.geometry.diameter,
            "notes": [f"Cell diameter: {diameter}.", *movie.notes],
            "tracks": {
                name: packed(column, "<i4")
                for name, column in (
                    {name: tracks[name] for name in ("parent", "root", "start", "end")} | coded
                ).items()
            },
            "beginnings": BEGINNINGS,
            "fates": FATES,
            "doubts": [
                dict(zip(doubts, row, strict=True))
                for row in zip(*(column.tolist() for column in doubts.values()), strict=True)
            ],
            "columns": COLUMNS,
            "corrections": [[line.action, *np.ravel(line.places).tolist()] for line in lines],
            "methods": _methods(about, diameter, len(lines) - len(lineage.problems)),
            "provenance": about
            | {key: Path(about[key]).name for key in ("model", "masks") if key in about}
            | {"versions": {"celltrail": __version__} | installed},
        }
    )

    write_page(
        page,
        "movie.html",
        about["name"],
        ["film.js", "viewer.js", "trees.js", "fixes.js", "review.js", "movie.js"],
        data,
    )
