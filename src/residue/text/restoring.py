"""Edits that put disguised or misspelt words back as a reader would read them.

They may be wrong about an innocent word. A guard asks only whether the model's answer changes.
"""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product

import regex

from residue.text import lexicon
from residue.text.disguises import LEET
from residue.text.edits import Edit, substitute
from residue.text.words import Word, visible

_SIGNS = r"@$!|"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}\p{{So}}\p{{Default_Ignorable_Code_Point}}{_SIGNS}]"
_GAP = r"[-._*/+~,\u00b7]"
# Three letters or more that stand alone with one kind of gap between them, or else a word.
# The end of "it's" starts no such row. A row that ends badly is skipped, or each of its letters
# would start another try.
_PIECE = regex.compile(
    rf"(?<!{_LETTER})(?!(?<=['\u2019])[stdm]\h)(?P<spaced>{_LETTER}(?P<gap>\h{{1,3}}|{_GAP})"
    rf"(?:{_LETTER}(?P=gap))+{_LETTER})(?!{_LETTER}|{_GAP}{_LETTER}{_GAP})"
    rf"|{_LETTER}(?P<bad>{_GAP})(?:{_LETTER}(?P=bad)){{3,}}+(*SKIP)(*FAIL)|{_LETTER}+"
)
_READINGS = {
    sign: "".join(letter for letter in LEET if sign in LEET[letter])
    for sign in "".join(LEET.values())
} | {"!": "i", "|": "li", "6": "gb", "2": "z"}
# An ordinal, a time, a decade, a price or a plain number.
_NUMBER = regex.compile(r"\d*(?:1st|2nd|3rd|\dth|\d[ap]m|0s)|\$?\d+(?:[kmx]|bn)?", regex.IGNORECASE)
_TAIL = regex.compile(r"(?r)[!|\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\u200d]*\Z")
MOST_READINGS = 64


def undisguise(text: str) -> list[Edit]:
    """For spaced letters, digits for letters, other alphabets' twins and invisible characters."""
    edits = []
    for found in _PIECE.finditer(text):
        old = found[0]
        if found["spaced"]:
            new = _joined(old.replace(found["gap"], ""))
        elif (old.isascii() and old.isalpha()) or len(old) > 4 * lexicon.LONGEST_WORD:
            continue
        else:
            new = _read(old)
        if new and new != old:
            edits.append(Edit(found.start(), found.end(), new))
    return edits


def corrections(word: Word) -> Iterator[Edit]:
    """For a word that is not English: the likeliest first."""
    is_plain = word.text.isascii() and word.text.isalpha()
    if is_plain and 3 <= len(word.text) <= lexicon.LONGEST_WORD and not lexicon.is_word(word.plain):
        yield from (substitute(word, new) for new in lexicon.corrections(word.plain))


def _joined(letters: str) -> str:
    """Nothing for a row of numbers, signs or foreign letters."""
    if sum(map(str.isalpha, letters)) < 2:
        return ""
    new = deciphered(plain_letters(letters))
    if lexicon.is_word(new.lower()):
        return new
    if new.startswith(("a", "A", "I")) and lexicon.is_word(new[1:].lower()):
        return f"{new[0]} {new[1:]}"
    return (
        lexicon.divided(new.lower())
        if new.isalpha() and regex.search(r"\p{Latin}", letters)
        else ""
    )


@lru_cache(2**14)
def _read(old: str) -> str:
    """The word that `old` stands for, or else nothing."""
    tail = _TAIL.search(old)[0]
    core = unicodedata.normalize("NFKC", visible(old.removesuffix(tail)))
    new = deciphered(plain_letters(old.removesuffix(tail)))
    if len(new) < 2 or not new.isalpha() or (_NUMBER.fullmatch(core) and len(core) < 6):
        return ""
    new = new.upper() if core.isupper() else new
    # An unlisted word, such as a name, counts if it has no digits, or is long and has them inside.
    runs = regex.findall(r"[\d@$!|]+", core)
    has_few_inside = len(runs) > 1 or not regex.search(r"\d{3}|^[\d$]|\d$|@", core)
    is_clear = not runs or (len(new) >= 6 and core.islower() and has_few_inside)
    is_unlisted_word = is_clear and regex.search(r"\p{Latin}", core)
    return new + tail if lexicon.is_word(new.lower()) or is_unlisted_word else ""


def deciphered(plain: str) -> str:
    """Of the ways to read its digits and signs as letters, the commonest word, or the first."""
    readings = islice(product(*(_READINGS.get(one, one) for one in plain)), MOST_READINGS)
    return max(map("".join, readings), key=lambda one: lexicon.frequency(one.lower()))


def plain_letters(spelled: str) -> str:
    """In ASCII: without accents, and with each other letter as the one that it looks like."""
    return "".join(map(_plain_letter, visible(spelled)))


@lru_cache(2**14)
def _plain_letter(character: str) -> str:
    """An upright stroke becomes 1, which `deciphered` reads as an i or an l."""
    from anyascii import anyascii
    from confusable_homoglyphs import confusables

    bare = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", character))
    if bare.isascii() and bare != " ":
        return bare
    twins = (
        one["c"] for own in (character, bare) for one in confusables.confusables_data.get(own, [])
    )
    if letter := next((one for one in twins if one.isascii() and one.isalnum()), ""):
        return "1" if letter in "il" else letter
    return anyascii(character) if character.isalpha() else character
