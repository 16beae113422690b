"""From texts to a victim's tokens, and from those to padded tables."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from residue.victims.batching import runs

# The tokenizer holds all of a text, at about 50 bytes a character, however little the model reads.
TEXTS_TOKENISED_TOGETHER, CHARACTERS_TOKENISED_TOGETHER = 8192, 250_000

Tokens = dict[str, Any]  # One text's input_ids, attention_mask and so on.


@dataclass(frozen=True)
class Tokeniser:
    """Tokenises a few texts at a time, as they are asked for, and cuts each at `max_tokens`."""

    tokenizer: Any
    max_tokens: int
    turn: AbstractContextManager  # Held for each call, as that changes the tokenizer's settings.

    def tokens(self, texts: Sequence[str], **options: Any) -> Iterator[Tokens]:
        for some in self._runs(texts):
            with self.turn:
                columns = self._call(some, **options).data
            for row in zip(*columns.values(), strict=True):
                yield dict(zip(columns, row, strict=True))

    def ids(self, texts: Sequence[str]) -> Iterator[Tokens]:
        """Only `input_ids`. Making the other columns is work that threads cannot share."""
        for some in self._runs(texts):
            with self.turn:
                self._call([""])  # It leaves its settings in the backend.
                encodings = self.tokenizer.backend_tokenizer.encode_batch_fast(some)
            yield from ({"input_ids": encoding.ids} for encoding in encodings)

    def _call(self, texts: list[str], **options: Any) -> Any:
        return self.tokenizer(texts, truncation=True, max_length=self.max_tokens, **options)

    def _runs(self, texts: Sequence[str]) -> Iterator[list[str]]:
        # A tokenizer without special tokens makes nothing of an empty text.
        filler = "" if self.tokenizer.num_special_tokens_to_add() else " "
        filled = (text or filler for text in texts)
        return runs(filled, TEXTS_TOKENISED_TOGETHER, CHARACTERS_TOKENISED_TOGETHER)


def padded(rows: Sequence[Sequence[int]], fill: int) -> np.ndarray:
    """[rows, the longest's length]"""
    lengths = np.array([len(row) for row in rows])
    table = np.full((len(rows), lengths.max()), fill, np.int64)
    values = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
    table[np.arange(table.shape[1]) < lengths[:, None]] = values
    return table
