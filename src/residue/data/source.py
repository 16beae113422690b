"""A user's file, how to read it, and messages that name the place and the option that helps."""

from dataclasses import dataclass
from pathlib import Path

from residue.errors import ResidueError
from residue.settings import Settings

MAX_MEGABYTES = 256
MAX_ROWS = 2_000_000
MAX_CHARACTERS = 100_000


class FileOptions(Settings):
    """Each is a flag of the command line, and a key in the config."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    no_header: bool = False


@dataclass(frozen=True)
class Cells:
    """The two chosen columns, as a format's reader found them. None is a missing cell."""

    text_column: str
    label_column: str
    rows: list[tuple[str, object, object]]  # place, text, label


@dataclass(frozen=True)
class Source:
    path: Path
    options: FileOptions
    config_key: str = ""  # Where the options stand in the config. Empty on the command line.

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
        """The whole file, with every kind of line end as LF."""
        encoding = self.options.encoding or "utf-8-sig"
        wrong = (
            f"this is not {self.options.encoding or 'UTF-8'} text: name its encoding with "
            f"{self.option('encoding')}, such as cp1252 or utf-16"
        )
        try:
            text = self.path.read_text(encoding=encoding)
        except LookupError:
            raise ResidueError(f"{self.option('encoding')}: {encoding!r} is unknown") from None
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.fault(wrong, f"line {line}") from None
        except UnicodeError:
            raise self.fault(wrong, "line 1") from None
        # Read a byte at a time, UTF-16 gives no error, but a NUL beside each letter.
        if "\0" in text[:4]:
            raise self.fault(wrong, "line 1")
        return text.removeprefix("\ufeff")


def quote(*values: str, limit: int = 30) -> str:
    """Users' words, cut short and escaped so that a message stays one line."""
    shown = [repr(value if len(value) <= 40 else f"{value[:37]}...") for value in values[:limit]]
    return ", ".join(shown + ["..."] * (len(values) > limit))
