"""A progress bar in place of Snakemake's list of jobs: `snakemake --logger celltrail`.

Snakemake finds logger plug-ins by their package's name, and imports them in every run.
"""

import logging
import os
import sys
from threading import Event
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

EFFORT = {
    "train": 200,
    "tune": 100,
    "embed": 8,
    "preprocess": 3,
    "report": 3,
    "tables": 2,
    "ome_zarr": 2,
    "all": 0,
}
"""Roughly how long a rule's job takes, beside 1 for the others."""

stopped = Event()
"""Set by the command on Ctrl-C: the jobs that then end have not failed."""
LAYOUT = "{percentage:3.0f}% |{bar:24}| {elapsed} so far, {remaining} left  {desc}"


class LogHandler(LogHandlerBase):
    """Shows only those errors that no job has explained, and at the end which jobs failed."""

    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.bar: Any = None
        self.rules: dict[int, str] = {}
        self.failed: dict[str, str] = {}  # by the job's logs, which a retry shares
        self.logs: dict[int, str] = {}
        self.any_failed = False

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event, logs = fields.get("event"), ", ".join(map(os.path.abspath, fields.get("log") or []))
        if event == LogEvent.RUN_INFO and "stats" in fields and self.bar is None:
            from tqdm import tqdm

            jobs = (
                EFFORT.get(rule, 1) * n for rule, n in fields["stats"].items() if rule != "total"
            )
            self.bar = tqdm(
                total=max(sum(jobs), 1),
                bar_format=LAYOUT,
                smoothing=0,
                leave=False,
                disable=False if os.environ.get("CELLTRAIL_PROGRESS") else None,
            )
        elif event == LogEvent.JOB_INFO:
            self.rules[fields["jobid"]], self.logs[fields["jobid"]] = fields["rule_name"], logs
            if self.bar is not None:
                movie = list(fields["wildcards"].values())[:1]
                self.bar.set_description_str(" ".join([fields["rule_name"], *movie]))
        elif event == LogEvent.JOB_FINISHED:
            self.failed.pop(self.logs.get(fields["job_id"], "none"), None)
            if self.bar is not None:
                self.bar.update(EFFORT.get(self.rules.get(fields["job_id"], ""), 1))
        elif event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            self.any_failed = True
            for job in fields.get("job_error_info") or [fields]:
                logs = ", ".join(map(os.path.abspath, job.get("log") or []))
                self.failed[logs] = f"{job.get('rule_name') or job.get('name', 'a job')} ({logs})"
        elif (
            record.levelno >= logging.ERROR
            and not (self.any_failed or stopped.is_set())
            and "CalledProcessError" not in record.getMessage()
        ):
            print(self.format(record), file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        if self.failed and not stopped.is_set():
            print(f"celltrail: failed: {'; '.join(self.failed.values())}", file=sys.stderr)
            self.failed.clear()
        super().close()
