"""The config's JSON Schema and config.yaml, both made from the parameter classes.

python -m celltrail.config.schema     writes them anew in a checkout
"""

import json
from dataclasses import fields
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from celltrail.params import PRESETS, SECTIONS
from celltrail.paths import bundled

Schema = dict[str, Any]
JSON_TYPES = {int: "integer", float: "number", bool: "boolean", str: "string", NoneType: "null"}
OUTPUTS = {
    "ctc": ["ctc"],
    "tables": ["cells.csv", "tracks.csv"],
    "ome_zarr": ["movie.ome.zarr"],
    "geff": ["tracks.geff"],
    "trackmate": ["trackmate.xml"],
    "scores": ["scores.json"],
    "report": ["report.html"],
}


def _of_type(kind: Any) -> Schema:
    if kind in JSON_TYPES:
        return {"type": [JSON_TYPES[kind]]}
    if get_origin(kind) is Literal:
        return {"type": [JSON_TYPES[type(get_args(kind)[0])]], "enum": list(get_args(kind))}
    if get_origin(kind) is tuple:
        return {"type": ["array"], "items": {"type": ["integer"], "minimum": 1}}
    optional = _of_type(get_args(kind)[0])
    return optional | {
        key: [*optional[key], none]
        for key, none in (("type", "null"), ("enum", None))
        if key in optional
    }


def _object(properties: Schema, **more: Any) -> Schema:
    return {"type": ["object"], "properties": properties, "additionalProperties": False, **more}


def _value(kind: Any, description: str, **limits: Any) -> Schema:
    return _of_type(kind) | {"description": description, **limits}


def _indices(count: int, description: str) -> Schema:
    return _value(
        tuple[int],
        description,
        minItems=count,
        maxItems=count,
        items={"type": ["integer"], "minimum": 0},
    )


SECTION_SCHEMAS = {
    name: _object(
        {field.name: _of_type(field.type) | dict(field.metadata) for field in fields(section)}
    )
    for name, section in SECTIONS.items()
}
PRESET = _value(str, "`published` switches to the paper's method and network.", enum=list(PRESETS))
MOVIE_FIELDS = {
    "name": _value(
        str, "Its folder under results/. By default, the file's name.", minLength=1, maxLength=120
    ),
    "path": _value(
        str, "A file, a folder of frames, or a pattern such as plate/*.tif.", minLength=1
    ),
    "group": _value(str, "Condition or treatment, for comparing movies."),
    "diameter": _value(
        float,
        "Pixels, of a disc with the median cell's area. Measured if left out.",
        minimum=3,
        maximum=2000,
    ),
    "border": _value(
        int, "Drop cells that lie wholly within this many pixels of the edge.", minimum=0
    ),
    "model": _value(str, "A name from `models`, a shipped model, or a weights file."),
    "axes": _value(
        str,
        "The file's axes, such as TCYX, where it does not say or is wrong.",
        pattern="^[TZCSYXtzcsyx]+$",
    ),
    "channel": {
        "type": ["integer", "string"],
        "description": "To find cells in: a name, or a number from 0.",
        "minimum": 0,
    },
    "position": _value(
        int, "One position of the file, from 0. By default each is a movie.", minimum=0
    ),
    "pixel_size": _value(float, "µm. Overrides the file's.", exclusiveMinimum=0),
    "frame_interval": _value(float, "Seconds. Overrides the file's.", exclusiveMinimum=0),
    "frames": _indices(2, "[first, stop]: track from frame `first`, from 0, up to but not `stop`."),
    "crop": _indices(
        4, "[top, left, bottom, right]: track this box; bottom and right are not in it."
    ),
    "labels": _value(str, "Masks to train on."),
    "truth": _value(
        str, "Tracking truth in the challenge's layout, to train on and to score against."
    ),
    "masks": _value(str, "Outlines made elsewhere, to be linked as they are."),
    "corrections": _value(str, "A corrections file, as the report's review makes it."),
    "preset": PRESET,
}
MOVIE_SECTIONS = {
    name: SECTION_SCHEMAS[name] for name in SECTIONS if name not in ("train", "network")
}
MOVIE = _object(MOVIE_FIELDS | MOVIE_SECTIONS, required=["path"])
MODEL = _object(
    {
        "name": _value(str, "What movies call it.", pattern=r"^\w[\w.+-]*$"),
        "movies": {"type": ["array"], "items": {"type": ["string"]}, "minItems": 1},
        "preset": PRESET,
        "network": SECTION_SCHEMAS["network"],
        **SECTION_SCHEMAS["train"]["properties"],
    },
    required=["name", "movies"],
)
TOP: Schema = {
    "preset": PRESET | {"default": "default"},
    "outputs": {
        "type": ["array"],
        "items": {"type": ["string"], "enum": list(OUTPUTS)},
        "minItems": 1,
        "description": "What to write for each movie.",
        "default": list(OUTPUTS),
    },
    "results": _value(str, "Folder for results.", pattern="^[^{}]+$", default="results"),
    "work": _value(
        str, "Folder for intermediates; safe to delete.", pattern="^[^{}]+$", default="work"
    ),
}
CONFIG = _object(
    {
        "movies": {"type": ["array", "string"], "items": MOVIE},
        "models": {"type": ["array"], "items": MODEL},
    }
    | TOP
    | SECTION_SCHEMAS
)


def config_text(movies: str = "[]") -> str:
    """config.yaml, with every default and its help."""
    lines = [
        "# A list of movies, or the path of a sheet with these columns. Empty runs the demo.",
        "#",
        "# movies:",
        "#   - name: day1",
        "#     path: data/day1.tif",
        "#",
        *(f"# {name + ':':16}{about['description']}" for name, about in MOVIE_FIELDS.items()),
        "# A movie may also have any stage's section, for itself alone: cluster: {bandwidth: 0.2}",
        f"movies: {movies}",
        "",
        "# Models to train, each when a movie asks for it: [{name: mine, movies: [day1], minutes: 10}]",
        "models: []",
    ]
    for name, about in TOP.items():
        lines += ["", f"# {about['description']}", f"{name}: {json.dumps(about['default'])}"]
    for name, section in SECTIONS.items():
        lines += ["", f"# {section.__doc__}", f"{name}:"]
        for field in fields(section):
            value = json.dumps(field.default).replace("1e-05", "0.00001")
            lines += [f"  # {field.metadata['description']}", f"  {field.name}: {value}"]
    return "\n".join(lines).replace('"', "") + "\n"


def generated() -> dict[str, str]:
    """Each generated file's text, by its path in a checkout."""
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schemas = {"config": CONFIG, "movies": MOVIE}
    texts = {
        f"workflow/schemas/{name}.schema.json": json.dumps(draft | s, indent=1, ensure_ascii=False)
        + "\n"
        for name, s in schemas.items()
    }
    return texts | {"config.yaml": config_text()}


if __name__ == "__main__":
    for path, text in generated().items():
        bundled(path).write_text(text, "utf-8")
