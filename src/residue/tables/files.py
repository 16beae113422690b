"""The one reader of users' labelled texts. It reads every row, or says why it cannot."""

from dataclasses import dataclass
from pathlib import Path

from residue.tables.formats import checked, open_grid
from residue.tables.source import MISSING, FileOptions, Source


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
    grid, text_at, label_at = open_grid(source)
    assert label_at is not None
    data = Labelled(source, grid.names[text_at], grid.names[label_at], [], [], [])
    for row in grid.rows:
        label = row.cells[label_at] if row.cells[label_at].strip() else MISSING
        data.texts.append(checked(row.cells[text_at], "text", data.text_column, row, source))
        data.labels.append(checked(label, "label", data.label_column, row, source).strip())
        data.places.append(row.place)
    if not data.places:
        raise source.fault("it has no rows of data")
    return data
