"""A victim that runs texts in batches. Every call to its model goes through here."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from residue.core.devices import choose_device, has_bfloat16
from residue.core.errors import ResidueError, first_line
from residue.core.progress import Progress
from residue.victims.batch_parts import BatchParts
from residue.victims.batching import FREE_PADDING, batch_by_length, runs
from residue.victims.loading.pretrained import (
    check_vocabulary,
    load_tokenizer,
    load_trained,
    token_limit,
    twin,
)
from residue.victims.outputs import Outputs
from residue.victims.products import quick_products
from residue.victims.queued import Arriving, QueuedOutputs, send
from residue.victims.surface import attack_loss
from residue.victims.text.architectures import dissect
from residue.victims.text.fast.linear import LINEAR_MAPS, quicken
from residue.victims.text.fast.packed import PackedEncoder
from residue.victims.text.fast.screen import Screen
from residue.victims.text.screening import Screener
from residue.victims.text.tokens import Tokeniser, Tokens, padded

if TYPE_CHECKING:
    import pandas as pd

# A CPU is quickest when a batch stays in its cache, and a GPU when it is full.
BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
MAX_PADDING = 0.15
# A card's queue holds only a few batches. The search's need little memory, and can last longer.
SEARCH_TOKENS = {"cpu": 1024, "cuda": 65536}
TEXTS_SORTED_TOGETHER, TOKENS_SORTED_TOGETHER = 8192, 500_000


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
    """A Hugging Face sequence classifier, with its device, precision and batching.

    Threads take turns at it, a batch each: a call changes the tokenizer's settings and the hooks.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        device: str = "auto",
        search_precision: str = "auto",
        multi_label: bool = False,
    ) -> None:
        """`multi_label` is as in `Outputs`. Without it, a model with one logit is a regression."""
        check_vocabulary(model, tokenizer)
        self.device = choose_device(device)
        self.model = model.to(self.device).eval().requires_grad_(False)
        self.tokenizer = tokenizer
        self.max_tokens = token_limit(model, tokenizer)
        self.classes = [model.config.id2label[number] for number in range(model.config.num_labels)]
        self.multi_label = multi_label
        self.is_regression = len(self.classes) == 1 and not multi_label
        self.anatomy = dissect(model)
        self.batch_parts = BatchParts()
        self.search_precision = self._choose_precision(search_precision)
        self._others: dict[str, TextVictim] = {}
        self._turn = threading.Lock()
        self._tokeniser = Tokeniser(tokenizer, self.max_tokens, self._turn)

    @classmethod
    def load(
        cls, source: str | Path, device: str = "auto", search_precision: str = "auto"
    ) -> "TextVictim":
        return cls(load_trained(source), load_tokenizer(source), device, search_precision)

    def at_precision(self, precision: str) -> "TextVictim":
        """A victim that searches at this precision, with the same model and the same turns."""
        if precision == self.search_precision:
            return self
        if precision not in self._others:
            other = type(self)(
                self.model, self.tokenizer, str(self.device), precision, self.multi_label
            )
            other._turn, other._tokeniser = self._turn, self._tokeniser
            self._others[precision] = other
        return self._others[precision]

    @staticmethod
    def inputs_of(rows: "pd.DataFrame") -> list[str]:
        return rows.text.tolist()

    def outputs(self, texts: Sequence[str], progress: Progress | None = None) -> Outputs:
        """Embeddings and logits from the unchanged model in float32. These judge success."""
        tokens, forward = self._tokenise(texts), partial(self._forward, self.model)
        return self._map(len(texts), tokens, self._batches, forward, progress).finished

    def search(
        self,
        texts: Sequence[str],
        masked: Sequence[int | None] = (),
        progress: Progress | None = None,
    ) -> Outputs:
        """The same, by the quickest path and at the search's precision.

        On a GPU it returns once the work is queued, and reading the result waits for the card.
        `masked` may give, for each text, the place of one token to mask.
        """
        tokens = self._tokenise(texts) if self._packed is None else self._tokeniser.ids(texts)
        if masked:
            tokens = map(self._masking, tokens, masked)
        if self._packed is None:
            forward = partial(self._forward, self._search_model)
            return self._map(len(texts), tokens, self._batches, forward, progress)
        kind = self.device.type
        padding = 1 if kind == "cpu" else MAX_PADDING  # Packed, a CPU's batches have none.
        batches = partial(self._batches, most=SEARCH_TOKENS[kind], max_padding=padding)
        return self._map(len(texts), tokens, batches, self._forward_packed, progress)

    def gradients(self, texts: Sequence[str], labels: Sequence[float]) -> list[TokenGradients]:
        """How strongly each text's own loss depends on each of its tokens."""
        tokens = list(self._tokenise(texts, return_offsets_mapping=True))
        spans = [np.array(text.pop("offset_mapping")).reshape(-1, 2) for text in tokens]

        def of_part(rows: list[int], part: slice) -> tuple[list[int], Arriving]:
            own = rows[part]
            gradient = self._gradient([tokens[row] for row in own], [labels[row] for row in own])
            return own, Arriving(gradient.norm(dim=-1))

        parts = [
            self.batch_parts.map(len(own), partial(of_part, own)) for own in self._batches(tokens)
        ]
        found = {
            row: TokenGradients(spans[row], norms[: len(spans[row])].copy())
            for rows, arriving in chain.from_iterable(parts)
            for row, norms in zip(rows, arriving.wait()[0], strict=True)
        }
        return [found[row] for row in range(len(texts))]

    def map_tokens(
        self,
        texts: Sequence[str],
        visit: Callable[[TokenStates], None],
        quick: bool = False,
    ) -> None:
        """Show `visit` each batch of the float32 pass, in no order.

        With `quick`, the pass is at the search's precision.
        """
        model = self._quick_model if quick else self.model

        @torch.no_grad()
        def run(batch: list[tuple[Any, ...]], part: slice) -> None:
            rows, spans, tokens = map(list, zip(*batch[part], strict=True))
            with self._running():
                found = model(**self._pad(tokens), output_hidden_states=True)
            layers = getattr(found, "hidden_states", None) or ()
            visit(TokenStates(rows, spans, layers, found.logits.float()))

        tokens = self._tokenise(texts, return_offsets_mapping=True)
        read = ((row, own.pop("offset_mapping"), own) for row, own in enumerate(tokens))
        for some in _sorted_together(read, lambda text: len(text[1])):
            for places in self._batches([text[2] for text in some]):
                self.batch_parts.map(len(places), partial(run, [some[place] for place in places]))

    def count_tokens(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's own tokens, up to `max_tokens`: the special ones do not count."""
        tokens = self._tokenise(texts, add_special_tokens=False)
        return np.array([len(text["input_ids"]) for text in tokens], int)

    def free_tokens(self, texts: Sequence[str]) -> np.ndarray:
        """How many more tokens the victim would read after each text."""
        return (self._room - self.count_tokens(texts)).clip(0)

    def spans_read(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        """Where the characters that the victim reads start and end, whichever side it cuts."""
        spans = []
        tokens = self._tokenise(texts, return_offsets_mapping=True)
        for text, own in zip(texts, tokens, strict=True):
            read = [span for span in own["offset_mapping"] if span[1]]  # Special tokens have none.
            may_be_cut = read and len(own["input_ids"]) == self.max_tokens
            spans.append((read[0][0], read[-1][1]) if may_be_cut else (0, len(text)))
        return spans

    @property
    def has_int8(self) -> bool:
        can_pack = self.anatomy is not None and self.device.type == "cpu"
        return can_pack and torch.cpu.get_capabilities().get("avx2", False)

    def _choose_precision(self, name: str) -> str:
        if name == "auto":
            return "bfloat16" if has_bfloat16(self.device) else "float32"
        if name == "int8" and not self.has_int8:
            raise ResidueError("int8 needs a CPU with AVX2, and a model of the BERT family")
        return name

    @property
    def _room(self) -> int:
        return self.max_tokens - self.tokenizer.num_special_tokens_to_add()

    @cached_property
    def screener(self) -> Screener | None:
        """None for a model whose inside we do not know, which takes the exact search."""
        if self._packed is None or self.tokenizer.num_special_tokens_to_add() != 2:
            return None
        screen = Screen(self._packed, self.tokenizer.pad_token_id or 0)
        return Screener(screen, self._tokenise, self.batch_parts, self.multi_label)

    @cached_property
    def _packed(self) -> PackedEncoder | None:
        if self.anatomy is None:
            return None
        return PackedEncoder(self.anatomy, LINEAR_MAPS[self.search_precision])

    @cached_property
    def _search_model(self) -> Any:
        if self.search_precision == "bfloat16":
            return twin(self.model, torch.bfloat16)
        return self.model

    @cached_property
    def _quick_model(self) -> Any:
        """Unlike the packed path, it shows every token's states."""
        if self.search_precision != "int8":
            return self._search_model
        quicken(model := twin(self.model, torch.float32), "int8")
        return model

    def _tokenise(self, texts: Sequence[str], **options: Any) -> Iterator[Tokens]:
        if self.anatomy:  # Its batches are padded, whatever the tokenizer was saved to give.
            options["return_attention_mask"] = True
        return self._tokeniser.tokens(texts, **options)

    def _masking(self, text: Tokens, place: int | None) -> Tokens:
        """A model with no mask gets its unknown token."""
        mask = self.tokenizer.mask_token_id or self.tokenizer.unk_token_id or 0
        ids = [mask if at == place else one for at, one in enumerate(text["input_ids"])]
        return {**text, "input_ids": ids}

    def _batches(
        self, tokens: list[Tokens], most: int | None = None, max_padding: float = MAX_PADDING
    ) -> Iterator[list[int]]:
        lengths = [len(text["input_ids"]) for text in tokens]
        most, config = most or BATCH_TOKENS[self.device.type], self.model.config
        if self.anatomy:
            yield from batch_by_length(lengths, most, max_padding, FREE_PADDING[self.device.type])
            return
        # An unknown head may read the last token, so pad nothing. With no padding token, such a
        # head refuses batches altogether. BART's wants as many end tokens in each text of a batch.
        ends = [text["input_ids"].count(getattr(config, "eos_token_id", None)) for text in tokens]
        can_batch = getattr(config, "pad_token_id", None) is not None
        for rows in batch_by_length(lengths, most if can_batch else 0, 0):
            for _, alike in groupby(sorted(rows, key=ends.__getitem__), ends.__getitem__):
                yield list(alike)

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with self._turn, quick_products(self.device):
                yield
        except torch.OutOfMemoryError:  # `BatchParts` has a remedy.
            raise
        except Exception as error:  # Each architecture has its own ways to fail.
            raise ResidueError(
                f"this {self.model.config.model_type} model fails on these texts "
                f"({first_line(error)}): check that its config and tokenizer are those that it was "
                "trained with, or give another model"
            ) from error

    def _pad(self, batch: list[Tokens]) -> dict[str, Tensor]:
        fill = {"input_ids": self.tokenizer.pad_token_id or 0}
        return {
            key: send(padded([text[key] for text in batch], fill.get(key, 0)), self.device)
            for key in batch[0]
        }

    @torch.no_grad()
    def _map(
        self,
        count: int,
        texts: Iterable[Tokens],
        batches: Callable[[list[Tokens]], Iterator[list[int]]],
        forward: Callable[[list[Tokens]], tuple[Tensor, Tensor]],
        progress: Progress | None = None,
    ) -> QueuedOutputs:
        """Nothing here waits for a GPU, so it runs some texts while the next are tokenised."""
        width = self.model.config.hidden_size if self.anatomy else 0
        outputs = QueuedOutputs(count, width, len(self.classes), self.multi_label)

        def fill(places: np.ndarray, batch: list[Tokens], part: slice) -> None:
            outputs.add(places[part], *forward(batch[part]))

        start = 0
        for tokens in _sorted_together(texts, lambda text: len(text["input_ids"])):
            for rows in batches(tokens):
                batch = [tokens[row] for row in rows]
                self.batch_parts.map(len(rows), partial(fill, np.add(rows, start), batch))
                if progress:
                    progress.advance(len(rows))
            start += len(tokens)
        return outputs

    def _forward(self, model: Any, batch: list[Tokens]) -> tuple[Tensor, Tensor]:
        if self.anatomy is None:
            with self._running():
                logits = model(**self._pad(batch)).logits
            return logits[:, :0], logits
        last = []
        with (
            self._running(),
            model.base_model.register_forward_hook(lambda _, __, out: last.append(out[0])),
        ):
            logits = model(**self._pad(batch)).logits
        return last[0][:, 0], logits

    def _forward_packed(self, batch: list[Tokens]) -> tuple[Tensor, Tensor]:
        assert self._packed and self.anatomy
        encode = self._packed if self.device.type == "cpu" else self._packed.padded
        embeddings = encode([text["input_ids"] for text in batch])
        return embeddings, self.anatomy.head(embeddings)

    @torch.enable_grad()
    def _gradient(self, batch: list[Tokens], labels: list[float]) -> Tensor:
        """The gradient of `Outputs.loss` at the input embeddings, [texts, tokens, width]."""
        embedded: list[Tensor] = []

        def watch(_module: Any, _inputs: Any, output: Tensor) -> Tensor:
            embedded.append(output.requires_grad_())
            return output.clone()  # Some models add the positions in place.

        model = self.model if self._packed else self._search_model
        with self._running(), ExitStack() as hooks:
            # An encoder-decoder looks its tokens up in other modules, which share that table.
            table = model.get_input_embeddings().weight
            for module in model.modules():
                if getattr(module, "weight", None) is table:
                    hooks.enter_context(module.register_forward_hook(watch))
            if self._packed:
                logits = self._packed.logits([text["input_ids"] for text in batch])
            else:
                logits = model(**self._pad(batch)).logits.float()
            loss = attack_loss(
                logits, send(np.array(labels, np.float64), self.device), self.multi_label
            )
            gradient = torch.autograd.grad(loss.sum(), embedded[0])[0].float()
        # XLNet keeps its tokens on the first axis.
        return gradient.transpose(0, 1) if self.model.config.model_type == "xlnet" else gradient


def _sorted_together(items: Iterable[Any], tokens: Callable[[Any], int]) -> Iterator[list[Any]]:
    return runs(items, TEXTS_SORTED_TOGETHER, TOKENS_SORTED_TOGETHER, tokens)
