"""Bring a project's results up to date: on this machine, or through a profile of Snakemake's."""

import json
import os
import signal
from contextlib import chdir
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.io.paths import bundled
from celltrail.project import lock
from celltrail.project.graph import Graph, Job
from celltrail.project.jobs import BY_COMMAND, say
from celltrail.project.opening import make_way
from celltrail.project.tasks import Tasks


def _count(cores: str) -> int:
    if cores == "all":
        return os.process_cpu_count() or 1
    if not (cores.isdecimal() and int(cores)):
        raise InputError(f"--cores takes a whole number from 1, or `all`, not `{cores}`.")
    return int(cores)


def here(graph: Graph, targets: list[Job], cores: str) -> bool:
    """Whether all jobs succeeded. With no `targets`, those that the config asks for."""
    count = _count(cores)
    lock.acquire(graph.project.results)
    if not (due := graph.due(targets or graph.wanted())):
        return True
    for remark in make_way(graph.tasks, map(graph.output, due)):
        say(remark)
    from celltrail.project import workers

    return workers.run(graph, due, count)


def _by_profile(targets: list[str], cores: str, profile: str) -> bool:
    from snakemake.cli import main

    from snakemake_logger_plugin_celltrail import stopped

    def stop(*_: object) -> None:
        """Snakemake catches the interruption, and reports its jobs as failed."""
        stopped.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, stop)
    os.environ[BY_COMMAND] = "1"
    words = [*targets, "--snakefile", str(bundled("Snakefile")), "--cores", cores]
    words += ["--rerun-incomplete", "--nolock", "--keep-going", "--scheduler", "greedy"]
    try:
        main([*words, "--logger", "celltrail", "--profile", profile])
    except SystemExit as end:
        if stopped.is_set():
            raise KeyboardInterrupt from end
        return not end.code
    return True


def launch(
    tasks: Tasks, config: dict[str, Any] | None, targets: list[Job], cores: str, profile: str | None
) -> bool:
    """As `here`. Snakemake runs in work/, with the `config`; or if there is none, by this folder's."""
    graph, project = Graph(tasks), tasks.project
    if not (profile := profile or os.environ.get("SNAKEMAKE_PROFILE")):
        return here(graph, targets, cores)
    _count(cores)
    if os.path.exists(profile):
        profile = os.path.abspath(profile)
    elif profile == "slurm":
        profile = str(bundled(profile))
    # In place of Snakemake's own lock, which outlives a run that is killed.
    lock.acquire(project.results)
    if config is None:
        return _by_profile([], cores, profile)
    text = json.dumps(config | {"results": "..", "work": "."}, indent=1, ensure_ascii=False)
    (project.work / "config.yaml").write_text(text, "utf-8")
    files = [str(Path("..", graph.output(job).relative_to(project.results))) for job in targets]
    with chdir(project.work):
        return _by_profile(files, cores, profile)
