"""Put edits of texts to the screen: from characters to tokens, in batches."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from residue.text.edits import Edit, Question
from residue.victims.batch_parts import BatchParts
from residue.victims.batching import FREE_PADDING, batch_by_length
from residue.victims.queued import send
from residue.victims.surface import attack_leads
from residue.victims.text.fast.screen import Candidate, Readout, Screen, Screened

# A cached pass keeps each head's attention, so its batches are smaller than a plain pass's.
BATCH_TOKENS = {"cpu": 384, "cuda": 8192}
MAX_PADDING = 0.2
MOST_RIVALS = 5  # Each class that is followed costs a backward pass.
MOST_PIECES = 6  # Of a longer word, only these count.


class Screener:
    def __init__(
        self,
        screen: Screen,
        tokenise: Callable[..., Any],
        batch_parts: BatchParts,
        multi_label: bool = False,
    ) -> None:
        self.screen, self.tokenise, self.batch_parts = screen, tokenise, batch_parts
        self.multi_label, logits = multi_label, screen.anatomy.head_out.out_features
        self.rivals = min(max(1, logits - (not multi_label)), MOST_RIVALS)
        self._pieces: dict[str, tuple[int, ...]] = {}

    def logits(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """For each [1 + edits, logits]: the text's own, and then the estimates for each edit."""
        return self._estimates(
            questions, lambda embeddings, _: self.screen.anatomy.head(embeddings)
        )

    def losses(
        self, questions: Sequence[Question], along: Sequence[np.ndarray] = ()
    ) -> list[np.ndarray]:
        """Likewise, the loss and then the sentence embedding's product with each of `along`.

        The loss gains what the most favoured rival class gains on the label. Its own gradient
        would follow only the runner-up, and miss a word that speaks for another class.
        """
        directions = [send(np.array(one, np.float32), self.screen.device) for one in along]

        def readout(embeddings: Tensor, labels: Tensor) -> Tensor:
            leads = attack_leads(self.screen.anatomy.head(embeddings), labels, self.multi_label)
            loss, leads = leads.detach().logsumexp(1, keepdim=True), leads.topk(self.rivals).values
            products = ((embeddings @ one)[:, None] for one in directions)
            return torch.cat([loss + leads - leads.detach(), *products], 1)

        return [
            np.column_stack([own[:, : self.rivals].max(1), own[:, self.rivals :]])
            for own in self._estimates(questions, readout)
        ]

    def _estimates(self, questions: Sequence[Question], readout: Readout) -> list[np.ndarray]:
        spelled = [[_in_place(one.text, edit) for edit in one.edits] for one in questions]
        if new := list({word for own in spelled for word in own} - self._pieces.keys()):
            for word, own in zip(new, self.tokenise(new, add_special_tokens=False), strict=True):
                self._pieces[word] = tuple(own["input_ids"][:MOST_PIECES])
        tokens = self.tokenise([one.text for one in questions], return_offsets_mapping=True)
        texts = list(map(self._screened, questions, spelled, tokens))

        def run(rows: list[int], part: slice) -> Iterator[tuple[int, np.ndarray]]:
            estimates = self.screen.estimates([texts[row] for row in rows[part]], readout)
            return zip(rows[part], estimates, strict=True)

        kind, lengths = self.screen.device.type, [len(text.tokens) for text in texts]
        queued = []
        for rows in batch_by_length(lengths, BATCH_TOKENS[kind], MAX_PADDING, FREE_PADDING[kind]):
            queued += self.batch_parts.map(len(rows), partial(run, rows))
        found = dict(chain.from_iterable(queued))
        return [found[row] for row in range(len(texts))]

    def _screened(self, question: Question, spelled: list[str], tokens: dict[str, Any]) -> Screened:
        # The first and the last token are special, and have no characters.
        starts, ends = ([span[side] for span in tokens["offset_mapping"][1:-1]] for side in (0, 1))
        candidates = [
            Candidate(
                self._pieces[word],
                first := 1 + bisect_right(ends, edit.start),
                max(first, 1 + bisect_left(starts, edit.end)),
            )
            for edit, word in zip(question.edits, spelled, strict=True)
        ]
        return Screened(tokens["input_ids"], question.label, candidates)


def _in_place(text: str, edit: Edit) -> str:
    """Some tokenizers make the space before a word part of its first piece."""
    after_space = " " in (text[edit.start - 1 : edit.start], edit.new[:1])
    return " " * after_space + word if (word := edit.new.strip()) else ""
