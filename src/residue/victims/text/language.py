"""Ask a masked language model about many places of a text in one pass.

The text's tokens are read as they are. After them comes a mask for each place, which has that
place's position, and reads the text without the tokens that stand there. No other token reads it.
Its neighbours have seen the hidden word, so this only approximates a pass for each mask.
"""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from residue.core.errors import ResidueError
from residue.victims.batch_parts import BatchParts
from residue.victims.batching import batch_by_length
from residue.victims.loading.pretrained import load_tokenizer, token_limit
from residue.victims.queued import send
from residue.victims.text.architectures import FAMILIES
from residue.victims.text.companions import MAX_PADDING, load_complete
from residue.victims.text.fast.linear import quicken
from residue.victims.text.tokens import padded
from residue.victims.text.victim import BATCH_TOKENS, TextVictim


class Place(NamedTuple):
    start: int
    end: int
    words: Sequence[str]  # Those that might stand there.


class Passage(NamedTuple):
    text: str
    places: Sequence[Place]


class LanguageModel:
    """On the victim's device, and at its search precision. Threads take turns at it."""

    def __init__(self, folder: Path, victim: TextVictim) -> None:
        self.device, self.batch_parts = victim.device, BatchParts()
        kind = transformers.AutoModelForMaskedLM
        self.model = load_complete(kind, folder, torch.float32).to(self.device)
        self.tokenizer = load_tokenizer(folder)
        self.max_tokens = token_limit(self.model, self.tokenizer)
        # Packing takes longer than loading, and many texts get no second look.
        self._quicken = cache(partial(quicken, self.model, victim.search_precision))
        if (family := self.model.config.model_type) not in FAMILIES:
            raise ResidueError(
                f"{folder} is a {family} model, and the language model must be one of "
                f"{', '.join(FAMILIES)}"
            )
        if self.tokenizer.mask_token_id is None:
            raise ResidueError(f"the tokenizer of the language model {folder} has no mask token")
        self._first = getattr(self.model.base_model.embeddings, "padding_idx", -1) + 1
        self._token, self._turn = lru_cache(2**17)(self._find_token), threading.Lock()

    @torch.no_grad()
    def log_chances(self, passages: Sequence[Passage]) -> list[list[np.ndarray]]:
        """Of each place's words. NaN is for one of several tokens, or past the model's limit."""
        found: dict[int, list[np.ndarray]] = {}

        def run(rows: list[int], part: slice) -> None:
            own = rows[part]
            logits = iter(self._logits([(tokens[row], hidden[row]) for row in own]))
            for row in own:
                found[row] = [
                    self._chosen(next(logits), place.words, covered.any())
                    for place, covered in zip(passages[row].places, hidden[row], strict=True)
                ]

        if not passages:
            return []
        with self._turn:
            self._quicken()
            read = self.tokenizer(
                [one.text for one in passages],
                truncation=True,
                max_length=self.max_tokens,
                return_offsets_mapping=True,
            )
            tokens, hidden = read["input_ids"], list(map(_hidden, passages, read["offset_mapping"]))
            lengths = [sum(one.shape) for one in hidden]
            for rows in batch_by_length(lengths, BATCH_TOKENS[self.device.type], MAX_PADDING):
                self.batch_parts.map(len(rows), partial(run, rows))
        return [found[row] for row in range(len(passages))]

    def _logits(self, texts: Sequence[tuple[list[int], np.ndarray]]) -> np.ndarray:
        """[places of all the texts, vocabulary], normalised."""
        mask = self.tokenizer.mask_token_id
        ids = padded([[*own, *[mask] * len(hidden)] for own, hidden in texts], 0)
        positions = padded([[*range(len(own)), *hidden.argmax(1)] for own, hidden in texts], 0)
        reads = np.tile(np.eye(ids.shape[1], dtype=bool), (len(texts), 1, 1))
        is_mask = np.zeros(ids.shape, bool)
        for row, (own, hidden) in enumerate(texts):
            masks = slice(len(own), len(own) + len(hidden))
            reads[row, : len(own), : len(own)] = True
            reads[row, masks, : len(own)] = ~hidden
            is_mask[row, masks] = True

        def only_masks(_module: Any, _inputs: Any, output: Any) -> None:
            output.last_hidden_state = output.last_hidden_state[send(is_mask, self.device)][None]

        with self.model.base_model.register_forward_hook(only_masks):
            logits = self.model(
                input_ids=send(ids, self.device),
                position_ids=send(positions + self._first, self.device),
                attention_mask=send(reads, self.device)[:, None],
            ).logits[0]
        return logits.log_softmax(1).cpu().numpy()

    def _chosen(self, logits: np.ndarray, words: Sequence[str], is_read: bool) -> np.ndarray:
        ids = np.array(list(map(self._token, words)), int)
        return np.where((ids >= 0) & is_read, logits[ids], np.nan)

    def _find_token(self, word: str) -> int:
        ids = self.tokenizer.backend_tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return ids[0] if len(ids) == 1 and ids[0] != self.tokenizer.unk_token_id else -1


def _hidden(passage: Passage, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """[places, tokens]: whether the token stands in that place."""
    (starts, ends), places = np.array(spans).T, np.array([one[:2] for one in passage.places])
    return (starts < places[:, 1:]) & (ends > places[:, :1])
