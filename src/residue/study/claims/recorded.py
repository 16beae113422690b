"""A study's config as its results record it. An earlier release's would be no valid `Config`."""

from typing import Any

from residue.attacks.base import Attack, EngineAttack
from residue.attacks.registry import ATTACKS
from residue.study.config.keys import featured_task, plain_name

# The protocol by which the paper judges PGD: on every input, whether it fools the victim or not.
ALL_INPUTS = "all_attacks"


class RecordedConfig:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self.tasks: list[str] = config["tasks"]
        self.text_tasks = list(filter(self.is_text, self.tasks))
        self.image_tasks = [task for task in self.tasks if not self.is_text(task)]
        self.featured = featured_task(self.text_tasks)

    def settings(self, task: str) -> dict[str, Any]:
        return self.config["task_settings"][task]

    def is_text(self, task: str) -> bool:
        return not self.settings(task)["vgg"]

    def is_regression(self, task: str) -> bool:
        return bool(self.settings(task)["dataset"]["grades"])

    def impact_metric(self, task: str) -> str:
        return "score_gain" if self.is_regression(task) else "fooling_rate"

    def kind_name(self, task: str, attack: str) -> str:
        """The registry's name for one of the task's attacks."""
        name = plain_name(attack)
        return self.settings(task)["attack_settings"].get(name, {}).get("kind", name)

    def kind(self, task: str, attack: str) -> type[Attack]:
        name = self.kind_name(task, attack)
        return ATTACKS[name] if name in ATTACKS.entries else EngineAttack
