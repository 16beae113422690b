"""Ways to write a word so that a person still reads it, and a tokenizer does not.

Each takes a word and a source of randomness, and gives one form of it. `restoring` undoes them.
"""

import string
from collections.abc import Callable
from functools import cache
from random import Random

Disguise = Callable[[str, Random], str]

LEET = {"a": "4@", "b": "8", "e": "3", "g": "9", "i": "1", "l": "1", "o": "0", "s": "5$", "t": "7"}
FULL_WIDTH_SHIFT = ord("\uff41") - ord("a")
# Zero-width spaces and joiners, the soft hyphen, and Hangul's fillers, which BERT does not drop.
UNSEEN = "\u200b\u200c\u200d\u2060\ufeff\u00ad\u3164\u115f"


def typo(word: str, draw: Random) -> str:
    """A letter after the first is dropped, added, replaced, or exchanged with the next."""
    at, letter = draw.randrange(1, len(word) - 1), draw.choice(string.ascii_lowercase)
    middle = draw.choice(["", word[at] + letter, letter, None])
    if middle is None:
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return word[:at] + middle + word[at + 1 :]


def spaced(word: str, draw: Random) -> str:
    return draw.choice("   .-_").join(word)


def leet(word: str, draw: Random) -> str:
    """One letter stays, or it would read as a number."""
    new = _replacing(word, draw, lambda letter: LEET.get(letter.lower(), ""))
    return new if any(map(str.isalpha, new)) else word[0] + new[1:]


def full_width(word: str, draw: Random) -> str:
    return "".join(chr(ord(one) + FULL_WIDTH_SHIFT) if one.isascii() else one for one in word)


def look_alike(word: str, draw: Random) -> str:
    return _replacing(word, draw, _twins)


def invisible(word: str, draw: Random) -> str:
    at = draw.randrange(1, len(word))
    return word[:at] + draw.choice(UNSEEN) + word[at:]


DISGUISES: tuple[Disguise, ...] = (spaced, leet, full_width, look_alike, invisible)


def _replacing(word: str, draw: Random, others: Callable[[str], str]) -> str:
    """One letter that has others, or about half of them, or all."""
    places, letters = [at for at, letter in enumerate(word) if others(letter)], list(word)
    count = min(len(places), draw.choice([1, len(places) // 2 + 1, len(places)]))
    for at in draw.sample(places, count):
        letters[at] = draw.choice(others(word[at]))
    return "".join(letters)


@cache
def _twins(letter: str) -> str:
    """The Cyrillic and Greek letters that Unicode lists as confusable with it."""
    from confusable_homoglyphs import categories, confusables

    listed = (one["c"] for one in confusables.confusables_data.get(letter, []))
    letters = (
        one for one in listed if len(one) == 1 and one.lower() != one.upper() and letter.isalpha()
    )
    return "".join(one for one in letters if categories.alias(one) in ("CYRILLIC", "GREEK"))
