"""What claims 3 and 4 compare: discrete attacks against continuous ones, which are PGD."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from residue.study.claims.evidence import Cell, Draws, Evidence, Side
from residue.study.claims.pairing import Comparison, Comparisons
from residue.study.claims.recorded import ALL_INPUTS
from residue.study.claims.strength import auroc_at, auroc_at_rate_of
from residue.study.config.keys import PAPERS_DETECTOR, is_matched

# Those of the paper's Table 7. Its Tables 6 and A.3 have only the first on texts.
PAPERS_EPSILONS = {"embedding_pgd": (0.1, 0.3), "pixel_pgd": (12, 48)}
FOOLING_PERCENTS = (50, 75)
SIGN = "_sign"  # What the metric of a comparison on PGD's sign form ends in.
FLAGGING_ALL = 2 / 3  # Its F1.


def sizes(evidence: Evidence, task: str) -> Comparisons:
    """Tables 6 and A.3."""
    if not evidence.is_text(task) or _other_task(evidence, task) is None:
        return
    for cell in _papers_cells(evidence, task):
        if cell.budget == PAPERS_EPSILONS["embedding_pgd"][0]:
            for metric in ("n_sigma", "l2_error", "l2_error_aligned"):
                a = evidence.side(task, metric, evidence.main_cell(task))
                b = evidence.side(task, metric, cell, protocol=ALL_INPUTS)
                yield Comparison(f"claim3_size_{metric}", a, b, cell, measure=metric)


def detection(evidence: Evidence, task: str) -> Comparisons:
    """Table 7's probe: on the discrete attack against on PGD, and on PGD against no detector."""
    main = evidence.main_cell(task)
    if other := _other_task(evidence, task):
        for cell in _papers_cells(evidence, other):
            a = evidence.side(task, "best_f1", main, PAPERS_DETECTOR, "paper")
            yield Comparison("claim3_f1", a, _f1(evidence, other, cell, PAPERS_DETECTOR), cell)
            a, b = (evidence.auroc(*one, PAPERS_DETECTOR) for one in ((task, main), (other, cell)))
            yield Comparison("claim3_successes", a, b, cell)
    for cell in _papers_cells(evidence, task):
        found = _f1(evidence, task, cell, PAPERS_DETECTOR)
        floor = replace(found.scaled(0, plus=FLAGGING_ALL), is_exact=True)
        yield Comparison("claim3_none_f1", floor, found, cell)


def at_equal_strength(evidence: Evidence, task: str) -> Comparisons:
    """A stronger attack is easier to detect, so here both fool equally many."""
    discrete, other = evidence.main_cell(task).attack, _other_task(evidence, task)
    if other is None or evidence.is_regression(task):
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


def mahalanobis(evidence: Evidence, task: str) -> Comparisons:
    """Each side is a mean over the paper's values of epsilon."""
    if evidence.is_regression(task):
        return
    for attack in evidence.plain_attacks(task, continuous=True):
        form, cells = _form(evidence, task, attack), _at_papers_epsilons(evidence, task, attack)
        ways = [(f"claim4{form}", "auroc", "paper")]
        for name, metric, protocol in [("claim4_f1", "best_f1", ALL_INPUTS)] * (not form) + ways:
            pairs = [
                [
                    evidence.side(task, metric, cell, detector, protocol)
                    for detector in ("mahalanobis", PAPERS_DETECTOR)
                ]
                for cell in cells
            ]
            if measured := [pair for pair in pairs if all(one.seeds for one in pair)] or pairs[:1]:
                a, b = map(_mean, zip(*measured, strict=True))
                yield Comparison(name, a, b, Cell(attack))


def _f1(evidence: Evidence, task: str, cell: Cell, detector: str) -> Side:
    return evidence.side(task, "best_f1", cell, detector, ALL_INPUTS)


def _papers_cells(evidence: Evidence, task: str) -> Iterator[Cell]:
    """Equation 3's PGD. The paper says nothing of the sign form."""
    for attack in evidence.plain_attacks(task, continuous=True):
        if not _form(evidence, task, attack):
            yield from _at_papers_epsilons(evidence, task, attack)


def _at_papers_epsilons(evidence: Evidence, task: str, attack: str) -> list[Cell]:
    theirs = PAPERS_EPSILONS.get(evidence.kind_name(task, attack).removesuffix(SIGN), ())
    return [cell for cell in evidence.cells(task, attack) if cell.budget in theirs]


def _other_task(evidence: Evidence, task: str) -> str | None:
    """Whose PGD a discrete main attack is set against: its own task's, or its plain twin's."""
    if evidence.main_cell(task).attack not in evidence.plain_attacks(task, continuous=False):
        return None
    if evidence.is_text(task):
        return task
    own = evidence.settings(task)
    twins = (
        name
        for name in evidence.image_tasks
        if not (other := evidence.settings(name))["vgg"]["levels"]
        and other["dataset"]["name"] == own["dataset"]["name"]
    )
    return next(twins, None) if own["vgg"]["levels"] else None


def _epsilon(evidence: Evidence, task: str, cell: Cell) -> str:
    """To fool as many, PGD may need far more than the paper allowed it."""
    if not (found := evidence.side(task, "epsilon", cell)).seeds:
        return ""
    theirs = f", where the paper's for texts is {PAPERS_EPSILONS['embedding_pgd'][0]}"
    return (
        f", PGD at an epsilon of {float(f'{found.value:.2g}'):g}{theirs * evidence.is_text(task)}"
    )


def _form(evidence: Evidence, task: str, attack: str) -> str:
    return SIGN if evidence.kind_name(task, attack).endswith(SIGN) else ""


def _mean(sides: Sequence[Side]) -> Side:
    """Inside each resample, for the seeds that have all of them."""
    means = {}
    for seed in sides[0].seeds:
        if all(seed in side.seeds for side in sides):
            draws, counts = zip(*(side.seeds[seed] for side in sides), strict=True)
            count = min(map(len, draws))
            means[seed] = Draws(np.mean([one[:count] for one in draws], axis=0), min(counts))
    return Side(means, sides[0].note)
