"""Find the epsilon at which PGD fools as many inputs as a discrete attack does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from residue.attacks.tensor.perturbing import Perturbation, perturb
from residue.core.progress import Progress

if TYPE_CHECKING:
    from residue.victims.surface import OpenVictim

# Where the matched rates lie, from the lowest rate that both attacks reach to the highest.
PLACES = (1 / 3, 2 / 3)
STRIDE, MOST_STRIDES = 3, 5  # A bracket is sought by tripling epsilon, or dividing it by three.
MOST_NARROWINGS = 3
TOLERANCE = 0.04  # Less than the error of a rate on the hundred or so inputs that are tried.


@dataclass
class Search:
    """`fooled` gives the fooling rate at an epsilon. It is slow, so each answer is kept."""

    fooled: Callable[[float], float]
    start: float
    tried: dict[float, float] = field(default_factory=dict)

    def at(self, epsilon: float) -> float:
        if (epsilon := float(f"{epsilon:.3g}")) not in self.tried:
            self.tried[epsilon] = self.fooled(epsilon)
        return self.tried[epsilon]

    def highest(self, wanted: float) -> float:
        """The highest rate that it reaches, or any that is near enough to `wanted`."""
        for stride in range(MOST_STRIDES):
            if self.at(self.start * STRIDE**stride) >= wanted - TOLERANCE:
                return wanted
        return max(self.tried.values())

    def epsilon(self, rate: float) -> float:
        """For a rate that `highest` has shown to be within reach."""
        for _ in range(MOST_STRIDES + MOST_NARROWINGS):
            if abs(self.tried[self._nearest(rate)] - rate) <= TOLERANCE:
                break
            above = min((one for one in self.tried if self.tried[one] > rate), default=None)
            if above is None:
                break
            if not (below := max((one for one in self.tried if one < above), default=None)):
                self.at(above / STRIDE)
                continue
            share = (rate - self.tried[below]) / (self.tried[above] - self.tried[below])
            self.at(below * (above / below) ** np.clip(share, 0.2, 0.8))
        return self._nearest(rate)

    def _nearest(self, rate: float) -> float:
        return min(self.tried, key=lambda one: (abs(self.tried[one] - rate), one))


def matched_epsilons(search: Search, discrete: Sequence[float]) -> list[float]:
    """One for each of `PLACES`, or none if the attacks share no rate.

    `discrete` has the other attack's fooling rate at each of its budgets.
    """
    lowest, highest = min(discrete), max(discrete)
    if not highest or (shared := search.highest(highest)) < lowest or not shared:
        return []
    return [search.epsilon(lowest + place * (shared - lowest)) for place in PLACES]


def match_strength(
    attack: Perturbation,
    victim: "OpenVictim",
    inputs: Sequence[Any],
    labels: np.ndarray,
    discrete: Sequence[float],
) -> dict[str, Any]:
    """The `epsilons`, and what the attack learned for them. The victim gets `inputs` right."""
    learned: dict[str, Any] = {}
    progress = Progress("values of epsilon tried", 1)

    def fooled(epsilon: float) -> float:
        learned.update(attack.learn_at(epsilon, learned, victim, inputs, labels))
        wrong = 0
        for rows, _, changed in perturb(attack, victim, inputs, labels, epsilon, learned):
            wrong += int((victim.outputs(changed).predictions != labels[rows]).sum())
        progress.total += 1
        progress.advance(1, f"{epsilon:g} fools {wrong} of {len(inputs)}")
        return wrong / len(inputs)

    search = Search(fooled, attack.budgets[len(attack.budgets) // 2])
    epsilons = matched_epsilons(search, discrete) if len(inputs) else []
    return {**learned, "epsilons": epsilons, "tried": sorted(search.tried.items())}
