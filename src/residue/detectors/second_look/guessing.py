"""Guess which words stood in a text before it was attacked.

The *gain* of putting a word back is the logarithm of how much likelier it is in that place than the
word that stands there, times the chance that an attacker would turn the one into the other.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from residue.detectors.second_look.first_pass import Glance, spelling
from residue.detectors.second_look.suspects import Suspects
from residue.text import lexicon
from residue.text.edits import Edit, substitute
from residue.text.originals import originals
from residue.text.words import Word
from residue.victims.text.language import LanguageModel, Passage, Place

USUAL_PLACES, EACH_WORD = 8, 2  # The words that are guessed at, and the most guesses for one.
PASSAGE_WORDS, CONTEXT_WORDS, CONTEXT_CHARACTERS = 48, 12, 200
CONTEXT_SHARE = 0.75  # Of the language model in a word's chance. Its frequency has the rest.
GAIN_WEIGHT = 0.5  # Beside the probe's log-odds.


class Guess(NamedTuple):
    edit: Edit
    gain: float
    odds: float  # The probe's, for the word.

    @property
    def promise(self) -> float:
        return GAIN_WEIGHT * self.gain + self.odds


def guesses(doubted: Sequence[Suspects], language: LanguageModel | None) -> list[list[Guess]]:
    """The most promising first. Without a language model, a word is as likely as it is common."""
    ranks = list(map(_replaceable, doubted))
    passages = [
        passage
        for one, own in zip(doubted, ranks, strict=True)
        for passage in _passages(one.glance, own)
    ]
    places = [place for passage in passages for place in passage.places]
    chances = [np.array(list(map(lexicon.log_chance, place.words))) for place in places]
    if language:
        in_context = chain.from_iterable(language.log_chances(passages))
        for usual, given in zip(chances, in_context, strict=True):
            usual += CONTEXT_SHARE * np.nan_to_num(given - usual)
    weighed, found = zip(places, chances, strict=True), []
    for one, own in zip(doubted, ranks, strict=True):
        of_text = (guess for at in own for guess in _best(one, at, *next(weighed)))
        found.append(sorted(of_text, key=lambda guess: -guess.promise))
    return found


def _replaceable(suspects: Suspects) -> list[int]:
    """The numbers of the likeliest suspects that have any originals, in the text's order."""
    words, order = suspects.glance.words, np.argsort(-suspects.odds, kind="stable").tolist()
    usable = (at for at in order if originals(spelling(words[at])))
    return sorted(islice(usable, max(USUAL_PLACES, len(suspects.ranks))))


def _passages(glance: Glance, ranks: list[int]) -> Iterator[Passage]:
    """Suspects that lie near each other share one, so a long text is read about once."""
    words, (first, last) = glance.words, glance.read
    while ranks:
        count = sum(at < ranks[0] + PASSAGE_WORDS for at in ranks[:PASSAGE_WORDS])
        near, ranks = ranks[:count], ranks[count:]
        before, after = near[0] - CONTEXT_WORDS, near[-1] + CONTEXT_WORDS
        start = words[before].start if before > 0 else first
        end = words[after].end if after < len(words) - 1 else last
        start = max(start, words[near[0]].start - CONTEXT_CHARACTERS)
        end = min(end, words[near[-1]].end + CONTEXT_CHARACTERS)
        yield Passage(glance.text[start:end], [_place(words[at], start) for at in near])


def _place(word: Word, offset: int) -> Place:
    spelled = spelling(word)
    return Place(word.start - offset, word.end - offset, [spelled, *originals(spelled)])


def _best(suspects: Suspects, at: int, place: Place, chances: np.ndarray) -> Iterator[Guess]:
    """A long text has more words that look odd by chance, so each counts for less."""
    own, *others = place.words
    gains = chances[1:] - chances[0] + list(originals(own).values()) - suspects.excess
    for best in np.argsort(-gains, kind="stable")[:EACH_WORD]:
        edit = substitute(suspects.glance.words[at], others[best])
        yield Guess(edit, gains[best], suspects.odds[at] - suspects.excess)
