"""How a new guard did on the texts that were held out of its fit."""

from dataclasses import dataclass

from residue.stats.shares import share

Count = tuple[int, int]  # So many, of so many.


@dataclass(frozen=True)
class Assessment:
    fitting_texts: int
    accuracy: Count
    fooled: dict[str, Count]  # By attack.
    caught: dict[str, Count]
    harmless_flagged: Count
    false_alarm_range: tuple[float, float]

    def describe(self, rate: float) -> str:
        lines = [
            f"Fitted on {self.fitting_texts:,} texts, and measured on {self.accuracy[1]:,} others.",
            f"Accuracy: {share(*self.accuracy)}",
        ]
        for name in self.fooled:
            lines.append(f"Fooling rate of {name}: {share(*self.fooled[name])}")
            lines.append(f"  of those, caught: {share(*self.caught[name])}")
        low, high = (f"{float(f'{100 * end:.2g}'):g}%" for end in self.false_alarm_range)
        return "\n".join(
            [
                *lines,
                f"Harmless swaps flagged: {share(*self.harmless_flagged)}",
                f"False alarms: set for {100 * rate:g}%. "
                f"This guard's own rate is {low} to {high}, nine times in ten.",
            ]
        )
