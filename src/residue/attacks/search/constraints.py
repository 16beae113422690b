"""Which edits TextFooler and BAE allow: those that keep the part of speech and the meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from residue.attacks.base import Aside, Asking
from residue.text.edits import Edit, after_edits, apply_edits
from residue.text.grammar import Grammar
from residue.text.windows import COMPARED_WORDS, stretch, word_at
from residue.text.words import all_words
from residue.victims.text.companions import SentenceEncoder

TAGGED_BEFORE, TAGGED_AFTER = 4, 3  # The words that the tagger is shown around an edit.
INTERCHANGEABLE = {"NOUN", "VERB"}


@dataclass(frozen=True)
class Constraints:
    """Each method takes an original text, the edits `made` so far, and asks about further ones."""

    grammar: Grammar
    encoder: SentenceEncoder
    least_similarity: float
    # Whether each check looks at the original, or else at the text as edited so far.
    tags_original: bool
    compares_original: bool

    def is_grammatical(self, text: str, made: Sequence[Edit], edit: Edit) -> bool:
        if edit.start == edit.end:
            return True  # An inserted word has no old one to agree with.
        made = () if self.tags_original else made
        before, old, after = _context(apply_edits(text, made), after_edits(edit, made).start)
        # A word that the context repeats is tagged where it first stands, as TextAttack does.
        tags = {
            self.grammar.part_of_speech(words := (*before, word, *after), words.index(word))
            for word in (old, edit.new)
        }
        return len(tags) == 1 or tags == INTERCHANGEABLE

    def similarities(
        self, text: str, made: Sequence[Edit], edits: Sequence[Edit], known: dict[str, np.ndarray]
    ) -> Asking[list[float]]:
        """The cosine for each edit. `known` keeps the embeddings that one search has asked for."""
        base = () if self.compares_original else made
        reference, pairs = apply_edits(text, base), {}
        for edit in edits:
            edited = apply_edits(text, (*made, edit))
            if len(all_words(edited)) >= COMPARED_WORDS:  # A shorter text is not checked.
                pairs[edit] = (
                    stretch(reference, after_edits(edit, base).start, COMPARED_WORDS),
                    stretch(edited, after_edits(edit, made).start, COMPARED_WORDS),
                )
        if unknown := [one for pair in pairs.values() for one in pair if one not in known]:
            found = yield Aside(self.encoder.embeddings, unknown)
            known.update(zip(unknown, found, strict=True))
        cosines = {edit: float(known[old] @ known[new]) for edit, (old, new) in pairs.items()}
        return [cosines.get(edit, 1) for edit in edits]


def _context(text: str, place: int) -> tuple[list[str], str, list[str]]:
    at = word_at(words := all_words(text), place)
    before, after = words[max(0, at - TAGGED_BEFORE) : at], words[at + 1 : at + 1 + TAGGED_AFTER]
    return [word.text for word in before], words[at].text, [word.text for word in after]
