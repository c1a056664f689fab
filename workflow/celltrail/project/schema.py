"""config.yaml, and the schema from which Snakemake's catalog lists the parameters. Both are made
from the parameter classes; in a checkout, this writes them anew:

python -m celltrail.project.schema
"""

import json
from dataclasses import fields
from typing import Any

import yaml
from pydantic import ConfigDict, TypeAdapter

from celltrail.core.params import SECTIONS
from celltrail.io.paths import bundled
from celltrail.project.settings import MovieFields, RunFields


def _described(section: type) -> dict[str, Any]:
    """Each parameter's schema, with its docstring as the description."""
    adapter = TypeAdapter(list[section], config=ConfigDict(use_attribute_docstrings=True))  # type: ignore[valid-type]
    return adapter.json_schema()["$defs"][section.__name__]["properties"]


def config_text(movies: str = "[]") -> str:
    """config.yaml, with every default and its help."""
    lines = [
        "# A list of movies, or the path of a sheet with these columns. Empty runs the demo.",
        "#",
        "# movies:",
        "#   - name: day1",
        "#     path: data/day1.tif",
        "#",
        *(f"# {name + ':':16}{f.description}" for name, f in MovieFields.model_fields.items()),
        "# A movie may also have any stage's section, for itself alone: cluster: {bandwidth: 0.2}",
        "# And columns of your own, for the pooled tables: columns: {well: B2, dose: 10}",
        f"movies: {movies}",
        "",
        "# Models to train, each when a movie asks for it: [{name: mine, movies: [day1], minutes: 10}]",
        "models: []",
    ]
    for name, about in RunFields.model_fields.items():
        lines += ["", f"# {about.description}", f"{name}: {json.dumps(about.default)}"]
    lines += [
        "",
        "# The defaults follow. To set one, take away the # before it; it then wins over the preset.",
    ]
    for name, section in SECTIONS.items():
        lines += ["", f"# {section.__doc__}", f"{name}:"]
        described = _described(section)
        for field in fields(section):
            value = json.dumps(field.default).replace("1e-05", "0.00001")
            lines += [f"  ## {described[field.name]['description']}", f"  # {field.name}: {value}"]
    return "\n".join(lines).replace('"', "") + "\n"


def _catalog_schema() -> dict[str, Any]:
    def brief(properties: dict[str, Any]) -> dict[str, Any]:
        kept = ("type", "description", "default")
        return {
            name: {
                key: value
                for key, value in (about.get("anyOf", [{}])[0] | about).items()
                if key in kept
            }
            for name, about in properties.items()
        }

    properties = {"movies": {"description": "A list of movies, or the path of a sheet of them."}}
    properties |= {"models": {"description": "A list of models to train."}}
    properties |= brief(RunFields.model_json_schema()["properties"])
    sections = {
        name: {"type": "object", "properties": brief(_described(s))} for name, s in SECTIONS.items()
    }
    draft = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": draft, "type": "object", "properties": properties | sections}


def generated() -> dict[str, str]:
    """Each generated file's text, by its path in a checkout."""
    schema = yaml.safe_dump(_catalog_schema(), sort_keys=False, default_flow_style=None, width=200)
    return {"workflow/schemas/config.schema.yaml": schema, "config.yaml": config_text()}


if __name__ == "__main__":
    for path, text in generated().items():
        bundled(path).write_text(text, "utf-8")
