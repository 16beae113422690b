"""The batched engine. Every call to a text victim goes through it."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from residue.core.devices import choose_device, has_bfloat16
from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.victims.architectures import dissect
from residue.victims.batching import batch_by_length
from residue.victims.fast.linear import LINEAR_MAPS
from residue.victims.fast.packed import PackedEncoder
from residue.victims.halving import Halving
from residue.victims.loading import load_classifier, load_tokenizer, token_limit
from residue.victims.outputs import Outputs
from residue.victims.surface import attack_loss

if TYPE_CHECKING:
    import pandas as pd

# A CPU is quickest when a batch stays in its cache, and a GPU when it is full.
BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
MAX_PADDING = 0.15
TEXTS_TOKENISED_TOGETHER = 8192

Tokens = dict[str, Any]  # One text's input_ids, attention_mask and so on.


@dataclass(frozen=True)
class TokenGradients:
    spans: np.ndarray  # [tokens, 2]: where each token that the victim read starts and ends
    norms: np.ndarray  # [tokens]: the norm of the loss gradient at its input embedding


@dataclass(frozen=True)
class TokenStates:
    """One batch of a plain prediction, with what the tokens were on the way."""

    rows: list[int]
    spans: list[list[tuple[int, int]]]  # Each text's tokens' characters. Special ones have none.
    layers: tuple[Tensor, ...]  # From the embeddings to the last layer: [texts, tokens, width]
    logits: Tensor

    def joined(self, layers: Sequence[int]) -> Tensor:
        return torch.cat([self.layers[layer] for layer in layers], dim=2)


class TextVictim:
    """A Hugging Face sequence classifier, with its device, precision and batching."""

    def __init__(
        self, model: Any, tokenizer: Any, device: str = "auto", search_precision: str = "auto"
    ) -> None:
        self.device = choose_device(device)
        self.model = model.to(self.device).eval().requires_grad_(False)
        self.tokenizer = tokenizer
        self.max_tokens = token_limit(model, tokenizer)
        self.classes = [model.config.id2label[number] for number in range(model.config.num_labels)]
        self.anatomy = dissect(model)
        self.halving = Halving()
        self.search_precision = self._choose_precision(search_precision)

    @classmethod
    def load(
        cls, source: str | Path, device: str = "auto", search_precision: str = "auto"
    ) -> "TextVictim":
        model, missing = load_classifier(source)
        if missing:
            raise ResidueError(f"{source} is not a trained classifier: it lacks {missing[0]}")
        return cls(model, load_tokenizer(source), device, search_precision)

    @staticmethod
    def inputs_of(rows: "pd.DataFrame") -> list[str]:
        return rows.text.tolist()

    def outputs(self, texts: Sequence[str], progress: Progress | None = None) -> Outputs:
        """Embeddings and logits from the unchanged model in float32. These judge success."""
        return self._map(texts, lambda batch: self._forward(self.model, batch), progress)

    def search(self, texts: Sequence[str]) -> Outputs:
        """The same, by the quickest path and at the search's precision."""
        if self._packed is None:
            return self._map(texts, lambda batch: self._forward(self._search_model, batch))
        return self._map(texts, self._forward_packed, max_padding=1)

    def gradients(self, texts: Sequence[str], labels: Sequence[float]) -> list[TokenGradients]:
        """How strongly each text's own loss depends on each of its tokens."""
        found = {
            row: TokenGradients(spans, gradient.norm(dim=-1).cpu().numpy())
            for row, spans, gradient in self._gradients(texts, labels)
        }
        return [found[row] for row in range(len(texts))]

    def map_tokens(self, texts: Sequence[str], visit: Callable[[TokenStates], None]) -> None:
        """Show `visit` each batch of the float32 pass, in no order."""

        @torch.no_grad()
        def run(rows: list[int], start: int, part: slice) -> None:
            own = rows[part]
            batch = self._pad([tokens[row] for row in own])
            found = self.model(**batch, output_hidden_states=True)
            places = [start + row for row in own]
            layers = getattr(found, "hidden_states", None) or ()
            visit(TokenStates(places, [spans[row] for row in own], layers, found.logits))

        for start in range(0, len(texts), TEXTS_TOKENISED_TOGETHER):
            some = texts[start : start + TEXTS_TOKENISED_TOGETHER]
            tokens = self._tokenise(some, return_offsets_mapping=True)
            spans = [text.pop("offset_mapping") for text in tokens]
            for rows in self._batches(tokens):
                self.halving.map(len(rows), partial(run, rows, start))

    def count_tokens(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's own tokens, up to `max_tokens`: the special ones do not count."""
        tokens = self._tokenise(texts, add_special_tokens=False)
        return np.array([len(text["input_ids"]) for text in tokens], int)

    def free_tokens(self, texts: Sequence[str]) -> np.ndarray:
        """How many more tokens the victim would read after each text."""
        room = self.max_tokens - self.tokenizer.num_special_tokens_to_add()
        return (room - self.count_tokens(texts)).clip(0)

    def spans_read(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Where the characters that the victim reads start and end, whichever side it cuts."""
        spans = []
        tokens = self._tokenise(texts, return_offsets_mapping=True)
        for text, own in zip(texts, tokens, strict=True):
            read = [span for span in own["offset_mapping"] if span[1]]  # Special tokens have none.
            may_be_cut = read and len(own["input_ids"]) == self.max_tokens
            spans.append((read[0][0], read[-1][1]) if may_be_cut else (0, len(text)))
        return spans

    def _gradients(
        self, texts: Sequence[str], labels: Sequence[float]
    ) -> Iterator[tuple[int, np.ndarray, Tensor]]:
        """In no order: a text's row, its tokens' spans, and its gradient [tokens, width]."""
        tokens = self._tokenise(texts, return_offsets_mapping=True)
        spans = [np.array(text.pop("offset_mapping")).reshape(-1, 2) for text in tokens]

        def of_part(rows: list[int], part: slice) -> Tensor:
            own = rows[part]
            return self._gradient([tokens[row] for row in own], [labels[row] for row in own])

        for rows in self._batches(tokens):
            gradients = chain.from_iterable(self.halving.map(len(rows), partial(of_part, rows)))
            for row, gradient in zip(rows, gradients, strict=True):
                yield row, spans[row], gradient[: len(spans[row])]

    def _choose_precision(self, name: str) -> str:
        can_pack = self.anatomy is not None and self.device.type == "cpu"
        has_int8 = can_pack and torch.cpu.get_capabilities().get("avx2", False)
        if name == "auto":
            return "bfloat16" if has_bfloat16(self.device) else "float32"
        if name == "int8" and not has_int8:
            raise ResidueError("int8 needs a CPU with AVX2, and a model of the BERT family")
        return name

    @cached_property
    def _packed(self) -> PackedEncoder | None:
        if self.anatomy is None or self.device.type != "cpu":
            return None
        return PackedEncoder(self.anatomy, LINEAR_MAPS[self.search_precision])

    @cached_property
    def _search_model(self) -> Any:
        quick_gradients = self.search_precision == "int8" and has_bfloat16(self.device)
        if self.search_precision == "bfloat16" or quick_gradients:
            return copy.deepcopy(self.model).bfloat16()
        return self.model

    def _tokenise(self, texts: Sequence[str], **options: bool) -> list[Tokens]:
        if not texts:
            return []
        # A tokenizer without special tokens makes nothing of an empty text.
        filler = "" if self.tokenizer.num_special_tokens_to_add() else " "
        columns = self.tokenizer(
            [text or filler for text in texts],
            truncation=True,
            max_length=self.max_tokens,
            **options,
        )
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _batches(
        self, tokens: list[Tokens], max_padding: float = MAX_PADDING
    ) -> Iterator[list[int]]:
        lengths = [len(text["input_ids"]) for text in tokens]
        if self.anatomy:
            return batch_by_length(lengths, BATCH_TOKENS[self.device.type], max_padding)
        # An unknown head may read the last token, so pad nothing. With no padding token, such a
        # head refuses batches altogether.
        can_batch = self.model.config.pad_token_id is not None
        return batch_by_length(lengths, BATCH_TOKENS[self.device.type] if can_batch else 0, 0)

    def _pad(self, batch: list[Tokens]) -> dict[str, Tensor]:
        fill = {"input_ids": self.tokenizer.pad_token_id or 0}
        return {
            key: pad_sequence(
                [torch.tensor(text[key]) for text in batch], True, fill.get(key, 0)
            ).to(self.device)
            for key in batch[0]
        }

    @torch.no_grad()
    def _map(
        self,
        texts: Sequence[str],
        forward: Callable[[list[Tokens]], tuple[Tensor, Tensor]],
        progress: Progress | None = None,
        max_padding: float = MAX_PADDING,
    ) -> Outputs:
        width = self.model.config.hidden_size if self.anatomy else 0
        embeddings = np.empty((len(texts), width), np.float32)
        logits = np.empty((len(texts), len(self.classes)), np.float32)

        def fill(places: np.ndarray, batch: list[Tokens], part: slice) -> None:
            results = (result.float().cpu().numpy() for result in forward(batch[part]))
            embeddings[places[part]], logits[places[part]] = results

        for start in range(0, len(texts), TEXTS_TOKENISED_TOGETHER):
            tokens = self._tokenise(texts[start : start + TEXTS_TOKENISED_TOGETHER])
            for rows in self._batches(tokens, max_padding):
                batch = [tokens[row] for row in rows]
                self.halving.map(len(rows), partial(fill, np.add(rows, start), batch))
                if progress:
                    progress.advance(len(rows))
        return Outputs(embeddings, logits)

    def _forward(self, model: Any, batch: list[Tokens]) -> tuple[Tensor, Tensor]:
        if self.anatomy is None:
            return torch.empty(len(batch), 0), model(**self._pad(batch)).logits
        last = []
        with model.base_model.register_forward_hook(lambda _, __, out: last.append(out[0])):
            logits = model(**self._pad(batch)).logits
        embeddings = last[0][:, 0]
        # Logits in bfloat16 are too coarse to tell close candidates apart.
        return embeddings, logits if model is self.model else self.anatomy.head(embeddings.float())

    def _forward_packed(self, batch: list[Tokens]) -> tuple[Tensor, Tensor]:
        assert self._packed and self.anatomy
        embeddings = self._packed([text["input_ids"] for text in batch])
        return embeddings, self.anatomy.head(embeddings)

    @torch.enable_grad()
    def _gradient(self, batch: list[Tokens], labels: list[float]) -> Tensor:
        """The gradient of `Outputs.loss` at the input embeddings, [texts, tokens, width]."""
        embedded: list[Tensor] = []

        def watch(_module: Any, _inputs: Any, output: Tensor) -> Tensor:
            embedded.append(output.requires_grad_())
            return output.clone()  # Some models add the positions in place.

        with self._search_model.get_input_embeddings().register_forward_hook(watch):
            logits = self._search_model(**self._pad(batch)).logits.float()
        loss = attack_loss(logits, torch.tensor(labels, device=self.device))
        gradient = torch.autograd.grad(loss.sum(), embedded[0])[0].float()
        # XLNet keeps its tokens on the first axis.
        return gradient.transpose(0, 1) if self.model.config.model_type == "xlnet" else gradient
