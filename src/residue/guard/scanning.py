"""Scan a file of any length, a few rows at a time."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from residue.core.progress import Progress
from residue.guard.guard import Guard
from residue.guard.page import Findings
from residue.guard.verdicts import CHARACTERS_TOGETHER, TEXTS_TOGETHER
from residue.user_files.source import FileOptions, quietly
from residue.user_files.spreadsheet import write_csv
from residue.user_files.stream import Stream, stream_texts
from residue.victims.batching import runs

logger = logging.getLogger("residue")

COLUMNS = (
    "prediction",
    "score",
    "flagged",
    "suspect_words",
    "truncated",
    "repaired_prediction",
    "reason",
)
ATTACKED = "adversarial_text"  # As `residue attack` writes it.


def count_rows(path: Path, options: FileOptions) -> int:
    """Reading is far quicker than scanning, so a fault near the end is found first, and quietly."""
    with quietly():
        return sum(1 for _ in stream_texts(path, options).rows)


def scan_file(guard: Guard, stream: Stream, count: int, out: Path) -> Findings:
    findings, progress = Findings(stream.text_column), Progress("texts scanned", count)
    if ATTACKED in stream.columns and stream.text_column != ATTACKED:
        logger.warning("for the attacks, and not their originals, add --text-column %s", ATTACKED)

    def rows() -> Iterator[list[object]]:
        for some in runs(stream.rows, TEXTS_TOGETHER, CHARACTERS_TOGETHER, lambda row: len(row[0])):
            verdicts = guard.scan([text for text, _ in some])
            for (text, cells), one in zip(some, verdicts, strict=True):
                findings.add(text, one)
                words = " ".join(one.suspect_words)
                yield [
                    *cells,
                    one.prediction,
                    one.score,
                    one.flagged,
                    words,
                    one.truncated,
                    one.repaired_prediction,
                    one.reason,
                ]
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
