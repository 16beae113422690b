"""Split delimited text into rows and cells, in linear time and holding one row at a time.

The `csv` module either drops a stray quote or lets it swallow the rows below, so cells are split
here: a quote opens a cell only if the quote that closes it also ends the cell.
"""

import re
from collections.abc import Iterator
from typing import TextIO

from residue.tables.header import Row
from residue.tables.source import RowTooLongError

ONE_COLUMN = "\n"  # As a delimiter, it never splits a line.

_OPENING = re.compile(' *+"')
_INSIDE = re.compile('(?:[^"]++|"")*+')


def read_line(file: TextIO, number: int, limit: int) -> str:
    line = file.readline(limit + 1)
    if len(line) > limit:
        raise RowTooLongError(number)
    return line


def split_file(file: TextIO, delimiter: str, limit: int, quotes: bool = True) -> Iterator[Row]:
    """The rows that have a filled cell. None may be longer than `limit` characters."""
    closing = re.compile(rf'" *+(?=[{delimiter}\n]|\Z)')
    number = 1
    while line := read_line(file, number, limit):
        if quotes and '"' in line:
            cells, raw = _split_quoted(line, file, delimiter, closing, number, limit)
        else:
            raw = line.removesuffix("\n")
            cells = raw.split(delimiter)
        if any(map(str.strip, cells)):
            yield Row(number, cells, raw)
        number += raw.count("\n") + 1


def _split_quoted(
    line: str, file: TextIO, delimiter: str, closing: re.Pattern[str], number: int, limit: int
) -> tuple[list[str], str]:
    """The cells and the whole of the row that starts with `line`."""
    cells, lines, size, at = [], [line], len(line), 0
    while True:
        cell = None
        if opening := _OPENING.match(line, at):
            end = _end_of_quotes(line, opening.end())
            if closed := closing.match(line, end):
                cell, at = line[opening.end() : end], closed.end()
            elif end == len(line) and (more := _run_on(file, closing, number, limit, size)):
                start, line = line[opening.end() :], more
                lines.append(line)
                size += len(line)
                end = _end_of_quotes(line)
                closed = closing.match(line, end)
                assert closed
                cell, at = start + line[:end], closed.end()
        if cell is None:
            end = line.find(delimiter, at)
            end = len(line) - line.endswith("\n") if end < 0 else end
            cells.append(line[at:end])
            at = end
        else:
            cells.append(cell.replace('""', '"'))
        if line[at : at + 1] in ("", "\n"):
            return cells, "".join(lines).removesuffix("\n")
        at += 1


def _run_on(file: TextIO, closing: re.Pattern[str], number: int, limit: int, size: int) -> str:
    """The lines up to the one that closes an open cell. If the quote was stray, reads none.

    It stops at the next lone quote, where the next search would start, so no line is read thrice.
    """
    mark, lines, count = file.tell(), [], 0
    while line := read_line(file, number + (count := count + 1), limit):
        size += len(line)
        if size <= limit:
            lines.append(line)
        if '"' in line and (end := _end_of_quotes(line)) < len(line):
            if not closing.match(line, end):
                break
            if size > limit:
                raise RowTooLongError(number)
            return "".join(lines)
    file.seek(mark)
    return ""


def _end_of_quotes(line: str, start: int = 0) -> int:
    """Where the next quote stands that is not doubled, or else the line's length."""
    inside = _INSIDE.match(line, start)
    assert inside
    return inside.end()
