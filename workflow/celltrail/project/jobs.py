"""What jobs share: how they speak, and how their files take their place among the results."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from celltrail.project.fingerprint import hashed
from celltrail.project.lock import locked
from celltrail.project.record import RECEIPTS, Record

KEY = ".key"
"""The file in a store that says what it was made from."""
MADE, CORRECTIONS = "record.json", "corrections.csv"
DIGESTS = {name: f"{RECEIPTS}/{name}.digest" for name in ("tables", "report", "figures")}
"""With each of these outputs goes what the files for all movies need, since those outlive work/."""
COPY, COPYING = "copy-", ("ome_zarr", "trackmate")
"""These exports hold the movie's pixels, which a job with that prefix may copy ahead."""
BY_COMMAND = "CELLTRAIL_COMMAND"
"""In the environment where the command runs the workflow, and gives the verdicts itself."""


def say(message: str) -> None:
    """To the user's screen, over any progress bar."""
    print("\r\033[K" * sys.stderr.isatty() + f"celltrail: {message}", file=sys.stderr, flush=True)


def tell(message: str) -> None:
    """As well as to the job's log."""
    say(message)
    print(message)


def _take_corrections(record: Record, given: dict[str, str]) -> None:
    own = record.folder / CORRECTIONS
    if not (own.exists() and own.samefile(given["path"])) and (
        record.key("corrections") != given["mark"]
    ):
        from celltrail.io.corrections import copy_corrections

        with record.publishing("corrections", given["mark"], [CORRECTIONS], True) as staging:
            copy_corrections(Path(given["path"]), staging / CORRECTIONS)


def _settle(record: Record, result: dict[str, Any]) -> None:
    """The first new file of a result is about to appear, so what is stale beside it goes."""
    with locked(record.folder / RECEIPTS / "settling"):
        record.sweep(result["keys"])
        (above := Record(record.folder.parent)).sweep(result["pooled"])
        if result["corrections"]:
            _take_corrections(record, result["corrections"])
        record.keep([CORRECTIONS] * result["take_off"])
        record.write("recipe", result["recipe"])
        if record.key("record") != (key := hashed(result["made"])):
            with record.publishing("record", key, [MADE]) as staging:
                (staging / MADE).write_text(json.dumps(result["made"], indent=1))
    if told := above.told():
        tell(told)


@contextmanager
def publishing(task: SimpleNamespace, keep_former: bool = False) -> Iterator[Path]:
    """A folder for a job to write its `paths` in. They then take their place among the results."""
    record = Record(Path(task.folder))
    with record.publishing(task.name, task.key, task.paths, keep_former) as staging:
        yield staging
        if "result" in vars(task):
            _settle(record, task.result)
    if told := record.told():
        tell(told)
