"""Which of a user's texts fit a guard and which set its threshold, from the texts alone."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from residue.attacks.base import SearchKind
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.detectors.second_look.defaults import EXTRA_COST, LANGUAGE_MODEL
from residue.stats import conformal
from residue.text.wordnet import WordNet

logger = logging.getLogger("residue")

FEWEST_TO_FIT = 60
MOST_HELD_OUT = 2000  # Unless the rate needs more.
MOST_EDITS = 100


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """They are checked at once, before any model is loaded."""

    false_alarms: float = 0.05
    budget: int = 6
    max_texts: int = 1000
    attacked_texts: int = 40
    seed: int = 0
    extra_cost: float = EXTRA_COST
    language_model: str = LANGUAGE_MODEL
    device: str = "auto"
    search: SearchKind = "screened"
    search_precision: str = "auto"
    wordnet: WordNet = field(default_factory=WordNet)
    as_flags: bool = False  # Whether messages name them as the command line does.

    def __post_init__(self) -> None:
        check_rate(self.false_alarms, self.named("false_alarms"))
        if not 1 <= self.budget <= MOST_EDITS:
            raise self._fault("budget", f"from 1 to {MOST_EDITS}")
        if self.max_texts < FEWEST_TO_FIT:
            raise self._fault("max_texts", f"at least {FEWEST_TO_FIT}")
        if self.attacked_texts < 0:
            raise self._fault("attacked_texts", "at least 0")
        if self.seed < 0:
            raise self._fault("seed", "at least 0")
        if not 0 <= self.extra_cost < math.inf:
            raise self._fault("extra_cost", "a number from 0 up")
        if not self.language_model:
            raise ResidueError(f"{self.named('language_model')} must be a name or a folder")

    def named(self, option: str) -> str:
        return f"--{option.replace('_', '-')}" if self.as_flags else option

    def _fault(self, option: str, allowed: str) -> ResidueError:
        return ResidueError(
            f"{self.named(option)} is {getattr(self, option)}, and must be {allowed}"
        )


@dataclass(frozen=True)
class Division:
    texts: Sequence[str]
    fitting: list[int]  # Their rows.
    held_out: list[int]
    options: FitOptions


def check_rate(rate: float, name: str) -> None:
    if not 0 < rate < 1:
        raise ResidueError(f"{name} is {rate:g}, and must be a share, as 0.05 is for 5%")


def divide(texts: Sequence[str], options: FitOptions) -> Division:
    """A third is held out. A repeated text counts once, or it could be on both sides."""
    first: dict[str, int] = {}
    for row, text in enumerate(texts):
        first.setdefault(" ".join(text.casefold().split()), row)
    needed, most = conformal.fewest_texts(options.false_alarms), options.max_texts
    if len(first) < needed + FEWEST_TO_FIT:
        raise ResidueError(
            f"{len(first):,} distinct texts are too few. {options.named('false_alarms')} "
            f"{options.false_alarms:g} needs at least {needed + FEWEST_TO_FIT:,}: {needed:,} to "
            f"set the threshold, and {FEWEST_TO_FIT} to fit the detector"
        )
    if repeats := len(texts) - len(first):
        logger.warning("left out %d repeats of earlier texts", repeats)
    rows = [
        first[text] for text in sorted(first, key=lambda text: keyed_integer(options.seed, text))
    ]
    # A third, or all that fitting has no use for, within the limits.
    wanted = min(max(len(rows) // 3, len(rows) - most), len(rows) - FEWEST_TO_FIT, MOST_HELD_OUT)
    held = max(needed, wanted)
    division = Division(texts, rows[held : held + most], rows[:held], options)
    if spare := len(rows) - held - len(division.fitting):
        logger.warning(
            "drew the texts by lot, and left %d unused: see %s", spare, options.named("max_texts")
        )
    return division
