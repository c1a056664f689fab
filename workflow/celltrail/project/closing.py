"""A run's last lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from celltrail.project.project import SUMMARY
from celltrail.project.tasks import Tasks


def closing_lines(tasks: Tasks) -> Iterator[str]:
    """Each finished movie's counts and verdict. A remedy or an assumption is given once."""
    project, said = tasks.project, set[str]()
    for folder in project.readable():
        if tasks.is_stale("summary", folder):
            continue
        summary = json.loads((project.results / folder / SUMMARY).read_bytes())
        counts = summary["counts"]
        yield (
            f"{project.movies[folder].fields['name']}: about {counts['cells'] / counts['frames']:,.0f} cells a frame; "
            f"{counts['cells']:,} outlines, {counts['tracks']:,} tracks, {counts['divisions']:,} divisions. "
            f"Verdict: {summary['verdict']}."
        )
        if counts["frames"] > 1 and counts["cells"]:
            yield "  Expect about {tracks:,.0f} wrong tracks and {divisions:,.0f} wrong divisions.".format_map(
                summary["expected_wrong"]
            )
        for reason in summary["reasons"]:
            yield f"  {reason['reason']}" + f" {reason['remedy']}" * (reason["remedy"] not in said)
            said.add(reason["remedy"])
        yield from (f"  {note}" for note in summary["assumed"] if note not in said)
        said |= set(summary["assumed"])


def fresh_report(tasks: Tasks) -> Path | None:
    """The page to open, if it is of this run's settings."""
    project = tasks.project
    if len(project.movies) > 1:
        return None if tasks.is_stale("overview") else project.pooled["overview"][0]
    (folder,) = project.movies
    return None if tasks.is_stale("report", folder) else project.results / folder / "report.html"
