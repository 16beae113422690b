"""A table from names to classes, each imported only when it is asked for."""

import importlib.util
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from residue.core.errors import ResidueError, first_line
from residue.core.keyed import keyed_integer
from residue.core.names import canonical_path


@dataclass(frozen=True)
class Registry:
    kind: str
    base: str  # What each class derives from.
    entries: Mapping[str, str]  # name: "module:Class"

    def entry(self, name: str) -> str:
        """One of ours by its name, or a user's own as `file.py:Class`."""
        if is_own(name):
            file, _, kind = name.rpartition(":")
            return f"{canonical_path(file)}:{kind}"
        if name not in self.entries:
            raise ResidueError(
                f"unknown {self.kind} {name!r}: choose from {', '.join(self.entries)}, "
                "or give a class of your own as FILE.py:Class"
            )
        return self.entries[name]

    def __getitem__(self, name: str) -> Any:
        found, base = resolve(self.entry(name)), resolve(self.base)
        if not (isinstance(found, type) and issubclass(found, base)):
            raise ResidueError(
                f"{name} is no {self.kind}: derive it from a class of residue.extend"
            )
        return found


def is_own(entry: str) -> bool:
    return entry.rpartition(":")[0].endswith(".py")


def resolve(entry: str) -> Any:
    if not is_own(entry):
        return pkgutil.resolve_name(entry)
    file, _, name = entry.rpartition(":")
    if not Path(file).is_file():
        raise ResidueError(f"{file} is not a file")
    if not hasattr(module := _import_file(Path(file).resolve()), name):
        raise ResidueError(f"{file} has no class {name}")
    return getattr(module, name)


@cache
def _import_file(file: Path) -> Any:
    # Under a name of its own, so that a file called `random.py` hides nothing.
    spec = importlib.util.spec_from_file_location(f"own_{keyed_integer(file)}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Last, so that a module of the user's hides none of ours either.
    sys.path += [str(folder) for folder in (file.parent, Path.cwd()) if str(folder) not in sys.path]
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise ResidueError(f"cannot import {file.name} ({cause})") from error
    return module
