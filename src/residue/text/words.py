"""All the words of a text, as detectors read them. `editable` has those that attacks may change."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import regex

# Soft hyphens, zero-width spaces and joiners, direction marks and their like.
INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")

# Accents may be characters of their own. "don't" and "well-known" are each one word.
_LETTERS = r"[\w\u0300-\u036f]+"
_MARKUP = r"</?[A-Za-z]+\s*/?>|&#?\w+;"
_WORD = re.compile(rf"{_MARKUP}|({_LETTERS}(?:['\u2019-]{_LETTERS})*)")

_FUNCTION_WORDS = {
    "determiners": "a an the this that these those each every either neither some any no all both "
    "another other such few many much more most less several",
    "pronouns": "i me my mine myself we us our ours ourselves you your yours yourself yourselves "
    "he him his himself she her hers herself it its itself they them their theirs themselves "
    "who whom whose which what",
    "prepositions": "about above across after against along among around at before behind below "
    "between beyond by down during for from in into of off on onto out over per since through "
    "to toward towards under until up upon via with within without",
    "conjunctions": "and or but nor so yet if because although though while whereas unless "
    "whether as than when where why how",
    "auxiliaries": "am is are was were be been being have has had having do does did doing "
    "can cannot could may might must shall should will would",
    "adverbs": "not never also too very just only then there here",
    # What is left of a contraction in a text without apostrophes.
    "clitics": "s t d m ll re ve don",
}
FUNCTION_WORDS = sorted(" ".join(_FUNCTION_WORDS.values()).split())


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    text: str

    @property
    def plain(self) -> str:
        """In lower case and without invisible characters, as word lists spell it."""
        return visible(self.text).lower()


def visible(text: str) -> str:
    return INVISIBLE.sub("", text)


def all_words(text: str) -> list[Word]:
    """In order, numbers and the parts of links too. IMDB's `<br />` and the like are no words."""
    return [Word(*found.span(), found[0]) for found in _WORD.finditer(text) if found[1]]


def words_and_signs(text: str) -> list[Word]:
    """In order: the words, and each other character that is not a space."""
    words = all_words(text)
    inside = {at for word in words for at in range(word.start, word.end)}
    signs = (Word(*sign.span(), sign[0]) for sign in re.finditer(r"\S", text))
    return sorted([*words, *(s for s in signs if s.start not in inside)], key=lambda w: w.start)


def count_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word.text.lower() for text in texts for word in all_words(text))
