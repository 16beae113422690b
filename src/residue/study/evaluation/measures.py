"""How the measures of a detector that runs a model are stored."""

import pyarrow as pa

from residue.core.storage import TableFormat

# One row for each clean input, or for each attacked input and budget.
MEASURES = TableFormat(
    "a detector's measures",
    1,
    pa.schema([("id", pa.string()), ("budget", pa.float64()), ("values", pa.list_(pa.float64()))]),
)
