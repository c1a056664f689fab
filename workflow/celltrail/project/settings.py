"""What a config, a movie and a model may say, as pydantic models."""

from dataclasses import fields
from functools import cache
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, Len, MinLen
from pydantic import Field, create_model

from celltrail.core.params import PRESETS, SECTIONS, STAGES
from celltrail.project.check import Settings

OUTPUTS = {
    "ctc": ["ctc"],
    "tables": ["cells.csv", "tracks.csv", "msd.csv", "frames.csv"],
    "ome_zarr": ["movie.ome.zarr"],
    "geff": ["tracks.geff"],
    "trackmate": ["trackmate.xml"],
    "scores": ["scores.json"],
    "report": ["report.html"],
    "figures": ["figures"],
    "pooled_cells": ["cells.csv"],
}
ON_REQUEST = ("figures", "pooled_cells")
Preset = Literal["default", "published"]
Count = Annotated[int, Ge(0)]
Folder = Annotated[str, Field(pattern="^[^{}]+$")]
PRESET = "`published` switches to the paper's method and network."


def _keys(section: Any) -> dict[str, Any]:
    return {field.name: (field.type, field.default) for field in fields(section)}


def _sections(names: Any) -> dict[str, Any]:
    return {name: (SECTION_MODELS[name], None) for name in names}


def _optional(description: str) -> Any:
    """A key that may be left out, and then has no value."""
    return Field(None, description=description)


SECTION_MODELS = {
    name: create_model(name, __base__=Settings, __doc__=section.__doc__, **_keys(section))
    for name, section in SECTIONS.items()
}


class MovieFields(Settings):
    name: Annotated[str, Len(1, 120)] = _optional(
        "Its folder under results/. By default, the file's name."
    )
    path: Annotated[str, MinLen(1)] = _optional(
        "A file, a folder of frames, or a pattern such as plate/*.tif."
    )
    group: str = _optional("Condition or treatment, for comparing movies.")
    replicate: str = _optional("Movies of one group with the same replicate count as one.")
    diameter: Annotated[float, Ge(3), Le(2000)] = _optional(
        "Pixels, of a disc with the median cell's area, or a ball with its volume. Measured if left out."
    )
    border: Count = _optional("Drop cells that lie wholly within this many pixels of the edge.")
    model: str = _optional("A name from `models`, a shipped model, or a weights file.")
    axes: Annotated[str, Field(pattern="^[TZCSYXtzcsyx]+$")] = _optional(
        "The file's axes, such as TCYX, where it does not say or is wrong."
    )
    channel: Count | str = _optional("To find cells in: a name, or a number from 0.")
    position: Count | str = _optional(
        "One position, by its name or from 0. By default each is a movie."
    )
    names: str = _optional(
        "How to read a folder's file names, such as {well}_s{site}_w{channel}_t{t}.tif."
    )
    pixel_size: Annotated[float, Gt(0)] = _optional("µm. Overrides the file's.")
    z: Literal["auto", "volume", "project"] = _optional(
        "Stacks are tracked in 3D or projected; auto decides by what they show."
    )
    z_step: Annotated[float, Gt(0)] = _optional("µm between slices. Overrides the file's.")
    frame_interval: Annotated[float, Gt(0)] = _optional("Seconds. Overrides the file's.")
    frames: Annotated[tuple[Count, ...], Len(2, 2)] = _optional(
        "[first, stop]: track from frame `first`, from 0, up to but not `stop`."
    )
    crop: Annotated[tuple[Count, ...], Len(4, 4)] = _optional(
        "[top, left, bottom, right]: track this box; bottom and right are not in it."
    )
    labels: str = _optional("Masks to train on.")
    truth: str = _optional(
        "Tracking truth in the challenge's layout, to train on and to score against."
    )
    masks: str = _optional("Outlines made elsewhere, to be linked as they are. They need no movie.")
    corrections: str = _optional(
        "A corrections file. It stays with the result, until this is `none`."
    )
    preset: Preset = _optional(PRESET)


class ModelFields(Settings):
    name: Annotated[str, Field(pattern=r"^\w[\w.+-]*$")] = Field(description="What movies call it.")
    movies: Annotated[tuple[str, ...], MinLen(1)]
    preset: Preset = _optional(PRESET)


class RunFields(Settings):
    preset: Preset = Field(default="default", description=PRESET)
    outputs: Annotated[tuple[Literal[*OUTPUTS], ...], MinLen(1)] = Field(  # type: ignore[valid-type]
        default=tuple(name for name in OUTPUTS if name not in ON_REQUEST),
        description=f"What to write. On request, also {' and '.join(ON_REQUEST)}.",
    )
    demo: Literal["flat", "volume"] = Field(
        default="flat", description="The kind of movie that is simulated if none is listed."
    )
    batch: Annotated[float, Ge(0)] = Field(
        default=200.0,
        description="Megapixels of small movies that share one job of Snakemake's; 0 shares none.",
    )
    results: Folder = Field(default="results", description="Folder for results.")
    work: Folder = Field(default="work", description="Folder for intermediates; safe to delete.")


# The command fills in `listed_in`: the movie's sheet, or nothing if it was typed.
MOVIE = create_model(
    "movie",
    __base__=MovieFields,
    listed_in=(str, None),
    columns=(dict[str, str], None),
    **_sections([*STAGES, "measure"]),
)
# A model's keys of `train` stand beside its name, not in a section.
MODEL = create_model(
    "model", __base__=ModelFields, **_sections(["network"]), **_keys(SECTIONS["train"])
)
_MOVIES = tuple[MOVIE, ...] | str  # type: ignore[valid-type]
CONFIG = create_model(
    "config",
    __base__=RunFields,
    movies=(_MOVIES, ()),
    models=(tuple[MODEL, ...], ()),  # type: ignore[valid-type]
    **_sections(SECTIONS),
)


def section(name: str, config: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A section's values for one movie or model: its own, over the config's, over the preset's,
    over the defaults."""
    preset = PRESETS[own.get("preset", config.get("preset", "default"))].get(name, {})
    return _defaults(name) | preset | config.get(name, {}) | own.get(name, {})


@cache
def _defaults(name: str) -> dict[str, Any]:
    return SECTION_MODELS[name]().model_dump(mode="json")
