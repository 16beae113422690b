"""Many rough attacks for the price of a prediction each. They are what the detector learns from.

A search would run the victim dozens of times for each example. These edit a few of the words that
matter most, by lot, and about one in eight changes the answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random
from typing import Literal

import numpy as np

from residue.attacks.base import Example, Tools
from residue.attacks.characters import Disguises, Typos
from residue.attacks.concatenation import Concatenation
from residue.attacks.neighbours import Neighbours
from residue.attacks.saliency import Saliency, word_saliencies
from residue.attacks.search.appending import append
from residue.attacks.search.word_swap import WordSwap
from residue.core.keyed import keyed_integer
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import FUNCTION_WORDS, Word

_SYNONYMS, _NEIGHBOURS, _TYPOS = Saliency(synonyms=50), Neighbours(), Typos()
APPENDING = Concatenation(budgets=[3], vocabulary=400, shortlist=25)
# Taken in turn. None appends words.
KINDS = (*[_SYNONYMS, _NEIGHBOURS, _SYNONYMS, _TYPOS, _SYNONYMS, None] * 2, Disguises())
EDIT_COUNTS, USUAL_WORDS = (1, 2, 2, 3, 3, 4, 5), 25  # A longer text gets more, in proportion.


Family = Literal["swaps", "letters", "appended"]


@dataclass(frozen=True)
class Variant:
    source: Example  # Its label is the victim's own answer.
    edits: tuple[Edit, ...] = ()
    family: Family = "swaps"

    @property
    def text(self) -> str:
        return apply_edits(self.source.text, self.edits)


def corrupt(examples: Sequence[Example], tools: Tools, each: int) -> Iterator[Variant]:
    """`tools.learned` is what `APPENDING` learned."""
    texts, labels = [one.text for one in examples], [one.label for one in examples]
    words, shifts = tools.learned["words"], np.array(tools.learned["shifts"])
    strongest = {one: APPENDING.shortlists(words, shifts, [one], tools)[0] for one in set(labels)}
    kinds, gradients = cycle(KINDS), tools.victim.gradients(texts, labels)
    for example, own, slopes in zip(
        examples, tools.editable_words(examples), gradients, strict=True
    ):
        draw = Random(keyed_integer("corrupt", tools.seed, example.id))
        saliencies = word_saliencies(
            [one for one in own if one.plain not in FUNCTION_WORDS], slopes
        )
        for kind in islice(kinds, each):
            if kind:
                edits = _swaps(kind, saliencies, draw, tools)
                family: Family = "swaps" if kind in (_SYNONYMS, _NEIGHBOURS) else "letters"
            else:
                some, family = strongest[example.label], "appended"
                edits = append(
                    example.text, draw.choices(some, k=draw.randint(1, 3)) if some else []
                )
            if edits:
                yield Variant(example, edits, family)


def _swaps(
    kind: WordSwap, saliencies: dict[Word, float], draw: Random, tools: Tools
) -> tuple[Edit, ...]:
    """Words are drawn without replacement, each with a chance in proportion to its saliency."""
    order = sorted(saliencies, key=lambda word: draw.expovariate(saliencies[word] + 1e-30))
    count = draw.choice(EDIT_COUNTS) * max(1, round(len(saliencies) / USUAL_WORDS))
    offers = ((word, kind.candidates(word, tools)) for word in order)
    return tuple(islice((substitute(w, draw.choice(new)) for w, new in offers if new), count))
