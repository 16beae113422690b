"""The one reader of users' labelled texts. It reads every row, or says why it cannot."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from residue.data.delimited import read_delimited
from residue.data.source import MAX_CHARACTERS, FileOptions, Source, quote
from residue.data.structured import read_jsonl, read_parquet

logger = logging.getLogger("residue")

READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".parquet": read_parquet,
}
# JSON can spell half of an emoji, which no tokenizer reads and UTF-8 cannot store.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Labelled:
    source: Source
    text_column: str
    label_column: str
    texts: list[str]
    labels: list[str]  # As they were written, without surrounding spaces.
    places: list[str]  # Such as "line 7", for `source.fault`.


def read_labelled(
    path: str | Path, options: FileOptions | None = None, config_key: str = ""
) -> Labelled:
    """Messages name flags, or else the keys under `config_key`."""
    source = Source(Path(path), options or FileOptions(), config_key)
    try:
        if not source.path.is_file():
            raise source.fault("not a file" if source.path.exists() else "no such file")
        reader = READERS.get(source.path.suffix.lower())
        if reader is None:
            raise source.fault(f"unknown kind of file: save it as one of {', '.join(READERS)}")
        source.check_size(source.path.stat().st_size)
        cells = reader(source)
    except OSError as error:
        raise source.fault(f"cannot read it ({error.strerror or error})") from None
    if not cells.rows:
        raise source.fault("it has no rows of data")

    data = Labelled(source, cells.text_column, cells.label_column, [], [], [])
    for place, text, label in cells.rows:
        label = label.strip() or None if isinstance(label, str) else label
        data.texts.append(_checked(text, "text", data.text_column, place, source))
        data.labels.append(_checked(label, "label", data.label_column, place, source))
        data.places.append(place)
    # An empty text is a fair input, but may also be a spreadsheet's row of totals.
    if empty := [at for at, text in zip(data.places, data.texts, strict=True) if not text.strip()]:
        logger.warning("%s, %s: kept an empty text (%d in all)", source.path, empty[0], len(empty))
    return data


def _checked(cell: object, what: str, column: str, place: str, source: Source) -> str:
    if cell is None:
        cause = "is missing: fill it in, delete the row,"
    elif not isinstance(cell, str):
        cause = "is a list or an object: give a single value,"
    elif len(cell) > MAX_CHARACTERS:
        cause = f"is longer than the limit of {MAX_CHARACTERS:,} characters: shorten it,"
    elif _HALF_CHARACTER.search(cell):
        cause = "holds half of a character (a lone surrogate): delete that,"
    else:
        return cell
    other = f"or choose another column with {source.option(f'{what}_column')}"
    raise source.fault(f"the {what} in {quote(column)} {cause} {other}", place)
