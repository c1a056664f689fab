"""Run the Snakefile in this process."""

import json
import os
import signal
from contextlib import chdir
from pathlib import Path
from typing import Any

from celltrail.core.errors import InputError
from celltrail.io.paths import bundled
from celltrail.project import lock
from celltrail.project.jobs import BY_COMMAND

LOGGER = "celltrail"


def _here(targets: list[str], cores: str) -> bool:
    from snakemake.api import SnakemakeApi
    from snakemake.scheduling.greedy import SchedulerSettings
    from snakemake.settings import types as settings
    from snakemake.utils import available_cpu_count
    from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

    output = settings.OutputSettings(log_handler_settings={LOGGER: LogHandlerSettingsBase()})
    resources = settings.ResourceSettings(
        cores=available_cpu_count() if cores == "all" else int(cores)
    )
    with SnakemakeApi(output) as api:
        try:
            workflow = api.workflow(resources, snakefile=bundled("Snakefile"))
            workflow.dag(
                settings.DAGSettings(targets=frozenset(targets), force_incomplete=True)
            ).execute_workflow(
                execution_settings=settings.ExecutionSettings(
                    keep_going=True, lock=False, standalone=True
                ),
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=SchedulerSettings(),
            )
        except Exception as error:
            api.print_exception(error)
            return False
    return True


def _by_profile(targets: list[str], cores: str, profile: str) -> bool:
    """A profile is a file of Snakemake's command-line options, so only its command can read one."""
    from snakemake.cli import main

    words = [*targets, "--snakefile", str(bundled("Snakefile")), "--cores", cores]
    words += ["--rerun-incomplete", "--nolock", "--keep-going", "--scheduler", "greedy"]
    try:
        main([*words, "--logger", LOGGER, "--profile", profile])
    except SystemExit as stop:
        return not stop.code
    return True


def launch(
    results: Path,
    folder: Path,
    config: dict[str, Any] | None,
    targets: list[Path],
    cores: str,
    profile: str | None,
) -> bool:
    """Whether all jobs succeeded. With no `config`, the folder's config.yaml is used."""
    if cores != "all" and not (cores.isdecimal() and int(cores)):
        raise InputError(f"--cores takes a whole number from 1, or `all`, not `{cores}`.")
    profile = profile or os.environ.get("SNAKEMAKE_PROFILE")
    if profile and os.path.exists(profile):
        profile = os.path.abspath(profile)
    elif profile == "slurm":
        profile = str(bundled(profile))
    # In place of Snakemake's own lock, which outlives a run that is killed.
    lock.acquire(results)
    if config is not None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.yaml").write_text(
            json.dumps(config, indent=1, ensure_ascii=False), "utf-8"
        )
    os.environ[BY_COMMAND] = "1"
    names = list(map(str, targets))
    from snakemake_logger_plugin_celltrail import stopped

    def stop(*_: object) -> None:
        """Snakemake catches the interruption, and reports its jobs as failed."""
        stopped.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, stop)
    with chdir(folder):
        succeeded = _by_profile(names, cores, profile) if profile else _here(names, cores)
    if stopped.is_set():
        raise KeyboardInterrupt
    return succeeded
