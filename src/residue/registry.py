"""A table from names to classes, each imported only when it is asked for."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from residue.errors import ResidueError


@dataclass(frozen=True)
class Registry:
    kind: str
    entries: Mapping[str, str]  # name: "module:Class"

    def entry(self, name: str) -> str:
        if name not in self.entries:
            known = ", ".join(self.entries)
            raise ResidueError(f"unknown {self.kind} {name!r}: choose from {known}")
        return self.entries[name]

    def __getitem__(self, name: str) -> Any:
        return pkgutil.resolve_name(self.entry(name))
