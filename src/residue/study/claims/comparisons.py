"""What each claim compares on one task."""

from collections.abc import Iterator, Sequence

from residue.core.errors import NOT_APPLICABLE
from residue.study.claims.evidence import Cell, Evidence, Side, average, kind_name
from residue.study.claims.pairing import Comparison
from residue.study.claims.strength import auroc_at
from residue.study.config import ADAPTIVE, AVOIDING, PAPERS_DETECTOR

BASELINES = ("perplexity", "fgws", "mahalanobis", "uncertainty")
WORD_COUNTS = "bag_of_words"
FOOLING_PERCENTS = (50, 75)
# What the metric of a comparison on PGD's sign form ends in.
SIGN = "_sign"

Comparisons = Iterator[Comparison]


def against_baselines(evidence: Evidence, task: str) -> Comparisons:
    """The baseline that the residue leads least, and each that could not be compared."""
    if not evidence.is_text(task):
        return
    cell = evidence.main_cell(task)
    residue = evidence.auroc(task, cell, PAPERS_DETECTOR)
    each = [
        Comparison("claim1", residue, evidence.auroc(task, cell, name), cell, name)
        for name in BASELINES
        if not (name == "mahalanobis" and evidence.is_regression(task))
    ]
    if measured := [one for one in each if one.seeds]:
        yield min(measured, key=lambda one: one.estimates()[0].draws[0])
    yield from (one for one in each if not one.seeds)


def central_window(evidence: Evidence, task: str) -> Comparisons:
    if not evidence.is_text(task):
        return
    cell = evidence.main_cell(task)
    best = evidence.side(task, "window_auroc_best", cell)
    for end in ("first", "last"):
        other = evidence.side(task, f"window_auroc_{end}", cell)
        yield Comparison(f"claim2_{end}", best, other, cell)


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
    for attack in evidence.plain_attacks(other, continuous=True):
        for percent in FOOLING_PERCENTS:
            yield Comparison(
                f"claim3_at_{percent}{_form(evidence, other, attack)}",
                auroc_at(evidence, task, discrete, percent / 100),
                auroc_at(evidence, other, attack, percent / 100),
                Cell(attack),
            )


def mahalanobis_on_continuous(evidence: Evidence, task: str) -> Comparisons:
    """Each side is a mean over the budgets that Table 7 shows."""
    if evidence.is_regression(task):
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
        yield Comparison(f"claim4{_form(evidence, task, attack)}", a, b, Cell(attack))


def cost_of_avoiding(evidence: Evidence, task: str) -> Comparisons:
    return _cost_of_knowing(evidence, task, AVOIDING, "")


def cost_of_adapting(evidence: Evidence, task: str) -> Comparisons:
    return _cost_of_knowing(evidence, task, ADAPTIVE, PAPERS_DETECTOR)


def transfers(evidence: Evidence, task: str) -> Comparisons:
    """From the main attack to each other kind of attack on text."""
    if not evidence.is_text(task):
        return
    main, settings = evidence.main_cell(task), evidence.settings(task)
    left_out = (kind_name(settings, main.attack), "random_synonyms")
    for attack in evidence.plain_attacks(task, continuous=False):
        if kind_name(settings, attack) not in left_out:
            cell = evidence.headline_cell(task, attack)
            moved = evidence.auroc(task, cell, PAPERS_DETECTOR, main.name)
            own = evidence.auroc(task, cell, PAPERS_DETECTOR)
            yield Comparison("claim6", moved, own, cell, fitted_on=main.name)


def against_word_counts(evidence: Evidence, task: str) -> Comparisons:
    if not evidence.is_text(task):
        return
    cell, names = evidence.main_cell(task), (PAPERS_DETECTOR, WORD_COUNTS)
    a, b = (evidence.auroc(task, cell, name) for name in names)
    yield Comparison("claim7", a, b, cell)
    a, b = (evidence.side(task, "harmless_flagged", cell, name, "deployed") for name in names)
    if a.seeds:
        yield Comparison("claim7_harmless", a, b, cell)


def in_sample_against_held_out(evidence: Evidence, task: str) -> Comparisons:
    cell = evidence.main_cell(task)
    in_sample = evidence.side(task, "auroc", cell, PAPERS_DETECTOR, "in_sample")
    yield Comparison("claim8", in_sample, evidence.auroc(task, cell, PAPERS_DETECTOR), cell)


def _cost_of_knowing(evidence: Evidence, task: str, suffix: str, detector: str) -> Comparisons:
    """Half of the plain attack's impact, against that of its form which knows the detector."""
    main = evidence.main_cell(task)
    cell = Cell(main.attack + suffix, main.budget)
    if cell.attack not in evidence.attacks(task):
        return
    metric = "score_gain" if evidence.is_regression(task) else "fooling_rate"
    plain = evidence.side(task, metric, main)
    if plain.seeds and average(list(plain.seeds.values())).draws[0] <= 0:
        plain = Side(note=f"{NOT_APPLICABLE}: {main.attack} has no impact to lose")
    knowing = evidence.side(task, metric, cell, detector)
    yield Comparison(f"claim5{suffix}", plain.scaled(0.5), knowing, cell)


def _plain_twin(evidence: Evidence, task: str) -> str | None:
    """For a task on quantised images: the first on the same dataset, left as it is."""
    own = evidence.settings(task)
    twins = (
        name
        for name in evidence.config["tasks"]
        if (other := evidence.settings(name))["vgg"]
        and not other["vgg"]["levels"]
        and other["dataset"]["name"] == own["dataset"]["name"]
    )
    return next(twins, None) if own["vgg"]["levels"] else None


def _form(evidence: Evidence, task: str, attack: str) -> str:
    return SIGN if kind_name(evidence.settings(task), attack).endswith(SIGN) else ""


def _mean(sides: Sequence[Side]) -> Side:
    seeds = [seed for seed in sides[0].seeds if all(seed in side.seeds for side in sides)]
    return Side(
        {seed: average([side.seeds[seed] for side in sides]) for seed in seeds}, sides[0].note
    )
