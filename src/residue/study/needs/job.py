"""One job of a study, as its wildcards name it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from residue.attacks.base import Attack
from residue.study.config.keys import Config, Task

Settings = dict[str, Any]
Files = dict[str, str | list[str]]  # Several inputs of a rule, by their names.


@dataclass(frozen=True, eq=False)
class Job:
    """A wildcard that its rule does not have is empty."""

    config: Config
    name: str = ""  # Of the task.
    seed: int = 0
    attack: str = ""
    detector: str = ""
    origin: str = ""  # Of clean inputs: `task`, or `log-<attack>` for those that a log brings.
    split: str = ""
    block: str = ""
    key: str = ""  # Of a download.
    view: str = ""

    @staticmethod
    def of(config: Config, wildcards: Mapping[str, str]) -> "Job":
        own: dict[str, Any] = {name: wildcards[name] for name in wildcards if name in _AS_NAMED}
        return Job(config, wildcards.get("task", ""), int(wildcards.get("seed", 0)), **own)

    def but(self, **others: Any) -> "Job":
        return replace(self, **others)

    @property
    def task(self) -> Task:
        return self.config.task_settings[self.name]

    @property
    def kind(self) -> Attack:
        """Its attack, with the task's settings."""
        return self.task.attack(self.attack)

    @property
    def main(self) -> "Job":
        return self.but(attack=self.task.main_attack)

    @property
    def task_folder(self) -> str:
        return f"<study>/work/{self.name}"

    @property
    def run(self) -> str:
        """The folder of its task and seed, which the rules call `<run>`."""
        return f"{self.task_folder}/seed-{self.seed}"

    @property
    def runs(self) -> list["Job"]:
        """One for each task and seed of the study."""
        config = self.config
        return [Job(config, task, seed) for task in config.tasks for seed in config.seeds]


_AS_NAMED = ("attack", "detector", "origin", "split", "block", "key", "view")


class Timeless(str):
    """A file whose time says nothing: a download that its path pins, or one of the user's."""


def users(path: str | Path) -> Timeless:
    """Only the user's files have absolute paths, and they count by their content."""
    return Timeless(Path(path).expanduser().absolute())
