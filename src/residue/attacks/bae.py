"""BAE (Garg and Ramakrishnan 2020): a masked language model proposes the words."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field, PositiveInt

from residue.attacks.base import Asking
from residue.attacks.search.constrained_swap import ConstrainedSwap
from residue.attacks.search.draft import Draft, Swaps
from residue.core.names import short_name
from residue.text.edits import Edit, after_edits, apply_edits
from residue.text.windows import window
from residue.text.words import Word, all_words

if TYPE_CHECKING:
    from residue.victims.text.companions import MaskedModel

PROPOSALS = 50  # For each mask.
LETTER = re.compile("[A-Za-z]")
BLANK = "x"  # Stands for the mask while words are counted.


class BAE(ConstrainedSwap):
    """BAE-R, which only replaces."""

    compares_original = True
    inserts: ClassVar[bool] = False

    similarity: float = Field(0.936, ge=-1, le=1)
    language_model: str = Field("google-bert/bert-base-uncased", min_length=1)
    window: PositiveInt | None = 40

    @property
    def models(self) -> dict[str, str]:
        return {"language_model": self.language_model, **super().models}

    @property
    def departures(self) -> list[str]:
        own = []
        if (model := short_name(self.language_model)) != "bert-base-uncased":
            own.append(f"{model} in place of BERT")
        if self.window:
            own.append(f"a window of {self.window} words")
        return own + super().departures

    def offers(self, draft: Draft, word: Word) -> Asking[Swaps]:
        gaps = [Edit(word.start, word.end, "{}")]
        if self.inserts:
            gaps += [Edit(word.start, word.start, "{} "), Edit(word.end, word.end, " {}")]
        model = _masked_model(draft.tools.models["language_model"], draft.tools.victim)
        masked = [self._masked(draft, gap, model.mask) for gap in gaps]
        proposals = yield from draft.consult(model.proposals, masked)
        edits = (
            replace(gap, new=gap.new.format(new))
            for gap, words in zip(gaps, proposals, strict=True)
            for new in filter(LETTER.search, words)
        )
        return tuple(edit for edit in dict.fromkeys(edits) if edit.new != word.text)

    def _masked(self, draft: Draft, gap: Edit, mask: str) -> str:
        """What the language model reads: the text as edited so far, around a mask in the gap."""
        blank = replace(gap, new=gap.new.format(BLANK))
        text = apply_edits(draft.example.text, (*draft.edits, blank))
        place = after_edits(blank, draft.edits).start + blank.new.index(BLANK)
        read = window(words := all_words(text), place, self.window or len(words))
        # The punctuation that ends a text says much about its last word.
        start = 0 if read[0] == words[0] else read[0].start
        end = len(text) if read[-1] == words[-1] else read[-1].end
        return text[start:place] + mask + text[place + len(BLANK) : end]


class BAEInsert(BAE):
    """BAE-R/I: at each word, replace it or insert a word on either side, whichever does most."""

    tags_original = compares_original = False
    inserts = True


@lru_cache(1)
def _masked_model(folder: str | Path, victim: Any) -> "MaskedModel":
    from residue.victims.text.companions import MaskedModel

    return MaskedModel(Path(folder), victim, PROPOSALS)
