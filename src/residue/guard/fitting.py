"""Fit a guard: train the detector, set the threshold on held-out texts, and attack the result."""

import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from residue.attacks.base import Example, Tools
from residue.attacks.chance import check_accuracy
from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.detectors.base import CannotFit
from residue.detectors.second_look.detector import LANGUAGE_COST, SecondLook
from residue.guard.assessment import Assessment
from residue.guard.division import Division, FitOptions
from residue.guard.folder import Card
from residue.guard.identity import identify, probe_logits
from residue.guard.language import locate_language_model
from residue.guard.trials import harmless_flagged, try_attacks
from residue.guard.verdicts import Judge
from residue.user_files.labels import Classes
from residue.user_files.source import quote
from residue.victims.own.model import OwnModel

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

logger = logging.getLogger("residue")

TOKENS_AN_ATTACKED_TEXT = 100  # Of longer texts, fewer are attacked, in proportion.
# For the forecast, in passes through the model: for a token that the detector learns from, for one
# of a held-out text, and for one of a text that is attacked, to learn from or to try the guard.
LEARNING_PASSES, HELD_OUT_PASSES, SEARCHING_PASSES, ATTACKING_PASSES = 1.1, 2, 20, 70


def fit_guard(
    division: Division, own: OwnModel, classes: Classes
) -> tuple[Card, Judge, Assessment]:
    """`classes` has a number for each text, or none if there are no labels."""
    options = division.options
    victim = own.load(options.device, options.search_precision, division.texts)
    tools = Tools(victim, options.wordnet, options.seed, search=options.search)
    detector, language_digest = _detector(options, victim)
    fitting, held_out = (
        [division.texts[row] for row in rows] for rows in (division.fitting, division.held_out)
    )
    sizes = victim.count_tokens(held_out)
    room = options.attacked_texts * TOKENS_AN_ATTACKED_TEXT
    attacked = int((sizes[: options.attacked_texts].cumsum() <= room).sum())

    started = time.monotonic()
    answers = victim.outputs(held_out, Progress("texts classified", len(held_out))).predictions
    passes = LEARNING_PASSES * min(detector.tokens, 11 * victim.count_tokens(fitting).sum())
    passes = (passes + HELD_OUT_PASSES * sizes.sum()) * (1 + min(options.extra_cost, 3) / 2)
    passes += SEARCHING_PASSES * (detector.searched_tokens + detector.adaptive_tokens)
    passes += ATTACKING_PASSES * sizes[:attacked].sum()
    minutes = passes * (time.monotonic() - started) / max(1, sizes.sum()) / 60
    labels = (
        [classes.numbers[row] for row in division.held_out] if classes.numbers else answers.tolist()
    )
    if classes.numbers and not classes.as_sets:
        check_accuracy(answers, labels, classes.spellings)
    if len(set(answers)) == 1:
        logger.warning(
            "the model answers %s on all held-out texts: the false-alarm rate will hold only for "
            "texts like these",
            quote(classes.spell(answers[0])),
        )
    logger.info("the fit should take about %d more minute(s)", max(1, round(minutes)))

    try:
        used = detector.train(victim, fitting, tools.wordnet, options.seed)
    except CannotFit as error:
        raise ResidueError(f"{error}: give more texts, and some of each class") from None
    judge = Judge(victim, detector, replace(classes, numbers=[]))
    findings = judge.findings(held_out, Progress("texts scanned", len(held_out)))
    scores = sorted(judge.verdict(*pair).score for pair in zip(held_out, findings, strict=True))
    judge = judge.at_rate(options.false_alarms, scores)
    clean = list(map(judge.verdict, held_out, findings))

    examples = list(map(Example, map(str, range(len(labels))), held_out, labels))
    names, swapped = list(map(classes.spell, labels)), 2 * attacked
    assessment = Assessment(
        fitting_texts=used,
        has_labels=bool(classes.numbers),
        accuracy=(sum(map(str.__eq__, names, (one.prediction for one in clean))), len(clean)),
        accuracy_with_guard=(
            sum(map(str.__eq__, names, (one.repaired_prediction for one in clean))),
            len(clean),
        ),
        trials=dict(
            try_attacks(examples[:attacked], clean[:attacked], judge, tools, options.budget)
        ),
        harmless_flagged=harmless_flagged(examples[:swapped], clean[:swapped], judge, tools),
        false_alarms=options.false_alarms,
    )
    card = Card(
        model=own.name,
        model_digest=identify(victim),
        model_logits=probe_logits(victim),
        classes=classes.spellings,
        threshold=judge.threshold,
        false_alarms=options.false_alarms,
        measured=assessment.figures,
        detector="second_look",
        held_out_scores=scores,
        max_tokens=own.max_tokens or 0,
        language_digest=language_digest,
    )
    return card, judge, assessment


def _detector(options: FitOptions, victim: "TextVictim") -> tuple[SecondLook, str]:
    """Ready to train, and with the digest of its language model, if it has one."""
    name, folder = options.language_model, Path(options.language_model).expanduser()
    detector = SecondLook(
        extra_cost=options.extra_cost,
        language_model=str(folder.resolve()) if folder.exists() else name,
        int8=options.search_precision in ("auto", "int8"),
    )
    detector.choose_layers(victim)  # It refuses an unreadable model, before the slow part.
    if not detector.models:
        return detector, ""
    advice = (
        f"Give a folder as {options.named('language_model')}, or do without one by setting "
        f"{options.named('extra_cost')} below {LANGUAGE_COST}."
    )
    location = locate_language_model(detector.language_model, advice)
    return detector, identify(detector.consult(location, victim))
