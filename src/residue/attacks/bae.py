"""BAE (Garg and Ramakrishnan 2020): a masked language model proposes the words."""

import re
from dataclasses import replace

from pydantic import InstanceOf

from residue.attacks.base import Aside, Asking
from residue.attacks.search.constrained_swap import RecipeSearch
from residue.attacks.search.draft import Draft, Swaps
from residue.text.edits import Edit, after_edits, apply_edits
from residue.text.windows import window
from residue.text.words import Word, all_words
from residue.victims.text.companions import MaskedModel

PROPOSALS = 50  # For each mask.
LETTER = re.compile("[A-Za-z]")
BLANK = "x"  # Stands for the mask while words are counted.


class BAESearch(RecipeSearch):
    language_model: InstanceOf[MaskedModel]
    window: int | None
    inserts: bool

    def offers(self, draft: Draft, word: Word) -> Asking[Swaps]:
        gaps = [Edit(word.start, word.end, "{}")]
        if self.inserts:
            gaps += [Edit(word.start, word.start, "{} "), Edit(word.end, word.end, " {}")]
        masked = [self._masked(draft, gap) for gap in gaps]
        proposals = yield Aside(self.language_model.proposals, masked)
        edits = (
            replace(gap, new=gap.new.format(new))
            for gap, words in zip(gaps, proposals, strict=True)
            for new in filter(LETTER.search, words)
        )
        return tuple(edit for edit in dict.fromkeys(edits) if edit.new != word.text)

    def _masked(self, draft: Draft, gap: Edit) -> str:
        """What the language model reads: the text as edited so far, around a mask in the gap."""
        blank = replace(gap, new=gap.new.format(BLANK))
        text = apply_edits(draft.example.text, (*draft.edits, blank))
        place = after_edits(blank, draft.edits).start + blank.new.index(BLANK)
        read = window(words := all_words(text), place, self.window or len(words))
        # The punctuation that ends a text says much about its last word.
        start = 0 if read[0] == words[0] else read[0].start
        end = len(text) if read[-1] == words[-1] else read[-1].end
        return text[start:place] + self.language_model.mask + text[place + len(BLANK) : end]
