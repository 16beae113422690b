"""Two sides in the same resamples, and the three estimates that they become."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from residue.stats.intervals import limits, over_seeds, with_unseen
from residue.study.claims.evidence import NOT_RUN, Cell, Side
from residue.study.evaluation.estimates import Estimate, seeds_note

# What each side adds to a comparison's metric. Their difference adds nothing.
SIDES = ("_a", "_b")


@dataclass(frozen=True)
class Comparison:
    metric: str
    a: Side
    b: Side
    cell: Cell
    detector: str = ""
    fitted_on: str = ""
    measure: str = ""  # The metric of both sides, if the comparison's own does not tell its range.

    @property
    def seeds(self) -> list[int]:
        return [seed for seed in self.a.seeds if seed in self.b.seeds]

    def estimates(self, of_seeds: int = 0) -> list[Estimate]:
        """A minus B, then each side, all averaged over the seeds that have both."""
        blank = Estimate(
            self.metric,
            attack=self.cell.attack,
            budget=self.cell.budget,
            detector=self.detector,
            fitted_on=self.fitted_on,
        )
        if not self.seeds:
            reasons = (side.note for side in (self.a, self.b) if not side.seeds)
            return [blank.noting(next(reasons, "") or f"{NOT_RUN} seed with both sides")]
        a, b = ([side.seeds[seed] for seed in self.seeds] for side in (self.a, self.b))
        count = min(len(one.draws) for one in a + b)
        lowest, highest = within = limits(self.measure or self.metric + SIDES[0])
        # Seed by seed, so that what both sides owe to one victim cancels.
        gaps = [
            with_unseen(x.draws[:count], None if self.a.is_exact else x.n, 1, within)
            - with_unseen(y.draws[:count], None if self.b.is_exact else y.n, 2, within)
            for x, y in zip(a, b, strict=True)
        ]
        draws = over_seeds(gaps, (lowest - highest, highest - lowest))
        difference = replace(blank, draws=draws, n=min(one.n for one in a + b))
        return [
            difference.noting(self.a.note, self.b.note, seeds_note(self.seeds, of_seeds)),
            *(
                replace(
                    blank,
                    metric=self.metric + end,
                    draws=over_seeds([one.draws[:count] for one in side], within),
                    n=None if whole.is_exact else min(one.n for one in side),
                )
                for end, side, whole in zip(SIDES, (a, b), (self.a, self.b), strict=True)
            ),
        ]


Comparisons = Iterator[Comparison]
