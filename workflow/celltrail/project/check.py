"""Take settings as people type them, check them, and say plainly what is wrong."""

import datetime
import math
import re
from collections.abc import Mapping
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from celltrail.core.errors import InputError
from celltrail.io.sheet import number, unknown

TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
PLAIN_TYPES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text (put it in quotes)",
    tuple: "a list",
    dict: "a section of keys and values",
    NoneType: "null",
}
BOUNDS = {"ge": "at least", "le": "at most", "gt": "more than"}


def _alternatives(annotation: Any) -> list[Any]:
    """The types in a union, without their constraints."""
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [kind for part in get_args(annotation) for kind in _alternatives(part)]
    return [annotation]


def _plain_type(kind: Any) -> type:
    if get_origin(kind) is Literal:
        return type(get_args(kind)[0])
    return get_origin(kind) or (dict if issubclass(kind, BaseModel) else kind)


def _item(annotation: Any) -> Any:
    """The type of a list's items, or of anything else's."""
    kinds = _alternatives(annotation)
    return next((get_args(kind)[0] for kind in kinds if get_origin(kind) is tuple), annotation)


def _tidy(value: Any, annotation: Any, key: str) -> Any:
    """A value that was typed another way, with one clear meaning: numbers as text (a sheet's
    cells, YAML's 1e-4), lists as text, and words in capitals."""
    kinds = _alternatives(annotation)
    types = set(map(_plain_type, kinds))
    if isinstance(value, str) and tuple in types and str not in types:
        value = re.findall(r"[^\s,;:\[\]()]+", re.sub(r"(?<=\d)-(?=\d)", " ", value))
    if isinstance(value, list | tuple) and tuple in types:
        return tuple(_tidy(item, _item(annotation), key) for item in value)
    if isinstance(value, PurePath | datetime.date) or (
        key in ("group", "replicate") and isinstance(value, int | float)
    ):
        value = str(value)
    if key == "columns" and isinstance(value, Mapping):
        return {str(name): str(text) for name, text in value.items()}
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, str):
        if str in types:
            return value.lower() if get_origin(kinds[0]) is Literal else value
        if bool in types:
            return TRUTHS.get(value.lower(), value)
        if {int, float} & types:
            try:
                value = number(value.strip())
            except ValueError as error:
                raise InputError(f"`{key}`: {error}.") from error
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"`{key}` must be a finite number, not {value}.")
    return int(value) if isinstance(value, float) and int in types and value.is_integer() else value


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, values: Any) -> Any:
        """A key with no value is left out, unless null means something there."""
        if not isinstance(values, Mapping):
            return values
        tidy = {}
        for key, value in values.items():
            if (field := cls.model_fields.get(key)) is None:
                tidy[str(key)] = value
            elif value is not None or NoneType in _alternatives(field.annotation):
                tidy[key] = _tidy(value, field.annotation, key)
        return tidy


def _explain(error: ErrorDetails, model: Any, settings: Any) -> str:
    rule, value, limits = error["type"], error["input"], error.get("ctx", {})
    where, kind, about = "", model, ""
    for step in error["loc"]:
        if isinstance(step, int):
            kind = _item(kind)
            if _plain_type(_alternatives(kind)[0]) is dict:
                settings = settings[step]
                named = settings if isinstance(settings, Mapping) else {}
                where += f"[{named.get('name', named.get('path', step + 1))}]"
        elif isinstance(kind, type) and issubclass(kind, BaseModel):  # or it names a union's part
            if step not in kind.model_fields:
                return f"Unknown key `{step}`{f' in {where}' * bool(where)}. {unknown(step, kind.model_fields)}"
            if step not in settings:
                return f"{where or 'A movie'} needs `{step}`."
            field, settings = kind.model_fields[step], settings[step]
            where, kind, about = (
                f"{where}.{step}".lstrip("."),
                field.annotation,
                field.description or "",
            )
    kinds = _alternatives(kind)
    if rule == "literal_error":
        return f"`{where}` cannot be `{value}`. {unknown(str(value), list(map(str, get_args(kinds[0]))))}"
    if rule.endswith("_type"):
        return f"`{where}` must be {' or '.join(PLAIN_TYPES[_plain_type(k)] for k in kinds)}, not {value!r}."
    for bound in BOUNDS.keys() & limits.keys():
        return f"`{where}` must be {BOUNDS[bound]} {limits[bound]:g}, not {value:g}."
    shown = list(value) if isinstance(value, tuple) else value
    return f"`{where}` cannot be {shown!r}. {about or error['msg'].replace('Tuple', 'It').replace(' after validation', '')}"


def checked(settings: Any, model: type[BaseModel]) -> dict[str, Any]:
    """The keys that were set, with tidy values."""
    try:
        return model.model_validate(settings).model_dump(mode="json", exclude_unset=True)
    except ValidationError as error:
        # A misspelt key explains a missing one.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_explain(first, model, settings)) from error
