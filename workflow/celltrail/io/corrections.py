"""The corrections file: a table that names cells by frame and position."""

import csv
import shutil
from collections.abc import Sequence
from pathlib import Path

from celltrail.core.corrections import ACTIONS, LINK_ACTIONS, MASK_ACTIONS, Correction
from celltrail.core.errors import InputError
from celltrail.io.sheet import WORKBOOKS, keyword, number, read_rows, unknown

PLACES = [[f"{axis}{n}" for axis in ("frame", "z", "y", "x")] for n in ("", 2, 3)]


def columns(axes: int) -> list[str]:
    """Of a file for a movie with that many axes in space."""
    return ["action", *(name for frame, *place in PLACES for name in (frame, *place[-axes:]))]


def _parse(line: int, row: dict[str, str]) -> Correction:
    action = keyword(row.get("action", ""))
    if action not in ACTIONS:
        raise ValueError(f"unknown action `{action}`. {unknown(action, ACTIONS)}")
    values = {name: number(text) for name, text in row.items() if name != "action"}
    places: list[list[float]] = []
    axes = 2 + ("z" in values)
    for frame, *position in PLACES[: ACTIONS[action]]:
        names = [frame, *position[-axes:]]
        if places:
            # A link goes to the next frame unless it says otherwise; anything else stays in its frame.
            values.setdefault(
                names[0], places[-1][0] + (len(places) == 1 and action in LINK_ACTIONS)
            )
        if missing := [name for name in names if name not in values]:
            raise ValueError(f"`{action}` needs a value for `{missing[0]}`")
        places.append([values.pop(name) for name in names])
    frames = [place[0] for place in places]
    if values:
        raise ValueError(f"`{action}` takes no `{next(iter(values))}`")
    if any(frame % 1 for frame in frames):
        raise ValueError("a frame must be a whole number")
    if action in MASK_ACTIONS and len(set(frames)) > 1:
        raise ValueError(f"`{action}` takes two places in one frame")
    if action in LINK_ACTIONS and any(frame <= frames[0] for frame in frames[1:]):
        raise ValueError(f"`{action}` goes from an earlier frame to a later one")
    return Correction(line, action, places)


def read_corrections(path: str | Path) -> list[Correction]:
    lines, faults = [], []
    for line, row in read_rows(Path(path), columns(3), "action"):
        try:
            lines.append(_parse(line, row))
        except ValueError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    return lines


def write_corrections(path: Path, lines: Sequence[Correction]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = (
            [line.action, *(f"{v:g}" for place in line.places for v in place)] for line in lines
        )
        csv.writer(file).writerows([columns(len(lines[0].places[0]) - 1 if lines else 2), *rows])


def copy_corrections(source: Path, target: Path) -> None:
    """As text."""
    if source.suffix.lower() in WORKBOOKS:
        write_corrections(target, read_corrections(source))
    else:
        shutil.copyfile(source, target)
