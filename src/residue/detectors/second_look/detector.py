"""Ours: find suspect words in the prediction's own pass, and see whether the answer needs them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, PrivateAttr

from residue.attacks.base import Tools
from residue.detectors.base import FittingData, TokenDetector
from residue.detectors.findings import Finding
from residue.detectors.layers import count_layers
from residue.detectors.mix import Mix
from residue.detectors.second_look.defaults import EXTRA_COST, LANGUAGE_MODEL
from residue.detectors.second_look.familiarity import Familiarity
from residue.text.edits import Edit
from residue.victims.outputs import Outputs

if TYPE_CHECKING:
    from residue.detectors.instruments import Instruments
    from residue.detectors.second_look.checks import Check
    from residue.detectors.second_look.suspects import Suspects
    from residue.detectors.second_look.undoing import Look
    from residue.text.wordnet import WordNet
    from residue.victims.text.language import LanguageModel
    from residue.victims.text.victim import TextVictim

LANGUAGE_COST = 1  # The least extra cost that pays for a language model.
DEPTHS = (1 / 2, 2 / 3, 5 / 6)  # Of the layers that the probe reads.
INT8_COST = 0.5  # Of a pass, against one in float32.
FEWEST_DOUBTED = 0.1  # Of clean texts. With fewer, second looks would hardly choose among them.
FEWEST_VARIANTS, MOST_VARIANTS = 2, 10  # Of each text.


class SecondLook(TokenDetector):
    needs = ("text", "classes")

    tokens: PositiveInt = 100_000
    hidden: PositiveInt = 64
    epochs: PositiveInt = 3
    searched_tokens: NonNegativeInt = 1800
    adaptive_tokens: NonNegativeInt = 600
    harmless_weight: NonNegativeFloat = 0.4
    extra_cost: float = Field(EXTRA_COST, ge=0)
    language_model: str = Field(LANGUAGE_MODEL, min_length=1)
    int8: bool = True

    _language: Any = PrivateAttr(None)
    _known: Familiarity | None = PrivateAttr(None)

    @property
    def models(self) -> dict[str, str]:
        return {"language_model": self.language_model} if self.extra_cost >= LANGUAGE_COST else {}

    def consult(self, location: str | Path, victim: "TextVictim") -> "LanguageModel":
        """Load the language model, on the victim's device. It is needed if `models` names it."""
        from residue.victims.text.language import LanguageModel

        quick = victim.at_precision("int8" if self.int8 and victim.has_int8 else "float32")
        self._language = LanguageModel(Path(location), quick)
        return self._language

    def fit(self, data: FittingData) -> None:
        assert isinstance(data.pairs, Mix) and data.instruments
        rows = data.pairs.inputs.rows
        attacks: dict[str, list[tuple[Edit, ...]]] = {}
        for text, edits in zip(
            rows.original[rows.attacked], rows.edits[rows.attacked], strict=True
        ):
            attacks.setdefault(text, []).append(tuple(Edit(**edit) for edit in edits))
        texts = list(dict.fromkeys(rows.original))
        self.train(
            self._victim_of(data.instruments), texts, data.instruments.wordnet, data.seed, attacks
        )

    def train(
        self,
        victim: "TextVictim",
        texts: Sequence[str],
        wordnet: "WordNet",
        seed: int,
        attacks: Mapping[str, Sequence[tuple[Edit, ...]]] = {},
    ) -> int:
        """From clean texts, and any attacks of them that are at hand. Returns how many it used."""
        from residue.detectors.second_look import checks, corrupting, training, undoing
        from residue.detectors.second_look.probe import WordProbe
        from residue.victims.text.precision import bears

        is_quick = self.int8 and bears(victim, "int8", texts)
        tools = Tools(
            victim.at_precision("int8" if is_quick else "float32"), wordnet, seed, search="screened"
        )
        sizes = (victim.count_tokens(texts) + 2).cumsum()
        count = max(training.FOLDS, int((sizes * (1 + FEWEST_VARIANTS) <= self.tokens).sum()))
        each = int(np.clip(self.tokens // sizes[:count][-1] - 1, FEWEST_VARIANTS, MOST_VARIANTS))
        self.state.update(Familiarity.learn(texts).state)
        self._known = None
        texts, spare = texts[:count], texts[count:]
        examples = training.numbered(texts, tools)
        tools = replace(tools, learned=corrupting.APPENDING.learn(examples, tools))

        lessons = training.Lessons(tools, self.choose_layers(victim))
        given = (
            corrupting.Variant(one, own) for one in examples for own in attacks.get(one.text, ())
        )
        lessons.add([*map(corrupting.Variant, examples), *given])
        lessons.add(list(corrupting.corrupt(examples, tools, each)))
        lessons.add(lessons.strong_attacks(int((sizes <= self.searched_tokens).sum())))
        lessons.add_flips(spare, each)
        probes = [lessons.probe(0, self.hidden, self.epochs)]
        lessons.add(lessons.attacks_on(probes[0], 0, int((sizes <= self.adaptive_tokens).sum())))
        probes += [
            lessons.probe(fold, self.hidden, self.epochs) for fold in range(1, training.FOLDS)
        ]

        passes = undoing.VICTIM_PASSES * (INT8_COST if is_quick else 1)
        if self.models:
            passes += undoing.LANGUAGE_PASSES * (INT8_COST if self.int8 and victim.has_int8 else 1)
        share = float(np.clip(self.extra_cost / passes, FEWEST_DOUBTED, 1))
        self.state.update(WordProbe.mean(probes).state, int8=np.array([is_quick]))
        look = partial(self._look_again, victim=victim)
        self.state.update(
            training.weigh_evidence(lessons, probes, look, share, self.harmless_weight)
        )
        self.state["layers"] = np.array(lessons.layers)
        seen = {one.text: one for one in lessons.glances}
        clean = [
            replace(seen[one.text], text=text, read=span)
            for one, text, span in zip(examples, texts, victim.spans_read(texts), strict=True)
        ]
        for name, check in self._checks(victim).items():
            found = checks.contradictions(check, clean, victim)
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
        from residue.detectors.second_look.suspects import Suspects

        state = self.state
        glances = glance(victim, texts, state["layers"].tolist(), WordProbe.of(state))
        usual = state["usual_words"].item()
        findings = self._of_words([Suspects(one, one.values, usual) for one in glances], victim)
        for name, check in self._checks(victim).items():
            for at, one in enumerate(checks.contradictions(check, glances, victim)):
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
        return np.array([one.score for one in self.find(self._victim_of(instruments), texts)])

    def _familiarity(self) -> Familiarity:
        """Threads that meet here each make an equal one."""
        self._known = self._known or Familiarity.of(self.state)
        return self._known

    def _victim_of(self, instruments: "Instruments") -> "TextVictim":
        if self.models and not self._language:
            self.consult(instruments.model_folders["language_model"], instruments.victim)
        return instruments.victim

    def _of_words(self, texts: Sequence["Suspects"], victim: "TextVictim") -> list[Finding]:
        from residue.detectors.second_look.undoing import UNDOUBTED, weighed

        state, familiarity = self.state, self._familiarity()
        gate, findings = state["gate"].item(), []
        looks = iter(self._look_again([one for one in texts if one.doubt >= gate], victim))
        for one in texts:
            seen, score, repaired = one.glance, UNDOUBTED + one.doubt - gate, None
            if one.doubt >= gate:
                score, family = weighed(state["evidence"], (look := next(looks)).evidence)
                repaired = look.repair(state["appended"][family].item())
            is_odd = len(seen.words) > one.usual_words or familiarity(seen.text) < familiarity.bar
            findings.append(
                Finding(
                    score, seen.outputs, "words", one.spans, repaired, seen.is_truncated, is_odd
                )
            )
        return findings

    def _checks(self, victim: "TextVictim") -> dict[str, "Check"]:
        from residue.detectors.second_look.checks import undisguised, without_filler

        return {"disguise": undisguised, "filler": partial(without_filler, self._familiarity())}

    def _look_again(self, doubted: Sequence["Suspects"], victim: "TextVictim") -> list["Look"]:
        from residue.detectors.second_look.undoing import look_again

        assert self._language or not self.models, "call `consult` first"
        if not doubted:  # Even with no texts, the victim would pack its weights in int8.
            return []
        mask = victim.tokenizer.mask_token or ""
        return look_again(doubted, mask, self._runner(victim), self._language)

    def _runner(self, victim: "TextVictim") -> Callable[[Any], Outputs]:
        """In float32 on a machine that lacks int8, such as a GPU."""
        is_quick = self.state["int8"].item() and victim.has_int8
        return victim.at_precision("int8").search if is_quick else victim.outputs
