"""Probability weighted word saliency (Ren et al. 2019), as TextAttack's PWWSRen2019 defines it."""

import heapq
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from residue.attacks.base import EngineAttack, Exactly, Example, Proposal, Reply, Search, Tools
from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import FUNCTION_WORDS, Word

if TYPE_CHECKING:
    from residue.text.wordnet import WordNet

UNKNOWN = "[UNK]"
# By how far a wrong logit must lead, at each precision, for the flip to need no check in float32.
SURE_LEAD = {"float32": 0, "bfloat16": 0.25, "int8": 2}


class PWWS(EngineAttack):
    """It stops at the first flip, so the attack at N is a prefix of that at N + 1."""

    needs_classes = True

    stop_words: list[str] = FUNCTION_WORDS

    def searches(self, examples: Sequence[Example], tools: Tools) -> list[Search]:
        left_alone = {word.lower() for word in self.stop_words}
        searches = []
        for example, words in zip(examples, tools.editable_words(examples), strict=True):
            swaps = {w: _swaps(w, tools.wordnet) for w in words if w.plain not in left_alone}
            memo = _Memo(example, SURE_LEAD[tools.victim.search_precision], tools.adapting)
            searches.append(self._search(memo, {word: own for word, own in swaps.items() if own}))
        return searches

    def _search(self, memo: "_Memo", swaps: dict[Word, list[Edit]]) -> Search:
        edits: tuple[Edit, ...] = ()
        found = {}
        loss = (yield from memo.ask([edits])).loss[0]
        fooled = yield from memo.fools(edits)

        # A word ranks by its saliency weight times its best synonym's score, which is at most 1.
        # So the weight bounds the rank, and the synonyms need scoring only if the word could be
        # next. The weights are a softmax, whose denominator changes no order.
        words = [] if fooled else list(swaps)
        queue = []
        if words:
            reply = yield from memo.ask([(Edit(word.start, word.end, UNKNOWN),) for word in words])
            queue = [(-np.exp(_score(blank)), at, False) for at, blank in enumerate(reply.loss)]
            heapq.heapify(queue)

        while queue and not fooled and len(edits) < max(self.budgets):
            rank, at, is_ranked = heapq.heappop(queue)
            options = [(*edits, swap) if is_ranked else (swap,) for swap in swaps[words[at]]]
            reply = yield from memo.ask(options)
            best, best_loss = reply.best()
            if not is_ranked:
                heapq.heappush(queue, (rank * _score(best_loss), at, True))
            elif best_loss > loss:
                edits, loss = options[best], best_loss
                fooled = yield from memo.fools(edits)
                found[len(edits)] = Proposal(edits, memo.queries)
        last = Proposal(edits, memo.queries)
        return {budget: found.get(budget, last) for budget in self.budgets}


def _swaps(word: Word, wordnet: "WordNet") -> list[Edit]:
    """A synonym that differs only in case is kept: it changes nothing, but it counts in ranking."""
    names = wordnet.one_word_lemmas(word.text)
    return list(dict.fromkeys(substitute(word, name.lower()) for name in names))


def _score(loss: float) -> float:
    """TextAttack's score, the probability of any other class, from the log-odds."""
    return float(np.exp(-np.logaddexp(0, -loss)))


class _Memo:
    """Sends the victim only the texts that it has not yet seen."""

    def __init__(self, example: Example, sure_lead: float, adapting: bool) -> None:
        self.text, self.label = example.text, int(example.label)
        self.sure_lead, self.adapting = sure_lead, adapting
        self.queries = 0
        self.rows: dict[str, tuple[np.ndarray, float, bool]] = {}

    def ask(self, options: Sequence[Sequence[Edit]]) -> Generator[list[str], Reply, Reply]:
        texts = [apply_edits(self.text, option) for option in options]
        if new := [text for text in dict.fromkeys(texts) if text not in self.rows]:
            reply = yield new
            self.queries += len(new)
            rows = zip(reply.logits, reply.loss, reply.allowed, strict=True)
            self.rows.update(zip(new, rows, strict=True))
        return Reply(*map(np.array, zip(*(self.rows[text] for text in texts), strict=True)))

    def fools(self, edits: Sequence[Edit]) -> Generator[list[str], Reply, bool]:
        """For a text that was asked. To stop at a flip that is only rounding would be to fail."""
        if self.adapting:
            return False
        text = apply_edits(self.text, edits)
        logits = self.rows[text][0]
        if logits.argmax() != self.label and logits.max() - logits[self.label] < self.sure_lead:
            logits = (yield Exactly([text])).logits[0]
            self.queries += 1
        return bool(logits.argmax() != self.label)
