"""Fit the word probe, harden it against an attacker who knows it, and weigh the second look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import torch

from residue.attacks.adaptive import Defence
from residue.attacks.base import Example, Tools
from residue.attacks.saliency import Saliency
from residue.attacks.search.runner import Reshape, run_attack
from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.detectors.base import CannotFit
from residue.detectors.logistic import fit_penalised
from residue.detectors.second_look.corrupting import Family, Variant, corrupt
from residue.detectors.second_look.first_pass import Glance, glance
from residue.detectors.second_look.probe import WordProbe, train_word_probe
from residue.detectors.second_look.suspects import Suspects
from residue.detectors.second_look.undoing import UNDOUBTED, Look, weighed
from residue.text.edits import Edit, edited_spans
from residue.victims.outputs import Outputs

FOLDS = 3
FEWEST_FOOLED = 15  # The texts on which some attack must have changed the answer.
TEXTS_TOGETHER = 256
ATTACKER, ATTACKER_WEIGHT = Saliency(budgets=[1, 2, 3], synonyms=5), 1
STRONG_ATTACKER = Saliency(budgets=[4, 6], synonyms=5)
# How much of the false alarms each family of attacks may claim. Swaps are the hardest to see.
FAMILIES: dict[Family, float] = {"swaps": 0.7, "letters": 0.15, "appended": 0.15}
FEWEST_OF_A_FAMILY = 5
PENALTY = 0.3  # scikit-learn's C.


@dataclass
class Lessons:
    """Clean texts and their variants, as the victim read them."""

    tools: Tools
    layers: list[int]
    variants: list[Variant] = field(default_factory=list)
    glances: list[Glance] = field(default_factory=list)
    spares_tried: int = 0

    def add(self, variants: Sequence[Variant]) -> None:
        known = {one.text for one in self.glances}
        new = {one.text: one for one in variants if one.text not in known}
        texts, progress = list(new), Progress("examples read", len(new))
        for start in range(0, len(texts), TEXTS_TOGETHER):
            some = texts[start : start + TEXTS_TOGETHER]
            self.glances += glance(self.tools.victim, some, self.layers, _halved, True)
            progress.advance(len(some))
        self.variants += new.values()

    def add_flips(self, spare: Sequence[str], each: int) -> None:
        """While too few texts are fooled, attacks spare ones, and keeps only what fools the victim.

        Of long texts, those that fit in memory with all their variants may be too few.
        """
        step = int(self.clean.sum())
        while len(self.fooled) < FEWEST_FOOLED and self.spares_tried < len(spare):
            some = spare[self.spares_tried : self.spares_tried + step]
            first = 1 + max(int(one.source.id) for one in self.variants)
            variants = list(corrupt(numbered(some, self.tools, first), self.tools, each))
            answers = self.tools.victim.search([one.text for one in variants]).predictions
            pairs = zip(variants, answers, strict=True)
            self.add([one for one, answer in pairs if answer != one.source.label])
            self.spares_tried += len(some)

    @property
    def fooled(self) -> set[str]:
        return {self.variants[row].source.id for row in np.flatnonzero(self.flipped)}

    @property
    def folds(self) -> np.ndarray:
        return np.array([int(one.source.id) % FOLDS for one in self.variants])

    @property
    def clean(self) -> np.ndarray:
        return np.array([not one.edits for one in self.variants])

    @property
    def flipped(self) -> np.ndarray:
        pairs = zip(self.variants, self.glances, strict=True)
        return ~self.clean & [seen.answer != one.source.label for one, seen in pairs]

    @property
    def usual_words(self) -> int:
        counts = [len(self.glances[row].words) for row in np.flatnonzero(self.clean)]
        return max(1, int(np.quantile(counts, 0.95)))

    def probe(self, without: int, hidden: int, epochs: int) -> WordProbe:
        rows = np.flatnonzero(self.folds != without)
        values = [self.glances[row].values for row in rows]
        edited = [_edited(self.variants[row], self.glances[row]) for row in rows]
        if not any(map(np.any, edited)):
            raise CannotFit("the texts have no English words that an attack could change")
        seed = keyed_integer("probe", self.tools.seed, without) % 2**32
        return train_word_probe(values, edited, hidden, epochs, seed)

    def attacks_on(self, probe: WordProbe, fold: int, most: int) -> list[Variant]:
        """By an attacker who sees the first pass, on texts that `probe` has not learned from."""
        rows, usual = np.flatnonzero(self.clean & (self.folds == fold)), self.usual_words
        doubts = [
            Suspects(one := self.glances[row], probe(one.values), usual).doubt for row in rows
        ]

        def score(texts: list[str], _: Outputs) -> np.ndarray:
            seen = glance(self.tools.victim, texts, self.layers, probe, True)
            return np.array([Suspects(one, one.values, usual).doubt for one in seen])

        defence = Defence(score, *np.quantile(doubts, [0.9, 0.5]))
        return self._searched(ATTACKER, rows[:most], defence.objective(ATTACKER_WEIGHT))

    def strong_attacks(self, most: int) -> list[Variant]:
        """Rough attacks seldom leave the victim sure of a wrong answer, as these do."""
        return self._searched(STRONG_ATTACKER, np.flatnonzero(self.clean)[:most])

    def _searched(
        self, attack: Saliency, rows: np.ndarray, reshape: Reshape | None = None
    ) -> list[Variant]:
        examples = {(one := self.variants[row].source).id: one for row in rows}
        tools = replace(self.tools, search="exact")
        found = run_attack(attack, list(examples.values()), tools, reshape=reshape)
        return [
            Variant(examples[name], tuple(Edit(**edit) for edit in edits))
            for name, edits in zip(found.id, found.edits, strict=True)
        ]


def weigh_evidence(
    lessons: Lessons,
    probes: Sequence[WordProbe],
    look_again: Callable[[Sequence[Suspects]], list[Look]],
    doubted_share: float,
    harmless_weight: float,
) -> dict[str, np.ndarray]:
    """Which texts get a second look, and for each family a logistic regression on what it shows.

    Each text is read by the probe that has not learned from it, as a new text would be.
    """
    clean, flipped, usual = lessons.clean, lessons.flipped, lessons.usual_words
    if (fooled := len(lessons.fooled)) < FEWEST_FOOLED:
        tried = clean.sum() + lessons.spares_tried
        raise CannotFit(
            f"attacks changed the model's answer on only {fooled} of {tried} texts, and "
            f"the detector needs {FEWEST_FOOLED} to learn from"
        )
    draw = np.random.default_rng(lessons.tools.seed)
    families = np.array([one.family for one in lessons.variants])
    rows = np.flatnonzero(clean)
    for family, share in FAMILIES.items():
        most = max(2 * FEWEST_FOOLED, round(1.3 * share * clean.sum()))
        for own in (flipped, ~clean & ~flipped):
            rows = np.r_[rows, draw.permutation(np.flatnonzero(own & (families == family)))[:most]]
    folds = lessons.folds
    texts = [
        Suspects(one := lessons.glances[row], probes[folds[row]](one.values), usual) for row in rows
    ]
    doubts = np.array([one.doubt for one in texts])
    gate = np.quantile(doubts[clean[rows]], 1 - doubted_share)
    is_doubted = doubts >= gate
    for family in FAMILIES:  # A regression needs some attacks, even if the gate misses them.
        attacks = np.flatnonzero(flipped[rows] & (families[rows] == family))
        is_doubted[attacks[doubts[attacks].argsort()[-FEWEST_OF_A_FAMILY:]]] = True
    rows, doubted = rows[is_doubted], list(compress(texts, is_doubted))
    evidence, progress = [], Progress("second looks", len(doubted))
    for start in range(0, len(doubted), TEXTS_TOGETHER):
        evidence += [one.evidence for one in look_again(doubted[start : start + TEXTS_TOGETHER])]
        progress.advance(min(TEXTS_TOGETHER, len(doubted) - start))
    lines = {}
    for family, share in FAMILIES.items():
        own = clean[rows] | (families[rows] == family)
        if flipped[rows][own].sum() >= FEWEST_OF_A_FAMILY:
            sides = clean[rows][own], flipped[rows][own]
            weight, bias = _regression(np.array(evidence)[own], *sides, harmless_weight)
            lines[family] = [*weight, bias + np.log(share)]
    weights, scores = np.array(list(lines.values())), UNDOUBTED + doubts - gate
    scores[is_doubted] = [weighed(weights, one)[0] for one in evidence]
    return {
        "evidence": weights,
        "clean.words": np.sort(scores[: clean.sum()]),  # The clean rows come first.
        "appended": np.array([family == "appended" for family in lines]),
        "gate": np.array([gate]),
        "usual_words": np.array([usual]),
    }


def _regression(
    evidence: np.ndarray, clean: np.ndarray, flipped: np.ndarray, harmless_weight: float
) -> tuple[np.ndarray, float]:
    """Attacks weigh as much as the rest, so that its log-odds are a ratio of likelihoods."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    shares = zip(
        (clean, flipped, ~clean & ~flipped), (1, 1 + harmless_weight, harmless_weight), strict=True
    )
    weights = sum(own * share * clean.sum() / max(1, own.sum()) for own, share in shares)
    scaler = StandardScaler().fit(evidence)
    points = scaler.transform(evidence)
    model = fit_penalised(LogisticRegression(), points, flipped, PENALTY, weights)
    weight = model.coef_[0] / scaler.scale_
    return weight, model.intercept_[0] - weight @ scaler.mean_


def numbered(texts: Sequence[str], tools: Tools, first: int = 0) -> list[Example]:
    """With the victim's own answers. `Lessons` deals texts into folds by their numbers.

    Each variant is a copy of its text, so only what the victim reads of a long one is kept.
    """
    spans = tools.victim.spans_read(texts)
    read = [text[slice(*span)] for text, span in zip(texts, spans, strict=True)]
    answers = tools.victim.search(read).predictions
    return [Example(str(first + row), text, int(answers[row])) for row, text in enumerate(read)]


def _halved(values: torch.Tensor) -> torch.Tensor:
    """A few states of some decoders are too large for 16 bits."""
    largest = torch.finfo(torch.half).max
    return values.clamp(-largest, largest).half()


def _edited(variant: Variant, seen: Glance) -> np.ndarray:
    spans = edited_spans(variant.edits)
    return np.array([any(a < w.end and b > w.start for a, b in spans) for w in seen.words], bool)
