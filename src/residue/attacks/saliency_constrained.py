"""`saliency` under the constraints of Morris et al. 2020, which are there to keep the meaning."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from residue.attacks.base import Aside, Asking, Tools
from residue.attacks.saliency import Saliency, rank_by_gradient
from residue.attacks.search.constraints import checkers
from residue.attacks.search.draft import Draft, Swaps
from residue.attacks.search.word_swap import Ranking
from residue.text.edits import Edit, after_edits, apply_edits, substitute
from residue.text.windows import COMPARED_WORDS, stretch
from residue.text.words import FUNCTION_WORDS, Word

if TYPE_CHECKING:
    from residue.text.grammar import Grammar
    from residue.victims.text.companions import SentenceEncoder

VOWELS = tuple("aeiouAEIOU")


class SaliencyConstrained(Saliency):
    """It swaps no stop word, keeps each word's tag, and stays above a floor of similarity."""

    needs_grammar = True

    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    similarity: float = Field(0.9, ge=-1, le=1)

    @property
    def models(self) -> dict[str, str]:
        return {"encoder": self.encoder}

    def rankings(self, drafts: Sequence[Draft], tools: Tools) -> list[Ranking]:
        grammar, encoder = checkers(tools.nltk_data, tools.models["encoder"], tools.victim)
        for draft in drafts:
            tags = grammar.tagged(draft.example.text)
            offers = partial(self._grammatical, draft.example.text, tags, grammar, tools)
            draft.swaps = lru_cache(None)(offers)
        plain = rank_by_gradient(drafts, tools)
        return [self._ranking(*pair, encoder) for pair in zip(drafts, plain, strict=True)]

    def _grammatical(
        self, text: str, tags: dict[int, str], grammar: "Grammar", tools: Tools, word: Word
    ) -> Swaps:
        """Synonyms of the word's own part of speech and inflection, which the tagger confirms."""
        from residue.text.inflection import inflected_synonyms

        def is_stop_word(spelled: str) -> bool:
            return spelled in grammar.stop_words or spelled in FUNCTION_WORDS

        if is_stop_word(word.plain):
            return ()
        tag = tags.get(word.start, "")
        synonyms = inflected_synonyms(word.plain, tag, tools.wordnet)[: self.synonyms]
        swaps = (substitute(word, new) for new in synonyms if not is_stop_word(new))
        return tuple(
            swap
            for swap in swaps
            if _suits_article(text, swap) and grammar.tag_after(text, swap) == tag
        )

    def _ranking(self, draft: Draft, plain: Ranking, encoder: "SentenceEncoder") -> Ranking:
        for swaps in plain:
            if isinstance(swaps, tuple) and swaps:
                yield (yield from self._similar(draft, swaps, encoder))

    def _similar(self, draft: Draft, swaps: Swaps, encoder: "SentenceEncoder") -> Asking[Swaps]:
        """The words around a swap are set against the original's, so earlier swaps count too."""
        text, made = draft.example.text, draft.edits
        place = after_edits(swaps[0], made).start
        stretches = [stretch(text, swaps[0].start, COMPARED_WORDS)]
        stretches += [
            stretch(apply_edits(text, (*made, one)), place, COMPARED_WORDS) for one in swaps
        ]
        vectors = yield Aside(encoder.embeddings, stretches)
        return tuple(
            swaps[at] for at in np.flatnonzero(vectors[1:] @ vectors[0] >= self.similarity)
        )


def _suits_article(text: str, swap: Edit) -> bool:
    if text[max(0, swap.start - 8) : swap.start].lower().split()[-1:] not in (["a"], ["an"]):
        return True
    return swap.new.startswith(VOWELS) == text.startswith(VOWELS, swap.start)
