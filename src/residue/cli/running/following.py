"""A run that a person can follow: the study, a line for each stage, and then the result.

It takes the place of Snakemake's own output, as one of its logger plugins.
"""

import logging
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, ClassVar

from rich.console import Console
from rich.live import Live
from rich.text import Text
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from residue.cli.running.time_left import Rule, TimeLeft, spoken
from residue.core.errors import ResidueError
from residue.study.lineage.machine import QUIET
from residue.study.report.headline import headline
from residue.study.report.results import Results
from residue.study.report.targets import view_files

NAME = "residue"
MOST_FAILURES, LINES_OF_A_TRACEBACK = 3, 6
# Where lines cannot be redrawn, a long stage gets another one each time that this share is done.
LINES_A_RUN = 20
ROOM_FOR_A_LOG = 2**20
# By the file of workflow/rules/ that a rule is in.
STAGES = {"download": "Data", "data": "Data", "train": "Training", "attack": "Attacks"}
STAGES |= {"embed": "Embeddings", "detect": "Detectors", "images": "Images"}
STAGES |= {"pca": "Estimates", "evaluate": "Estimates", "report": "Report"}


class Follower:
    def __init__(self) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.folder = Path()  # The study's.
        self.rules: list[Rule] = []
        self.clock: TimeLeft | None = None
        self.stages: dict[str, str] = {}  # By rule.
        self.planned: Counter[str] = Counter()  # Jobs, by stage.
        self.done: Counter[str] = Counter()
        self.started: dict[int, tuple[str, float]] = {}  # The rule and the time, by job.
        self.failures = 0
        self.has_run = False  # As against a command that only lists, draws or unlocks.
        self.live = Live(console=self.console, get_renderable=self._lines, refresh_per_second=1)

    def handle(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if hasattr(record, "rules"):
            self.folder = record.folder
            self.rules = [
                Rule(rule.name, STAGES[file], "victim" in {*rule.input.keys(), *rule.output.keys()})
                for rule in record.rules
                if (file := Path(rule.snakefile).stem) in STAGES
            ]
            self.console.print(record.getMessage())
        elif event == LogEvent.RUN_INFO:
            self._start(record.stats)
        elif event == LogEvent.JOB_INFO and record.rule_name in self.stages:
            self.started[record.jobid] = record.rule_name, time.monotonic()
        elif event == LogEvent.JOB_FINISHED and record.job_id in self.started:
            self._finish(*self.started.pop(record.job_id))
        elif event == LogEvent.JOB_ERROR and record.jobid in self.started:
            self.started.pop(record.jobid)
            self._fail(record.rule_name, record.log)
        elif self._is_news(record, event):
            self.console.print(record.getMessage())

    def _is_news(self, record: logging.LogRecord, event: LogEvent | None) -> bool:
        """Around a job's failure, Snakemake's errors only say that its script ended badly."""
        if record.levelno >= logging.WARNING:
            about_a_job = event == LogEvent.JOB_ERROR or "CalledProcess" in str(record.msg)
            return not (self.failures or about_a_job)
        self.has_run |= (is_idle := str(record.msg).startswith("Nothing to be done"))
        return is_idle or str(record.msg).startswith("Unlocked")

    def _start(self, counts: dict[str, int]) -> None:
        rules = {rule: counts[rule.name] for rule in self.rules if rule.name in counts}
        self.clock, self.stages = TimeLeft(rules), {rule.name: rule.stage for rule in rules}
        for rule, count in rules.items():
            self.planned[rule.stage] += count
        self.has_run = True
        self.console.print(f"Jobs to run: {self.planned.total():,}")
        if self.console.is_terminal:
            self.live.start()

    def _finish(self, rule: str, started: float) -> None:
        assert self.clock
        stage, step = self.stages[rule], max(10, self.planned.total() // LINES_A_RUN + 1)
        self.clock.finish(rule, time.monotonic() - started)
        self.done[stage] += 1
        is_due = self.done[stage] == self.planned[stage] or self.done.total() % step == 0
        if is_due and not self.console.is_terminal:
            self.console.print(f"{self._line(stage)}   {self.clock.describe()}")

    def _fail(self, rule: str, logs: Sequence[str]) -> None:
        self.failures += 1
        if self.failures <= MOST_FAILURES:
            self.console.print(f"The job {rule} failed. {cause_in(Path(logs[0]))}")
            self.console.print(f"Its log is {' and '.join(logs)}")

    def _line(self, stage: str) -> str:
        return f"{stage:<11}{self.done[stage]:>5,} of {self.planned[stage]:<5,}"

    def _lines(self) -> Text:
        stages = [
            self._line(stage) for stage in dict.fromkeys(STAGES.values()) if self.planned[stage]
        ]
        return Text("\n".join([*stages, self.clock.describe() if self.clock else ""]))

    def conclude(self, targets: Sequence[str]) -> None:
        if self.clock:
            self.console.print(f"Done in {spoken(self.clock.elapsed)}.")
        for name in targets:
            if files := view_files(name):
                print(f"{name} is {', '.join(files).replace('<study>', str(self.folder))}")
        page = self.folder / "report.html"
        if page.exists() and (not targets or {"all", "report"} & set(targets)):
            print(*headline(Results.read(page.parent)), f"The report is {page}", sep="\n")


def cause_in(log: Path) -> str:
    """Our one line, or else the end of a traceback."""
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    if ours := [line for line in lines if "] Error: " in line]:
        return ours[-1].partition("] ")[2]
    if fault := _unwritable(log.parent if log.parent.exists() else Path.cwd()):
        return f"Error: {fault}"  # A job cannot log that the disk is full.
    if any(line.startswith("Traceback") for line in lines):
        return "\n".join(["", *lines[-LINES_OF_A_TRACEBACK:]])
    return "It logged no cause: it may have been killed, or have run out of memory or time."


def _unwritable(folder: Path) -> str | None:
    try:
        with TemporaryFile(dir=folder) as trial:
            trial.write(bytes(ROOM_FOR_A_LOG))
    except OSError as error:
        return f"nothing can be written to {folder}: {error.strerror}"
    return None


class LogHandler(LogHandlerBase):
    """Snakemake finds this class by its name, and builds it."""

    follower: ClassVar[Follower]
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def emit(self, record: logging.LogRecord) -> None:
        self.follower.handle(record)


@contextmanager
def follow(targets: Sequence[str]) -> Iterator[str]:
    """Yield the name for Snakemake's `--logger`. Snakemake ends by raising `SystemExit`."""
    if fault := _unwritable(Path.cwd()):
        raise ResidueError(fault)
    logging.raiseExceptions = False  # Or a disk that fills would bury its cause in tracebacks.
    follower = LogHandler.follower = Follower()
    LoggerPluginRegistry().register_plugin(f"snakemake_logger_plugin_{NAME}", sys.modules[__name__])
    os.environ[QUIET] = "1"
    try:
        yield NAME
    except SystemExit as end:
        follower.live.stop()
        if not end.code and follower.has_run:
            follower.conclude(targets)
        raise
