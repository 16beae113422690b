"""The discrete attack on quantised images: a "synonym" of a value is the next level up or down."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import Field, PositiveInt

from residue.attacks.tensor.perturbing import Perturbation

if TYPE_CHECKING:
    from torch import Tensor

    from residue.victims.surface import Surface


class PixelSubstitution(Perturbation):
    """Moves the N channel values of largest gradient that can move, each to raise the loss."""

    needs_images = True
    needs_levels = True

    budgets: list[PositiveInt] = Field([25, 100, 200, 400], min_length=1)  # type: ignore[assignment]

    @property
    def queries(self) -> int:
        return 1

    def sizes(self, change: "Tensor") -> "Tensor":
        return change.flatten(1).count_nonzero(1)

    def change(
        self, surface: "Surface", labels: "Tensor", budget: float, learned: Mapping[str, Any]
    ) -> "Tensor":
        gradient = surface.gradient(surface.up.new_zeros(surface.up.shape), labels)
        moves = gradient.sign() * surface.level
        moves = (moves * ((surface.down <= moves) & (moves <= surface.up))).flatten(1)
        gains = gradient.flatten(1) * moves
        chosen = gains.argsort(dim=1, descending=True, stable=True)[:, : int(budget)]
        return (
            moves.new_zeros(moves.shape)
            .scatter(1, chosen, moves.gather(1, chosen))
            .view(gradient.shape)
        )
