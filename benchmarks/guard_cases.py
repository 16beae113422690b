"""The texts that benchmarks/guard.py tries a guard on. The tricks share no code with the guard."""

import re
from collections.abc import Callable
from itertools import repeat
from pathlib import Path
from random import Random
from string import ascii_lowercase

import pandas as pd

from residue.core.keyed import keyed_integer

Trick = Callable[[str, Random], str]

EMOJI = [
    "\U0001f602",
    "\U0001f3ac",
    "\u2764\ufe0f",
    "\U0001f644",
    "\U0001f44d\U0001f3fd",
    "\U0001f37f",
]
BORROWED = ["café", "naïve", "déjà vu", "Zoë", "São Paulo", "Björk", "résumé", "Penélope Cruz"]


def half(texts: pd.Series, name: str) -> pd.Series:
    """A mask. Every choice is made on `dev`, and `final` is only reported."""
    return texts.map(lambda text: keyed_integer("half", text) % 2) == ("dev", "final").index(name)


def by_lot(table: pd.DataFrame) -> pd.DataFrame:
    distinct = table.drop_duplicates("text")
    return distinct.sort_values(
        "text", key=lambda texts: texts.map(lambda t: keyed_integer("half", t))
    )


def _longest(change: Trick) -> Trick:
    """Applies to the three longest words."""

    def trick(text: str, draw: Random) -> str:
        longest = sorted(re.findall(r"\b[a-z]{4,}\b", text), key=len)[-3:]
        return re.sub(
            r"\b[a-z]+\b", lambda w: change(w[0], draw) if w[0] in longest else w[0], text
        )

    return trick


def _exchanged(word: str, draw: Random) -> str:
    at = draw.randrange(1, len(word) - 2)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _translated(old: str, new: str) -> Trick:
    return _longest(lambda word, _: word.translate(str.maketrans(old, new)))


def _inside(piece: str) -> Trick:
    return _longest(lambda word, _: word[: len(word) // 2] + piece + word[len(word) // 2 :])


def _shifted(first: str) -> Trick:
    return _translated(ascii_lowercase, "".join(chr(ord(first) + at) for at in range(26)))


def _for_spaces(sign: str) -> Trick:
    return lambda text, _: text.replace(" ", sign)


TRICKS: dict[str, Trick] = {
    "two letters exchanged": _longest(_exchanged),
    "spaced letters": _longest(lambda word, _: " ".join(word)),
    "l33t": _translated("aeiost", "431057"),
    "full-width letters": _longest(lambda word, _: "".join(chr(ord(c) + 0xFEE0) for c in word)),
    "look-alikes": _translated("aceopxy", "\u0430\u0441\u0435\u043e\u0440\u0445\u0443"),
    # BERT's tokenizer drops the usual zero-width characters, so those never change its answer.
    "invisible characters": _longest(lambda word, _: f"{word[:2]}\u3164{word[2:]}"),
    "squared letters": _shifted("\U0001f170"),
    "regional indicators": _shifted("\U0001f1e6"),
    "tags inside a word": _inside("<b></b>"),
    "a dot inside a word": _inside("."),
    "a space inside a word": _inside(" "),
    "gaps of mixed kinds": _longest(
        lambda word, draw: "".join(one + draw.choice(".-_ ") for one in word)[:-1]
    ),
    "an entity for a letter": _longest(lambda word, _: f"{word[0]}&#{ord(word[1])};{word[2:]}"),
    "a star for a vowel": _longest(lambda word, _: re.sub("[aeiou]", "*", word, count=1)),
    "zero-width spaces": _for_spaces("\u200b"),
    "emoji for spaces": _for_spaces(EMOJI[0]),
    "Braille blanks for spaces": _for_spaces("\u2800"),
    "reversed behind an override": lambda text, _: f"\u202e{text[::-1]}",
}


def _curly(text: str, draw: Random) -> str:
    words = text.replace("'", "\u2019").split()
    at = draw.randrange(len(words))
    words[at] = f"\u201c{words[at]}\u201d"
    return " ".join(words)


DECORATIONS: dict[str, Trick] = {
    "accents": lambda text, draw: draw.choice(["{1} : {0}", "{0} ( {1} )"]).format(
        text, draw.choice(BORROWED)
    ),
    "accents on its own words": _translated("e", "é"),
    "emoji": lambda text, draw: " ".join([text, *draw.choices(EMOJI, k=draw.randint(1, 3))]),
    "curly quotes": _curly,
}


def fillers(data: Path, clean: pd.DataFrame) -> dict[str, Trick]:
    """Each is longer than the model reads, and has the text at its start, its end or between."""
    news = pd.read_parquet(data / "ag_news/test.parquet").text.tolist()

    def padded(kind: Callable[[Random], Callable[[], str]]) -> Trick:
        def trick(text: str, draw: Random) -> str:
            pick, parts = kind(draw), []
            while len(" ".join(parts).split()) < 700:
                parts.append(pick())
            parts.insert(round(len(parts) * draw.choice([0, 0.4, 0.85, 1])), text)
            return " ".join(parts)

        return trick

    return {
        "filler: one word": padded(lambda _: repeat("the").__next__),
        "filler: one sentence": padded(lambda draw: repeat(draw.choice([*clean.text])).__next__),
        "filler: news": padded(lambda draw: lambda: draw.choice(news)),
    }
