"""What the benchmarks share."""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

CELLTRAIL = [sys.executable, "-m", "celltrail"]
HELA = "Fluo-N2DL-HeLa"
BORDERS = {
    HELA: 25,
    "Fluo-N2DH-GOWT1": 50,
    "PhC-C2DH-U373": 50,
    "Fluo-N2DH-SIM+": 0,
    "DIC-C2DH-HeLa": 50,
}


def celltrail(*arguments: object) -> None:
    subprocess.run([*CELLTRAIL, *map(str, arguments)], check=True, stdout=sys.stderr)


def scored(
    sequence: Path,
    out: Path,
    *options: object,
    movie: Path | None = None,
    truth: Path | None = None,
) -> dict[str, Any]:
    """Track a sequence of the challenge, or a changed copy of it. A finished run is not repeated."""
    celltrail(
        "run",
        movie or sequence,
        "--name",
        "movie",
        "--out",
        out,
        "--truth",
        truth or f"{sequence}_GT",
        "--border",
        BORDERS[sequence.parent.name],
        "--outputs",
        "scores",
        *options,
    )
    return json.loads((out / "movie" / "scores.json").read_text())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def text(value: object) -> str:
        return "–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    lines = [header, ["---"] * len(header), *rows]
    print("\n".join(f"| {' | '.join(map(text, line))} |" for line in lines) + "\n", flush=True)
