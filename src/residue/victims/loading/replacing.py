"""Replace names in a module, or modules in `sys.modules`, while an import runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


@contextmanager
def replacing(names: dict[str, Any], others: Mapping[str, Any]) -> Iterator[None]:
    """Unlike `patch.dict`, it keeps the names that the import adds."""
    before = {name: names[name] for name in others if name in names}
    names.update(others)
    try:
        yield
    finally:
        for name, other in others.items():
            if name in names and names[name] is other:
                del names[name]
        names.update(before)
