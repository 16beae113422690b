"""The figures of docs/guard.md: python benchmarks/guard.py DATA_DIR [--half dev] [PART ...]

DATA_DIR has guard/*.parquet, imdb, ag_news and word lists, as that page describes. Guards and
attacks are kept under results/bench, and are made again only if you delete them.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from guard_attacks import RECIPES, attacked
from guard_cases import DECORATIONS, TRICKS, by_lot, fillers, half
from sklearn.metrics import roc_auc_score

from residue import Guard, Verdict
from residue.attacks.adaptive import Defence, evade
from residue.attacks.base import Example, Tools
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.detectors.second_look.detector import EXTRA_COST
from residue.stats.shares import share
from residue.text.wordnet import WordNet

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CLASSES = ["NEGATIVE", "POSITIVE"]
FITTED_ON = 600


@dataclass
class Bench:
    data: Path
    half: str
    texts: int  # For each trick and search.
    extra_cost: float

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.data / f"{name}.parquet")

    def fitted(self, name: str, texts: Sequence[str]) -> Guard:
        if not (folder := Path("results/bench/guards", f"{name}-{self.extra_cost:g}")).exists():
            started = time.process_time()
            Guard.fit(MODEL, texts, attacked_texts=0, extra_cost=self.extra_cost).save(folder)
            print(f"the fit took {time.process_time() - started:.0f} CPU-seconds", flush=True)
        return Guard.load(folder)

    def own_half(self, name: str, fitting: int) -> tuple[list[str], pd.DataFrame]:
        """The first of `dev` are fitted on, and so are not scored."""
        table = by_lot(self.read(name))
        fitted = table.text[half(table.text, "dev")][:fitting]
        return fitted.tolist(), table[half(table.text, self.half) & ~table.text.isin(fitted)]

    @cached_property
    def guard(self) -> Guard:
        return self.fitted("sentences", self.own_half("guard/sst2_clean", FITTED_ON)[0])

    @cached_property
    def clean(self) -> pd.DataFrame:
        table = self.own_half("guard/sst2_clean", FITTED_ON)[1]
        return table.assign(verdict=self.guard.scan(table.text))

    @cached_property
    def right(self) -> pd.DataFrame:
        return self.clean[_are_right(self.clean.verdict, self.clean.label)]

    @cached_property
    def tools(self) -> Tools:
        victim = self.guard._judge.victim
        return Tools(
            victim.at_precision("int8" if victim.has_int8 else "float32"),
            WordNet(),
            search="screened",
        )

    def examples(self, count: int) -> list[Example]:
        return [
            Example(str(row.Index), row.text, row.label) for row in self.right[:count].itertuples()
        ]

    def caught(
        self,
        name: str,
        verdicts: Sequence[Verdict],
        labels: Sequence[int],
        clean: Sequence[Verdict] = (),
    ) -> None:
        """Of the attacks that changed a right answer."""
        flips = [
            (one, label)
            for one, label in zip(verdicts, labels, strict=True)
            if one.prediction != CLASSES[label]
        ]
        if not flips:
            print(f"{name}: no attack changed the answer", flush=True)
            return
        hits = [one.repaired_prediction == CLASSES[label] for one, label in flips if one.flagged]
        scores = [
            [one.score for one, _ in flips],
            [one.score for one in clean or self.clean.verdict],
        ]
        auroc = roc_auc_score(np.repeat([1, 0], list(map(len, scores))), np.concatenate(scores))
        at_5, at_1 = (np.mean(scores[0] > bar) for bar in np.quantile(scores[1], [0.95, 0.99]))
        print(
            f"{name}: caught {share(len(hits), len(flips))}, AUROC {auroc:.3f}, {at_5:.0%} at "
            f"exactly 5%, {at_1:.0%} at 1%, repaired {sum(hits)} of {len(hits)}",
            flush=True,
        )

    def others(self) -> None:
        _flagged("clean sentences", self.clean.verdict)
        _accuracy(self.clean.verdict, self.clean.label)
        attacks = self.read("guard/sst2_attacks").query("text != adversarial_text")
        attacks = attacks[attacks.text.isin(self.right.text)]
        answers = self.tools.victim.outputs(attacks.adversarial_text.tolist()).predictions
        flips, harmless = attacks[answers != attacks.label], attacks[answers == attacks.label]
        flips = flips.assign(verdict=self.guard.scan(flips.adversarial_text))
        for name, own in [
            *flips.groupby("attack"),
            ("pwws and textfooler", flips.query("attack != 'bae'")),
        ]:
            self.caught(f"others' {name}", own.verdict, own.label)
        some = harmless.query("attack != 'bae'").sample(4 * self.texts, random_state=0)
        _flagged("others' harmless swaps", verdicts := self.guard.scan(some.adversarial_text))
        bar = np.quantile([one.score for one in self.clean.verdict], 0.95)
        print(f"at exactly 5%: {np.mean([one.score > bar for one in verdicts]):.0%}")

    def recipes(self) -> None:
        for name, count in RECIPES.items():
            examples = self.examples(count)
            pairs = zip(attacked(name, examples, self.half, self.data), examples, strict=True)
            changed = [(new, old.label) for new, old in pairs if new != old.text]
            verdicts = self.guard.scan(new for new, _ in changed)
            self.caught(f"TextAttack's {name}", verdicts, [label for _, label in changed])

    def tricks(self) -> None:
        some = self.right[: self.texts]
        for name, trick in TRICKS.items():
            self.caught(
                name, self.guard.scan(trick(text, Random(text)) for text in some.text), some.label
            )

    def decorations(self) -> None:
        for name, trick in DECORATIONS.items():
            texts = [trick(text, Random(text)) for text in self.clean.text[: 2 * self.texts]]
            _flagged(f"clean, with {name}", self.guard.scan(texts))

    def filler(self) -> None:
        some = self.right[: self.texts // 2]
        for name, trick in fillers(self.data, self.clean).items():
            self.caught(
                name, self.guard.scan(trick(text, Random(text)) for text in some.text), some.label
            )

    def unlike(self) -> None:
        """Clean texts of other kinds, by the guard of sentences."""
        reviews = self.own_half("imdb/test", FITTED_ON)[1]
        long = reviews[reviews.text.str.split().str.len().between(450, 700)][: self.texts // 2]
        _flagged("reviews past the limit", verdicts := self.guard.scan(long.text))
        _accuracy(verdicts, long.label)
        news = self.own_half("ag_news/test", 0)[1].text.tolist()
        joined = (" ".join(news[at * 15 : at * 15 + 15]) for at in range(self.texts // 4))
        _flagged("news past the limit", self.guard.scan(joined))
        _flagged("tweets", self.guard.scan(self.own_half("guard/noisy_tweets", 0)[1].text))

    def searches(self) -> None:
        examples = self.examples(self.texts)
        for name, budget in {"pwws": 6, "typos": 6, "disguises": 6, "concatenation": 3}.items():
            attack = ATTACKS[name](budgets=[budget])
            tools = replace(
                self.tools, learned=attack.learn(self.examples(len(self.right)), self.tools)
            )
            texts = run_attack(attack, examples, tools).text
            self.caught(f"our {name}", self.guard.scan(texts), [int(one.label) for one in examples])

    def adaptive(self) -> None:
        """A fresh attacker who sees the whole guard's score, as on the leaderboard."""
        attack, examples = (
            ATTACKS["saliency"](budgets=[1, 2, 3, 4, 5, 6]),
            self.examples(self.texts // 2),
        )
        defence = Defence(
            lambda texts, _: np.array([one.score for one in self.guard.scan(texts)]),
            self.guard.threshold,
            float(np.median([one.score for one in self.clean.verdict])),
        )
        found = evade(
            attack,
            examples,
            run_attack(attack, examples, self.tools),
            self.tools,
            defence,
            [0.3, 1],
        )
        print(f"plain attacker: {share(found.plain.sum(), len(found))}")
        print(f"adaptive attacker: {share(found.text.notna().sum(), len(found))}", flush=True)

    def tweets(self) -> None:
        fitting, scored = self.own_half("guard/noisy_tweets", 450)
        _flagged(
            "clean tweets, by a guard of tweets", self.fitted("tweets", fitting).scan(scored.text)
        )

    def reviews(self) -> None:
        fitting, scored = self.own_half("imdb/test", 330)
        guard = self.fitted("reviews", fitting)
        _flagged(
            "clean reviews, by a guard of reviews",
            clean := guard.scan(scored.text[: self.texts]),
        )
        attacks = self.read("guard/imdb_attacks")
        for name, own in attacks[
            half(attacks.text, self.half) & ~attacks.text.isin(fitting)
        ].groupby("attack"):
            own = own[: self.texts]
            own = own[
                self.tools.victim.search(own.adversarial_text.tolist()).predictions != own.label
            ]
            own = own[self.tools.victim.outputs(own.text.tolist()).predictions == own.label]
            self.caught(
                f"others' {name} on reviews", guard.scan(own.adversarial_text), own.label, clean
            )

    def cost(self) -> None:
        """In CPU time. A guard's caches are warm from other texts."""
        texts = self.own_half("guard/sst2_clean", FITTED_ON)[1].text.tolist()
        self.guard.scan(texts[:100])
        seconds = np.zeros(2)
        for start in range(100, min(len(texts), 500), 100):
            for at, work in enumerate((self.guard._judge.victim.outputs, self.guard.scan)):
                started = time.process_time()
                work(texts[start : start + 100])
                seconds[at] += time.process_time() - started
        print(
            f"a scan costs {seconds[1] / seconds[0]:.2f} times a prediction ({seconds.round(1)} s)"
        )


def _are_right(verdicts: Sequence[Verdict], labels: Sequence[int]) -> list[bool]:
    return [one.prediction == CLASSES[label] for one, label in zip(verdicts, labels, strict=True)]


def _accuracy(verdicts: Sequence[Verdict], labels: Sequence[int]) -> None:
    answers = np.array([(one.prediction, one.repaired_prediction) for one in verdicts])
    right = (np.array(CLASSES)[labels] == answers.T).sum(1)
    print(f"right: {right[0]} of {len(answers)}, and with repair {right[1]}", flush=True)


def _flagged(name: str, verdicts: Sequence[Verdict]) -> None:
    reasons = pd.Series([one.reason for one in verdicts if one.flagged]).value_counts().to_dict()
    flagged, unfamiliar = sum(reasons.values()), np.mean([one.unfamiliar for one in verdicts])
    print(
        f"{name}: flagged {share(flagged, len(verdicts))}, for {reasons}, "
        f"and {unfamiliar:.0%} are unfamiliar",
        flush=True,
    )


PARTS = (
    "others",
    "recipes",
    "tricks",
    "decorations",
    "filler",
    "unlike",
    "searches",
    "adaptive",
    "tweets",
    "reviews",
    "cost",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--half", choices=["dev", "final"], default="final")
    parser.add_argument("--texts", type=int, default=100)
    parser.add_argument("--extra-cost", type=float, default=EXTRA_COST)
    given = parser.parse_intermixed_args()
    bench = Bench(given.data, given.half, given.texts, given.extra_cost)
    for part in given.parts or PARTS:
        getattr(bench, PARTS[PARTS.index(part)])()
