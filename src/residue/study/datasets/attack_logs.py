"""Read TextAttack's CSV logs. Its releases order the columns differently, so go by their names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from residue.attacks import records
from residue.core.keyed import keyed_integer
from residue.study.datasets import splits
from residue.text.diffs import align, make_record
from residue.user_files.columns import plain
from residue.user_files.delimited import read_delimited
from residue.user_files.formats import check_file
from residue.user_files.source import FileOptions, Row, Source, quote

COLUMNS = ("original_text", "perturbed_text", "ground_truth_output", "result_type")
# Whether a row of each type holds an attack's text. A failed one holds the search's last try.
RESULT_TYPES = {"successful": True, "maximized": True, "failed": False, "skipped": False}
# Stands between the inputs of a pair, and also for each line break in a single input.
SPLIT = "<SPLIT>"

_MARKED_OR_PLAIN_WORD = re.compile(r"\[\[([^\s\[\]]+)\]\]|\w+")
_COLOURED = re.compile(r"<font color = \w+>([^<>]*)</font>|\x1b\[[\d:]+m([^\x1b]*)\x1b\[0m")
_MARKED_INPUT_NAME = re.compile(r"(\[{4}\w+\]{4}|(<font [^>]+>){2}\w+(</font>){2}): ")
_INPUT_NAME = re.compile(r"([A-Z]\w*): ")
# Three digits after a comma or a point may be thousands, so they are refused.
_NUMBER = re.compile(r"[0-9]{1,15}([.,][0-9]{1,2})?|[0-9]([.,][0-9]+)?[eE]\+?0?[0-9]")


@dataclass(frozen=True)
class Entry:
    line: int
    original: str
    text: str
    label: int
    queries: int | None


def import_log(
    name: str,
    path: str | Path,
    train_path: str | Path | None,
    classes: Sequence[str],
    encoding: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The originals as inputs, in a fixed random order, and the attack's record of each.

    A lone log is halved by a hash of the original, so that no text is both fitted on and scored.
    """
    options, key = FileOptions(encoding=encoding), f"attack_settings.{name}"
    source = Source(Path(path), options, key)
    rows = []
    for entry in read_log(source, classes):
        fits = train_path is None and keyed_integer("half", entry.original) % 2
        rows.append((f"log-{name}-{entry.line}", "train" if fits else "test", entry))
    if train_path is not None:
        entries = read_log(Source(Path(train_path), options, key), classes)
        rows += [(f"log-{name}-train-{entry.line}", "train", entry) for entry in entries]
    scored = {entry.original for _, split, entry in rows if split == "test"}
    if not scored or all(entry.original in scored for *_, entry in rows):
        raise source.fault("too few distinct texts to fit detectors on some and score the others")

    rows.sort(key=lambda row: keyed_integer("order", row[2].original))
    inputs = [(id_, split, entry.original, float(entry.label)) for id_, split, entry in rows]
    made = [make_record(id_, entry.original, entry.text, entry.queries) for id_, _, entry in rows]
    return (
        pd.DataFrame(inputs, columns=splits.SCHEMA.names),
        pd.DataFrame(made, columns=records.SCHEMA.names),
    )


def read_log(source: Source, classes: Sequence[str]) -> list[Entry]:
    """Every row. One that failed or was skipped has its original as its text."""
    check_file(source)
    named = {"text_column": COLUMNS[0], "label_column": COLUMNS[2], "quotes": "csv"}
    grid = read_delimited(replace(source, options=source.options.model_copy(update=named)))
    assert grid.header
    names = [plain(name).replace(" ", "_") for name in grid.names]
    if missing := [name for name in COLUMNS if name not in names]:
        cause = f"this is not a TextAttack log: its header lacks {quote(*missing)}"
        raise source.fault(cause, grid.header.place)
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise source.fault(f"there are two columns {quote(repeated[0])}", grid.header.place)

    rows = []
    for row in (row for row in grid.rows if not row.is_empty):
        if len(row.cells) < grid.header.width:
            cause = f"{len(row.cells)} cells, where the header has {grid.header.width}"
            raise source.fault(f"{cause}: is the file cut short, or a quote missing?", row.place)
        if row.cells != grid.header.cells:  # Logs that were joined repeat it.
            rows.append((row, dict(zip(names, row.cells, strict=False))))
    if not rows:
        raise source.fault("it has no rows of data")
    if _has_several_inputs([cells["original_text"] for _, cells in rows]):
        cause = "its examples have several inputs, and a victim here reads one text"
        raise source.fault(cause, rows[0][0].place)
    return [_entry(row, cells, source, classes) for row, cells in rows]


def remove_marks(original: str, perturbed: str) -> tuple[str, str]:
    """TextAttack marks only words that differ, so `[[this]]` in both texts is the writer's own."""
    texts = (original, perturbed)
    old, new = (list(_MARKED_OR_PLAIN_WORD.finditer(text)) for text in texts)
    pairs = align([found[0] for found in old], [found[0] for found in new])
    same = [(old[i].start(), new[j].start()) for i, j in pairs if old[i][0] == new[j][0]]
    colours = [[found[0] for found in _COLOURED.finditer(text)] for text in texts]

    def clean(side: int) -> str:
        own = {starts[side] for starts in same}
        text = _MARKED_OR_PLAIN_WORD.sub(
            lambda found: found[0] if found.start() in own else found[1] or found[0], texts[side]
        )
        if colours[0] != colours[1]:
            text = _COLOURED.sub(lambda found: found[1] or found[2] or "", text)
        return text.replace(SPLIT, "\n")

    return clean(0), clean(1)


def _has_several_inputs(texts: list[str]) -> bool:
    """Then every text is the same named parts. Early releases joined them with `>>>>`."""
    if _MARKED_INPUT_NAME.match(texts[0]):
        return True
    layouts = {
        tuple(
            (name := _INPUT_NAME.match(part)) and name[1] for part in re.split(f"{SPLIT}|>>>>", t)
        )
        for t in texts
    }
    return len(layouts) == 1 and len(names := layouts.pop()) > 1 and all(names)


def _entry(row: Row, cells: dict[str, str], source: Source, classes: Sequence[str]) -> Entry:
    kind, spelled = cells["result_type"].strip(), cells["ground_truth_output"].strip()
    if kind.lower() not in RESULT_TYPES:
        known = ", ".join(name.capitalize() for name in RESULT_TYPES)
        raise source.fault(f"result_type is {quote(kind)}, not one of {known}", row.place)
    label = _whole_number(spelled)
    if label is None or label >= len(classes):
        raise source.fault(
            f"ground_truth_output is {quote(spelled)}, but the task's classes are numbered 0 to "
            f"{len(classes) - 1} ({quote(*classes)})",
            row.place,
        )
    counted = cells.get("num_queries", "").strip()
    queries = _whole_number(counted)
    if counted and queries is None:
        raise source.fault(f"num_queries is {quote(counted)}, not a plain whole number", row.place)

    original, text = remove_marks(cells["original_text"], cells["perturbed_text"])
    if not RESULT_TYPES[kind.lower()]:
        text = original
    elif not (original.strip() and text.strip()):
        raise source.fault(f"the result is {kind}, but a text is missing", row.place)
    return Entry(row.number, original, text, label, queries)


def _whole_number(cell: str) -> int | None:
    """Older logs write `2.0`, which a spreadsheet may save as `2,0` or `2.0E+00`."""
    if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return int(number)
    return None
