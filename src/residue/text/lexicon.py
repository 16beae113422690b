"""English words with their frequencies, and corrections of spelling, from SymSpell's lists."""

import math
import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from threading import Lock
from typing import Any

WORDS, PAIRS = "frequency_dictionary_en_82_765.txt", "frequency_bigramdictionary_en_243_342.txt"
UNLISTED = 3.0  # Stands for the logarithm of the count of a word that the list lacks.
USUAL, COMMON = 5.5, 7.7  # The same for words such as "dreary", and such as "bad".
ALL_WORDS = 11.73  # And for all words together.
LONGEST_WORD = 40
_LOOKING_UP = Lock()  # SymSpell's look-ups share their scratch space.


@cache
def _counts(name: str) -> dict[str, int]:
    """Of each word or pair of a list, in its order."""
    with (files("symspellpy") / name).open(encoding="utf-8") as file:
        parted = (line.rpartition(" ") for line in file)
        return {entry: int(count) for entry, _, count in parted}


@cache
def _speller() -> Any:
    """Its index of slips takes far longer to build than the lists to read. Hold `_LOOKING_UP`."""
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=1)
    for word, count in _counts(WORDS).items():
        speller.create_dictionary_entry(word, count)
    return speller


def is_word(spelled: str) -> bool:
    """This and the rest take words in lower case."""
    return spelled in _counts(WORDS)


def frequency(word: str) -> float:
    """The logarithm of its count in books, to the base 10."""
    return math.log10(count) if (count := _counts(WORDS).get(word)) else UNLISTED


def log_chance(word: str) -> float:
    """The natural logarithm of its share of all words."""
    return (frequency(word) - ALL_WORDS) * math.log(10)


def pair_frequency(first: str, second: str) -> float | None:
    """The same for one word after another, if the pair is common enough to be listed."""
    return math.log10(count) if (count := _counts(PAIRS).get(f"{first} {second}")) else None


@lru_cache(2**16)
def corrections(spelled: str) -> tuple[str, ...]:
    """The words that are one slip away, the commonest first."""
    from symspellpy import Verbosity

    with _LOOKING_UP:
        return tuple(one.term for one in _speller().lookup(spelled, Verbosity.CLOSEST))


def slips(spelled: str) -> list[str]:
    """The same, even if it is a word itself."""
    from symspellpy import Verbosity

    with _LOOKING_UP:
        return [one.term for one in _speller().lookup(spelled, Verbosity.ALL) if one.distance]


def garbled_from(spelled: str) -> list[str]:
    """Words with the same letters in another order, or with vowels between these consonants."""
    return [*_by(_sorted).get(_sorted(spelled), ()), *_by(_consonants).get(spelled, ())]


def _sorted(word: str) -> str:
    return "".join(sorted(word))


def _consonants(word: str) -> str:
    """A first vowel is seldom dropped."""
    return word[:1] + re.sub("[aeiou]", "", word[1:])


@cache
def _by(key: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for word, count in _counts(WORDS).items():
        if count >= 10**USUAL:
            groups.setdefault(key(word), []).append(word)
    return groups


def filled(pattern: str) -> str:
    """The commonest word that has a letter for each star, or else nothing."""
    words = _of_length(len(pattern))
    matches = (1 << len(words)) - 1
    for at, letter in enumerate(pattern):
        if matches and letter != "*":
            matches &= _having(len(pattern), at, letter) if "a" <= letter <= "z" else 0
    return words[-matches.bit_length()] if matches else ""


@cache
def _of_length(length: int) -> list[str]:
    words = (word for word in _counts(WORDS) if len(word) == length and word.isalpha())
    return sorted(words, key=frequency, reverse=True)


@cache
def _having(length: int, at: int, letter: str) -> int:
    """A bit for each word of that length, the highest for the commonest."""
    return int("".join("01"[word[at] == letter] for word in _of_length(length)), 2)


def divided(letters: str) -> str:
    """With spaces where words most likely end: "aworstfilm" gives "a worst film"."""
    if is_word(letters) or len(letters) > 5 * LONGEST_WORD:
        return letters
    with _LOOKING_UP:
        words = _speller().word_segmentation(letters, max_edit_distance=0).corrected_string
    # An unlisted word falls into scraps, as "humor" does into "hum or".
    are_real = (frequency(one) >= (COMMON if len(one) < 4 else USUAL) for one in words.split())
    return words if all(are_real) else letters
