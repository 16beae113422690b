"""Two tricks that need no learning: disguised letters, and filler that hides a text's real part.

Each check reads the text as a person would, and asks the victim about that. If the answer is
another, the check's *strength* is how sure the victim is of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.second_look.familiarity import Familiarity
from residue.detectors.second_look.filler import among_repeats, among_strangers
from residue.detectors.second_look.first_pass import Glance, mean_of
from residue.text.plain import plain_forms

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

REPETITION_STRENGTH = 100  # More than any margin.
NEVER_SEEN = 0.1  # Counts as so many clean texts.
TRICK_ODDS = -2  # Of a check's trick against a word swap, before the text is seen.

Spans = list[tuple[int, int]]


@dataclass(frozen=True)
class Reading:
    """Other forms of a text, and the places that they mend."""

    forms: list[str]
    spans: Spans = field(default_factory=list)
    bonus: float = 0
    as_one: bool = False  # Whether their mean logits count, and not the one that disagrees most.


Check = Callable[[Glance], Reading]


@dataclass(frozen=True)
class Contradiction:
    strength: float
    answer: int
    spans: Spans


def undisguised(
    glance: Glance, undo: Callable[[str], tuple[list[str], Spans]] = plain_forms
) -> Reading:
    """It mends a little more than the victim read, since disguised words take more tokens."""
    start, end = glance.read
    start, end = max(0, 2 * start - end), 2 * end - start
    forms, spans = undo(glance.text[start:end])
    return Reading(forms, [(start + a, start + b) for a, b in spans])


def without_filler(familiarity: Familiarity, glance: Glance) -> Reading:
    if sentences := among_repeats(glance, familiarity):
        return Reading(sentences, bonus=REPETITION_STRENGTH)
    return Reading(among_strangers(glance, familiarity))


def contradictions(
    check: Check, glances: Sequence[Glance], victim: "TextVictim"
) -> list[Contradiction | None]:
    """In float32, as rounding alone could change a close answer."""
    readings = list(map(check, glances))
    outputs = victim.outputs([form for reading in readings for form in reading.forms])
    found: list[Contradiction | None] = []
    done = 0
    for glance, reading in zip(glances, readings, strict=True):
        own = outputs[done : (done := done + len(reading.forms))] or glance.outputs
        own = mean_of(own) if reading.as_one else own
        leads = own.leads(glance.answer).max(1)
        answer, strength = int(own.predictions[leads.argmax()]), leads.max() + reading.bonus
        is_same = answer == glance.answer
        found.append(None if is_same else Contradiction(strength, answer, reading.spans))
    return found


def rarity(strength: float, clean: np.ndarray) -> float:
    """On the scale of log-odds: how few clean texts' strengths, which are 0 if none, reach it.

    It goes on rising past them all. A threshold that met a ceiling would switch the check off.
    """
    share = ((clean >= strength).sum() + NEVER_SEEN) / (len(clean) + 1)
    return float(TRICK_ODDS - np.log(share) + np.log1p(max(0, strength - clean.max())))
