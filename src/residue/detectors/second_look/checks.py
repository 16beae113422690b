"""Two tricks that need no learning: disguised letters, and filler that hides a text's real part.

Each check reads the text as a person would, and asks the victim about that. If the answer is
another, the check's *strength* is how sure the victim is of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.second_look.first_pass import Glance, mean_of
from residue.text.edits import apply_edits
from residue.text.restoring import undisguise
from residue.text.words import all_words, words_and_signs

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

RUN = 3  # So many words and signs in a row count as a repeat.
REPETITIVE = 0.5  # A part is filler if fewer of its runs than this share are distinct.
REPETITION_STRENGTH = 100  # More than any margin.
FEWEST_WORDS = 8  # An unread end with fewer is a scrap of a sentence, unless it follows filler.
CHARACTERS_A_TOKEN = 3.5  # Few enough that the victim reads all of a stretch of English.
LAST_CHARACTERS = 120
NEVER_SEEN = 0.1  # Counts as so many clean texts.
TRICK_ODDS = -2  # Of a check's trick against a word swap, before the text is seen.


@dataclass(frozen=True)
class Reading:
    """Other forms of a text, whose mean logits count, and the places that they mend."""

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
    """What lies past the victim's limit, without any runs that repeat a filler.

    Filler may go on past the limit, and then only the far end is the real text. But an honest text
    may end on a contrary note. So it is read twice: all that fits, and its last sentence or so.
    """
    (start, end), text = glance.read, glance.text
    cuts_left = victim.tokenizer.truncation_side == "left"
    rest = text[:start] if cuts_left else text[end:]
    if not rest.strip():
        return Reading([])
    seen = list(_runs([one.text for one in words_and_signs(text[start:end])]))
    is_filler = len(known := set(seen)) < REPETITIVE * len(seen) or len(glance.words) < FEWEST_WORDS
    # Some tokenizers spend a token on each space or new line, so those can be filler too.
    new = " ".join((_without_filler(rest, known) if is_filler else rest).split())
    if len(all_words(new)) < (1 if is_filler else FEWEST_WORDS):
        return Reading([])
    sizes = int(CHARACTERS_A_TOKEN * victim.max_tokens), LAST_CHARACTERS
    forms = [new[:size] if cuts_left else new[-size:] for size in sizes]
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
        mean = mean_of(own) if len(own) else glance.outputs
        answer, lead = int(mean.predictions[0]), mean.leads(glance.answer).max()
        is_same = answer == glance.answer
        found.append(
            None if is_same else Contradiction(lead + reading.bonus, answer, reading.spans)
        )
    return found


def rarity(strength: float, clean: np.ndarray) -> float:
    """On the scale of log-odds: how few clean texts' strengths, which are 0 if none, reach it.

    It goes on rising past them all. A threshold that met a ceiling would switch the check off.
    """
    share = ((clean >= strength).sum() + NEVER_SEEN) / (len(clean) + 1)
    return float(TRICK_ODDS - np.log(share) + np.log1p(max(0, strength - clean.max())))


def _without_filler(text: str, known: set[tuple[str, ...]]) -> str:
    """Off both ends. One word of it stays on each side, as the real text may start the same way."""
    pieces = words_and_signs(text)
    if len(pieces) < RUN:
        return "" if {one.text for one in pieces} <= {one for run in known for one in run} else text
    new = [at for at, run in enumerate(_runs([one.text for one in pieces])) if run not in known]
    if not new:
        return ""
    start = pieces[new[0] + 1].start if new[0] else 0
    return text[start : pieces[new[-1] + 1].end if new[-1] + RUN < len(pieces) else None]


def _runs(pieces: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(pieces[at:] for at in range(RUN)), strict=False)
