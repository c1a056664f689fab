"""What a run does before its first job: Snakemake deletes a job's outputs as it starts it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from celltrail.project.jobs import CORRECTIONS, MADE
from celltrail.project.project import POOLED
from celltrail.project.record import RECEIPTS, Record
from celltrail.project.tasks import PUBLISHED, RESULTS, Tasks

MOST_NAMED = 3


def _changes(then: dict[str, Any], now: dict[str, Any]) -> str:
    changed = [key for key in {**then, **now} if then.get(key) != now.get(key)] if then else []
    return ", ".join(
        f"`{key}` from {then.get(key, 'unset')} to {now.get(key, 'unset')}" for key in changed
    )


def _make_way(tasks: Tasks, folder: str, names: set[str]) -> Record:
    former = tasks.former(folder)
    record = Record(former.folder)
    result = [MADE, *chain(*(paths for paths, _, _ in RESULTS.values()))]
    receipts = [f"{RECEIPTS}/{name}.json" for name in ("record", *RESULTS)]
    if former.is_another_movie:
        record.keep([*result, CORRECTIONS, "drafts", "tuned.yaml", RECEIPTS])
    # With no record, there is no telling what a result is of, or whether it was edited.
    elif names & set(RESULTS) and (former.is_larger or not record.read("record")):
        record.keep(result + receipts)
    for name in names:
        for path in PUBLISHED[name][0]:
            record.rescue(name, path)
    record.write("movie", former.identity)
    return record


def make_way(tasks: Tasks, outputs: Iterable[str | Path]) -> Iterator[str]:
    """Move the user's files out of the way of these outputs. Gives what to tell the user."""
    project, doomed = tasks.project, set(map(Path, outputs))
    remarks: dict[str, list[str]] = {}
    records, any_result = [top := Record(project.results)], False
    for model in project.models.trained:
        if project.models.weights(model) in doomed:
            tasks.void(model)
    for folder, entry in project.movies.items():
        names = {
            name
            for name, (paths, _, _) in PUBLISHED.items()
            if project.results / folder / paths[0] in doomed
        }
        if not names:
            continue
        records.append(_make_way(tasks, folder, names))
        any_result |= bool(names & set(RESULTS))
        changes = _changes(tasks.former(folder).settings, tasks.settings(folder))
        said = [f"Changed since the last result: {changes}."] * bool(
            changes and names & set(RESULTS)
        )
        said += ["The result for more of this movie stays as it is."] * entry.is_trial
        for remark in said + entry.header.get("remarks", []):
            remarks.setdefault(remark, []).append(entry.fields["name"])
    for name in POOLED:
        for path in project.pooled[name] if project.pooled[name][0] in doomed else []:
            top.rescue(name, path.name)
            any_result = True
    if any_result:
        top.write("movies", project.captions)
    for remark, movies in remarks.items():
        yield f"{', '.join(movies) if len(movies) <= MOST_NAMED else f'{len(movies)} movies'}: {remark}"
    yield from filter(None, (record.told() for record in records))
