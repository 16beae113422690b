"""The first pass: the victim's own prediction, with a row of values for each word that it read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from anyascii import anyascii

from residue.text import lexicon
from residue.text.wordnet import installed_wordnet
from residue.text.words import FUNCTION_WORDS, Word, all_words
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from torch import Tensor

    from residue.victims.text.victim import TextVictim, TokenStates

FACTS = 13  # The values after a word's states.
CHANCE_PAIRS = 10.5  # Two words' frequencies, less this, give about that of their pair by chance.
LISTED_PAIRS = 4  # A pair that chance would make much commoner than this is missed if unlisted.


@dataclass(frozen=True)
class Glance:
    text: str
    outputs: Outputs  # Of this text alone.
    read: tuple[int, int]  # Where the characters that the victim read start and end.
    words: list[Word]  # Those that it read.
    values: Any  # One row a word.

    @property
    def answer(self) -> int:
        return int(self.outputs.predictions[0])

    @property
    def is_truncated(self) -> bool:
        return bool(self.text[: self.read[0]].strip() or self.text[self.read[1] :].strip())

    @property
    def margin(self) -> float:
        """The log-odds of the victim's answer."""
        return -self.outputs.loss(self.answer).item()


def glance(
    victim: "TextVictim",
    texts: Sequence[str],
    layers: Sequence[int],
    keep: Callable[["Tensor"], Any],
    quick: bool = False,
) -> list[Glance]:
    """`keep` makes what is kept of [words, states and facts], which would soon fill the memory."""
    import torch

    found: dict[int, Glance] = {}

    def visit(batch: "TokenStates") -> None:
        joined, logits = batch.joined(layers).float().cpu(), batch.logits.cpu().numpy()
        for at, row in enumerate(batch.rows):
            text, spans = texts[row], np.array(batch.spans[at]).reshape(-1, 2)
            own = spans[spans[:, 1] > 0]  # Special tokens end at 0, and a space's may be empty.
            is_full = len(own) and len(spans) == victim.max_tokens
            start, end = (int(own[0, 0]), int(own[-1, 1])) if is_full else (0, len(text))
            words = [
                Word(w.start + start, w.end + start, w.text) for w in all_words(text[start:end])
            ]
            if len(words) > victim.max_tokens:
                words = _one_a_token(words, own)
            ends = np.array([(word.start, word.end) for word in words]).reshape(-1, 2)
            inside = torch.from_numpy(
                (spans[:, 0] < ends[:, 1:]) & (spans[:, 1] > ends[:, :1])
            ).float()
            pieces = inside.sum(1, keepdim=True).clamp_min(1)
            states = inside / pieces @ joined[at, : len(spans)]
            values = torch.cat([states, pieces.log(), torch.from_numpy(_facts(words))], 1)
            outputs = Outputs(np.empty((1, 0)), logits[at : at + 1].copy(), victim.multi_label)
            found[row] = Glance(text, outputs, (start, end), words, keep(values))

    victim.map_tokens(texts, visit, quick=quick)
    return [found[row] for row in range(len(texts))]


def mean_of(outputs: Outputs, weights: np.ndarray | None = None) -> Outputs:
    return replace(outputs[:1], logits=np.average(outputs.logits, 0, weights, keepdims=True))


def spelling(word: Word) -> str:
    """As word lists have it: in lower case, and without accents or curly apostrophes.

    It is cut short, or hostile texts could fill the caches that it is a key of.
    """
    return anyascii(word.plain[: lexicon.LONGEST_WORD]).lower()


@lru_cache(2**16)
def commonest_synonym(word: str) -> str:
    """Or else nothing."""
    return max(_synonyms(word), key=lexicon.frequency, default="")


def _one_a_token(words: list[Word], spans: np.ndarray) -> list[Word]:
    """A tokenizer may drop or join any number of words, and each would get a row of states."""
    firsts = np.unique(np.searchsorted([word.end for word in words], spans[:, 0], "right"))
    return [words[at] for at in firsts if at < len(words)]


def _facts(words: Sequence[Word]) -> np.ndarray:
    """What word lists know and a few hundred texts cannot teach: [words, FACTS - 1]."""
    spelled = list(map(spelling, words))
    pairs = list(map(_pair_facts, ["", *spelled], [*spelled, ""]))
    rows = [
        (*_word_facts(word), *pairs[at], *pairs[at + 1], at == len(words) - 1)
        for at, word in enumerate(spelled)
    ]
    return np.array(rows, np.float32).reshape(-1, FACTS - 1)


@lru_cache(2**16)
def _word_facts(word: str) -> tuple[float, ...]:
    own, is_letters = lexicon.frequency(word), word.isalpha()
    return (
        *(own, is_letters, is_letters and not lexicon.is_word(word), word in FUNCTION_WORDS),
        *(lexicon.frequency(commonest_synonym(word)) - own, np.log1p(len(_synonyms(word)))),
        min(len(word), 20) / 5,
    )


def _pair_facts(first: str, second: str) -> tuple[float, float]:
    """How much commoner than chance the pair is, or else how much it is missed."""
    if not (lexicon.is_word(first) and lexicon.is_word(second)):
        return 0, 0
    expected = lexicon.frequency(first) + lexicon.frequency(second) - CHANCE_PAIRS
    found = lexicon.pair_frequency(first, second)
    return (0, max(0, expected - LISTED_PAIRS)) if found is None else (found - expected, 0)


@lru_cache(1)
def _synonyms(word: str) -> tuple[str, ...]:
    """Only of English words, so that a stream of nonsense cannot fill WordNet's cache."""
    return installed_wordnet().synonyms(word) if lexicon.is_word(word) else ()
