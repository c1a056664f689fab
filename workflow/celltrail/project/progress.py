"""The progress bar, and at its end the jobs that failed."""

import os
import sys
from collections.abc import Mapping
from typing import Any

EFFORT = {
    "train": 200,
    "tune": 100,
    "batch": 100,
    "embed": 8,
    "preprocess": 3,
    "cluster": 3,
    "report": 3,
    "measure": 3,
    "ome_zarr": 2,
    "all": 0,
}
"""Roughly how long a job takes, beside 1 for the others."""
LAYOUT = "{percentage:3.0f}% |{bar:24}| {elapsed} so far, {remaining} left  {desc}"


class Progress:
    def __init__(self) -> None:
        self.bar: Any = None
        self.failed: dict[str, str] = {}
        """The jobs' names, by their logs."""

    def expect(self, counts: Mapping[str, int]) -> None:
        """Of the jobs of each name."""
        if self.bar is None and (sys.stderr.isatty() or os.environ.get("CELLTRAIL_PROGRESS")):
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would be there when workers are forked
            total = sum(EFFORT.get(name, 1) * count for name, count in counts.items())
            self.bar = tqdm(
                total=max(total, 1), bar_format=LAYOUT, smoothing=0, leave=False, miniters=1
            )

    def begin(self, name: str, movie: str) -> None:
        if self.bar is not None:
            self.bar.set_description_str(f"{name} {movie}")

    def end(self, name: str) -> None:
        if self.bar is not None:
            self.bar.update(EFFORT.get(name, 1))

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        if self.failed:
            named = "; ".join(f"{name} ({log})" for log, name in self.failed.items())
            print(f"celltrail: failed: {named}", file=sys.stderr)
            self.failed.clear()
