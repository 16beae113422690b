"""The one reader of users' labelled texts. It reads every row, or says why it cannot."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from residue.user_files.formats import checked, open_grid
from residue.user_files.source import MISSING, NUMBER, FileOptions, Row, Source, quote

SEPARATOR, NO_LABEL = "|", "none"  # How a set of labels is written.
# A list of labels, as JSON spells it, or as Python and NumPy do in a cell of CSV.
_ITEM = re.compile(rf""""(?:[^"\\]|\\.)*+"|'[^'\\]*+'|(?:{NUMBER.pattern})|(?i:true|false)""")
_LIST = re.compile(rf"\s*\[\s*(?:(?:{_ITEM.pattern})[\s,]*+)*+\]\s*")


@dataclass(frozen=True)
class Labelled:
    source: Source
    text_column: str
    label_column: str
    texts: list[str]
    labels: list[str]  # As they were written, without surrounding spaces.
    places: list[str]  # Such as "line 7", for `source.fault`.
    classes: list[str] = field(default_factory=list)  # In order, if the file's metadata names them.
    sets: list[str] = field(default_factory=list)  # The places with a list of several, or of none.


def read_labelled(
    path: str | Path, options: FileOptions | None = None, config_key: str = ""
) -> Labelled:
    """Messages name flags, or else the keys under `config_key`."""
    source = Source(Path(path), options or FileOptions(), config_key)
    grid, text_at, label_at = open_grid(source)
    assert label_at is not None
    column = grid.names[label_at]
    data = Labelled(source, grid.names[text_at], column, [], [], [], grid.classes.get(column, []))
    for row in grid.rows:
        data.texts.append(checked(row.cells[text_at], "text", data.text_column, row, source))
        labels = [_label(cell, data, row) for cell in _listed(row.cells[label_at])]
        if len(labels) != 1:
            data.sets.append(row.place)
            if not any(map(NUMBER.fullmatch, labels)):  # In [0, 1, 0], the order counts.
                labels.sort()
        data.labels.append(SEPARATOR.join(labels) or NO_LABEL)
        data.places.append(row.place)
    if not data.places:
        raise source.fault("it has no rows of data")
    return data


def _listed(cell: str) -> list[str]:
    if _LIST.fullmatch(cell):
        with suppress(ValueError):
            items = (found[0] for found in _ITEM.finditer(cell))
            return [json.loads(item) if item[0] == '"' else item.strip("'") for item in items]
    return [cell]


def _label(cell: str, data: Labelled, row: Row) -> str:
    cell = cell if cell.strip() else MISSING
    label = checked(cell, "label", data.label_column, row, data.source).strip()
    if not (data.classes and NUMBER.fullmatch(label)):
        return label
    if not (float(label).is_integer() and 0 <= float(label) < len(data.classes)):
        raise data.source.fault(
            f"the label {label} is none of the classes that the file's metadata counts from 0 "
            f"({quote(*data.classes)}): label the row, or delete it",
            row.place,
        )
    return data.classes[int(float(label))]
