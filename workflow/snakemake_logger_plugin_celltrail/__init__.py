"""A progress bar in place of Snakemake's list of jobs: `snakemake --logger celltrail`.

Snakemake finds logger plug-ins by their package's name, and imports them in every run.
"""

import logging
import os
import sys
from threading import Event

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

stopped = Event()
"""Set by the command on Ctrl-C: the jobs that then end have not failed."""


class LogHandler(LogHandlerBase):
    """Shows only those errors that no job has explained, and at the end which jobs failed."""

    writes_to_stream = has_filter = True
    writes_to_file = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from celltrail.project.progress import Progress

        self.progress = Progress()
        self.rules: dict[int, str] = {}
        self.logs: dict[int, str] = {}
        self.any_failed = False

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event, logs = fields.get("event"), ", ".join(map(os.path.abspath, fields.get("log") or []))
        if event == LogEvent.RUN_INFO and "stats" in fields:
            self.progress.expect({r: n for r, n in fields["stats"].items() if r != "total"})
        elif event == LogEvent.JOB_INFO:
            self.rules[fields["jobid"]], self.logs[fields["jobid"]] = fields["rule_name"], logs
            self.progress.begin(fields["rule_name"], next(iter(fields["wildcards"].values()), ""))
        elif event == LogEvent.JOB_FINISHED:
            self.progress.failed.pop(
                self.logs.get(fields["job_id"], "none"), None
            )  # it was a retry
            self.progress.end(self.rules.get(fields["job_id"], ""))
        elif event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            self.any_failed = True
            for job in fields.get("job_error_info") or [fields]:
                logs = ", ".join(map(os.path.abspath, job.get("log") or []))
                self.progress.failed[logs] = job.get("rule_name") or job.get("name", "a job")
        elif (
            record.levelno >= logging.ERROR
            and not (self.any_failed or stopped.is_set())
            and "CalledProcessError" not in record.getMessage()
        ):
            print(self.format(record), file=sys.stderr)

    def close(self) -> None:
        if stopped.is_set():
            self.progress.failed.clear()
        self.progress.close()
        super().close()
