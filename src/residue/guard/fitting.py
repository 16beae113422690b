"""Fit a guard: attack the model, fit the detector, and set the threshold on held-out texts."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from residue import __version__
from residue.attacks.base import Tools
from residue.attacks.chance import check_accuracy
from residue.attacks.search.neighbours import Neighbours
from residue.attacks.search.random_synonyms import RandomSynonyms
from residue.attacks.search.saliency import Saliency
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.detectors.deep_residue import DeepResidue
from residue.detectors.features import Features, Pairs
from residue.detectors.mix import Mix, first_of_each, make_mix
from residue.guard.attacking import Attacker
from residue.guard.guard import DECIMALS, Card, save_guard
from residue.guard.identity import identify, probe_logits
from residue.guard.measured import Count, Measured
from residue.guard.plan import FEWEST_TO_FIT, Plan
from residue.stats import conformal
from residue.tables.labels import Classes
from residue.tables.source import quote
from residue.victims.outputs import Outputs

logger = logging.getLogger("residue")

ATTACKS = {"saliency": Saliency, "neighbours": Neighbours}
FEWEST_FOOLED = 15  # The fitting texts on which an attack must succeed.
FEWEST_A_CLASS = 5
EXAMPLES_A_TEXT = 6  # The most in the mix: itself, two of each attack, and a harmless one.
MOST_CHECKED = 200  # The held-out texts that are attacked, to measure the guard.


def make_guard(plan: Plan, model: str, classes: Classes, tools: Tools, out: Path) -> Measured:
    victim, out = tools.victim, out.resolve()
    digest = identify(victim)
    key = repr([__version__, digest, victim.search_precision, tools.seed])
    attacker = Attacker(tools, out.with_name(f"{out.name}.unfinished"), key)
    detector = DeepResidue()
    # This also refuses an unreadable model, before the slow part.
    room = detector.affordable_tokens(victim) / EXAMPLES_A_TEXT

    def classified(rows: list[int]) -> Features:
        texts = [plan.data.texts[row] for row in rows]
        labels = [classes.numbers[row] for row in rows]
        ids = [f"{keyed_integer(text):x}" for text in texts]
        logits = victim.outputs(texts, Progress("texts classified", len(texts))).logits
        table = pd.DataFrame({"id": ids, "text": texts, "label": labels})
        return Features(table, Outputs(np.empty((len(texts), 0)), logits))

    tokens = victim.count_tokens([plan.data.texts[row] for row in plan.fitting]).cumsum()
    if (count := max(FEWEST_TO_FIT, int((tokens <= room).sum()))) < len(plan.fitting):
        logger.warning("the texts are long, so only %d are fitted on, to spare memory", count)
    fitting, held_out = classified(plan.fitting[:count]), classified(plan.held_out)
    check_accuracy(fitting.outputs.predictions, fitting.rows.label.tolist(), classes.spellings)
    _check_classes(fitting, held_out, classes)
    detector.train(victim, _attack_and_mix(fitting, attacker, plan.budget), tools.seed)

    def scores(inputs: Features) -> np.ndarray:
        return np.array([round(one.score, DECIMALS) for one in detector.read(victim, inputs.texts)])

    def flagged(inputs: Features) -> Count:
        return int((scores(inputs) > threshold).sum()), len(inputs)

    threshold = conformal.threshold(scores(held_out), plan.false_alarms)
    checked = held_out[np.flatnonzero(held_out.correct)[:MOST_CHECKED]]
    flips = {
        name: _first_flips(found) for name, found in _attack(checked, attacker, plan.budget).items()
    }
    [swaps] = attacker.pairs("random_synonyms", RandomSynonyms(budgets=[1]), checked)
    measured = Measured(
        fitting_texts=len(fitting),
        accuracy=(int(held_out.correct.sum()), len(held_out)),
        fooled={name: (len(found), len(checked)) for name, found in flips.items()},
        caught={name: flagged(found) for name, found in flips.items()},
        harmless_flagged=flagged(swaps.attacked[swaps.harmless]),
        false_alarm_range=conformal.false_alarm_range(len(held_out), plan.false_alarms),
    )
    folder = Path(model).expanduser()
    card = Card(
        model=str(folder.resolve()) if folder.exists() else model,
        model_digest=digest,
        model_logits=probe_logits(victim),
        classes=classes.spellings,
        threshold=threshold,
        false_alarms=plan.false_alarms,
        measured=asdict(measured),
    )
    save_guard(out, card, detector)
    attacker.forget()
    return measured


def _check_classes(fitting: Features, held_out: Features, classes: Classes) -> None:
    """A class that the detector meets only as the end of an attack, it takes for an attack."""
    if fitting.correct.sum() < FEWEST_FOOLED or not held_out.correct.any():
        raise ResidueError(
            f"the model gets only {fitting.correct.sum() + held_out.correct.sum()} of "
            f"{len(fitting) + len(held_out)} texts right, which leaves too few to attack. "
            "Are the labels its own?"
        )
    counts = np.bincount(fitting.rows.label[fitting.correct], minlength=len(classes.spellings))
    if np.count_nonzero(counts) == 1:
        only = quote(classes.spellings[counts.argmax()])
        raise ResidueError(
            f"the texts that the model gets right are all {only}, "
            "and the guard would flag every other class: give texts of each class"
        )
    if rare := [classes.spellings[number] for number in np.flatnonzero(counts < FEWEST_A_CLASS)]:
        logger.warning(
            "the model gets fewer than %d fitting texts right in %s: expect more false alarms",
            *(FEWEST_A_CLASS, quote(*rare)),
        )


def _attack(clean: Features, attacker: Attacker, budget: int) -> dict[str, list[Pairs]]:
    budgets = list(range(1, budget + 1))
    return {
        name: attacker.pairs(name, kind(budgets=budgets), clean) for name, kind in ATTACKS.items()
    }


def _attack_and_mix(clean: Features, attacker: Attacker, budget: int) -> Mix:
    attacks = _attack(clean[clean.correct], attacker, budget)
    harmless = RandomSynonyms(budgets=list(range(1, budget + 1)))
    swaps = attacker.pairs("random_synonyms", harmless, clean)
    mix = make_mix(clean, attacks, swaps, len(clean), attacker.tools.seed)
    rows = mix.inputs.rows
    if (fooled := rows.id[rows.attacked].nunique()) < FEWEST_FOOLED:
        raise ResidueError(
            f"the attacks fooled the model on only {fooled} of {clean.correct.sum()} texts, and "
            f"the detector needs {FEWEST_FOOLED} to learn from: raise --budget, or give more texts"
        )
    return mix


def _first_flips(by_budget: Sequence[Pairs]) -> Features:
    """Each text's success with the fewest edits, which is the hardest to catch."""
    return first_of_each(Features.join([pairs.attacked[pairs.successful] for pairs in by_budget]))
