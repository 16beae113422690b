"""How attacks are stored: one row for each input and budget."""

from dataclasses import replace

import pyarrow as pa

from residue.core.storage import TableFormat

_EDIT = pa.struct([("start", pa.int64()), ("end", pa.int64()), ("new", pa.string())])

SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        # A number of edits, or a continuous attack's epsilon.
        ("budget", pa.float64()),
        ("changed", pa.bool_()),
        # Null, like `edits`, where the attacked input is not a text.
        ("text", pa.string()),
        # In the order in which they were made. Spans count characters of the original.
        ("edits", pa.list_(_EDIT)),
        ("queries", pa.int64()),
    ]
)
RECORDS = TableFormat("an attack's records", 1, SCHEMA)

# An attack on a tensor keeps only the norms of its change.
PERTURBATIONS = replace(
    RECORDS, schema=pa.schema([*SCHEMA, ("l2", pa.float64()), ("linf", pa.float64())])
)
