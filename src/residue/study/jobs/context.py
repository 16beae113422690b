"""What a running job knows of itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from residue.core.registry import resolve
from residue.core.storage import JsonFormat
from residue.victims.importing import import_transformers

RECORD = JsonFormat("a job's record", 1)


@dataclass(frozen=True)
class Context:
    """Its `input`, `output` and `settings` have the names that the plan gives them."""

    input: Mapping[str, Any]  # A path, or a list of paths.
    output: Mapping[str, Path]
    wildcards: Mapping[str, str]
    settings: Mapping[str, Any]
    config: Mapping[str, Any]  # Only for keys that are no reason to run again, such as `device`.
    record: dict[str, Any] = field(default_factory=dict)  # It joins the job's times.

    @property
    def seed(self) -> int:
        return int(self.wildcards["seed"])

    @property
    def own_rows(self) -> slice:
        """This shard's share, taken by turns."""
        return slice(int(self.wildcards["shard"]), None, self.settings["shards"])

    def build(self, name: str) -> Any:
        """The attack or detector that a setting describes."""
        return resolve(self.settings[name]["entry"])(**self.settings[name]["settings"])

    @property
    def engine(self) -> Any:
        """The class that runs the victim."""
        if "image" not in (entry := self.settings["victim"]["entry"]):
            import_transformers()
        return resolve(entry)

    def load_victim(self, device: str = "") -> Any:
        precision = self.settings.get("precision", "auto")
        return self.engine.load(self.input["victim"], device or self.config["device"], precision)
