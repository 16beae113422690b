"""The words that an attacker may have met where a given word now stands."""

import math
from collections import defaultdict
from functools import lru_cache

from residue.text import lexicon
from residue.text.wordnet import Sense, installed_wordnet
from residue.text.words import FUNCTION_WORDS

# WordNet's links to a similar, a broader and a narrower sense. None leads to an opposite.
RELATED = ("&", "^", "$", "@", "~")
# How often an attacker takes a synonym, a related word or a slip of the pen.
SYNONYM_SHARE, RELATED_SHARE, SLIP_SHARE = 0.6, 0.25, 0.15
SLIPS_A_LETTER = 15  # Letters that are dropped or exchanged are few, and likelier than others.
MOST_ORIGINALS = 150


@lru_cache(2**13)
def originals(word: str) -> dict[str, float]:
    """For each, the logarithm of the chance that an attacker who edits it writes `word`."""
    chances: dict[str, float] = defaultdict(float)
    if word.isascii() and word.isalpha() and len(word) > 1:
        garbled = [] if lexicon.is_word(word) else lexicon.garbled_from(word)
        for other in dict.fromkeys([*lexicon.slips(word), *garbled]):
            chances[other] += SLIP_SHARE / (SLIPS_A_LETTER * len(other))
    wordnet = installed_wordnet()
    is_known = lexicon.is_word(word) or word in wordnet.lemmas
    senses = wordnet.senses(word) if is_known and word not in FUNCTION_WORDS else ()
    for lemma in _names(senses):
        for other in _forms(lemma):
            chances[other] += SYNONYM_SHARE / _rivals(lemma)
    links = (link for sense in senses for link in sense.links)
    related = _names(tuple(wordnet.sense(place) for symbol, place in links if symbol in RELATED))
    for lemma in related:
        for other in _forms(lemma):
            chances[other] += RELATED_SHARE / (len(related) + 20)
    found = {one: math.log(chance) for one, chance in chances.items() if one != word}
    likeliest = sorted(found, key=lambda one: -found[one] - lexicon.log_chance(one))
    return {one: found[one] for one in likeliest[:MOST_ORIGINALS]}


@lru_cache(2**15)
def _rivals(lemma: str) -> int:
    """How many synonyms an attacker chooses from."""
    return max(1, len(installed_wordnet().synonyms(lemma)))


def _names(senses: tuple[Sense, ...]) -> list[str]:
    names = (name.lower() for sense in senses for name in sense.names)
    return list(dict.fromkeys(filter(lexicon.is_word, names)))


@lru_cache(2**15)
def _forms(lemma: str) -> list[str]:
    return list(filter(lexicon.is_word, installed_wordnet().inflections(lemma)))
