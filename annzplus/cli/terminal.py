"""What a run shows: a progress bar in place of the scheduler's log, which stays in .snakemake/log.

It follows the events that Snakemake publishes for its logger plugins, and reads no message.
"""

import logging
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

from annzplus.errors import ERROR_PREFIX

STARTED = "annzplus: jobs to run: "
# Set by `annzplus run --verbose`, or by a user of `snakemake`.
VERBOSE = "ANNZPLUS_VERBOSE"


def progress_bar(file: TextIO | None = None, **options: Any) -> "tqdm[Any]":
    # In a log file, a line every half minute is enough.
    live = (file or sys.stderr).isatty()
    pause = 0.1 if live else 30
    return tqdm(file=file, leave=not live, mininterval=pause, delay=pause, **options)


class Terminal:
    """`complete` says that the rule `all` has run, and so every result is the present config's."""

    def __init__(self, logger: logging.Logger, verbose: bool) -> None:
        self.verbose, self.complete, self.failed_logs = verbose, False, list[str]()
        self.bar: Any = None
        logger.addFilter(self._follow)
        for handler in [] if verbose else logger.handlers:
            if isinstance(handler, logging.StreamHandler) and handler.stream is sys.stderr:
                handler.addFilter(self._shown)

    def _follow(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        match fields.get("event"):
            case "run_info":
                total = fields["stats"]["total"]
                print(f"{STARTED}{total}", file=sys.stderr)
                self.bar = progress_bar(
                    total=total, unit="job", disable=self.verbose, file=sys.stdout
                )
            case "progress" if self.bar is not None:
                self.bar.update(fields["done"] - self.bar.n)
            case "job_info":
                self.complete |= fields["rule_name"] == "all"
            case "job_error":
                self.failed_logs += fields["log"]
            case "group_error":
                self.failed_logs += [log for job in fields["job_error_info"] for log in job["log"]]
        return True

    def _shown(self, record: logging.LogRecord) -> bool:
        """Warnings, errors, `--printshellcmds`, and plain remarks until the jobs begin."""
        event = getattr(record, "event", None)
        remark = event is None and self.bar is None
        return record.levelno != logging.INFO or remark or event == "shellcmd"

    def close(self) -> list[str]:
        """Our message of each job that failed, which on a cluster is only in its log."""
        if self.bar is not None:
            self.bar.close()
        lines = []
        for log in self.failed_logs:
            with suppress(OSError):
                lines += Path(log).read_text(encoding="utf-8", errors="replace").splitlines()
        return list(dict.fromkeys(line for line in lines if line.startswith(ERROR_PREFIX)))
