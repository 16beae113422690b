"""JSONL and Parquet, whose cells have types. Numbers and truth values become their spelling."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from residue.core.errors import ResidueError, first_line
from residue.tables.columns import choose_columns
from residue.tables.quoting import read_line
from residue.tables.source import MAX_COLUMNS, MAX_ROW_CHARACTERS, Source, Table, Unusable

# Numbers stay as they were written, and NaN is how Python writes a missing value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read_jsonl(source: Source) -> Table:
    """Reads the file twice, since any line may bring a new key."""
    keys: dict[str, Any] = {}
    fault = None
    try:
        for place, record, _ in _records(source):
            keys.update(dict.fromkeys(record))
            if len(keys) > MAX_COLUMNS:
                raise source.fault(f"it has more than the limit of {MAX_COLUMNS:,} keys", place)
    except ResidueError as error:
        if not source.streamed or len(keys) > MAX_COLUMNS:
            raise
        fault = error  # The rows come to it in their turn.
    if not keys:
        raise fault or source.fault("it has no rows")
    names = list(keys)
    try:
        text_at, label_at = choose_columns(names, source)
    except ResidueError as error:
        raise fault or error from None
    return Table(names, text_at, label_at, _jsonl_rows(names, source))


def _records(source: Source) -> Iterator[tuple[str, dict[str, Any], str]]:
    advice, rows = "JSONL has one whole object {...} on each line", 0
    with source.open() as file:
        for number in count(1):
            if not (line := read_line(file, number, MAX_ROW_CHARACTERS)):
                return
            place, line = (
                f"line {number}",
                line.removeprefix("\ufeff"),
            )  # Joined files have several.
            if not line.strip():
                continue
            try:
                record = _DECODER.decode(line.removesuffix("\n"))
            except json.JSONDecodeError as error:
                cause = f"not JSON at character {error.colno} ({error.msg}). {advice}"
                raise source.fault(cause, place) from None
            except RecursionError:
                raise source.fault("the JSON is nested too deeply", place) from None
            if not isinstance(record, dict):
                raise source.fault(f"not an object. {advice}", place)
            if not source.streamed:
                source.check_size(rows=(rows := rows + (not all(map(_is_empty, record.values())))))
            yield place, record, line


def _jsonl_rows(names: list[str], source: Source) -> Iterator[tuple[str, list[str | None]]]:
    for place, record, line in _records(source):
        if all(map(_is_empty, record.values())):
            continue
        if nested := [name for name, cell in record.items() if isinstance(cell, list | dict)]:
            try:
                typed = json.loads(line)  # Inside these, a number must stay a number.
                record |= {name: _nested(typed[name]) for name in nested}
            except (ValueError, RecursionError) as error:
                raise source.fault(f"cannot read the JSON ({first_line(error)})", place) from None
        cells = map(record.get, names)
        yield place, [str(cell).lower() if isinstance(cell, bool) else cell for cell in cells]


def read_parquet(source: Source) -> Table:
    with _open_parquet(source) as file:
        if not source.streamed:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            source.check_size(size, file.metadata.num_rows)
        names = file.schema_arrow.names
    text_at, label_at = choose_columns(names, source)
    wanted = range(len(names)) if source.streamed else (text_at, label_at)
    return Table(names, text_at, label_at, _parquet_rows(wanted, source))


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


def _parquet_rows(
    wanted: Sequence[int | None], source: Source
) -> Iterator[tuple[str, Sequence[str | None]]]:
    """Only the `wanted` columns are spelled."""
    size = number = 0
    with _open_parquet(source) as file:
        for batch in file.iter_batches(1024, use_threads=False):
            if not source.streamed:  # A value that is stored once may be repeated in every row.
                source.check_size(size := size + batch.nbytes)
            columns = [
                _strings(column) if at in wanted else [None] * len(column)
                for at, column in enumerate(batch.columns)
            ]
            for at, cells in enumerate(zip(*columns, strict=True)):
                number += 1
                rest = (column[at].as_py() for column in batch.columns)
                if not (all(map(_is_empty, cells)) and all(map(_is_empty, rest))):
                    yield f"row {number}", cells


def _strings(column: Any) -> list[str | None]:
    import pyarrow as pa

    try:
        spelled = column.cast(pa.large_string()).to_pylist()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return [_spell(cell) for cell in column.to_pylist()]
    missing = column.is_null(nan_is_null=True).to_pylist()
    return [None if gap else cell for cell, gap in zip(spelled, missing, strict=True)]


def _spell(cell: object) -> str | None:
    """A cell of a column that Arrow cannot turn into strings."""
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeError:
            return Unusable(cell.hex(), "is not UTF-8 text: store it as a string")
    if isinstance(cell, list | dict):
        return _nested(cell)
    return None if cell is None else str(cell)


def _nested(cell: object) -> Unusable:
    spelling = json.dumps(cell, ensure_ascii=False, default=_spell)
    return Unusable(spelling, "is a list or an object: give a single value")


def _is_empty(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None or cell != cell  # NaN
