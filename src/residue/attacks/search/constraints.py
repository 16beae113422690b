"""Which edits TextFooler and BAE allow: those that keep the part of speech and the meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from residue.attacks.base import Asking
from residue.attacks.search.draft import Draft, Swaps
from residue.text.edits import Edit, after_edits, apply_edits
from residue.text.windows import COMPARED_WORDS, stretch, word_at
from residue.text.words import all_words

if TYPE_CHECKING:
    from residue.text.grammar import Grammar
    from residue.victims.text.companions import SentenceEncoder

TAGGED_BEFORE, TAGGED_AFTER = 4, 3  # The words that the tagger is shown around an edit.
INTERCHANGEABLE = {"NOUN", "VERB"}
PATIENCE = 8


@lru_cache(1)
def checkers(
    nltk_data: Path | None, encoder: str | Path, victim: Any
) -> tuple["Grammar", "SentenceEncoder"]:
    from residue.text.grammar import Grammar
    from residue.victims.text.companions import SentenceEncoder

    return Grammar(nltk_data), SentenceEncoder(Path(encoder), victim)


@dataclass(frozen=True)
class Constraints:
    """On the next edit of one text."""

    draft: Draft
    grammar: "Grammar"
    encoder: "SentenceEncoder"
    least_similarity: float
    tags_original: bool
    compares_original: bool

    def passing(self, swaps: Swaps) -> Asking[dict[Edit, float]]:
        """Those of one word's edits that are allowed, each with its cosine."""
        if not self.draft.tools.screens:
            return (yield from self._similar(filter(self._is_grammatical, swaps)))
        replacing = yield from self._nearest([swap for swap in swaps if swap.start < swap.end])
        return replacing | (yield from self._similar(one for one in swaps if one.start == one.end))

    def _nearest(self, swaps: Sequence[Edit]) -> Asking[dict[Edit, float]]:
        """Spares the encoder: it goes from the nearest word on, until `PATIENCE` in a row fail."""
        if not swaps:
            return {}
        old = self.draft.example.text[swaps[0].start : swaps[0].end]
        distances = self.encoder.word_distances(old, [swap.new for swap in swaps])
        nearest = (swaps[at] for at in distances.argsort(kind="stable"))
        ranked, passed, failed = filter(self._is_grammatical, nearest), dict[Edit, float](), 0
        while some := list(islice(ranked, PATIENCE - failed)):
            passed |= yield from self._similar(some)
            for swap in some:
                failed = 0 if swap in passed else failed + 1
        return passed

    def _is_grammatical(self, edit: Edit) -> bool:
        if edit.start == edit.end:
            return True  # An inserted word has no old one to agree with.
        text, made = self.draft.example.text, () if self.tags_original else self.draft.edits
        before, old, after = _context(apply_edits(text, made), after_edits(edit, made).start)
        # A word that the context repeats is tagged where it first stands, as TextAttack does.
        tags = {
            self.grammar.part_of_speech(words := (*before, word, *after), words.index(word))
            for word in (old, edit.new)
        }
        return len(tags) == 1 or tags == INTERCHANGEABLE

    def _similar(self, edits: Iterable[Edit]) -> Asking[dict[Edit, float]]:
        text, made = self.draft.example.text, self.draft.edits
        base = () if self.compares_original else made
        reference, cosines, pairs = apply_edits(text, base), dict.fromkeys(edits, 1.0), {}
        for edit in cosines:
            edited = apply_edits(text, (*made, edit))
            if len(all_words(edited)) >= COMPARED_WORDS:  # A shorter text is not checked.
                pairs[edit] = (
                    stretch(reference, after_edits(edit, base).start, COMPARED_WORDS),
                    stretch(edited, after_edits(edit, made).start, COMPARED_WORDS),
                )
        stretches = [one for pair in pairs.values() for one in pair]
        found = yield from self.draft.consult(self.encoder.embeddings, stretches)
        for edit, old, new in zip(pairs, found[::2], found[1::2], strict=True):
            cosines[edit] = float(old @ new)
        return {edit: one for edit, one in cosines.items() if one >= self.least_similarity}


def _context(text: str, place: int) -> tuple[list[str], str, list[str]]:
    at = word_at(words := all_words(text), place)
    before, after = words[max(0, at - TAGGED_BEFORE) : at], words[at + 1 : at + 1 + TAGGED_AFTER]
    return [word.text for word in before], words[at].text, [word.text for word in after]
