"""A text victim whose embedding layer's output (Equation 5) can be read and perturbed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from residue.victims.queued import send
from residue.victims.surface import Surface
from residue.victims.text.architectures import known_anatomy
from residue.victims.text.tokens import Tokens, padded
from residue.victims.text.victim import TextVictim


@dataclass(frozen=True)
class PerturbedText:
    text: str
    change: Tensor  # [tokens, width]


class EmbeddedVictim(TextVictim):
    """`outputs` also takes perturbed texts, and runs them by the same path as plain ones."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        known_anatomy(self.model)
        self.layer = self.model.base_model.embeddings

    @torch.no_grad()
    def embed(self, text: str, length: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Its tokens' spans, and the layer's output [tokens, width], padded to any `length`."""
        (tokens,) = self._tokenise([text], return_offsets_mapping=True)
        ids = tokens["input_ids"] + [self.tokenizer.pad_token_id] * (
            length - len(tokens["input_ids"])
        )
        embedded = self.layer(input_ids=torch.tensor([ids], device=self.device))
        return np.array(tokens["offset_mapping"]), embedded[0].cpu().numpy()

    def surfaces(self, inputs: Sequence[str]) -> Iterator[Surface]:
        """Their logits come by the search's path, and at its precision."""
        tokens = list(self._tokenise(inputs))
        for rows in self._batches(tokens):
            ids = [tokens[row]["input_ids"] for row in rows]
            yield self._surface(rows, [inputs[row] for row in rows], ids)

    def _surface(self, rows: list[int], texts: list[str], ids: list[list[int]]) -> Surface:
        def logits(part: slice, change: Tensor) -> Tensor:
            assert self._packed
            with self._adding(change[:, : max(map(len, ids[part]))]):
                return self._packed.logits(ids[part])

        def changed(change: Tensor) -> list[PerturbedText]:
            own = zip(texts, change.cpu(), map(len, ids), strict=True)
            return [PerturbedText(text, values[:length]) for text, values, length in own]

        room = torch.where(send(padded(ids, -1), self.device) >= 0, torch.inf, 0)[:, :, None]
        room = room.expand(-1, -1, self.layer.word_embeddings.embedding_dim)
        return Surface(rows, -room, room, logits, changed, self.batch_parts)

    def _tokenise(self, texts: Sequence[Any], **options: Any) -> Iterator[Tokens]:
        tokens = super()._tokenise([getattr(one, "text", one) for one in texts], **options)
        for row, own in enumerate(tokens):
            if isinstance(one := texts[row], PerturbedText):
                own["change"] = one.change
            yield own

    def _forward(self, model: Any, batch: list[Tokens]) -> tuple[Tensor, Tensor]:
        if "change" not in batch[0]:
            return super()._forward(model, batch)
        plain = [{key: text[key] for key in text if key != "change"} for text in batch]
        with self._adding(pad_sequence([text["change"] for text in batch], True)):
            return super()._forward(model, plain)

    @contextmanager
    def _adding(self, change: Tensor) -> Iterator[None]:
        with self.layer.register_forward_hook(lambda _, __, out: out + change.to(self.device)):
            yield
