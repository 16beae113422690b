"""JSONL and Parquet, whose cells have types. Numbers and truth values become their spelling."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from residue.core.errors import first_line
from residue.user_files.source import MAX_COLUMNS, MISSING, Grid, Row, Source, Unusable

# Numbers stay as they were written, and NaN is how Python writes a missing value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read_jsonl(source: Source) -> Grid:
    """Parses the file twice, since any line may bring a new key."""
    if not source.streamed:
        source.check_size(rows=sum(not line.isspace() for line in source.lines()))
    keys: dict[str, Any] = {}
    for number, record in _records(source):
        keys |= record
        if len(keys) > MAX_COLUMNS:
            cause = f"it has more than the limit of {MAX_COLUMNS:,} keys"
            raise source.fault(cause, f"line {number}")
    if not (names := list(keys)):
        raise source.fault("it has no rows")
    rows = (Row(at, [_spell(one.get(name)) for name in names]) for at, one in _records(source))
    return Grid(names, rows)


def _records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    advice = "JSONL has one whole object {...} on each line"
    for number, line in enumerate(source.lines(), 1):
        line = line.removeprefix("\ufeff").rstrip()  # Joined files have several marks.
        if not line:
            continue
        try:
            record = _DECODER.decode(line)
            if not isinstance(record, dict):
                raise source.fault(f"not an object. {advice}", f"line {number}")
            if nested := [name for name, cell in record.items() if isinstance(cell, list | dict)]:
                typed = json.loads(line)  # Inside these, a number must stay a number.
                record |= {name: _spell(typed[name]) for name in nested}
        except (ValueError, RecursionError) as error:
            cause = first_line(error).replace("line 1 column", "character").partition(" (char")[0]
            raise source.fault(f"not JSON ({cause}). {advice}", f"line {number}") from None
        yield number, record


def read_parquet(source: Source) -> Grid:
    with _open_parquet(source) as file:
        if not source.streamed:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            source.check_size(size, file.metadata.num_rows)
        schema = file.schema_arrow
        return Grid(schema.names, _parquet_rows(source), classes=_class_names(schema, source))


def _class_names(schema: Any, source: Source) -> dict[str, list[str]]:
    """The library `datasets` stores a class as a number, and its name in the file's metadata."""
    found = {}
    try:
        stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        for column, kind in (stored.get("info", {}).get("features") or {}).items():
            kind = kind[0] if isinstance(kind, list) else kind.get("feature", kind)  # In a list.
            if isinstance(kind, dict) and kind.get("_type") == "ClassLabel" and kind.get("names"):
                found[column] = list(map(str, kind["names"]))
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        cause = f"its metadata, which may name the classes, is damaged ({first_line(error)})"
        raise source.fault(f"{cause}: save it again") from None
    return found


@contextmanager
def _open_parquet(source: Source) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # By default, whole row groups are read ahead, and one may be the whole file.
        with pq.ParquetFile(source.path, pre_buffer=False, buffer_size=2**16) as file:
            yield file
    except (pa.ArrowException, UnicodeError) as error:
        raise source.fault(f"cannot read it as Parquet ({first_line(error)})") from None


def _parquet_rows(source: Source) -> Iterator[Row]:
    size = number = 0
    with _open_parquet(source) as file:
        for batch in file.iter_batches(256, use_threads=False):
            if not source.streamed:  # A value that is stored once may be repeated in every row.
                source.check_size(size := size + batch.nbytes)
            for cells in zip(*map(_strings, batch.columns), strict=True):
                number += 1
                yield Row(number, list(cells), "row")


def _strings(column: Any) -> list[str]:
    import pyarrow as pa

    try:
        cells = column.cast(pa.large_string()).to_pylist()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = column.to_pylist()
    missing = column.is_null(nan_is_null=True).to_pylist()
    return [MISSING if gap else _spell(cell) for cell, gap in zip(cells, missing, strict=True)]


def _spell(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeError:
            return Unusable(cell.hex(), "is not UTF-8 text: store it as a string")
    if isinstance(cell, list | dict):
        spelling = json.dumps(cell, ensure_ascii=False, default=_spell)
        return Unusable(spelling, "is a list or an object: give a single value")
    return MISSING if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)
