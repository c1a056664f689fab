"""Check settings against the schema, and say plainly what is wrong."""

import datetime
import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from celltrail.config.schema import Schema
from celltrail.errors import InputError
from celltrail.params import PRESETS, SECTIONS
from celltrail.sheet import number, unknown

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
PLAIN_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text (put it in quotes)",
    "array": "a list",
    "object": "a section of keys and values",
    "null": "null",
}
BOUNDS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "more than"}


def _tidy(value: Any, schema: Schema, key: str) -> Any:
    """Values as the schema types them, where they were typed another way with one clear meaning:
    numbers as text (a sheet's cells, YAML's 1e-4), words in capitals, and keys with no value."""
    types = schema.get("type", [])
    if isinstance(value, Mapping):
        known = schema.get("properties", {})
        return {
            str(name): _tidy(inner, known.get(name, {}), name)
            for name, inner in value.items()
            if inner is not None or name not in known or "null" in known[name]["type"]
        }
    if isinstance(value, str) and "array" in types and "string" not in types:
        value = re.findall(r"[^\s,;:\[\]()]+", re.sub(r"(?<=\d)-(?=\d)", " ", value))
    if isinstance(value, list | tuple):
        return [_tidy(item, schema.get("items", {}), key) for item in value]
    if isinstance(value, PurePath | datetime.date) or (
        key == "group" and isinstance(value, int | float)
    ):
        value = str(value)
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, str):
        if "enum" in schema and "string" in types:
            return value.lower()
        if "boolean" in types:
            return TRUTHS.get(value.lower(), value)
        if {"number", "integer"} & set(types) and "string" not in types:
            try:
                value = number(value.strip())
            except ValueError as error:
                raise InputError(f"`{key}`: {error}.") from error
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"`{key}` must be a finite number, not {value}.")
    if isinstance(value, float) and "integer" in types and value.is_integer():
        return int(value)
    return float(value) if type(value) is int and "number" in types else value


def _explain(error: ValidationError, value: Any) -> str:
    place = []
    for step in error.absolute_path:
        value = value[step]
        named = isinstance(step, int) and isinstance(value, dict)
        place.append(
            f"[{value.get('name', value.get('path', int(step) + 1))}]"
            if named
            else f".{step}" * isinstance(step, str)
        )
    where, rule = "".join(place).lstrip("."), error.validator
    wanted: Any = error.validator_value
    schema: Any = error.schema
    if rule == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return f"Unknown key `{key}`{f' in {where}' if where else ''}. {unknown(key, schema['properties'])}"
    if rule == "required":
        return f"{where or 'A movie'} needs `{next(key for key in wanted if key not in value)}`."
    if rule == "type":
        return (
            f"`{where}` must be {' or '.join(PLAIN_TYPES[kind] for kind in wanted)}, not {value!r}."
        )
    if rule == "enum":
        return f"`{where}` cannot be `{value}`. {unknown(str(value), [str(word) for word in wanted if word])}"
    if rule in BOUNDS:
        return f"`{where}` must be {BOUNDS[str(rule)]} {wanted}, not {value:g}."
    return f"`{where}` cannot be {value!r}. {schema.get('description', error.message)}"


def checked(settings: Any, schema: Schema) -> Any:
    tidy = _tidy(settings, schema, "")
    for error in Draft202012Validator(schema).iter_errors(tidy):
        raise InputError(_explain(error, tidy))
    return tidy


def section(name: str, config: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A section's values for one movie or model: the defaults, then the preset, then what the
    config changes from the defaults, then its own. config.yaml spells out every default, so only
    a value that differs from its default can be meant to override the preset."""
    defaults = _tidy(asdict(SECTIONS[name]()), {}, name)
    changed = {key: value for key, value in config.get(name, {}).items() if value != defaults[key]}
    preset = PRESETS[own.get("preset", config.get("preset", "default"))].get(name, {})
    return defaults | preset | changed | own.get(name, {})
