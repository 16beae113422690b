"""JSONL and Parquet, whose cells have types. Numbers and truth values become their spelling."""

import json
from typing import Any

from residue.data.columns import choose_columns
from residue.data.source import Cells, Source
from residue.errors import first_line


def read_jsonl(source: Source) -> Cells:
    # Numbers stay as they were written, and NaN is how Python writes a missing value.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    records: dict[str, dict[str, Any]] = {}
    # Not `splitlines`, which also breaks at characters that JSON allows inside a string.
    for number, line in enumerate(source.decode().split("\n"), 1):
        if not line.strip():
            continue
        place, advice = f"line {number}", "JSONL has one whole object {...} on each line"
        try:
            record = decoder.decode(line.removeprefix("\ufeff"))  # Joined files have several.
        except json.JSONDecodeError as error:
            cause = f"not JSON at character {error.colno} ({error.msg}). {advice}"
            raise source.fault(cause, place) from None
        except RecursionError:
            raise source.fault("the JSON is nested too deeply", place) from None
        if not isinstance(record, dict):
            raise source.fault(f"not an object. {advice}", place)
        if not all(map(_is_empty, record.values())):
            records[place] = record
            source.check_size(rows=len(records))
    if not records:
        raise source.fault("it has no rows")
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    text, label = (names[column] for column in choose_columns(names, source))
    rows = [(at, _spell(row.get(text)), _spell(row.get(label))) for at, row in records.items()]
    return Cells(text, label, rows)


def read_parquet(source: Source) -> Cells:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source.path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            source.check_size(
                sum(group.total_byte_size for group in groups), file.metadata.num_rows
            )
            names = file.schema_arrow.names
            text_at, label_at = choose_columns(names, source)
            rows: list[tuple[str, object, object]] = []
            size = number = 0
            # In batches, since a value that is stored once may be repeated in every row.
            for batch in file.iter_batches(1024):
                source.check_size(size := size + batch.nbytes)
                pairs = zip(_strings(batch[text_at]), _strings(batch[label_at]), strict=True)
                for at, pair in enumerate(pairs):
                    number += 1
                    rest = (column[at].as_py() for column in batch.columns)
                    if not (all(map(_is_empty, pair)) and all(map(_is_empty, rest))):
                        rows.append((f"row {number}", *pair))
    except (pa.ArrowException, UnicodeError) as error:
        cause = first_line(error)
        raise source.fault(f"cannot read it as Parquet ({cause})") from None
    return Cells(names[text_at], names[label_at], rows)


def _strings(column: Any) -> list[object]:
    import pyarrow as pa

    if pa.types.is_nested(column.type):
        return column.to_pylist()
    spelled = column.cast(pa.large_string()).to_pylist()
    missing = column.is_null(nan_is_null=True).to_pylist()
    return [None if gap else cell for cell, gap in zip(spelled, missing, strict=True)]


def _spell(cell: object) -> object:
    return str(cell).lower() if isinstance(cell, bool) else cell


def _is_empty(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None or cell != cell  # NaN
