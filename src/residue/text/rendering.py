"""Edits that make a text what a screen shows of it, where a model reads its code."""

import html
import unicodedata
from collections.abc import Callable, Iterator
from urllib.parse import unquote

import regex

from residue.text import lexicon
from residue.text.edits import Edit

_ESCAPE = regex.compile(
    r"&#\w{1,32};?|&\w{1,32};|(?:%\p{AHex}{2})+|\\(?:u(?![dD][89a-fA-F])\p{AHex}{4}|x\p{AHex}{2})"
)
_DECODERS: dict[str, Callable[[str], str]] = {
    "&": html.unescape,
    "%": unquote,
    "\\": lambda escape: chr(int(escape[2:], 16)),
}
# Honest texts are full of line breaks, so those count only between two letters.
# What is never closed stays, and so do words in angle brackets that are no attributes.
_MARKUP = regex.compile(
    r"(?P<line>(?<=\w)</?(?:br|p) ?/?>(?=\w))|<!--(?:(?!<!--).)*?-->"
    r"|<(?P<unseen>script|style)\b(?:(?!<(?P=unseen)\b).)*?</(?P=unseen)>"
    r"|<(?!/?(?:br|p) ?/?>)/?[a-z][\w-]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>"
    r"|\[/?(?:[bisu]|color|size|font)(?:=[^\[\]]*+)?\]|\x1b\[[\d;]*+[a-z]",
    regex.IGNORECASE | regex.DOTALL,
)
_REORDERED = regex.compile(r"\p{Bidi_Control}\P{Bidi_Class=B}*")
_DIRECTION, _OVERRIDE = regex.compile(r"\p{Bidi_Control}"), regex.compile("[\u202d\u202e]")
_SYMBOLS = regex.compile(
    r"(?P<flags>(?<![\w\p{Regional_Indicator}])\p{Regional_Indicator}++(?!\w))|\p{So}"
)
_LETTER_NAME = regex.compile(r"(?:LATIN \w+|INDICATOR SYMBOL) LETTER (\w)$")


def unescape(text: str) -> Iterator[Edit]:
    """HTML's entities, and the escapes of addresses and of source code."""
    for found in _ESCAPE.finditer(text):
        yield Edit(found.start(), found.end(), _DECODERS[found[0][0]](found[0]))


def strip_markup(text: str) -> Iterator[Edit]:
    """HTML's tags and comments, BBCode's styles and a terminal's colours."""
    has_closing = "[/" in text  # Or else "[b]" is a letter in brackets.
    return (
        Edit(found.start(), found.end(), " " if found["line"] else "")
        for found in _MARKUP.finditer(text)
        if found[0][0] != "[" or has_closing
    )


def erase(text: str) -> Iterator[Edit]:
    """A backspace takes a character with it."""
    done = 0
    for found in regex.finditer("\b+", text):
        yield Edit(max(done, found.start() - len(found[0])), done := found.end(), "")


def reorder(text: str) -> Iterator[Edit]:
    """By Unicode's bidirectional algorithm, in a line that overrides its letters' own direction."""
    from bidi import get_display

    for found in _REORDERED.finditer(text):
        if _OVERRIDE.search(found[0]):
            yield Edit(
                found.start(), found.end(), _DIRECTION.sub("", get_display(found[0], base_dir="L"))
            )


def spell_symbols(text: str) -> Iterator[Edit]:
    """Those that Unicode names for a letter, such as squared ones. Flags stay as they are."""
    for found in _SYMBOLS.finditer(text):
        names = (_LETTER_NAME.search(unicodedata.name(one, "")) for one in found[0])
        letters = "".join(name[1] for name in names if name).lower()
        if len(letters) % 2 or (len(letters) > 2 and lexicon.is_word(letters)):
            yield Edit(found.start(), found.end(), letters)
