"""From the intervals in `metrics.csv` to the result of a comparison, and the verdict on a claim."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd

from residue.core.errors import NOT_APPLICABLE
from residue.study.claims.catalogue import Check, Claim
from residue.study.claims.evidence import NOT_RUN

Outcome = Literal["holds", "level", "fails", "mixed", "too few pairs", "not run"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

MARGIN = 0.05  # Of `level`, in each comparison's own unit.
FEWEST_PAIRS = 30  # With fewer, a bootstrap's interval is itself too rough to go by.


@dataclass(frozen=True)
class Result:
    """That of one comparison."""

    task: str
    line: str
    counts: bool  # Towards its claim's verdict.
    outcome: Outcome


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    results: list[Result]

    @property
    def counted(self) -> list[Result]:
        return [one for one in self.results if one.counts]

    @property
    def is_whole(self) -> bool:
        """Whether each line that counts has run on some task."""
        run = {one.line for one in self.counted if one.outcome != "not run"}
        return bool(run) and run == {one.line for one in self.counted}

    @property
    def verdict(self) -> Outcome:
        """What has not run could change any verdict but `mixed`."""
        found = combine(self.counted)
        return found if self.is_whole or found == "mixed" else "not run"

    @property
    def reason(self) -> str:
        tally = Counter[Outcome](one.outcome for one in self.counted if one.outcome != "not run")
        each = ", ".join(f"{outcome} {tally[outcome]}" for outcome in OUTCOMES if tally[outcome])
        parts = [f"Its comparisons: {each}"] * bool(tally)
        return ". ".join(parts + [f"It needs {self.claim.needs}"] * (not self.is_whole))


def judge_interval(check: Check, low: float, high: float) -> Outcome:
    """One that includes a bound of the claimed range is level if it stays near that bound."""
    if check.above < low and high < check.below:
        return "holds"
    if high < check.above or check.below < low:
        return "fails"
    near = (bound - MARGIN < low and high < bound + MARGIN for bound in (check.above, check.below))
    return "level" if any(near) else "too few pairs"


def judge_row(check: Check, row: Any) -> Outcome | None:
    """Of a row of `metrics.csv`. One that is only shown, or that does not apply, has no result."""
    note = row.note if pd.isna(row.value) and isinstance(row.note, str) else ""
    if not check.line or note.startswith(NOT_APPLICABLE):
        return None
    if note.startswith(NOT_RUN):
        return "not run"
    if pd.isna(row.value) or row.n < FEWEST_PAIRS:
        return "too few pairs"
    return judge_interval(check, row.low, row.high)


def judge_claim(claim: Claim, metrics: pd.DataFrame) -> Judgement:
    results = []
    for metric, check in claim.checks.items():
        rows: list[Any] = list(metrics[metrics.metric == metric].itertuples())
        for row in rows:
            if outcome := judge_row(check, row):
                line = check.line.format(**row._asdict())
                results.append(Result(row.task, line, not check.ours, outcome))
    return Judgement(claim, results)


def combine(results: Iterable[Result]) -> Outcome:
    """Mixed if the decided ones disagree. Otherwise their result, if they are over half of all."""
    run = [one.outcome for one in results if one.outcome != "not run"]
    decided = [one for one in run if one != "too few pairs"]
    if len(set(decided)) > 1:
        return "mixed"
    if 2 * len(decided) > len(run):
        return decided[0]
    return "too few pairs" if run else "not run"
