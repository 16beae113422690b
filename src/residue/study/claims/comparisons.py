"""What each claim compares on one task. Claims 3 and 4 are in `continuous`."""

from dataclasses import replace
from itertools import takewhile

from residue.attacks.search.appending import AppendingAttack
from residue.core.errors import NOT_APPLICABLE
from residue.study.claims.evidence import NOT_RUN, Cell, Evidence, Side
from residue.study.claims.pairing import Comparison, Comparisons
from residue.study.config.keys import (
    ADAPTIVE,
    AVOIDING,
    CONVERGED,
    HARMLESS,
    PAPERS_DETECTOR,
    PIECES,
    WORD_COUNTS,
)

BASELINES = ("perplexity", "fgws", "mahalanobis", "uncertainty")
SURFACE = (WORD_COUNTS, "perplexity")  # These never see the victim.
SMALL_PAIRS = 100
CONSTRAINED, LOW_CONFIDENCE = "saliency_constrained", "max_softmax"
SUBSPACE_PAIRS = (
    *(("central", end) for end in ("first", "last")),
    ("whole_centre", "first"),
    *(("middle_third", end) for end in ("first_third", "last_third")),
)


def against_baselines(probe: str, stem: str, evidence: Evidence, task: str) -> Comparisons:
    """Table 4. A regression has no Mahalanobis distance, as in the paper."""
    if not evidence.is_text(task):
        return
    cell = evidence.main_cell(task)
    names = [one for one in BASELINES if one != "mahalanobis" or not evidence.is_regression(task)]
    for end, metric in (("_f1", "best_f1"), ("", "auroc")):
        for name in names:
            a, b = (evidence.side(task, metric, cell, one, "paper") for one in (probe, name))
            yield Comparison(stem + end, a, b, cell, name)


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
    for names in SUBSPACE_PAIRS:
        a, b = (evidence.side(task, f"subspace_auroc_{name}", cell) for name in names)
        if a.seeds or names[0] == "central":
            yield Comparison(f"claim2_{names[0]}_{names[1]}", a, b, cell)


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


def transfers(evidence: Evidence, task: str) -> Comparisons:
    """From the main attack to each other kind of attack on text.

    The paper sets the probe's F1 on appended words against its F1 on the attack that it was fitted
    on. We also set its AUROC against that of the other attack's own probe.
    """
    if not evidence.is_text(task):
        return
    main = evidence.main_cell(task)
    left_out = (evidence.kind_name(task, main.attack), PIECES, HARMLESS)
    for attack in evidence.plain_attacks(task, continuous=False):
        if evidence.kind_name(task, attack) in left_out:
            continue
        cell, metric = evidence.headline_cell(task, attack), "claim6"
        if issubclass(evidence.kind(task, attack), AppendingAttack):
            metric = "claim6_appended"
            moved = evidence.side(task, "best_f1", cell, PAPERS_DETECTOR, "paper", main.name)
            at_home = evidence.side(task, "best_f1", main, PAPERS_DETECTOR, "paper")
            yield Comparison(f"{metric}_f1", moved, at_home, cell, fitted_on=main.name)
        moved = evidence.auroc(task, cell, PAPERS_DETECTOR, main.name)
        own = evidence.auroc(task, cell, PAPERS_DETECTOR)
        yield Comparison(metric, moved, own, cell, fitted_on=main.name)


def against_the_surface(probe: str, stem: str, evidence: Evidence, task: str) -> Comparisons:
    """On a small attack, and on the main one. A regression's appended words are never many."""
    if not evidence.is_text(task) or evidence.is_regression(task):
        return
    main, none = evidence.main_cell(task), Side(note=f"{NOT_RUN} budget below the main one")
    for rival in SURFACE:
        for end, cell in (("_small", _small_cell(evidence, task, rival)), ("", main)):
            a, b = (evidence.auroc(task, cell, name) if cell else none for name in (probe, rival))
            yield Comparison(stem + end, a, b, cell or main, rival)
    names = probe, WORD_COUNTS
    a, b = (evidence.side(task, "harmless_flagged", main, name, "deployed") for name in names)
    if a.seeds:
        yield Comparison(f"{stem}_harmless", a, b, main)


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


def _small_cell(evidence: Evidence, task: str, rival: str) -> Cell | None:
    """Of the budgets below the main one that it met: the least with enough pairs, or the last."""
    main = evidence.main_cell(task)
    below = list(takewhile(main.__ne__, evidence.cells(task, main.attack)))
    chosen = below[0] if below else None  # If it met none, the comparison says what is lacking.
    for cell in below:
        if seeds := evidence.auroc(task, cell, rival).seeds:
            chosen = cell
            if min(one.n for one in seeds.values()) >= SMALL_PAIRS:
                break
    return chosen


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
