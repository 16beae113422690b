"""English words with their frequencies, and corrections of spelling, from SymSpell's lists."""

import math
from functools import cache, lru_cache
from importlib.resources import files
from threading import Lock
from typing import Any

WORDS, PAIRS = "frequency_dictionary_en_82_765.txt", "frequency_bigramdictionary_en_243_342.txt"
UNLISTED = 3.0  # Stands for the logarithm of the count of a word that the list lacks.
USUAL, COMMON = 5.5, 7.7  # The same for words such as "dreary", and such as "bad".
LONGEST_WORD = 40
_LOOKING_UP = Lock()  # SymSpell's look-ups share their scratch space.


@cache
def _speller() -> Any:
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=1)
    speller.load_dictionary(str(files("symspellpy") / WORDS), 0, 1)
    speller.load_bigram_dictionary(str(files("symspellpy") / PAIRS), 0, 2)
    return speller


def is_word(spelled: str) -> bool:
    """This and the rest take words in lower case."""
    return spelled in _speller().words


def frequency(word: str) -> float:
    """The logarithm of its count in books, to the base 10."""
    return math.log10(count) if (count := _speller().words.get(word)) else UNLISTED


def pair_frequency(first: str, second: str) -> float | None:
    """The same for one word after another, if the pair is common enough to be listed."""
    return math.log10(count) if (count := _speller().bigrams.get(f"{first} {second}")) else None


@lru_cache(2**16)
def corrections(spelled: str) -> tuple[str, ...]:
    """The words that are one slip away, the commonest first."""
    from symspellpy import Verbosity

    with _LOOKING_UP:
        return tuple(one.term for one in _speller().lookup(spelled, Verbosity.CLOSEST))


def divided(letters: str) -> str:
    """With spaces where words most likely end: "aworstfilm" gives "a worst film"."""
    if is_word(letters) or len(letters) > 5 * LONGEST_WORD:
        return letters
    with _LOOKING_UP:
        words = _speller().word_segmentation(letters, max_edit_distance=0).corrected_string
    # An unlisted word falls into scraps, as "humor" does into "hum or".
    are_real = (frequency(one) >= (COMMON if len(one) < 4 else USUAL) for one in words.split())
    return words if all(are_real) else letters
