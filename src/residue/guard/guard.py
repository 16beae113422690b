"""A guard, as a program of the user's meets it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from residue.core.errors import ResidueError
from residue.detectors.second_look.defaults import EXTRA_COST, LANGUAGE_MODEL
from residue.detectors.second_look.detector import SecondLook
from residue.guard.assessment import Assessment
from residue.guard.division import FitOptions, check_rate, divide
from residue.guard.fitting import fit_guard
from residue.guard.folder import Card, damaged, read_guard, save_guard
from residue.guard.identity import identify, is_same
from residue.guard.language import locate_language_model
from residue.guard.report import write_report
from residue.guard.verdicts import Judge, Verdict
from residue.stats import conformal
from residue.user_files.source import flaw
from residue.victims.own.model import OwnModel


class Guard:
    """Any number of threads may share one."""

    def __init__(self, card: Card, judge: Judge, assessment: Assessment | None = None) -> None:
        self._card, self._judge, self._assessment = card, judge, assessment

    @classmethod
    def fit(
        cls,
        model: Any,
        texts: Iterable[str],
        *,
        tokenizer: Any = None,
        false_alarms: float = 0.05,
        budget: int = 6,
        max_texts: int = 1000,
        attacked_texts: int = 40,
        seed: int = 0,
        device: str = "auto",
        extra_cost: float = EXTRA_COST,
        language_model: str | Path = LANGUAGE_MODEL,
    ) -> "Guard":
        """`model` is a name, a folder, a pipeline, or a loaded model with its `tokenizer`."""
        options = FitOptions(
            false_alarms=false_alarms,
            budget=budget,
            max_texts=max_texts,
            attacked_texts=attacked_texts,
            seed=seed,
            extra_cost=extra_cost,
            language_model=str(language_model),
            device=device,
        )
        for place, text in enumerate(texts := _checked(texts, "fit")):
            if cause := flaw(text):
                raise ResidueError(f"texts[{place}] {cause}")
        division, own = divide(texts, options), OwnModel.find(model, tokenizer)
        return cls(*fit_guard(division, own, own.answers.matched(None)))

    @classmethod
    def load(
        cls,
        path: str | Path,
        model: Any = None,
        device: str = "auto",
        *,
        tokenizer: Any = None,
        language_model: str | Path | None = None,
    ) -> "Guard":
        """`model` is as for `fit`. Without it, the guard's own is loaded from where it was then."""
        card, detector = read_guard(Path(path).expanduser())
        if model is None or model == "":
            if not (model := card.model):
                raise ResidueError(
                    f"{path} was fitted for a model with no name: give it as `model`"
                )
            if Path(model).is_absolute() and not Path(model).exists():
                raise ResidueError(
                    f"the model of {path} is no longer at {model}: name it with --model"
                )
        own = OwnModel.find(model, tokenizer)
        if own.max_tokens is None:
            own = replace(own, max_tokens=card.max_tokens)
        victim = own.load(device, "float32")
        if not is_same(victim, card.model_digest, card.model_logits):
            if own.max_tokens != card.max_tokens:
                raise ResidueError(
                    f"the pipeline reads {victim.max_tokens} tokens of a text, and the guard "
                    f"{path} was fitted for another limit, so their answers would differ. Fit one "
                    "with Guard.fit(pipeline, texts), or change the pipeline's max_length"
                )
            raise ResidueError(
                f"the guard {path} was fitted for another model: the weights or settings of "
                f"{own.name or 'this one'} are not those that {card.model or 'its own'} had then. "
                "Name that model with --model, or fit a new guard"
            )
        if len(card.classes) != len(own.answers.names):
            raise damaged(path, "it lists another number of classes than its model has")
        if not np.array_equal(detector.state.get("layers", []), detector.choose_layers(victim)):
            raise damaged(path, "it reads other layers than it was fitted on")
        if isinstance(detector, SecondLook) and detector.models:
            name = str(language_model or detector.language_model)
            location = locate_language_model(name, "Name a copy of it with --language-model.")
            if identify(detector.consult(location, victim)) != card.language_digest:
                raise ResidueError(
                    f"the guard {path} was fitted with another language model: {name} is not what "
                    f"{detector.language_model} was then. Name that one with --language-model"
                )
        classes = replace(own.answers.matched(None), spellings=card.classes)
        return cls(card, Judge(victim, detector, classes, card.threshold))

    def save(self, path: str | Path) -> None:
        """The folder holds none of your texts, and no copy of the model."""
        save_guard(Path(path).expanduser(), self._card, self._judge.detector)

    @property
    def threshold(self) -> float:
        """Higher scores are flagged."""
        return self._card.threshold

    @property
    def false_alarms(self) -> float:
        """The rate that the threshold was set for."""
        return self._card.false_alarms

    def with_false_alarms(self, rate: float) -> "Guard":
        """The same guard and model with another threshold, from the held-out texts' scores."""
        check_rate(rate, "the false-alarm rate")
        if not (scores := self._card.held_out_scores):
            raise ResidueError(
                "this guard is from an earlier release, and kept no scores: fit a new one"
            )
        if len(scores) < (needed := conformal.fewest_texts(rate)):
            raise ResidueError(
                f"a false-alarm rate of {rate:g} needs {needed:,} held-out texts, and this guard "
                f"had {len(scores):,}: fit a new one on more texts"
            )
        judge = self._judge.at_rate(rate, scores)
        changes = {"threshold": judge.threshold, "false_alarms": rate}
        return Guard(self._card.model_copy(update=changes), judge)

    def scan(self, texts: Iterable[str]) -> list[Verdict]:
        """One verdict a text, in order. One that cannot be read is flagged as `unread`."""
        return self._judge.verdicts(_checked(texts, "scan"))

    def summary(self) -> str:
        """What `residue fit` prints."""
        return self._assessed.describe()

    def write_report(self, path: str | Path) -> None:
        """The page that `residue fit` writes. Its examples are some of your texts."""
        write_report(Path(path).expanduser(), self._assessed, self._card.model)

    @property
    def _assessed(self) -> Assessment:
        if self._assessment is None:
            raise ResidueError("only the guard that `fit` returns has a summary and a report")
        return self._assessment


def _checked(texts: Iterable[str], method: str) -> list[str]:
    if isinstance(texts, str | Path):
        raise ResidueError(f"{method} takes a list of texts: for one text, give [text]")
    if hasattr(texts, "columns") or isinstance(texts, Mapping):
        raise ResidueError(f"{method} takes a list of texts: give it one column, as table['text']")
    for place, text in enumerate(texts := list(texts)):
        if not isinstance(text, str):
            raise ResidueError(f"texts[{place}] is a {type(text).__name__}, not a string")
    return texts
