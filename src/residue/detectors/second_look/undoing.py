"""The second look: put back the words that most likely stood there, and see the answer move.

The *gain* of putting a word back is the logarithm of how much likelier it is in that place than the
word that stands there, times the chance that an attacker would turn the one into the other.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from residue.detectors.second_look.first_pass import spelling
from residue.detectors.second_look.suspects import Suspects
from residue.text import lexicon
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.originals import originals
from residue.text.windows import window
from residue.text.words import Word
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from residue.victims.text.companions import MaskedModel

SINGLES, EACH_WORD = 3, 2  # The most undoings that are tried alone: in all, and of one word.
FLOORS = (0, -3)  # For each, all words that gain more are put back together.
VICTIM_PASSES, LANGUAGE_PASSES = 5, 4  # What a look at a sentence usually takes.
CONTEXT_WORDS, CONTEXT_CHARACTERS = 19, 200
CONTEXT_SHARE = 0.75  # Of the language model in a word's chance. Its frequency has the rest.
ODDS_WEIGHT = 0.5  # Of the probe's log-odds, in choosing what to try.
NO_GAIN = -12.0
REPAIR_GAIN = -2  # An undoing with less is a guess, and does not overrule the victim.
REPAIR_MARGIN = 1  # Nor is an answer overruled whose mean log-odds over the look stay above this.


class Undoing(NamedTuple):
    edit: Edit
    gain: float
    odds: float  # The probe's, for the word.


@dataclass(frozen=True)
class Look:
    suspects: Suspects
    undoings: list[Undoing]  # Those that were tried alone.
    # The victim's: with all suspects masked, then for each of `FLOORS`, and for each undoing.
    outputs: Outputs

    @property
    def evidence(self) -> list[float]:
        """What the score weighs."""
        margin, gains = self.suspects.glance.margin, np.array([one.gain for one in self.undoings])
        margins = -self.outputs.loss(self.suspects.glance.answer)
        together, alone = np.split(margins, [1 + len(FLOORS)])
        kinds = (
            gains,
            gains - np.logaddexp(0, alone),  # Far more natural, and with another answer.
            gains / 2 - np.logaddexp(0, alone / 2),
            gains / 2 + np.log((margin - alone).clip(0.02)),
        )
        best = (np.logaddexp.reduce(one, initial=NO_GAIN) for one in kinds)
        return [margin, self.suspects.oddness, *together, *best]

    def repair(self, is_appended: bool) -> int:
        """An appended word has no original, so it is masked."""
        masked, together, *answers = self.outputs.predictions.tolist()
        alone = zip(self.undoings, answers[len(FLOORS) - 1 :], strict=True)
        likely = [answer for one, answer in alone if one.gain > REPAIR_GAIN]
        own = self.suspects.glance.answer
        if not is_appended and -self.outputs.loss(own).mean() >= REPAIR_MARGIN:
            return own
        tried = [masked] if is_appended else [together, *likely]
        return next((one for one in tried if one != own), own)


def look_again(
    doubted: Sequence[Suspects],
    mask: str,
    run: Callable[[list[str]], Outputs],
    language: "MaskedModel | None",
) -> list[Look]:
    """`mask` is the victim's. Without a language model, words are as likely as they are common."""
    sites = [(one, word) for one in doubted for word in one.words]
    spelled = [spelling(word) for _, word in sites]
    choices = [[own, *originals(own)] for own in spelled]
    chances = [np.array(list(map(lexicon.log_chance, own))) for own in choices]
    if language:
        asked = [at for at, own in enumerate(choices) if own[1:]]
        contexts = [_context(*sites[at], language.mask) for at in asked]
        found = language.log_chances(contexts, [choices[at] for at in asked])
        for at, own in zip(asked, found, strict=True):  # NaN for a word of several pieces.
            chances[at] += CONTEXT_SHARE * np.nan_to_num(own - chances[at])
    weighed = zip(choices, chances, strict=True)
    undoings = [_undoings(one, weighed) for one in doubted]
    forms = [_forms(one, own, mask) for one, own in zip(doubted, undoings, strict=True)]
    rows = {form: row for row, form in enumerate(dict.fromkeys(f for own in forms for f in own))}
    outputs = run(list(rows))
    return [
        Look(one, tried[:SINGLES], outputs[np.array([rows[form] for form in own])])
        for one, tried, own in zip(doubted, undoings, forms, strict=True)
    ]


def _context(suspects: Suspects, word: Word, mask: str) -> str:
    """The words around it, and the signs before and after those."""
    text, words = suspects.glance.text, suspects.glance.words
    near = window(words, word.start, CONTEXT_WORDS)
    start = max(word.start - CONTEXT_CHARACTERS, 0 if near[0] is words[0] else near[0].start)
    end = min(word.end + CONTEXT_CHARACTERS, len(text) if near[-1] is words[-1] else near[-1].end)
    sides = text[start : word.start], text[word.end : end]
    return mask.join(side.replace(mask, " ") for side in sides)


def _undoings(suspects: Suspects, weighed: Iterator[tuple[list[str], np.ndarray]]) -> list[Undoing]:
    """The most promising first. It takes one of `weighed` for each suspect."""
    found = []
    for word, at in zip(suspects.words, suspects.ranks, strict=True):
        (own, *others), chances = next(weighed)
        gains = chances[1:] - chances[0] + list(originals(own).values())
        found += [
            Undoing(substitute(word, others[best]), gains[best], suspects.odds[at])
            for best in np.argsort(-gains, kind="stable")[:EACH_WORD]
        ]
    return sorted(found, key=lambda one: -one.gain - ODDS_WEIGHT * one.odds)


def _forms(suspects: Suspects, undoings: Sequence[Undoing], mask: str) -> list[str]:
    best = {one.edit.start: one for one in reversed(undoings)}.values()
    groups = [
        [Edit(word.start, word.end, mask) for word in suspects.words],
        *([one.edit for one in best if one.gain > floor] for floor in FLOORS),
        *([one.edit] for one in undoings[:SINGLES]),
    ]
    start, end = suspects.glance.read
    return [apply_edits(suspects.glance.text[:end], edits)[start:] for edits in groups]
