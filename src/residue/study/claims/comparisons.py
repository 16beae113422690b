"""What each claim compares on one task."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from residue.attacks.search.appending import AppendingAttack
from residue.core.errors import NOT_APPLICABLE
from residue.study.claims.evidence import Cell, Draws, Evidence, Side
from residue.study.claims.pairing import Comparison
from residue.study.claims.strength import auroc_at, auroc_at_rate_of
from residue.study.config.keys import (
    ADAPTIVE,
    AVOIDING,
    CONVERGED,
    HARMLESS,
    PAPERS_DETECTOR,
    WORD_COUNTS,
    is_matched,
)

BASELINES = ("perplexity", "fgws", "mahalanobis", "uncertainty")
CONSTRAINED, LOW_CONFIDENCE = "saliency_constrained", "max_softmax"
FOOLING_PERCENTS = (50, 75)
PAPERS_EPSILON = 0.1  # Of PGD on texts, in its Tables 3 and 6.
CONTINUOUS_IN_PAPER = ("twitter", "cifar100")  # The tasks of its Table 7.
# What the metric of a comparison on PGD's sign form ends in.
SIGN = "_sign"
# Each with whether it counts.
SUBSPACE_PAIRS = (
    *(("central", end, True) for end in ("first", "last")),
    ("whole_centre", "first", False),
    *(("middle_third", end, False) for end in ("first_third", "last_third")),
)

Comparisons = Iterator[Comparison]


def against_baselines(probe: str, stem: str, evidence: Evidence, task: str) -> Comparisons:
    """By each metric, the baseline that the probe leads least. Then each that has no AUROC."""
    if not evidence.is_text(task):
        return
    cell = evidence.main_cell(task)
    names = [one for one in BASELINES if one != "mahalanobis" or not evidence.is_regression(task)]
    for end, metric in (("", "auroc"), ("_f1", "best_f1")):
        own, *others = (evidence.side(task, metric, cell, one, "paper") for one in (probe, *names))
        each = [
            Comparison(stem + end, own, b, cell, one) for one, b in zip(names, others, strict=True)
        ]
        if measured := [one for one in each if one.seeds]:
            yield min(measured, key=lambda one: one.estimates()[0].draws[0])
        if metric == "auroc":
            yield from [one for one in each if not one.seeds] if own.seeds else each[:1]


def central_window(evidence: Evidence, task: str) -> Comparisons:
    if not evidence.is_text(task):
        return
    cell = evidence.main_cell(task)
    best = evidence.side(task, "window_auroc_best", cell)
    for end in ("first", "last"):
        other = evidence.side(task, f"window_auroc_{end}", cell)
        yield Comparison(f"claim2_{end}", best, other, cell)


def central_subspace(evidence: Evidence, task: str) -> Comparisons:
    if not evidence.is_text(task):
        return
    cell = evidence.main_cell(task)
    for *names, counts in SUBSPACE_PAIRS:
        a, b = (evidence.side(task, f"subspace_auroc_{name}", cell) for name in names)
        if counts or a.seeds:
            yield Comparison(f"claim2_{names[0]}_{names[1]}", a, b, cell)


def discrete_against_continuous(evidence: Evidence, task: str) -> Comparisons:
    """A quantised image task is set against its plain twin, and a text task against itself."""
    discrete = evidence.main_cell(task).attack
    other = task if evidence.is_text(task) else _plain_twin(evidence, task)
    if (
        other is None
        or evidence.is_regression(task)
        or discrete not in evidence.plain_attacks(task, continuous=False)
    ):
        return
    for attack in filter(is_matched, evidence.attacks(other)):
        for cell in evidence.cells(other, attack):
            rates = evidence.side(other, "fooling_rate", cell)
            a = auroc_at_rate_of(evidence, task, discrete, rates)
            if a.seeds:
                a = replace(a, note=a.note + _epsilon(evidence, other, cell))
            b = evidence.auroc(other, cell, PAPERS_DETECTOR)
            yield Comparison(f"claim3_matched{_form(evidence, other, attack)}", a, b, cell)
    for attack in evidence.plain_attacks(other, continuous=True):
        for percent in FOOLING_PERCENTS:
            yield Comparison(
                f"claim3_at_{percent}{_form(evidence, other, attack)}",
                auroc_at(evidence, task, discrete, percent / 100),
                auroc_at(evidence, other, attack, percent / 100),
                Cell(attack),
            )


def mahalanobis_on_continuous(
    in_paper: bool, stem: str, evidence: Evidence, task: str
) -> Comparisons:
    """Each side is a mean over the budgets that Table 7 shows."""
    if evidence.is_regression(task) or (task in CONTINUOUS_IN_PAPER) != in_paper:
        return
    names = "mahalanobis", PAPERS_DETECTOR
    for attack in evidence.plain_attacks(task, continuous=True):
        headline = evidence.headline_cell(task, attack)
        budgets = [headline.budget, *evidence.settings(task)["costly_budgets"].get(attack, [])]
        pairs = [
            [evidence.auroc(task, Cell(attack, budget), name) for name in names]
            for budget in dict.fromkeys(budgets)
        ]
        measured = [pair for pair in pairs if all(side.seeds for side in pair)] or pairs[:1]
        a, b = map(_mean, zip(*measured, strict=True))
        yield Comparison(stem + _form(evidence, task, attack), a, b, Cell(attack))


def cost_of_avoiding(evidence: Evidence, task: str) -> Comparisons:
    """At the paper's threshold, and then at that of the adaptive attacker, whose job runs both."""
    for one in _cost_of_knowing(evidence, task, AVOIDING, ""):
        flagged = evidence.side(task, "originals_flagged", one.cell, PAPERS_DETECTOR)
        if flagged.seeds and one.b.seeds:
            note = f"at {flagged.value:.0%} false alarms"
            one = replace(one, b=replace(one.b, note="; ".join(filter(None, [one.b.note, note]))))
        yield one
    for adaptive in cost_of_adapting(evidence, task):
        avoiding = evidence.side(task, "fooling_rate_avoiding", adaptive.cell, PAPERS_DETECTOR)
        if avoiding.seeds:
            yield replace(adaptive, metric="claim5_avoiding_at_5", b=avoiding)


