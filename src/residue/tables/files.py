"""The one reader of users' labelled texts. It reads every row, or says why it cannot."""

from dataclasses import dataclass
from pathlib import Path

from residue.tables.formats import checked, open_table
from residue.tables.source import FileOptions, Source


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
    table = open_table(source)
    text_at, label_at = table.text_at, table.label_at
    assert label_at is not None
    data = Labelled(source, table.names[text_at], table.names[label_at], [], [], [])
    for place, cells in table.rows:
        label = cells[label_at] if (cells[label_at] or "").strip() else None
        data.texts.append(checked(cells[text_at], "text", data.text_column, place, source))
        data.labels.append(checked(label, "label", data.label_column, place, source).strip())
        data.places.append(place)
        source.check_size(rows=len(data.places))
    if not data.places:
        raise source.fault("it has no rows of data")
    return data
