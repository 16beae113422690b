"""Estimate what each of many edits would do, from one cached pass over the text.

docs/method.md derives the estimate. Shapes: B texts of T tokens, H heads of size d, W stretches of
tokens that an edit may replace, and for each text n candidates of at most m pieces.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from residue.victims.queued import Arriving, send
from residue.victims.text.fast.packed import PackedEncoder

# Candidates times the tokens that they attend to, in one step. On a CPU that stays in the cache.
PAIRS = {"cpu": 2**15, "cuda": 2**21}
CANDIDATES = {"cpu": 256, "cuda": 2**15}
HIDDEN = -1e9  # The attention score of what is not there. Minus infinity would give NaNs.
MOST_LOG_WEIGHT = 30


# From sentence embeddings [B, width] and labels [B], to the values to estimate: [B, values].
Readout = Callable[[Tensor, Tensor], Tensor]


class Candidate(NamedTuple):
    """Put `pieces` in place of the tokens from `first` up to `last`. Either may be none."""

    pieces: tuple[int, ...]
    first: int
    last: int


@dataclass(frozen=True)
class Screened:
    tokens: Sequence[int]
    label: float
    candidates: Sequence[Candidate]


class _Slope(NamedTuple):
    """How one value depends on one layer's attention."""

    gradient: Tensor  # [B, H, T, d], at each token's attention output
    effect: Tensor  # [B, H, 1, T]: the gradient times that output
    kept_effect: Tensor  # [B, W, H, T]: `effect`, less what comes from a stretch


class _Cached(NamedTuple):
    """One layer's attention. In the last layer, only the first token attends."""

    queries: Tensor  # [B, H, T, d], already scaled
    keys: Tensor
    values: Tensor
    log_sum: Tensor  # [B, H, 1, T]: the log of each token's softmax denominator
    kept_weight: Tensor  # [B, W, H, T]: each token's attention, less that on a stretch
    slopes: list[_Slope]


