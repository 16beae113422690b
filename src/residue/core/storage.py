"""Versioned files that appear whole or not at all. Nothing is pickled."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy

from residue.core.atomic import atomic, write_text
from residue.core.errors import ResidueError
from residue.core.matrix import LazyMatrix

VERSION_KEY = "residue_format"
SOURCE_FILE = "source.json"


@dataclass(frozen=True)
class _Format:
    """One kind of file. Declare it beside the code that writes it: then a new version of one kind
    re-runs only the jobs that use that kind."""

    name: str
    version: int

    def check(self, path: str | Path, found: int | str | bytes | None) -> None:
        if found is None:
            raise ResidueError(f"{path} was not written by Residue: it has no format version")
        if int(found) > self.version:
            raise ResidueError(
                f"{path} has format {int(found)}, and this release reads {self.name} up to "
                f"format {self.version}: upgrade Residue"
            )


class JsonFormat(_Format):
    def write(self, path: str | Path, content: Mapping[str, Any]) -> None:
        write_text(path, json.dumps({VERSION_KEY: self.version, **content}, indent=2) + "\n")

    def read(self, path: str | Path) -> dict[str, Any]:
        content = json.loads(Path(path).read_text(encoding="utf-8"))
        self.check(path, content.pop(VERSION_KEY, None))
        return content


@dataclass(frozen=True)
class TableFormat(_Format):
    schema: pa.Schema

    @property
    def columns(self) -> list[str]:
        return self.schema.names

    def write(self, path: str | Path, table: pd.DataFrame) -> None:
        arrow = pa.Table.from_pandas(table, schema=self.schema, preserve_index=False)
        arrow = arrow.replace_schema_metadata({VERSION_KEY: str(self.version)})
        with atomic(path) as temporary:
            pq.write_table(arrow, temporary, compression="zstd")

    def read(self, path: str | Path, without: Collection[str] = ()) -> pd.DataFrame:
        stored = pq.read_schema(path)
        self.check(path, (stored.metadata or {}).get(VERSION_KEY.encode()))
        columns = [name for name in stored.names if name not in without]
        return pq.read_table(path, columns=columns).to_pandas()


class ArrayFormat(_Format):
    def write(self, path: str | Path, arrays: Mapping[str, np.ndarray]) -> None:
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        with atomic(path) as temporary:
            temporary.touch()
            usual = temporary.stat().st_mode  # safetensors would let only its owner read the file.
            safetensors.numpy.save_file(contiguous, temporary, {VERSION_KEY: str(self.version)})
            temporary.chmod(usual)

    def read(self, path: str | Path, *names: str) -> dict[str, np.ndarray]:
        """The named arrays, or else all."""
        with safetensors.safe_open(path, framework="numpy") as file:
            self.check(path, (file.metadata() or {}).get(VERSION_KEY))
            return {name: file.get_tensor(name) for name in names or file.keys()}


SOURCE = JsonFormat("where a download came from", 1)


def read_source(folder: Path) -> dict[str, Any]:
    """Where a folder that we downloaded came from. Of anyone else's folder, nothing."""
    try:
        return SOURCE.read(folder / SOURCE_FILE)
    except (FileNotFoundError, ResidueError):
        return {}


def open_matrix(path: str | Path, name: str) -> LazyMatrix:
    """A float32 matrix of a safetensors file. That library itself reads only ranges of rows."""
    with Path(path).open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell() + header[name]["data_offsets"][0]
    count, width = header[name]["shape"]
    # Mapped anew for each read, so that the pages which were read leave the process again.
    return LazyMatrix(
        (count, width), lambda rows: np.memmap(path, "<f4", "r", start, (count, width))[rows]
    )
