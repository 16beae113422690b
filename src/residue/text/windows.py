"""The words around a place in a text."""

from bisect import bisect_right
from collections.abc import Sequence

from residue.text.words import Word, all_words

COMPARED_WORDS = 15  # A sentence encoder reads these around an edit, as in TextAttack.


def word_at(words: Sequence[Word], place: int) -> int:
    """The number of the last word that starts at or before a character."""
    return max(0, bisect_right(words, place, key=lambda word: word.start) - 1)


def window(words: Sequence[Word], place: int, size: int) -> Sequence[Word]:
    """`size` words with that at `place` in the middle, or as near it as the text's ends allow."""
    first = max(0, min(word_at(words, place) - size // 2, len(words) - size))
    return words[first : first + size]


def stretch(text: str, place: int, size: int) -> str:
    """The text from the first of those words to the last."""
    words = window(all_words(text), place, size)
    return text[words[0].start : words[-1].end]