def cost_of_adapting(evidence: Evidence, task: str) -> Comparisons:
    return _cost_of_knowing(evidence, task, ADAPTIVE, PAPERS_DETECTOR)


def transfers(appended: bool, metric: str, evidence: Evidence, task: str) -> Comparisons:
    """From the main attack to each other kind of attack on text."""
    if not evidence.is_text(task):
        return
    main = evidence.main_cell(task)
    left_out = (evidence.kind_name(task, main.attack), HARMLESS)
    for attack in evidence.plain_attacks(task, continuous=False):
        appends = issubclass(evidence.kind(task, attack), AppendingAttack)
        if appends == appended and evidence.kind_name(task, attack) not in left_out:
            cell = evidence.headline_cell(task, attack)
            moved = evidence.auroc(task, cell, PAPERS_DETECTOR, main.name)
            own = evidence.auroc(task, cell, PAPERS_DETECTOR)
            yield Comparison(metric, moved, own, cell, fitted_on=main.name)


def against_word_counts(probe: str, stem: str, evidence: Evidence, task: str) -> Comparisons:
    if not evidence.is_text(task):
        return
    cell, names = evidence.main_cell(task), (probe, WORD_COUNTS)
    a, b = (evidence.auroc(task, cell, name) for name in names)
    yield Comparison(stem, a, b, cell)
    a, b = (evidence.side(task, "harmless_flagged", cell, name, "deployed") for name in names)
    if a.seeds:
        yield Comparison(f"{stem}_harmless", a, b, cell)


def in_sample_against_held_out(evidence: Evidence, task: str) -> Comparisons:
    cell = evidence.main_cell(task)
    in_sample = evidence.side(task, "auroc", cell, PAPERS_DETECTOR, "in_sample")
    yield Comparison("claim8", in_sample, evidence.auroc(task, cell, PAPERS_DETECTOR), cell)


def on_constrained_attacks(evidence: Evidence, task: str) -> Comparisons:
    """A probe must keep half of its lead over chance, and see more than the victim's doubt."""
    main = evidence.main_cell(task)
    if CONSTRAINED not in evidence.attacks(task) or main.attack == CONSTRAINED:
        return
    cell = evidence.headline_cell(task, CONSTRAINED)
    for metric, probe in (("claim9_kept", CONVERGED), ("claim9_kept_recipe", PAPERS_DETECTOR)):
        halfway = evidence.auroc(task, main, probe).scaled(0.5, plus=0.25)
        yield Comparison(metric, evidence.auroc(task, cell, probe), halfway, cell, probe)
    for metric, rival in (("claim9_confidence", LOW_CONFIDENCE), ("claim9_words", WORD_COUNTS)):
        a, b = (evidence.auroc(task, cell, name) for name in (CONVERGED, rival))
        yield Comparison(metric, a, b, cell, rival)


def _cost_of_knowing(evidence: Evidence, task: str, suffix: str, detector: str) -> Comparisons:
    """Half of the plain attack's impact, against that of its form which knows the detector."""
    main = evidence.main_cell(task)
    cell = Cell(main.attack + suffix, main.budget)
    if cell.attack not in evidence.attacks(task):
        return
    metric = evidence.impact_metric(task)
    plain = evidence.side(task, metric, main)
    if plain.seeds and plain.value <= 0:
        plain = Side(note=f"{NOT_APPLICABLE}: {main.attack} has no impact to lose")
    knowing = evidence.side(task, metric, cell, detector)
    yield Comparison(f"claim5{suffix}", plain.scaled(0.5), knowing, cell, measure=metric)


def _epsilon(evidence: Evidence, task: str, cell: Cell) -> str:
    """To fool as many, PGD may need far more than the paper allowed it."""
    if not (found := evidence.side(task, "epsilon", cell)).seeds:
        return ""
    theirs = f", where the paper's for texts is {PAPERS_EPSILON}" * evidence.is_text(task)
    return f", PGD at an epsilon of {float(f'{found.value:.2g}'):g}{theirs}"


def _plain_twin(evidence: Evidence, task: str) -> str | None:
    """For a task on quantised images: the first on the same dataset, left as it is."""
    own = evidence.settings(task)
    twins = (
        name
        for name in evidence.image_tasks
        if not (other := evidence.settings(name))["vgg"]["levels"]
        and other["dataset"]["name"] == own["dataset"]["name"]
    )
    return next(twins, None) if own["vgg"]["levels"] else None


def _form(evidence: Evidence, task: str, attack: str) -> str:
    return SIGN if evidence.kind_name(task, attack).endswith(SIGN) else ""


def _mean(sides: Sequence[Side]) -> Side:
    """Inside each resample, for the seeds that have all of them."""
    means = {}
    for seed in sides[0].seeds:
        if all(seed in side.seeds for side in sides):
            draws, sizes = zip(*(side.seeds[seed] for side in sides), strict=True)
            count = min(map(len, draws))
            means[seed] = Draws(np.mean([one[:count] for one in draws], axis=0), min(sizes))
    return Side(means, sides[0].note)
