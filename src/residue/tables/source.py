"""A user's file, how to read it, and messages that name the place and the option that helps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, TextIO, cast

from residue.core.errors import ResidueError
from residue.core.settings import Settings

MAX_MEGABYTES = 256
MAX_ROWS = 2_000_000
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 100_000
MAX_ROW_CHARACTERS = 10_000_000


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


class RowTooLongError(Exception):
    """Its argument is the line on which the row starts."""


@dataclass(frozen=True)
class Table:
    """What a format's reader found. Only a streamed file may lack a column of labels."""

    names: list[str]
    text_at: int
    label_at: int | None
    rows: Iterator[tuple[str, Sequence[str | None]]]  # A place and its cells. None is missing.


@dataclass(frozen=True)
class Source:
    path: Path
    options: FileOptions
    config_key: str = ""  # Where the options stand in the config. Empty on the command line.
    streamed: bool = False  # Then it needs no labels, and may be of any length.

    def option(self, name: str) -> str:
        return f"{self.config_key}.{name}" if self.config_key else f"--{name.replace('_', '-')}"

    def fault(self, cause: str, place: str = "") -> ResidueError:
        return ResidueError(f"{self.path}{', ' if place else ''}{place}: {cause}")

    def check_size(self, size: int = 0, rows: int = 0) -> None:
        if size > MAX_MEGABYTES * 10**6:
            raise self.fault(f"it holds more than the limit of {MAX_MEGABYTES} MB: split it")
        if rows > MAX_ROWS:
            raise self.fault(f"it holds more than the limit of {MAX_ROWS:,} rows: split it")

    def decode(self) -> str:
        with self.open() as file:
            return file.read()

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The file after any byte-order mark, with every kind of line end as LF."""
        encoding = self.options.encoding or "utf-8"
        wrong = (
            f"this is not {self.options.encoding or 'UTF-8'} text: name its encoding with "
            f"{self.option('encoding')}, such as cp1252 or utf-16"
        )
        try:
            file = self.path.open(encoding=encoding)
        except LookupError:
            raise ResidueError(f"{self.option('encoding')}: {encoding!r} is unknown") from None
        with file:
            try:
                start = file.read(4)
                # Read a byte at a time, UTF-16 gives no error, but a NUL beside each letter.
                if "\0" in start:
                    raise self.fault(wrong, "line 1")
                file.seek(0)
                file.read(start.startswith("\ufeff"))
                yield file
            except UnicodeDecodeError as error:
                offset = cast(BinaryIO, file.buffer).tell() - len(error.object) + error.start
                raise self.fault(wrong, f"line {self._line_at(offset)}") from None
            except UnicodeError:
                raise self.fault(wrong, "line 1") from None
            except RowTooLongError as error:
                raise self.fault(
                    f"this row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters: "
                    "shorten it, or look for a stray quote or missing line ends",
                    f"line {error.args[0]}",
                ) from None

    def _line_at(self, offset: int) -> int:
        with self.path.open("rb") as file:
            blocks = (file.read(min(2**20, offset - at)) for at in range(0, offset, 2**20))
            return 1 + sum(block.count(b"\n") for block in blocks)


def quote(*values: str, limit: int = 30) -> str:
    """Users' words, cut short and escaped so that a message stays one line."""
    shown = [repr(value if len(value) <= 40 else f"{value[:37]}...") for value in values[:limit]]
    return ", ".join(shown + ["..."] * (len(values) > limit))
