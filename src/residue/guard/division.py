"""Which of a user's texts fit a guard and which set its threshold, from the file alone."""

import logging
from dataclasses import dataclass

from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.stats import conformal
from residue.tables.files import Labelled

logger = logging.getLogger("residue")

FEWEST_TO_FIT = 60
MOST_HELD_OUT = 2000  # Unless the rate needs more.
MOST_EDITS = 100


@dataclass(frozen=True)
class Division:
    data: Labelled
    fitting: list[int]  # Its rows.
    held_out: list[int]
    false_alarms: float
    budget: int


def divide(data: Labelled, rate: float, budget: int, most: int, seed: int) -> Division:
    """A third is held out. A repeated text counts once, or it could be on both sides."""
    if not 0 < rate < 1:
        raise ResidueError(f"--false-alarms is {rate:g}, and must be a share, as 0.05 is for 5%")
    if not 1 <= budget <= MOST_EDITS:
        raise ResidueError(f"--budget is {budget}, and must be from 1 to {MOST_EDITS}")
    if most < FEWEST_TO_FIT:
        raise ResidueError(f"--max-texts is {most}, and must be at least {FEWEST_TO_FIT}")
    first: dict[str, int] = {}
    for row, text in enumerate(data.texts):
        first.setdefault(" ".join(text.casefold().split()), row)
    needed = conformal.fewest_texts(rate)
    if len(first) < needed + FEWEST_TO_FIT:
        raise data.source.fault(
            f"its {len(first):,} distinct texts are too few. --false-alarms {rate:g} needs at "
            f"least {needed + FEWEST_TO_FIT:,}: {needed:,} to set the threshold, and "
            f"{FEWEST_TO_FIT} to fit the detector"
        )
    if repeats := len(data.texts) - len(first):
        logger.warning("%s: left out %d repeats of earlier texts", data.source.path, repeats)
    rows = [first[text] for text in sorted(first, key=lambda text: keyed_integer(seed, text))]
    # A third, or all that fitting has no use for, within the limits.
    wanted = min(max(len(rows) // 3, len(rows) - most), len(rows) - FEWEST_TO_FIT, MOST_HELD_OUT)
    held = max(needed, wanted)
    division = Division(data, rows[held : held + most], rows[:held], rate, budget)
    if spare := len(rows) - held - len(division.fitting):
        logger.warning("drew the texts by lot, and left %d unused: see --max-texts", spare)
    return division
