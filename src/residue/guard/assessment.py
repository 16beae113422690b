"""How a new guard did on the texts that were held out of its fit."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from residue.stats import conformal
from residue.stats.shares import share
from residue.text.edits import Edit

Count = tuple[int, int]  # So many, of so many.


class Case(NamedTuple):
    """One text that an attack fooled the model on."""

    text: str
    edits: tuple[Edit, ...]
    before: str
    after: str
    flagged: bool
    repaired: str


@dataclass(frozen=True)
class Trial:
    """One kind of attack."""

    description: str
    tried: int
    right: int  # Of those, before the attack. Only these were attacked.
    right_with_guard: int  # After it, by `repaired_prediction`.
    cases: list[Case] = field(repr=False)

    @property
    def counts(self) -> dict[str, Count]:
        caught = [one for one in self.cases if one.flagged]
        return {
            "fooled": (len(self.cases), self.right),
            "caught": (len(caught), len(self.cases)),
            "repaired": (sum(one.repaired == one.before for one in caught), len(caught)),
            "right": (self.right - len(self.cases), self.tried),
            "right_with_guard": (self.right_with_guard, self.tried),
        }


@dataclass(frozen=True)
class Assessment:
    """Without labels, an answer counts as right if it is the model's own on the clean text."""

    fitting_texts: int
    has_labels: bool
    accuracy: Count
    accuracy_with_guard: Count
    trials: dict[str, Trial]  # By attack.
    harmless_flagged: Count
    false_alarms: float

    @property
    def figures(self) -> dict[str, Any]:
        """All but the cases, which hold the user's texts."""
        return {**vars(self), "trials": {name: one.counts for name, one in self.trials.items()}}

    @property
    def measure(self) -> str:
        return "Accuracy" if self.has_labels else "Answers kept"

    @property
    def own_rate(self) -> str:
        bound = 100 * conformal.false_alarm_bound(self.accuracy[1], self.false_alarms)
        return (
            f"False alarms: set for {100 * self.false_alarms:g}%. "
            f"This guard's own rate is below {float(f'{bound:.2g}'):g}%, 19 times in 20."
        )

    def describe(self) -> str:
        header = ["Attack", "Fooled", "Caught", f"{self.measure}: no guard", "with repair"]
        rows = [["none", "", "", *map(_brief, (self.accuracy, self.accuracy_with_guard))]]
        for name, trial in self.trials.items():
            shown = ("fooled", "caught", "right", "right_with_guard")
            rows.append([name, *(_brief(trial.counts[key]) for key in shown)])
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        held_out = self.accuracy[1]
        return "\n".join(
            [
                f"Fitted on {self.fitting_texts:,} texts, and measured on {held_out:,} others.",
                *("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *rows)),
                f"Harmless swaps flagged: {share(*self.harmless_flagged)}",
                self.own_rate,
            ]
        )


def _brief(count: Count) -> str:
    return f"{count[0] / count[1]:.0%} ({count[0]}/{count[1]})" if count[1] else "-"
