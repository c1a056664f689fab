"""A hash of the code behind a job, since Snakemake does not notice edits to imported modules."""

import hashlib
import re
from functools import cache
from pathlib import Path

from celltrail.paths import PACKAGE

IMPORT = re.compile(r"^\s*from celltrail((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


def _file(module: str) -> Path | None:
    base = PACKAGE.joinpath(*module.split("."))
    return next(
        (f for f in (base.with_suffix(".py"), base / "__init__.py") if module and f.is_file()), None
    )


@cache
def _source(file: Path) -> tuple[str, list[Path]]:
    text = file.read_text("utf-8")
    modules = [
        name.strip(".")
        for package, names in IMPORT.findall(text)
        for name in (
            package,
            *(f"{package}.{word}" for word in re.findall(r"\w+", names) if word.islower()),
        )
    ]
    if file.name == "page.py":
        text += "".join(
            asset.read_text("utf-8") for asset in sorted(file.with_name("assets").iterdir())
        )
    return text, [found for found in map(_file, modules) if found]


@cache
def version(*modules: str) -> str:
    """Of these modules of the package, and of all that they import from it."""
    seen: dict[Path, str] = {}
    waiting = [file for file in map(_file, modules) if file]
    while waiting:
        file = waiting.pop()
        if file not in seen:
            seen[file], imported = _source(file)
            waiting += imported
    return hashlib.sha256("".join(seen[file] for file in sorted(seen)).encode()).hexdigest()[:12]