class Screen:
    def __init__(self, encoder: PackedEncoder, padding: int) -> None:
        self.anatomy, self.layers, self.padding = encoder.anatomy, encoder.layers, padding
        self.device = self.anatomy.head_out.weight.device

    @torch.no_grad()
    def estimates(self, texts: Sequence[Screened], readout: Readout) -> Iterator[np.ndarray]:
        """For each text [1 + candidates, values]: its own values, and then each candidate's.

        On a GPU it returns once the work is queued, and reading the first waits for the card.
        """
        ids = self._padded([text.tokens for text in texts], -1)
        stretches = [
            {one: at for at, one in enumerate(dict.fromkeys(c[1:] for c in text.candidates))}
            for text in texts
        ]
        ends = self._padded([list(own) or [(0, 0)] for own in stretches], 0)
        places = torch.arange(ids.shape[1], device=self.device)
        stays = (ids >= 0)[:, None] & ((places < ends[..., :1]) | (ends[..., 1:] <= places))
        labels = send(np.array([text.label for text in texts], np.float64), self.device)
        own, cache = self._cached_pass(ids, stays, lambda embeddings: readout(embeddings, labels))

        # Those of equally many pieces share a step.
        orders = [np.argsort([-len(c.pieces) for c in t.candidates], kind="stable") for t in texts]
        gains = [
            self._gains(cache, stays, step)
            for step in self._steps(texts, orders, stretches, ids.shape[1])
        ]
        estimates = torch.cat([torch.zeros_like(own)[:, None], *gains], 1) + own[:, None]
        return _unsorted(Arriving(estimates), orders)

    def _steps(
        self,
        texts: Sequence[Screened],
        orders: Sequence[np.ndarray],
        stretches: Sequence[dict[tuple[int, int], int]],
        length: int,
    ) -> Iterator[np.ndarray]:
        """[B, n, 2 + m]: each candidate's first place, stretch and pieces, with -1 for none."""
        kind = self.device.type
        size = max(1, min(PAIRS[kind] // length, CANDIDATES[kind]) // len(texts))
        for start in range(0, max(map(len, orders)), size):
            chosen = [
                [text.candidates[at] for at in order[start : start + size]]
                for text, order in zip(texts, orders, strict=True)
            ]
            most = max(1, *(len(own[0].pieces) for own in chosen if own))
            table = np.full((len(texts), max(map(len, chosen)), most + 2), -1)
            for rows, own, stretch in zip(table, chosen, stretches, strict=True):
                for row, (pieces, first, last) in zip(rows, own, strict=False):
                    row[: 2 + len(pieces)] = first, stretch[first, last], *pieces
            yield table

    @torch.enable_grad()
    def _cached_pass(
        self, ids: Tensor, stays: Tensor, read: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, list[_Cached]]:
        absent = torch.where(ids < 0, HIDDEN, 0.0)[:, None, None]
        hidden = self.anatomy.embed(ids.where(ids >= 0, self.padding)).flatten(0, 1)
        kept, outputs = [], []
        for layer in self.layers:
            keys, values = self._heads(layer.key_value(hidden), len(ids), 2)
            if layer is self.layers[-1]:  # Only the first token reaches the head.
                hidden = hidden[:: ids.shape[1]].contiguous()
            queries = self._heads(layer.query(hidden), len(ids))[0] * keys.shape[-1] ** -0.5
            scores = _product(queries, keys.mT).float() + absent
            weights = scores.softmax(-1)
            outputs.append(_product(weights.to(values.dtype), values).requires_grad_())
            kept.append((queries, keys, values, scores, weights))
            mixed = outputs[-1].transpose(1, 2).reshape(len(hidden), -1)
            hidden = layer.after_attention(hidden, mixed)
        own = read(hidden)
        gradients = [torch.autograd.grad(one, outputs, retain_graph=True) for one in own.sum(0)]
        with torch.no_grad():
            layers = zip(kept, zip(*gradients, strict=True), strict=True)
            return own.detach(), [_cached(stays, *parts, slopes) for parts, slopes in layers]

    def _gains(self, cache: Sequence[_Cached], stays: Tensor, step: np.ndarray) -> Tensor:
        """[B, n, values]. `stays` [B, W, T] has the tokens beside each stretch."""
        table = send(step, self.device)
        first, at, pieces = table[..., 0], table[..., 1].clamp_min(0), table[..., 2:]
        texts, count, most = pieces.shape
        there, each = pieces >= 0, (torch.arange(texts, device=self.device)[:, None], at)
        # Linear layers see no padding, but want a row even if every candidate only deletes.
        is_piece = step[..., 2:].ravel() >= 0
        rows = send(np.flatnonzero(is_piece) if is_piece.any() else np.array([0]), self.device)
        sources = send((is_piece.cumsum() - 1).clip(0), self.device)
        places = (first[..., None] + torch.arange(most, device=self.device)).flatten()[rows]
        hidden = self.anatomy.embed_at(pieces.flatten()[rows].clamp_min(0), places)
        stays, dtype = stays[each], cache[0].keys.dtype
        gone = torch.where(stays, 0, HIDDEN).to(dtype)[:, None, :, None]
        missing = torch.where(there, 0, HIDDEN).to(dtype)[:, None, :, None]

        def spread(packed: Tensor, parts: int = 1) -> Tensor:
            """[parts, B, H, n * m, d]. Padding repeats some piece, which the masks leave out."""
            return self._heads(packed.index_select(0, sources), texts, parts)

        def by_candidate(values: Tensor) -> Tensor:
            return values.unflatten(2, (count, most))

        gains = hidden.new_zeros(texts, count, len(cache[0].slopes))
        for layer, old in zip(self.layers, cache, strict=True):
            keys, values = spread(layer.key_value(hidden), 2)
            # Every other token drops the old pieces from its softmax, and takes in the new ones.
            weights = (keys @ old.queries.mT).float().sub_(old.log_sum)
            weights = by_candidate(weights.clamp_(max=MOST_LOG_WEIGHT).exp_())
            weights *= there[:, None, :, :, None]
            total = weights.sum(3).add_(old.kept_weight[each].transpose(1, 2)).clamp_(min=1e-20)
            for number, slope in enumerate(old.slopes):
                effect = by_candidate(values @ slope.gradient.mT).float().mul_(weights).sum(3)
                effect += slope.kept_effect[each].transpose(1, 2)
                change = effect.div_(total).sub_(slope.effect).sum(1)
                gains[..., number] += (change * stays[..., : change.shape[2]]).sum(2)
            if layer is self.layers[-1]:
                break
            # The new pieces read the cached keys and values, and each other.
            queries = spread(layer.query(hidden))[0] * keys.shape[-1] ** -0.5
            outer = by_candidate(queries @ old.keys.mT).add_(gone)
            queries, keys, values = map(by_candidate, (queries, keys, values))
            inner = queries @ keys.mT + missing
            shares = torch.cat([outer, inner], -1).softmax(-1)
            mixed = by_candidate(shares[..., :-most].flatten(2, 3) @ old.values)
            mixed += _product(shares[..., -most:], values)
            mixed = mixed.flatten(2, 3).transpose(1, 2).reshape(there.numel(), -1)
            hidden = layer.after_attention(hidden, mixed[rows])
        return gains

    def _heads(self, rows: Tensor, texts: int, parts: int = 1) -> Tensor:
        """From [B * T, parts * H * d] to [parts, B, H, T, d]."""
        split = rows.view(texts, len(rows) // texts, parts, self.anatomy.attention_heads, -1)
        return split.permute(2, 0, 3, 1, 4).contiguous()

    def _padded(self, rows: Sequence[Sequence], fill: int) -> Tensor:
        table = np.full((len(rows), max(map(len, rows)), *np.shape(rows[0][0])), fill)
        for padded, row in zip(table, rows, strict=True):
            padded[: len(row)] = row
        return send(table, self.device)


def _product(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right`, with no `bmm` of inner size 1 in it or in its gradient.

    On CUDA, PyTorch gives those to Triton, which needs a C compiler on the node.
    """
    if left.shape[-1] == 1:
        return left * right
    if left.shape[-2] == 1 and right.requires_grad:
        return (left.mT.float() * right).sum(-2, keepdim=True).to(left.dtype)
    return left @ right


def _unsorted(estimates: Arriving, orders: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    for rows, order in zip(estimates.wait()[0], orders, strict=True):
        yield rows[np.r_[0, 1 + np.argsort(order)]]


def _cached(
    stays: Tensor,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    scores: Tensor,
    weights: Tensor,
    gradients: Sequence[Tensor],
) -> _Cached:
    def kept(by_key: Tensor) -> Tensor:
        return (stays.float()[:, None] @ by_key.mT).transpose(1, 2)

    slopes = []
    for gradient in gradients:
        effects = weights * (gradient @ values.mT)
        slopes.append(_Slope(gradient.contiguous(), effects.sum(-1)[:, :, None], kept(effects)))
    log_sum = (scores.amax(-1) - weights.amax(-1).log())[:, :, None]
    return _Cached(queries.detach(), keys.detach(), values.detach(), log_sum, kept(weights), slopes)
