"""Fit a guard: attack the model, fit the detector, and set the threshold on held-out texts."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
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
from residue.core.progress import Progress, whole_job
from residue.detectors.deep_residue import DeepResidue
from residue.detectors.features import Features, Pairs
from residue.detectors.mix import Mix, first_of_each, make_mix
from residue.guard.assessment import Assessment, Count
from residue.guard.attacking import Attacker
from residue.guard.division import FEWEST_TO_FIT, Division
from residue.guard.folder import Card, save_guard
from residue.guard.forecast import Forecast
from residue.guard.identity import identify, probe_logits
from residue.guard.verdicts import Judge, Verdict
from residue.stats import conformal
from residue.tables.labels import Classes
from residue.tables.source import quote
from residue.victims.outputs import Outputs

logger = logging.getLogger("residue")

ATTACKS = {"saliency": Saliency, "neighbours": Neighbours}
FEWEST_FOOLED = 15  # The fitting texts on which an attack must succeed.
FEWEST_A_CLASS = 5
EXAMPLES_A_TEXT = 6  # The most in the mix: itself, two of each attack, and a harmless one.
USUAL_EXAMPLES = 4.5  # For the time left: fewer, and a little more for training the probe on them.
MOST_CHECKED = 200  # The held-out texts that are attacked, to measure the guard.


def make_guard(
    division: Division, model: str, classes: Classes, tools: Tools, out: Path
) -> Assessment:
    victim, out = tools.victim, out.resolve()
    digest = identify(victim)
    key = repr([__version__, digest, victim.search_precision, tools.search, tools.seed])
    attacker = Attacker(tools, out.with_name(f"{out.name}.unfinished"), key)
    judge, forecast = Judge(victim, DeepResidue(), classes.spellings), Forecast()
    with whole_job(forecast.seconds_left):
        fitting, held_out = _classify(division, classes, judge, forecast)
        check_accuracy(fitting.outputs.predictions, fitting.rows.label.tolist(), classes.spellings)
        _check_classes(fitting, held_out, classes)
        judge, assessment = _fit(division, fitting, held_out, judge, attacker, forecast)
    folder = Path(model).expanduser()
    card = Card(
        model=str(folder.resolve()) if folder.exists() else model,
        model_digest=digest,
        model_logits=probe_logits(victim),
        classes=classes.spellings,
        threshold=judge.threshold,
        false_alarms=division.false_alarms,
        measured=asdict(assessment),
    )
    save_guard(out, card, judge.detector)
    attacker.forget()
    return assessment


def _classify(
    division: Division, classes: Classes, judge: Judge, forecast: Forecast
) -> tuple[Features, Features]:
    """The fitting texts, each cut to what the model reads of it, and the held-out texts, whole."""
    victim, texts = judge.victim, division.data.texts
    # This also refuses an unreadable model, before the slow part.
    room = judge.detector.affordable_tokens(victim) / EXAMPLES_A_TEXT
    tokens = victim.count_tokens([texts[row] for row in division.fitting]).cumsum()
    if (count := max(FEWEST_TO_FIT, int((tokens <= room).sum()))) < len(division.fitting):
        logger.warning("the texts are long, so only %d are fitted on, to spare memory", count)

    def classified(rows: list[int], whole: bool) -> Features:
        own = [texts[row] for row in rows]
        read = [text[slice(*span)] for text, span in zip(own, victim.spans_read(own), strict=True)]
        table = pd.DataFrame(
            {
                "id": [f"{keyed_integer(text):x}" for text in own],
                "text": own if whole else read,
                "label": [classes.numbers[row] for row in rows],
                "characters_read": list(map(len, read)),
            }
        )
        with forecast.reading.doing(table.characters_read.sum()):
            progress = Progress("texts classified", len(rows))
            logits = victim.outputs(own if whole else read, progress).logits
        return Features(table, Outputs(np.empty((len(rows), 0)), logits))

    return classified(division.fitting[:count], False), classified(division.held_out, True)


def _fit(
    division: Division,
    fitting: Features,
    held_out: Features,
    judge: Judge,
    attacker: Attacker,
    forecast: Forecast,
) -> tuple[Judge, Assessment]:
    budget, reading = division.budget, forecast.reading
    budgets = list(range(1, budget + 1))
    attacks = {name: kind(budgets=budgets) for name, kind in ATTACKS.items()}
    right, checked = (
        fitting[fitting.correct],
        held_out[np.flatnonzero(held_out.correct)[:MOST_CHECKED]],
    )
    forecast.attacking.to_do = len(attacks) * (_read(right) + _read(checked))
    reading.to_do = (budget + USUAL_EXAMPLES) * _read(fitting) + _read(checked)
    reading.to_do += _scanned(held_out) + (len(attacks) + 1) * _scanned(checked)

    def swapped(clean: Features, most: int) -> list[Pairs]:
        harmless = {"random_synonyms": RandomSynonyms(budgets=budgets[:most])}
        return attacker.pairs(harmless, clean, reading, most)["random_synonyms"]

    def scanned(inputs: Features) -> list[Verdict]:
        with reading.doing(_scanned(inputs)):
            return judge.verdicts(inputs.texts, Progress("texts scanned", len(inputs)))

    def flagged(inputs: Features) -> Count:
        return sum(one.flagged for one in scanned(inputs)), len(inputs)

    found = attacker.pairs(attacks, right, forecast.attacking)
    mix = make_mix(fitting, found, swapped(fitting, budget), len(fitting), attacker.tools.seed)
    _check_mix(mix, len(right))
    with reading.doing(USUAL_EXAMPLES * _read(fitting)):
        judge.detector.train(judge.victim, mix, attacker.tools.seed)
    scores = np.array([one.score for one in scanned(held_out)])
    judge = replace(judge, threshold=conformal.threshold(scores, division.false_alarms))

    found = attacker.pairs(attacks, checked, forecast.attacking)
    flips = {name: _first_flips(by_budget) for name, by_budget in found.items()}
    [swaps] = swapped(checked, 1)
    reading.to_do = sum(map(_scanned, [*flips.values(), swaps.attacked[swaps.harmless]]))
    return judge, Assessment(
        fitting_texts=len(fitting),
        accuracy=(int(held_out.correct.sum()), len(held_out)),
        fooled={name: (len(own), len(checked)) for name, own in flips.items()},
        caught={name: flagged(own) for name, own in flips.items()},
        harmless_flagged=flagged(swaps.attacked[swaps.harmless]),
        false_alarm_range=conformal.false_alarm_range(len(held_out), division.false_alarms),
    )


def _read(inputs: Features) -> int:
    return int(inputs.rows.characters_read.sum())


def _scanned(inputs: Features) -> int:
    return sum(map(len, inputs.texts))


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


def _check_mix(mix: Mix, attacked: int) -> None:
    rows = mix.inputs.rows
    if (fooled := rows.id[rows.attacked].nunique()) < FEWEST_FOOLED:
        raise ResidueError(
            f"the attacks fooled the model on only {fooled} of {attacked} texts, and "
            f"the detector needs {FEWEST_FOOLED} to learn from: raise --budget, or give more texts"
        )


def _first_flips(by_budget: Sequence[Pairs]) -> Features:
    """Each text's success with the fewest edits, which is the hardest to catch."""
    return first_of_each(Features.join([pairs.attacked[pairs.successful] for pairs in by_budget]))
