"""A hash of the code behind a job, since Snakemake does not notice edits to imported modules."""

import hashlib
import re
from functools import cache
from pathlib import Path

from celltrail.core.params import STAGES
from celltrail.io.paths import PACKAGE, bundled

IMPORT = re.compile(r"^\s*from celltrail((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)
PROSE = re.compile(
    r'''^[ ]*"""[\s\S]*?"""|#.*|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')''', re.MULTILINE
)
"""Docstrings and comments; and, as its group, strings, in which a # is no comment."""


def _code(text: str) -> str:
    """Without what cannot change a result. Parsing would add a third of a second to each run."""
    return "\n".join(filter(None, map(str.rstrip, PROSE.sub(r"\1", text).splitlines())))


def _file(module: str) -> Path | None:
    base = PACKAGE.joinpath(*module.split("."))
    return next(
        (f for f in (base.with_suffix(".py"), base / "__init__.py") if module and f.is_file()), None
    )


@cache
def _source(file: Path) -> tuple[str, list[Path]]:
    text = _code(file.read_text("utf-8"))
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
    if file.name == "scorer.py":
        text += hashlib.sha256((bundled("models") / "linker.npz").read_bytes()).hexdigest()
    return text, [found for found in map(_file, modules) if found]


@cache
def version(*modules: str, alone: str = "") -> str:
    """Of these modules of the package and all that they import from it, and of the module `alone`."""
    seen = {file: _source(file)[0] for file in [_file(alone)] if file}
    waiting = [file for file in map(_file, modules) if file]
    assert len(waiting) == len(modules), modules
    while waiting:
        file = waiting.pop()
        if file not in seen:
            seen[file], imported = _source(file)
            waiting += imported
    return hashlib.sha256("".join(seen[file] for file in sorted(seen)).encode()).hexdigest()[:12]


def stage_version(stage: str) -> str:
    own = [f"stages.{stage}"] if stage in STAGES else []
    if stage in ("preprocess", "second_look"):  # which outline a few frames themselves
        own = ["pipeline.prepare" if stage == "preprocess" else "pipeline.second_look"]
        own += ["pipeline.diameter", *(f"stages.{s}" for s in list(STAGES)[:-1])]
    return version(*own, "io.store", alone="pipeline.run")
