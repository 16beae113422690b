"""A user's file, how to read it, and messages that name the place and the option that helps."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from residue.core.errors import ResidueError
from residue.core.settings import Settings

logger = logging.getLogger("residue")

MAX_MEGABYTES = 256
MAX_ROWS = 2_000_000
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 100_000
MAX_ROW_CHARACTERS = 100_000_000

# Narrower than `float`, which also reads "nan", "infinity" and "1_0".
NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")

ENCODING_BYTES = 16_000_000  # The encoding is found from at most this much of a file,
# and up to the first line that may be UTF-8. Shown more, chardet takes damaged UTF-8 for cp1252.
_EVIDENCE = re.compile(rb"[\xc2-\xf4][\x80-\xbf].*|\Z")
# Unicode, and the code pages that Excel saves around the world.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
CODE_PAGES = [*(f"cp{n}" for n in range(1250, 1258)), "cp874", "cp932", "gb18030", "cp949", "big5"]
# JSON can spell half of an emoji, which no tokenizer reads and UTF-8 cannot store.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class FileOptions(Settings):
    """Each is a flag of the command line, and a key in the config."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    no_header: bool = False
    quotes: Literal["auto", "csv", "literal"] = "auto"


class Unusable(str):
    """The spelling of a cell that may stand in another column, but is no text and no label."""

    cause: str

    def __new__(cls, spelling: str, cause: str) -> "Unusable":
        cell = super().__new__(cls, spelling)
        cell.cause = cause
        return cell


def flaw(cell: str) -> str:
    """Why it can be no text and no label, or else nothing."""
    if isinstance(cell, Unusable):
        return cell.cause
    if len(cell) > MAX_CHARACTERS:
        return f"is longer than the limit of {MAX_CHARACTERS:,} characters: shorten it"
    if _HALF_CHARACTER.search(cell):
        return "holds half of a character (a lone surrogate): delete that"
    return ""


class Row(NamedTuple):
    number: int
    cells: list[str]
    unit: str = "line"

    @property
    def place(self) -> str:
        return f"{self.unit} {self.number}"

    @property
    def width(self) -> int:
        """Its cells up to the last that is filled."""
        return max((at for at, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))


@dataclass(frozen=True)
class Grid:
    """What a format's reader found. No row is longer than `names`, and some may be empty."""

    names: list[str]
    rows: Iterator[Row]
    header: Row | None = None  # If a row gave the names.
    classes: dict[str, list[str]] = field(default_factory=dict)  # What a column's numbers mean.


MISSING = Unusable("", "is missing: fill it in, delete the row")


@dataclass(frozen=True)
class Source:
    path: Path
    options: FileOptions
    config_key: str = ""  # Where the options stand in the config. Empty on the command line.
    streamed: bool = False  # Then it needs no labels, keeps empty rows, and has any length.

    @property
    def is_txt(self) -> bool:
        return self.path.suffix.lower() == ".txt"

    def option(self, name: str) -> str:
        return f"{self.config_key}.{name}" if self.config_key else f"--{name.replace('_', '-')}"

    def fault(self, cause: str, place: str = "") -> ResidueError:
        return ResidueError(f"{self.path}{', ' if place else ''}{place}: {cause}")

    def check_size(self, size: int = 0, rows: int = 0) -> None:
        if size > MAX_MEGABYTES * 10**6:
            raise self.fault(f"it holds more than the limit of {MAX_MEGABYTES} MB: split it")
        if rows > MAX_ROWS:
            raise self.fault(f"it holds more than the limit of {MAX_ROWS:,} rows: split it")

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        import chardet

        with self.path.open("rb") as file:
            head = file.read(ENCODING_BYTES + 1)
        size = min(next(_EVIDENCE.finditer(head)).end() + 1, ENCODING_BYTES)
        name = chardet.detect(
            head, max_bytes=size, include_encodings=ENCODINGS + CODE_PAGES, no_match_encoding=None
        )["encoding"]
        if name and name.lower() not in ENCODINGS:
            advice = f"if that is wrong, set {self.option('encoding')}"
            logger.warning("%s: read as %s text (%s)", self.path, name, advice)
        return name if name and name != "ascii" else "utf-8"

    def lines(self) -> Iterator[str]:
        """After any byte-order mark, and with every kind of line end as LF."""
        number = 0
        try:
            with self.path.open(encoding=self.encoding, errors="surrogateescape") as file:
                while line := file.readline(MAX_ROW_CHARACTERS + 1):
                    self.check_length(len(line), number := number + 1)
                    if not line.isascii():
                        line.encode()  # Fails on a byte that was escaped, and we know its line.
                    yield line if number > 1 else line.removeprefix("\ufeff")
        except LookupError:
            raise ResidueError(f"{self.option('encoding')}: {self.encoding!r} is unknown") from None
        except UnicodeError:
            raise self.fault(
                f"this is not {self.encoding} text. If the file is neither damaged nor a renamed "
                f"workbook, name its encoding with {self.option('encoding')}, as utf-8 or cp1252",
                f"line {number or 1}",
            ) from None

    def check_length(self, characters: int, line: int) -> None:
        if characters > MAX_ROW_CHARACTERS:
            raise self.fault(
                f"this row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters: shorten "
                f"it, or if a stray quote opens it, set {self.option('quotes')} to literal",
                f"line {line}",
            )


@contextmanager
def quietly() -> Iterator[None]:
    """For a second reading of a file, whose notes would repeat those of the first."""
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def quote(*values: str, limit: int = 30) -> str:
    """Users' words, cut short and escaped so that a message stays one line."""
    shown = [repr(value if len(value) <= 40 else f"{value[:37]}...") for value in values[:limit]]
    return ", ".join(shown + ["..."] * (len(values) > limit))
