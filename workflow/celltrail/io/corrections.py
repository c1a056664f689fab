"""The corrections file: a table that names cells by frame and position, and the movie that it is for."""

import csv
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from celltrail.core.corrections import ACTIONS, LINK_ACTIONS, PAINTED, Correction
from celltrail.core.errors import InputError
from celltrail.io.paths import atomic
from celltrail.io.sheet import WORKBOOKS, as_text, keyword, number, read_rows, unknown

PLACES = [[f"{axis}{n}" for axis in ("frame", "z", "y", "x")] for n in ("", 2, 3)]
IN_ONE_FRAME = ("split", "join", "split_track")


def columns(axes: int) -> list[str]:
    """Of a file for a movie with that many axes in space. Format 1 has neither z nor the last two."""
    places = (name for frame, *place in PLACES for name in (frame, *place[-axes:]))
    return ["action", *places, "pixels", "movie"]


def movie_label(name: str, signature: str) -> str:
    return as_text(f"{name} ({signature})")


def _runs(text: str, axes: int) -> tuple[int, ...]:
    words = text.split()
    if words and not len(words) % (axes + 1) and all(re.fullmatch(r"\d{1,5}", w) for w in words):
        runs = np.array(words, int).reshape(-1, axes + 1)
        if runs.max() < 2**15 and (runs[:, -2] < runs[:, -1]).all():
            return tuple(runs.ravel().tolist())
    raise ValueError("`pixels` must list runs: a row, its first x and the x after its last")


def _parse(line: int, row: dict[str, str]) -> Correction:
    action = keyword(row.get("action", ""))
    if action not in ACTIONS:
        raise ValueError(f"unknown action `{action}`. {unknown(action, ACTIONS)}")
    words = ("action", "movie", *["pixels"] * (action in PAINTED))
    values = {name: number(text) for name, text in row.items() if name not in words}
    places: list[list[float]] = []
    axes = 2 + ("z" in values)
    for frame, *position in PLACES[: ACTIONS[action].places]:
        names = [frame, *position[-axes:]]
        if places:
            # A link goes to the next frame unless it says otherwise; anything else stays in its frame.
            values.setdefault(frame, places[-1][0] + (len(places) == 1 and action in LINK_ACTIONS))
        if missing := [name for name in names if name not in values]:
            raise ValueError(f"`{action}` needs a value for `{missing[0]}`")
        places.append([values.pop(name) for name in names])
    frames = [place[0] for place in places]
    if values:
        raise ValueError(f"`{action}` takes no `{next(iter(values))}`")
    if any(frame % 1 for frame in frames):
        raise ValueError("a frame must be a whole number")
    if action in IN_ONE_FRAME and len(set(frames)) > 1:
        raise ValueError(f"`{action}` takes two places in one frame")
    if action in LINK_ACTIONS and any(frame <= frames[0] for frame in frames[1:]):
        raise ValueError(f"`{action}` goes from an earlier frame to a later one")
    return Correction(
        line, action, places, _runs(row.get("pixels", ""), axes) if action in PAINTED else ()
    )


def read_corrections(path: str | Path, signature: str | None = None) -> list[Correction]:
    """With a movie's `signature`, a file that names another movie is refused."""
    lines, faults = [], []
    for line, row in read_rows(Path(path), columns(3), "action"):
        if signature and "movie" in row and signature not in row["movie"]:
            raise InputError(
                f"{path}, line {line}, is for another movie: {row['movie']}. If it is meant for this one, empty "
                "its column `movie`; `corrections: none` takes a result's own corrections off."
            )
        try:
            lines.append(_parse(line, row))
        except ValueError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise InputError("\n".join(faults))
    return lines


def as_rows(lines: Sequence[Correction], axes: int, movie: str) -> list[list[str]]:
    """With the header."""
    names = columns(max([axes, *(len(line.places[0]) - 1 for line in lines)]))
    rows = [names]
    for line in lines:
        row = {"action": line.action, "pixels": " ".join(map(str, line.runs)), "movie": movie}
        for (frame, *position), (t, *values) in zip(PLACES, line.places, strict=False):
            row |= {frame: f"{t:g}"} | {
                k: f"{v:g}" for k, v in zip(position[-len(values) :], values, strict=True)
            }
        rows.append([row.get(name, "") for name in names])
    return rows


def write_corrections(
    path: Path, lines: Sequence[Correction], axes: int = 2, movie: str = ""
) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(as_rows(lines, axes, movie))


def copy_corrections(source: Path, target: Path) -> None:
    """As text."""
    if source.suffix.lower() in WORKBOOKS:
        write_corrections(target, read_corrections(source))
    else:
        shutil.copyfile(source, target)
