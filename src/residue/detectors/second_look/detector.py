"""Ours: find suspect words in the prediction's own pass, and see whether the answer needs them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from residue.attacks.base import Tools
from residue.detectors.base import FittingData, TokenDetector
from residue.detectors.findings import Finding
from residue.detectors.layers import count_layers
from residue.detectors.mix import Mix
from residue.text.edits import Edit
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from residue.detectors.instruments import Instruments
    from residue.detectors.second_look.suspects import Look
    from residue.text.wordnet import WordNet
    from residue.victims.text.victim import TextVictim

DEPTHS = (1 / 2, 2 / 3, 5 / 6)  # Of the layers that the probe reads.
INT8_COST = 0.45  # Of a pass, against one in float32.
LIKELY_ODDS = 1.2  # Even odds, as the probe learns from under a third of the unedited words.
FEWEST_VARIANTS, MOST_VARIANTS = 2, 10  # Of each text.


class SecondLook(TokenDetector):
    needs = ("text", "classes")

    tokens: PositiveInt = 100_000
    hidden: PositiveInt = 64
    epochs: PositiveInt = 3
    adaptive_tokens: NonNegativeInt = 600
    harmless_weight: NonNegativeFloat = 0.4
    extra_cost: float = Field(0.35, gt=0)
    int8: bool = True

    def fit(self, data: FittingData) -> None:
        assert isinstance(data.pairs, Mix) and data.instruments
        rows = data.pairs.inputs.rows
        attacks: dict[str, list[tuple[Edit, ...]]] = {}
        for text, edits in zip(
            rows.original[rows.attacked], rows.edits[rows.attacked], strict=True
        ):
            attacks.setdefault(text, []).append(tuple(Edit(**edit) for edit in edits))
        texts = list(dict.fromkeys(rows.original))
        self.train(data.instruments.victim, texts, data.instruments.wordnet, data.seed, attacks)

    def train(
        self,
        victim: "TextVictim",
        texts: Sequence[str],
        wordnet: "WordNet",
        seed: int,
        attacks: Mapping[str, Sequence[tuple[Edit, ...]]] = {},
    ) -> int:
        """From clean texts, and any attacks of them that are at hand. Returns how many it used."""
        from residue.detectors.second_look import checks, corrupting, suspects, training
        from residue.detectors.second_look.probe import WordProbe
        from residue.victims.text.precision import bears

        is_quick = self.int8 and bears(victim, "int8", texts)
        tools = Tools(
            victim.at_precision("int8" if is_quick else "float32"), wordnet, seed, search="screened"
        )
        sizes = (victim.count_tokens(texts) + 2).cumsum()
        count = max(training.FOLDS, int((sizes * (1 + FEWEST_VARIANTS) <= self.tokens).sum()))
        each = int(np.clip(self.tokens // sizes[:count][-1] - 1, FEWEST_VARIANTS, MOST_VARIANTS))
        texts, spare = texts[:count], texts[count:]
        examples = training.numbered(texts, tools)
        tools = replace(tools, learned=corrupting.APPENDING.learn(examples, tools))

        lessons = training.Lessons(tools, self.choose_layers(victim))
        given = (
            corrupting.Variant(one, own) for one in examples for own in attacks.get(one.text, ())
        )
        lessons.add([*map(corrupting.Variant, examples), *given])
        lessons.add(list(corrupting.corrupt(examples, tools, each)))
        lessons.add_flips(spare, each)
        probes = [lessons.probe(0, self.hidden, self.epochs)]
        lessons.add(lessons.attacks_on(probes[0], 0, int((sizes <= self.adaptive_tokens).sum())))
        probes += [
            lessons.probe(fold, self.hidden, self.epochs) for fold in range(1, training.FOLDS)
        ]

        share = min(1, self.extra_cost / (suspects.FORMS * (INT8_COST if is_quick else 1)))
        self.state.update(WordProbe.mean(probes).state, int8=np.array([is_quick]))
        self.state.update(
            training.weigh_evidence(
                lessons, probes, self._runner(victim), share, self.harmless_weight
            )
        )
        self.state["layers"] = np.array(lessons.layers)
        seen = {one.text: one for one in lessons.glances}
        clean = [
            replace(seen[one.text], text=text, read=span)
            for one, text, span in zip(examples, texts, victim.spans_read(texts), strict=True)
        ]
        for name in checks.CHECKS:
            found = checks.contradictions(name, clean, victim)
            self.state[f"clean.{name}"] = np.array(
                [one.strength if one else 0 for one in found], float
            )
        return len(texts)

    def choose_layers(self, victim: "TextVictim") -> list[int]:
        last = count_layers(victim)
        return sorted({math.ceil(round(last * depth, 6)) for depth in DEPTHS})

    def find(self, victim: "TextVictim", texts: Sequence[str]) -> list[Finding]:
        """The highest of three scores: of the words, of disguised letters, and of filler."""
        from residue.detectors.second_look import checks
        from residue.detectors.second_look.first_pass import glance
        from residue.detectors.second_look.probe import WordProbe
        from residue.detectors.second_look.suspects import Look, look_again

        state = self.state
        glances = glance(victim, texts, state["layers"].tolist(), WordProbe.of(state))
        looks = [Look(one, one.values, state["usual_words"].item()) for one in glances]
        doubted = [at for at, look in enumerate(looks) if look.doubt >= state["gate"].item()]
        mask, run = victim.tokenizer.mask_token or "", self._runner(victim)
        again = dict(
            zip(doubted, look_again([looks[at] for at in doubted], mask, run), strict=True)
        )
        findings = [self._of_words(look, again.get(at)) for at, look in enumerate(looks)]
        for name in checks.CHECKS:
            for at, one in enumerate(checks.contradictions(name, glances, victim)):
                if one and (score := checks.rarity(one.strength, state[f"clean.{name}"])) > 0:
                    # Such a reading is surer than a guess at the words, whichever scores higher.
                    best = max(findings[at].score, score)
                    findings[at] = replace(
                        findings[at], score=best, reason=name, spans=one.spans, repaired=one.answer
                    )
        return findings

    def screen(
        self, texts: Sequence[str], instruments: "Instruments", outputs: Outputs | None = None
    ) -> np.ndarray:
        return np.array([one.score for one in self.find(instruments.victim, texts)])

    def _of_words(self, look: "Look", again: Outputs | None) -> Finding:
        from residue.detectors.second_look.first_pass import mean_of

        seen = look.glance
        margins = None if again is None else -again.loss(seen.answer)
        families = self.state["evidence"] @ [*look.evidence(margins), 1]
        score, weights = np.logaddexp.reduce(families), self.state["repairs"][families.argmax()]
        repaired = None if again is None else int(mean_of(again, weights).predictions[0])
        likely = [
            word
            for at, word in zip(look.ranks, look.suspects, strict=True)
            if look.odds[at] > LIKELY_ODDS
        ]
        spans = [(word.start, word.end) for word in likely or look.suspects[:1]]
        rest = seen.text[: seen.read[0]] + seen.text[seen.read[1] :]
        return Finding(score.item(), seen.outputs, "words", spans, repaired, bool(rest.strip()))

    def _runner(self, victim: "TextVictim") -> Callable[[Any], Outputs]:
        """In float32 on a machine that lacks int8, such as a GPU."""
        is_quick = self.state["int8"].item() and victim.has_int8
        return victim.at_precision("int8").search if is_quick else victim.outputs
