"""What a running job knows of itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from residue.core.registry import resolve
from residue.study.datasets.samples import rows_of
from residue.study.lineage.records import Records
from residue.victims.loading.importing import import_transformers


@dataclass(frozen=True)
class Context:
    """Its `input`, `output` and `settings` have the names that its rule gives them."""

    input: Mapping[str, Any]  # A path, or a list of paths. An empty list is left out.
    output: Mapping[str, Path]
    wildcards: Mapping[str, str]
    settings: Mapping[str, Any]
    config: Mapping[str, Any]  # Only for keys that are no reason to run again, such as `device`.
    records: Records  # Those of earlier jobs.
    record: dict[str, Any] = field(default_factory=dict)  # It joins the job's times.

    @property
    def seed(self) -> int:
        return int(self.wildcards["seed"])

    @property
    def rows(self) -> slice:
        """Those of a sample that are this job's block."""
        return rows_of(self.wildcards["block"])

    def one(self, name: str) -> str | None:
        """An input that a job may lack, which its rule gives as a list of one or none."""
        return self.input.get(name, [None])[0]

    def build(self, name: str) -> Any:
        """The attack or detector that a setting describes."""
        return resolve(self.settings[name]["entry"])(**self.settings[name]["settings"])

    @property
    def victim_class(self) -> Any:
        """The class that runs the victim."""
        if "image" not in (entry := self.settings["victim"]["entry"]):
            import_transformers()
        return resolve(entry)

    def load_victim(self, device: str = "") -> Any:
        precision = self.settings.get("precision", "auto")
        return self.victim_class.load(
            self.input["victim"], device or self.config["device"], precision
        )
