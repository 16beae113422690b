"""The search's fast path: the last layer for the first token only, and on a CPU no padding."""

from collections.abc import Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from residue.victims.queued import send
from residue.victims.text.architectures import Anatomy, Layer
from residue.victims.text.fast.linear import Linear, MakeLinear
from residue.victims.text.tokens import padded

ROWS_IN_CACHE = 256  # The feed-forward block's inner states are four times as wide as a token's.


class PackedEncoder:
    """Keeps all tokens of a batch in one matrix. Only attention needs to know where texts end."""

    def __init__(self, anatomy: Anatomy, make_linear: MakeLinear) -> None:
        self.anatomy = anatomy
        self.layers = [PackedLayer(layer, make_linear) for layer in anatomy.layers]

    def __call__(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """The sentence embeddings of token lists, quickest when those of one length adjoin."""
        groups = [torch.tensor(list(group)) for _, group in groupby(tokens, len)]
        hidden = torch.cat([self.anatomy.embed(ids).flatten(0, 1) for ids in groups])
        shapes = [(ids.shape[0], ids.shape[1]) for ids in groups]
        heads = self.anatomy.attention_heads
        for layer in self.layers[:-1]:
            hidden = layer(hidden, hidden, shapes, heads)
        lengths = torch.tensor([len(ids) for ids in tokens])
        first = hidden[lengths.cumsum(0) - lengths]
        return self.layers[-1](first, hidden, shapes, heads)

    def padded(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """The same for a GPU, where padding costs less than kernels of its own for each length.

        Unlike a model of transformers, it reads no value back, and so never waits for the card.
        """
        ids = send(padded(tokens, -1), self.anatomy.head_out.weight.device)
        # The quickest attention takes no mask.
        there = (ids >= 0)[:, None, None] if len(set(map(len, tokens))) > 1 else None
        hidden = self.anatomy.embed(ids.clamp_min(0)).flatten(0, 1)
        for layer in self.layers:
            wanted = hidden[:: ids.shape[1]].contiguous() if layer is self.layers[-1] else hidden
            parts = layer.query(wanted), layer.key_value(hidden)
            attended = _attend(len(ids), *parts, self.anatomy.attention_heads, there)
            hidden = layer.after_attention(wanted, attended)
        return hidden

    def logits(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """For gradients. The embedding layer runs once, on all texts, so that a hook can see it."""
        return self.anatomy.head(self.padded(tokens))


class PackedLayer:
    def __init__(self, layer: Layer, make_linear: MakeLinear) -> None:
        def fused(*parts: torch.nn.Linear) -> Linear:
            if len(parts) == 1:
                return make_linear(parts[0].weight, parts[0].bias)
            return make_linear(
                torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts])
            )

        self.layer = layer
        self.query = fused(layer.query)
        self.key_value = fused(layer.key, layer.value)
        self.attention_out = fused(layer.attention_out)
        self.expand = fused(layer.expand)
        self.contract = fused(layer.contract)

    def __call__(
        self, wanted: Tensor, hidden: Tensor, shapes: list[tuple[int, int]], heads: int
    ) -> Tensor:
        """New states for `wanted`: all of `hidden` [tokens, width], or each text's first token."""
        sizes = [texts * length for texts, length in shapes]
        counts = [texts for texts, _ in shapes]
        queries = self.query(wanted).split(sizes if wanted is hidden else counts)
        pairs = self.key_value(hidden).split(sizes)
        attended = [_attend(*group, heads) for group in zip(counts, queries, pairs, strict=True)]
        parts = wanted.split(ROWS_IN_CACHE), torch.cat(attended).split(ROWS_IN_CACHE)
        return torch.cat(list(map(self.after_attention, *parts)))

    def after_attention(self, rows: Tensor, attended: Tensor) -> Tensor:
        rows = self.layer.attention_norm(rows + self.attention_out(attended))
        update = self.contract(self.layer.activation(self.expand(rows)))
        return self.layer.output_norm(rows + update)


def _attend(
    texts: int, query: Tensor, pairs: Tensor, heads: int, there: Tensor | None = None
) -> Tensor:
    """Attention within each of several texts of one length, from rows to rows."""
    size = query.shape[1] // heads
    key, value = pairs.view(texts, -1, 2, heads, size).permute(2, 0, 3, 1, 4)
    query = query.view(texts, -1, heads, size).transpose(1, 2)
    mixed = scaled_dot_product_attention(query, key, value, there)
    return mixed.transpose(1, 2).reshape(-1, heads * size)
