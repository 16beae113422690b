"""Equation 8 on word pieces, as we read the authors' code. The table `ladder` starts from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from residue.attacks.base import EngineAttack, Example, Proposal, Search, Tools
from residue.attacks.search.draft import Draft, Swaps
from residue.text.edits import Edit
from residue.text.words import Word

if TYPE_CHECKING:
    from residue.victims.text.victim import TokenGradients


class SaliencyPieces(EngineAttack):
    """Each of the N most salient pieces uses up an edit, and takes its best candidate.

    A candidate outside the vocabulary is run as the unknown token, and then left out of the text.
    """

    synonyms: PositiveInt = 10

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        tokenizer = tools.victim.tokenizer
        unknown = tokenizer.unk_token or ""

        def is_a_piece(name: str) -> bool:
            first = tokenizer.encode(f" {name}", add_special_tokens=False)[:1]
            return tokenizer.decode(first).strip() == name

        def swaps(words: Sequence[Word], piece: Word) -> Swaps:
            """WordNet's first names, among which are the piece itself and phrases."""
            if not any(word.start == piece.start for word in words):
                return ()
            senses = tools.wordnet.senses(piece.plain)
            names = list(dict.fromkeys(name for sense in senses for name in sense.names))
            new = (one if is_a_piece(one) else unknown for one in names[: self.synonyms + 1])
            return tuple(Edit(piece.start, piece.end, one) for one in dict.fromkeys(new))

        texts, labels = [one.text for one in examples], [one.label for one in examples]
        each = examples, tools.editable_words(examples), tools.victim.gradients(texts, labels)
        return [
            self._search(Draft(one, _ranked(one.text, own), partial(swaps, words), tools), unknown)
            for one, words, own in zip(*each, strict=True)
        ]

    def _search(self, draft: Draft, unknown: str) -> Search:
        text, draft.queries = draft.example.text, 1
        steps = [Proposal((), draft.queries)]
        for piece in draft.words[: max(self.budgets)]:
            if swaps := draft.swaps(piece):
                swap, loss = yield from draft.best(swaps)
                if loss > -np.inf and swap.new != piece.plain:
                    draft.edits = (*draft.edits, swap)
            steps.append(Proposal(tuple(_deleting(unknown, text, draft.edits)), draft.queries))
        return self.at_each_budget(steps)


def _ranked(text: str, gradients: "TokenGradients") -> list[Word]:
    """Its pieces, the most salient first. A special token has no characters."""
    spans = gradients.spans[np.argsort(-gradients.norms, kind="stable")].tolist()
    return [Word(start, end, text[start:end]) for start, end in spans if start < end]


def _deleting(unknown: str, text: str, edits: Sequence[Edit]) -> Iterator[Edit]:
    """A space goes with each deleted piece, or a language model would see the gap."""
    done = 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        if edit.new == unknown:
            before = text[done : edit.start].endswith(" ") and not text[edit.end :][:1].isalnum()
            after = not before and text.startswith(" ", edit.end)
            edit = replace(edit, start=edit.start - before, end=edit.end + after, new="")
        done = edit.end
        yield edit
