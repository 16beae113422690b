"""Ours: a probe on every token, at several layers of the victim's one forward pass."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.detectors.base import FittingData, TokenDetector
from residue.detectors.findings import MOST_SUSPECTS, Finding
from residue.detectors.layers import count_layers
from residue.detectors.mix import Mix
from residue.text.edits import Edit, edited_spans
from residue.text.words import Word, all_words
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from residue.detectors.instruments import Instruments
    from residue.victims.text.victim import TextVictim, TokenStates

logger = logging.getLogger("residue")


@dataclass(frozen=True)
class Reading:
    score: float
    logits: np.ndarray
    spans: np.ndarray  # [tokens, 2]: where each token's characters start and end
    edited: np.ndarray  # For each token, the log-odds that an attacker put it there.

    def suspects(self, text: str) -> list[Word]:
        """The likeliest word, and then any others that are more likely edits than not."""
        by_character = np.full(len(text), -np.inf)
        for token in self.edited.argsort():  # Where tokens share a character, the highest stays.
            by_character[slice(*self.spans[token])] = self.edited[token]
        odds = {word: by_character[word.start : word.end].max() for word in all_words(text)}
        ranked = sorted((word for word in odds if odds[word] > -np.inf), key=lambda w: -odds[w])
        return ranked[:1] + [word for word in ranked[1:MOST_SUSPECTS] if odds[word] > 0]


class DeepResidue(TokenDetector):
    needs = ("text",)

    layers: PositiveInt = 3
    hidden: PositiveInt = 64
    epochs: PositiveInt = 8
    learning_rate: PositiveFloat = 5e-4
    harmless_weight: NonNegativeFloat = 0.1
    memory_gb: PositiveFloat = 2

    def fit(self, data: FittingData) -> None:
        assert isinstance(data.pairs, Mix) and data.instruments
        self.train(data.instruments.victim, data.pairs, data.seed)

    def train(self, victim: "TextVictim", mix: Mix, seed: int) -> None:
        import torch

        from residue.detectors.token_probe import Examples, train_probe

        layers = self.choose_layers(victim)
        rows = self._affordable(victim, mix)
        states: dict[int, torch.Tensor] = {}
        swapped: dict[int, torch.Tensor] = {}
        progress = Progress("texts read for the probe", len(rows))

        def keep(batch: "TokenStates") -> None:
            joined = batch.joined(layers).bfloat16().cpu()
            for row, spans, own in zip(batch.rows, batch.spans, joined, strict=True):
                edits = [Edit(**edit) for edit in rows.edits[row]]
                states[row] = own[: len(spans)].clone()
                swapped[row] = torch.from_numpy(_touched(spans, edited_spans(edits)))
            progress.advance(len(batch.rows))

        victim.map_tokens(rows.text.tolist(), keep)
        examples = Examples(
            [states[row] for row in rows.index],
            [swapped[row] for row in rows.index],
            rows.attacked.tolist(),
        )
        settings = self.model_dump(include={"hidden", "epochs", "learning_rate", "harmless_weight"})
        self.state.update(train_probe(examples, seed, **settings), layers=np.array(layers))

    def choose_layers(self, victim: "TextVictim") -> list[int]:
        """Evenly spaced, up to the last: 2, 4 and 6 of six. 0 would be the embeddings."""
        last = count_layers(victim)
        return sorted({math.ceil(last * step / self.layers) for step in range(1, self.layers + 1)})

    def read(self, victim: "TextVictim", texts: Sequence[str]) -> list[Reading]:
        """One pass gives the predictions, the scores and the suspect tokens."""
        from residue.detectors.token_probe import TokenProbe

        probe = TokenProbe.of(self.state, victim.device)
        layers = self.state["layers"].tolist()
        found: dict[int, Reading] = {}

        def visit(batch: "TokenStates") -> None:
            scores, edited = probe.read(batch.joined(layers), [len(own) for own in batch.spans])
            logits = batch.logits.cpu().numpy()
            for at, row in enumerate(batch.rows):
                spans = np.array(batch.spans[at], np.int32)
                found[row] = Reading(scores[at], logits[at], spans, edited[at])

        victim.map_tokens(texts, visit)
        return [found[row] for row in range(len(texts))]

    def find(self, victim: "TextVictim", texts: Sequence[str]) -> list[Finding]:
        """For a guard of format 1, which has this detector."""
        spans = victim.spans_read(texts)
        return [
            Finding(
                one.score,
                Outputs(np.empty((1, 0)), one.logits[None]),
                "words",
                [(word.start, word.end) for word in one.suspects(text)],
                None,
                bool(text[:start].strip() or text[end:].strip()),
            )
            for text, one, (start, end) in zip(texts, self.read(victim, texts), spans, strict=True)
        ]

    def screen(
        self, texts: Sequence[str], instruments: "Instruments", outputs: Outputs | None = None
    ) -> np.ndarray:
        return np.array([one.score for one in self.read(instruments.victim, texts)])

    def affordable_tokens(self, victim: "TextVictim") -> float:
        """How many tokens' states fit in `memory_gb`, at two bytes a value."""
        width = victim.model.config.hidden_size * len(self.choose_layers(victim))
        return self.memory_gb * 1e9 / (2 * width)

    def _affordable(self, victim: "TextVictim", mix: Mix) -> pd.DataFrame:
        """The examples of as many source texts, drawn by lot, as fit in memory."""
        rows = mix.inputs.rows.reset_index(drop=True)
        sizes = pd.Series(victim.count_tokens(rows.text.tolist())).groupby(rows.id).sum()
        totals = sizes[sorted(sizes.index, key=lambda name: keyed_integer("probe", name))].cumsum()
        kept = totals.index[: max(1, (totals <= self.affordable_tokens(victim)).sum())]
        if len(kept) < len(totals):
            logger.warning(
                "memory_gb has room for %d of the mix's %d texts", len(kept), len(totals)
            )
        return rows[rows.id.isin(kept)].reset_index(drop=True)


def _touched(tokens: Sequence[tuple[int, int]], edits: Sequence[tuple[int, int]]) -> np.ndarray:
    own, changed = (np.array(spans, int).reshape(-1, 2) for spans in (tokens, edits))
    return ((own[:, :1] < changed[:, 1]) & (own[:, 1:] > changed[:, 0])).sum(1) > 0
