"""Models that a search consults beside the victim: on its device, and at its search precision."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from residue.core.errors import ResidueError
from residue.victims.batch_parts import BatchParts
from residue.victims.batching import batch_by_length
from residue.victims.loading.pretrained import from_pretrained, load_tokenizer, token_limit
from residue.victims.text.fast.linear import quicken
from residue.victims.text.victim import BATCH_TOKENS, TextVictim

# More than the victim allows: few texts ask at once, and every batch reads all of the weights.
MAX_PADDING = 0.25
# How WordPiece marks a later piece of a word, and BPE and SentencePiece a first one.
PIECE_MARK = re.compile("^(##|\u0120|\u2581)")

Batch = dict[str, Tensor]


def load_complete(kind: Any, folder: Path, dtype: torch.dtype) -> Any:
    """Refuses a folder that lacks some of the weights, which would start at random."""
    model, report = from_pretrained(
        kind, folder, dtype=dtype, weights_only=True, output_loading_info=True
    )
    if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
        raise ResidueError(f"{folder} is not a trained {type(model).__name__}: no {missing[0]}")
    return model.eval().requires_grad_(False)


class Companion:
    """Of any architecture: only its linear layers are exchanged for the search's own."""

    def __init__(self, kind: Any, folder: Path, victim: TextVictim) -> None:
        self.device, self.batch_parts = victim.device, BatchParts()
        self.model = load_complete(kind, folder, torch.float32).to(self.device)
        self.tokenizer = load_tokenizer(folder)
        self.max_tokens = token_limit(self.model, self.tokenizer)
        quicken(self.model, victim.search_precision)

    @torch.no_grad()
    def _map(self, texts: Sequence[str], forward: Callable[[Batch], Tensor]) -> dict[str, Any]:
        """Each distinct text's row of what `forward` gives."""
        distinct, found = list(dict.fromkeys(texts)), dict[str, Any]()
        ids = self.tokenizer(distinct, truncation=True, max_length=self.max_tokens)["input_ids"]

        def run(rows: list[int], part: slice) -> None:
            own = [torch.tensor(ids[row]) for row in rows[part]]
            padded = torch.nn.utils.rnn.pad_sequence(own, True, -1).to(self.device)
            filled = padded.where(padded >= 0, self.tokenizer.pad_token_id or 0)
            results = forward({"input_ids": filled, "attention_mask": (padded >= 0).long()})
            found.update(
                zip(map(distinct.__getitem__, rows[part]), results.cpu().numpy(), strict=True)
            )

        for rows in batch_by_length(
            list(map(len, ids)), BATCH_TOKENS[self.device.type], MAX_PADDING
        ):
            self.batch_parts.map(len(rows), partial(run, rows))
        return found


class SentenceEncoder(Companion):
    def __init__(self, folder: Path, victim: TextVictim) -> None:
        super().__init__(transformers.AutoModel, folder, victim)
        self._table = self.model.get_input_embeddings().weight.cpu().numpy()

    def embeddings(self, groups: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """For each group [texts, width]: the mean of a text's last states, scaled to length 1."""
        found = self._map([text for group in groups for text in group], self._pooled)
        return [np.stack([found[text] for text in group]) for group in groups]

    def word_distances(self, word: str, others: Sequence[str]) -> np.ndarray:
        """Between input embeddings, averaged over a word's pieces. It runs no layer."""
        pieces = self.tokenizer([word, *others], add_special_tokens=False)["input_ids"]
        means = np.stack([self._table[own].sum(0) / max(1, len(own)) for own in pieces])
        return np.linalg.norm(means[1:] - means[0], axis=1)

    def _pooled(self, batch: Batch) -> Tensor:
        sums = (self.model(**batch)[0] * batch["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(sums)


class MaskedModel(Companion):
    def __init__(self, folder: Path, victim: TextVictim, most: int) -> None:
        """It proposes `most` words for a mask. A later piece of a word counts as a word."""
        super().__init__(transformers.AutoModelForMaskedLM, folder, victim)
        self.mask: str = self.tokenizer.mask_token
        tokens = self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))
        self._words = [PIECE_MARK.sub("", token) for token in tokens]
        usable = [at for at, word in enumerate(self._words) if word.isalnum()]
        self._usable = torch.tensor(usable, device=self.device)
        self._most = min(most, len(usable))

    def proposals(self, groups: Sequence[Sequence[str]]) -> list[list[list[str]]]:
        """For each text of each group, the words for its first mask, likeliest first."""
        found = self._map([text for group in groups for text in group], self._likeliest)
        return [[list(self._spelled(found[text])) for text in group] for group in groups]

    def _spelled(self, ids: np.ndarray) -> Iterator[str]:
        return (self._words[one] for one in ids if one >= 0)

    def _likeliest(self, batch: Batch) -> Tensor:
        """[texts, most], and -1 for a text whose mask was cut off."""
        has_mask, places = (batch["input_ids"] == self.tokenizer.mask_token_id).max(1)

        def only_at_mask(_module: Any, _inputs: Any, output: Any) -> None:
            states = output.last_hidden_state
            output.last_hidden_state = states.take_along_dim(places[:, None, None], 1)

        # The head is as costly as three layers, and no other token needs it.
        with self.model.base_model.register_forward_hook(only_at_mask):
            logits = self.model(**batch).logits[:, 0, self._usable]
        return self._usable[logits.topk(self._most).indices].where(has_mask[:, None], -1)
