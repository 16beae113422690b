"""Scan a file of any length, a few rows at a time."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from residue.data.stream import Stream
from residue.guard.guard import Guard
from residue.guard.page import Findings
from residue.progress import Progress
from residue.spreadsheet import write_csv

logger = logging.getLogger("residue")

COLUMNS = ("prediction", "score", "flagged", "suspect_words", "truncated")
# Enough for texts of like length to share batches.
ROWS_TOGETHER = 512


def scan_file(guard: Guard, stream: Stream, out: Path) -> Findings:
    findings, progress = Findings(), Progress("texts scanned")

    def rows() -> Iterator[list[object]]:
        while some := list(islice(stream.rows, ROWS_TOGETHER)):
            verdicts = guard.scan([text for text, _ in some])
            for (text, cells), one in zip(some, verdicts, strict=True):
                findings.add(text, one)
                words = " ".join(one.suspect_words)
                yield [*cells, one.prediction, one.score, one.flagged, words, one.truncated]
            progress.advance(len(some))

    write_csv(out, [*_apart(stream.columns), *COLUMNS], rows())
    return findings


def _apart(columns: Sequence[str]) -> Iterator[str]:
    """The input's columns. One that has the name of one of ours gives way."""
    for column in columns:
        name = column
        while name in COLUMNS or (name != column and name in columns):
            name = f"input_{name}"
        if name != column:
            logger.warning("the input's column %r is written as %r", column, name)
        yield name
