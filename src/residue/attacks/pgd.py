"""Projected gradient descent in the l-infinity norm, from zero, on embeddings or on pixels."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from residue.attacks.tensor.perturbing import Perturbation, perturb
from residue.core.progress import Progress

if TYPE_CHECKING:
    from torch import Tensor

    from residue.victims.surface import OpenVictim, Surface

SIGN_STEPS_TO_THE_BOUND = 4
# The paper's Table 6 has a mean l-infinity error of this share of epsilon.
MEAN_REACH = 0.8
STRIDE, MOST_STRIDES = 3, 12  # A bracket is sought by tripling the rate, or dividing it by three.
SEEN_FOR_EACH_CHOSEN = 16


class _Descent(Perturbation):
    continuous = True

    steps: PositiveInt = 10

    @property
    def queries(self) -> int:
        return self.steps

    def step(self, gradient: "Tensor", budget: float, learned: Mapping[str, Any]) -> "Tensor":
        raise NotImplementedError

    def change(
        self, surface: "Surface", labels: "Tensor", budget: float, learned: Mapping[str, Any]
    ) -> "Tensor":
        low, high = surface.down.clamp_min(-budget), surface.up.clamp_max(budget)
        change = low.new_zeros(low.shape)
        for _ in range(self.steps):
            step = self.step(surface.gradient(change, labels), budget, learned)
            change = (change + step).clamp(low, high)
        return change


class _SignSteps(_Descent):
    """The usual form: each value moves by a quarter of epsilon a step."""

    def step(self, gradient: "Tensor", budget: float, learned: Mapping[str, Any]) -> "Tensor":
        return gradient.sign() * (budget / SIGN_STEPS_TO_THE_BOUND)


class _GradientSteps(_Descent):
    """Equation 3: the step is the gradient times a rate, which the paper does not give."""

    learns = True

    calibration_inputs: PositiveInt = 64

    def step(self, gradient: "Tensor", budget: float, learned: Mapping[str, Any]) -> "Tensor":
        return gradient * learned[f"{budget:g}"]

    def learn(self, victim: "OpenVictim", inputs: Sequence[Any], labels: np.ndarray) -> dict:
        """For each epsilon, a rate at which the mean l-infinity error is about the paper's."""
        inputs, labels = self._typical(victim, inputs, labels)
        rates: dict[str, float] = {}
        progress = Progress("step sizes chosen", len(self.budgets))
        for budget in self.budgets:
            rates |= self.learn_at(budget, rates, victim, inputs, labels)
            progress.advance()
        return rates

    def learn_at(
        self,
        budget: float,
        learned: Mapping[str, Any],
        victim: "OpenVictim",
        inputs: Sequence[Any],
        labels: np.ndarray,
    ) -> dict:
        """The first guess is in proportion to the nearest budget's rate."""
        inputs, labels = self._typical(victim, inputs, labels)
        if learned:
            nearest = min(learned, key=lambda name: abs(np.log(float(name) / budget)))
            per_budget = learned[nearest] / float(nearest)
        else:
            per_budget = self._first_guess(victim, inputs, labels)
        rate = self._calibrate_rate(victim, inputs, labels, budget, per_budget * budget)
        return {f"{budget:g}": rate}

    def _typical(
        self, victim: "OpenVictim", inputs: Sequence[Any], labels: np.ndarray
    ) -> tuple[Sequence[Any], np.ndarray]:
        """`calibration_inputs` of them, at evenly spaced ranks of the first gradient's size.

        An input either reaches the bound or barely moves, and that size mostly decides which. So
        as few inputs drawn at random would often have the wrong share of each kind.
        """
        count = self.calibration_inputs
        if len(inputs) <= count:
            return inputs, labels
        order = np.argsort(self._slopes(victim, inputs[: count * SEEN_FOR_EACH_CHOSEN], labels))
        rows = order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]
        return [inputs[row] for row in rows], labels[rows]

    def _slopes(
        self, victim: "OpenVictim", inputs: Sequence[Any], labels: np.ndarray
    ) -> np.ndarray:
        import torch

        slopes = np.empty(len(inputs))
        for surface in victim.surfaces(inputs):
            own = torch.tensor(labels[surface.rows], device=victim.device)
            gradient = surface.gradient(torch.zeros_like(surface.up), own)
            slopes[surface.rows] = self.sizes(gradient).tolist()
        return slopes

    def _first_guess(
        self, victim: "OpenVictim", inputs: Sequence[Any], labels: np.ndarray
    ) -> float:
        """At this rate a unit of budget, unchanged gradients take the median input to the bound."""
        return 1 / (self.steps * max(float(np.median(self._slopes(victim, inputs, labels))), 1e-20))

    def _calibrate_rate(
        self,
        victim: "OpenVictim",
        inputs: Sequence[Any],
        labels: np.ndarray,
        budget: float,
        rate: float,
    ) -> float:
        """Bracket the paper's error, and interpolate in the logarithm.

        The error grows so slowly with the rate that stopping when near enough would leave the rate
        open by a factor of two, and the fooling rate by ten points.
        """

        def miss_at(rate: float) -> float:
            batches = perturb(self, victim, inputs, labels, budget, {f"{budget:g}": rate})
            sizes = [size for _, change, _ in batches for size in self.sizes(change).tolist()]
            return float(np.mean(sizes)) / budget - MEAN_REACH

        misses = {rate: (miss := miss_at(rate))}
        stride = STRIDE if miss < 0 else 1 / STRIDE
        for _ in range(MOST_STRIDES):
            if (further := miss_at(rate * stride)) * miss <= 0 and further != miss:
                return rate * stride ** (miss / (miss - further))
            rate, miss = rate * stride, further
            misses[rate] = miss
        return min(misses, key=lambda one: abs(misses[one]))  # That error is out of reach.


_EMBEDDING_BUDGETS = [0.01, 0.03, 0.1, 0.3]
_PIXEL_BUDGETS = [1.0, 4.0, 12.0, 48.0]


class EmbeddingPGD(_GradientSteps):
    budgets: list[PositiveFloat] = Field(_EMBEDDING_BUDGETS, min_length=1)


class EmbeddingPGDSign(_SignSteps):
    budgets: list[PositiveFloat] = Field(_EMBEDDING_BUDGETS, min_length=1)


class PixelPGD(_GradientSteps):
    needs_images = True

    budgets: list[PositiveFloat] = Field(_PIXEL_BUDGETS, min_length=1)


class PixelPGDSign(_SignSteps):
    needs_images = True

    budgets: list[PositiveFloat] = Field(_PIXEL_BUDGETS, min_length=1)
