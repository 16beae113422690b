"""From the intervals in `metrics.csv` to the verdict on a comparison, a task and a claim."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from residue.core.errors import NOT_APPLICABLE
from residue.study.claims.catalogue import Check, Claim

Outcome = Literal["holds", "fails", "undecided"]


@dataclass(frozen=True)
class Judgement:
    tasks: dict[str, Outcome]  # Those that measured anything which counts.
    reason: str

    @property
    def verdict(self) -> Outcome:
        return _majority(list(self.tasks.values()))


def judge_interval(check: Check, low: float, high: float) -> Outcome:
    """One that touches a bound, or is NaN, decides nothing."""
    if check.above < low and high < check.below:
        return "holds"
    return "fails" if high < check.above or check.below < low else "undecided"


def counts(claim: Claim, row: Any) -> bool:
    """Whether a row of `metrics.csv` has a say.

    An empty one does, as undecided, unless it is n/a or the claim goes by majority.
    """
    excused = pd.isna(row.value) and (claim.by_majority or row.note.startswith(NOT_APPLICABLE))
    return claim.checks[row.metric].counts and not excused


def judge_claim(claim: Claim, metrics: pd.DataFrame) -> Judgement:
    tasks: dict[str, Outcome] = {}
    gaps = False
    for task, own in metrics[metrics.metric.isin(claim.checks)].groupby("task", sort=False):
        rows: list[Any] = [row for row in own.itertuples() if counts(claim, row)]
        if any(pd.notna(row.value) for row in rows):
            each = [judge_interval(claim.checks[row.metric], row.low, row.high) for row in rows]
            tasks[str(task)] = _majority(each) if claim.by_majority else _unanimous(each)
            gaps |= tasks[str(task)] == "undecided" and any(pd.isna(row.value) for row in rows)
    if not tasks:
        return Judgement(tasks, f"No data: it needs {claim.needs}")
    tally = Counter(tasks.values())
    reason = (
        f"Of {len(tasks)} task{'s' * (len(tasks) > 1)}: holds on {tally['holds']}, "
        f"fails on {tally['fails']}, undecided on {tally['undecided']}"
    )
    return Judgement(tasks, reason + f". To hold, it needs {claim.needs}" * gaps)


def _unanimous(verdicts: Sequence[Outcome]) -> Outcome:
    if "fails" in verdicts:
        return "fails"
    return "undecided" if "undecided" in verdicts else "holds"


def _majority(verdicts: Sequence[Outcome]) -> Outcome:
    most = (one for one in verdicts if 2 * verdicts.count(one) > len(verdicts))
    return next(most, "undecided")
