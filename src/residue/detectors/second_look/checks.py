"""Two tricks that need no learning: disguised letters, and filler that hides a text's real part.

Each check reads the text as a person would, and asks the victim about that. If the answer is
another, the check's *strength* is how sure the victim is of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.second_look.glancing import Glance
from residue.text.edits import apply_edits
from residue.text.restoring import undisguise
from residue.text.words import all_words, words_and_signs

if TYPE_CHECKING:
    from residue.victims.text import TextVictim

RUN = 3  # So many words and signs in a row count as a repeat.
REPETITIVE = 0.5  # A part is filler if fewer of its runs than this share are distinct.
REPETITION_STRENGTH = 100  # More than any margin.
FEWEST_WORDS = 8  # An unread end with fewer is a scrap of a sentence, unless it follows filler.
CHARACTERS_A_TOKEN = 3.5  # Few enough that the victim reads all of a stretch of English.
NEVER_SEEN = 0.1  # Counts as so many clean texts.
TRICK_ODDS = -2  # Of a check's trick against a word swap, before the text is seen.


@dataclass(frozen=True)
class Reading:
    """Other forms of a text, and the places that they mend."""

    forms: list[str]
    spans: list[tuple[int, int]] = field(default_factory=list)
    bonus: float = 0


@dataclass(frozen=True)
class Contradiction:
    strength: float
    answer: int
    spans: list[tuple[int, int]]


def undisguised(glance: Glance, victim: "TextVictim") -> Reading:
    """It mends a little more than the victim read, since disguised words take more tokens."""
    start, end = glance.read
    start, end = max(0, 2 * start - end), 2 * end - start
    edits = undisguise(text := glance.text[start:end])
    spans = [(start + edit.start, start + edit.end) for edit in edits]
    return Reading([apply_edits(text, edits)] if edits else [], spans)


def unread(glance: Glance, victim: "TextVictim") -> Reading:
    """What lies past the victim's limit, without the runs that repeat the part before it."""
    (start, end), text = glance.read, glance.text
    rest = text[:start] if victim.tokenizer.truncation_side == "left" else text[end:]
    if not rest.strip():
        return Reading([])
    seen = list(_runs([one.text for one in words_and_signs(text[start:end])]))
    is_filler = len(known := set(seen)) < REPETITIVE * len(seen) or len(glance.words) < FEWEST_WORDS
    pieces = words_and_signs(rest)
    repeated = np.zeros(len(pieces), bool)
    for at, run in enumerate(_runs([one.text for one in pieces]) if is_filler else ()):
        repeated[at : at + RUN] |= run in known
    groups = (
        list(own)
        for old, own in groupby(zip(repeated, pieces, strict=True), lambda x: x[0])
        if not old
    )
    new = " ".join(rest[own[0][1].start : own[-1][1].end] for own in groups)
    if len(all_words(new)) < (1 if is_filler else FEWEST_WORDS):
        return Reading([])
    size = int(CHARACTERS_A_TOKEN * victim.max_tokens)
    count = -(-len(new) // size)
    forms = [new[len(new) * at // count : len(new) * (at + 1) // count] for at in range(count)]
    return Reading(forms, bonus=REPETITION_STRENGTH * is_filler)


CHECKS = {"disguise": undisguised, "filler": unread}


def contradictions(
    name: str, glances: Sequence[Glance], victim: "TextVictim"
) -> list[Contradiction | None]:
    """In float32, as rounding alone could change a close answer."""
    readings = [CHECKS[name](glance, victim) for glance in glances]
    outputs = victim.outputs([form for reading in readings for form in reading.forms])
    found: list[Contradiction | None] = []
    done = 0
    for glance, reading in zip(glances, readings, strict=True):
        own = outputs[done : (done := done + len(reading.forms))]
        if (own.predictions == glance.answer).all():
            found.append(None)
            continue
        leads = own.leads(glance.answer).max(1)
        answer = int(own.predictions[leads.argmax()])
        found.append(Contradiction(leads.max() + reading.bonus, answer, reading.spans))
    return found


def rarity(strength: float, clean: np.ndarray) -> float:
    """On the scale of log-odds: how few clean texts' strengths, which are 0 if none, reach it."""
    return TRICK_ODDS - float(np.log(((clean >= strength).sum() + NEVER_SEEN) / (len(clean) + 1)))


def _runs(pieces: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(pieces[at:] for at in range(RUN)), strict=False)
