"""Edits that end words where a reader would, whatever stands between their letters.

A text is a row of pieces with gaps between them. A gap may end a word, hide inside one, or stand
for a letter. The likeliest reading wins: each word costs the logarithm of its rarity, to the base
10, and each liberty taken with the text costs a little more.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise, product
from typing import NamedTuple

import regex

from residue.text import lexicon
from residue.text.edits import Edit, substitute
from residue.text.restoring import MOST_READINGS, deciphered, plain_letters
from residue.text.wordnet import installed_wordnet
from residue.text.words import Word

# No word reaches over the end of a contraction, or over a line break of HTML.
_PIECE = regex.compile(
    r"(?P<fixed>(?:\bn)?['\u2019](?:[stdm]|ll|re|ve)\b|</?(?:br|p) ?/?>)"
    r"|[[\p{L}\p{M}\p{N}*@$]--\p{Default_Ignorable_Code_Point}]+",
    regex.V1 | regex.IGNORECASE,
)
_BLANK = regex.compile(r"[^\x21-\x7e\p{P}]")  # Emoji, invisible characters and their like.
_LATIN = regex.compile(r"\p{Latin}")
_SPACE, _STRETCHED = re.compile(r"[ \t\r\n]"), re.compile(r"(.)\1\1|^(?:(.)\2){3,}$")
MOST_PIECES, MOST_LETTERS, LONGEST_GAP = 4000, 24, 8
RUN_TOGETHER = 12  # An unknown piece of so many letters may be several words.
SLIGHT, LIBERTY, GRAVE, MOST_JOINS = 0.4, 1.2, 2.5, 7
UNCOMMON, NUMBER = 7.0, 4.0  # The cost of a word that only WordNet has, and of a number.
UNKNOWN_LETTER = 1.2  # What each letter of an unknown word adds to `UNCOMMON`.


class _Piece(NamedTuple):
    start: int
    end: int
    is_fixed: bool = False


class _Step(NamedTuple):
    """The last word of the cheapest reading up to some piece."""

    cost: float
    first: int  # Its first piece.
    word: str  # Empty if it is unknown.


def respace(text: str) -> Iterator[Edit]:
    pieces = list(islice(_pieces(text), MOST_PIECES))
    words = _cheapest(text, pieces)
    for old, new in words:
        is_mixed = len(re.findall("[a-z][A-Z]", old.text)) > 1
        # `undisguise` takes more care over a word that is in one piece.
        is_whole = re.fullmatch(r"(?![a-zA-Z]+$)(?:[^\W_]|[@$])+", old.text)
        if new and not is_whole and (new != old.text.lower() or is_mixed):
            yield substitute(old, new)
    gaps = [
        Word(left.end, right.start, text[left.end : right.start])
        for (left, known), (right, next_known) in pairwise(words)
        if known or next_known
    ]
    bare = [gap for gap in gaps if not _SPACE.search(gap.text)]
    lacks_spaces = len(bare) > max(2, len(gaps) / 2)
    for gap in bare:
        if gap.text or (text[gap.start - 1] + text[gap.end]).isalpha():
            new = " " if lacks_spaces and len(gap.text) == 1 else _BLANK.sub(" ", gap.text)
            yield Edit(gap.start, gap.end, new or " ")


def _pieces(text: str) -> Iterator[_Piece]:
    for found in _PIECE.finditer(text):
        old = found[0]
        is_run = len(old) >= RUN_TOGETHER and old.isascii() and old.isalpha()
        if is_run and not _word(old)[1] and not _is_slip(old):
            yield from (_Piece(at, at + 1) for at in range(*found.span()))
        else:
            yield _Piece(found.start(), found.end(), bool(found["fixed"]))


def _is_slip(letters: str) -> bool:
    return len(letters) <= MOST_LETTERS and bool(lexicon.corrections(letters.lower()))


def _cheapest(text: str, pieces: list[_Piece]) -> list[tuple[Word, str]]:
    """Each word as it stands, and as it is read."""
    steps, gaps = [_Step(0, 0, "")], [_joining(text, *pair) for pair in pairwise(pieces)]
    for last, piece in enumerate(pieces):
        cost, word = _word(text[piece.start : piece.end][: 2 * lexicon.LONGEST_WORD])
        best = _Step(steps[last].cost + cost, last, "" if piece.is_fixed else word)
        letters, joins = piece.end - piece.start, 0.0
        for first in range(last - 1, -1, -1):
            left = pieces[first]
            letters, joins = letters + left.end - left.start, joins + gaps[first]
            if letters > MOST_LETTERS or joins > MOST_JOINS:
                break
            cost, word = _word(text[left.start : piece.end])
            if word or not joins:
                best = min(best, _Step(steps[first].cost + joins + cost, first, word))
        is_cut = last + 1 < len(pieces) and pieces[last + 1].start == piece.end
        steps.append(best._replace(cost=best.cost + LIBERTY * is_cut))
    words, done = [], len(pieces)
    while done:
        step = steps[done]
        start, end, done = pieces[step.first].start, pieces[done - 1].end, step.first
        words.append((Word(start, end, text[start:end]), step.word))
    return words[::-1]


def _joining(text: str, left: _Piece, right: _Piece) -> float:
    """A space or a hyphen seldom hides in a word, unless a letter stands alone beside it."""
    gap = text[left.end : right.start]
    if left.is_fixed or right.is_fixed or len(gap) > LONGEST_GAP:
        return math.inf
    if gap != "-" and not _SPACE.search(gap):
        return SLIGHT if gap else 0
    alone = [text[one.start] for one in (left, right) if one.end - one.start == 1]
    is_row = len(alone) == 2 or any(one.isalpha() and one not in "aAiI" for one in alone)
    return SLIGHT if is_row else GRAVE * len(gap)


@lru_cache(2**14)
def _word(written: str) -> tuple[float, str]:
    """The cost of the likeliest word that it may stand for, and that word, or else nothing."""
    unknown = NUMBER if written[0].isdigit() else UNCOMMON + UNKNOWN_LETTER * len(written), ""
    if written.isascii() and (letters := written.replace(" ", "").lower()).isalpha():
        readings = {letters: 0.0}
    elif sum(map(str.isalpha, written)) > 1 and _LATIN.search(written):
        plain = plain_letters(written).lower()
        letters, holes = re.sub(r"[^a-z\d]", "", plain), re.sub(r"[^a-z\d\s@$!|-]", "*", plain)
        readings = {deciphered(re.sub(r"[^a-z\d@$!|]", "", plain)): LIBERTY, letters: 0}
        if 0 < (count := holes.count("*")) <= len(letters) and ("*" in plain or len(letters) > 2):
            readings.setdefault(lexicon.filled(holes), SLIGHT * count)
    else:
        return unknown
    if _STRETCHED.search(letters):  # As in "baaad".
        ways = ({run[0], run[:2]} for run, _ in re.findall(r"((.)\2*)", letters))
        for way in islice(product(*map(sorted, ways)), MOST_READINGS):
            readings.setdefault("".join(way), LIBERTY)
    costs = ((_rarity(word) + extra, word) for word, extra in readings.items() if _rarity(word))
    return min(costs, default=unknown)


def _rarity(word: str) -> float:
    """0 for what is no word."""
    if lexicon.is_word(word):
        return lexicon.ALL_WORDS - lexicon.frequency(word)
    return UNCOMMON if len(word) > 3 and word in installed_wordnet().lemmas else 0
