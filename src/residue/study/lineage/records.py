"""Each job's record: what it cost, and what it was made from. Records travel with the results.

Snakemake keeps such notes too, but in `.snakemake/`, and it goes by the times of a user's files and
not by their content. A record lies at `records/<path of an output>.json`, beside `logs/`.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from residue.core.hub import model_files
from residue.core.registry import is_own
from residue.core.storage import JsonFormat
from residue.study.lineage.fingerprint import fingerprint

RECORD = JsonFormat("a job's record", 2)


@dataclass(frozen=True)
class Records:
    root: str  # The study's folder, or that of the shared resources.

    @staticmethod
    def beside(log: str) -> "Records":
        return Records(log.rpartition("/logs/")[0])

    def path(self, output: str | Path) -> Path:
        return Path(self.root, "records", f"{Path(output).relative_to(self.root)}.json")

    def owns(self, path: str) -> bool:
        return path.startswith(f"{self.root}/")

    def read(self, output: str | Path) -> dict[str, Any] | None:
        with suppress(FileNotFoundError):
            return RECORD.read(self.path(output))
        return None

    def definition(self, inputs: Iterable[str], params: Mapping[str, Any]) -> dict[str, Any]:
        """What a job is made from. The user's files count by their content, wherever they lie."""
        inputs, own = list(dict.fromkeys(map(str, inputs))), f"{self.root}/"
        users = [one for one in inputs if Path(one).is_absolute() and not self.owns(one)]
        settings = dict(params.get("settings", {}))
        classes = settings.pop("classes_code", {})
        return {
            "inputs": [one.removeprefix(own) for one in inputs if one not in users],
            "contents": list(map(content_hash, users)),
            "settings": settings_hash(settings),
            "code": short_hash([params.get("code"), classes]),
        }

    def behind(self, outputs: Iterable[str]) -> list[dict[str, Any]]:
        """The record of each job of the study that it took to make these files, once each."""
        pending = [str(Path(one).relative_to(self.root)) for one in outputs]
        seen, found = set(pending), {}
        while pending:
            if record := self.read(Path(self.root, pending.pop())):
                found[record["job"]["output"]] = record
                pending += (new := set(record["definition"]["inputs"]) - seen)
                seen |= new
        return [found[name] for name in sorted(found)]


def stage_of(code: str) -> str:
    """The script that a job's `code` names. A workflow that imports ours may rename the rules."""
    return code.split()[0]


def settings_hash(settings: Mapping[str, Any]) -> str:
    """The code of a class of the user's own counts among the settings."""
    entries = (own.get("entry") for own in settings.values() if isinstance(own, dict))
    files = sorted(
        one.rpartition(":")[0] for one in entries if isinstance(one, str) and is_own(one)
    )
    return short_hash([settings, list(map(fingerprint, files))])


def short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def content_hash(path: str) -> str:
    return short_hash([_digest(file, file.stat().st_ctime_ns) for file in _files(Path(path))])


def _files(path: Path) -> Iterator[Path]:
    """Of a model's folder, only the model's own files."""
    if (path / "config.json").is_file():
        return (path / name for name in model_files(sorted(one.name for one in path.iterdir())))
    return filter(Path.is_file, [path, *sorted(path.rglob("*"))])


@cache
def _digest(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
