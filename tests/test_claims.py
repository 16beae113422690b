"""Each rule of docs/claims.md, on scores whose true AUROC is known."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_study import assembled, auroc, frame, rate, records, workstation

from residue.stats.intervals import interval
from residue.study.claims.catalogue import CLAIMS, Check, compare_claims
from residue.study.claims.evidence import Cell, Draws, Evidence, Side
from residue.study.claims.pairing import Comparison
from residue.study.claims.verdicts import judge_claim, judge_interval
from residue.study.evaluation.estimates import KEY_COLUMNS, Estimate
from residue.study.report.tables import TABLES

BASELINES = ("perplexity", "fgws", "mahalanobis", "uncertainty")
MAIN_BUDGETS = {"twitter": 6, "imdb": 25, "ag_news": 40, "dbpedia": 25}

ATTACKS = {
    "twitter": ["saliency", "saliency_avoiding", "saliency_adaptive", "bae", "embedding_pgd"],
    "cifar100": ["pixel_pgd"],
}


def compared(parts):
    parts = parts if isinstance(parts, dict) else {("twitter", 0): parts}
    config = workstation().model_dump(mode="json")
    for task in ("twitter", "cifar100"):
        config["task_settings"][task]["attacks"] = ATTACKS[task]
    config["tasks"] = list(dict.fromkeys(task for task, _ in parts))
    return compare_claims(Evidence(frame(parts), config))


def verdict(claim, parts):
    return judge_claim(CLAIMS[claim], compared(parts)).verdict


def row(parts, metric):
    (found,) = compared(parts).query(f"metric == '{metric}'").itertuples()
    return found


def around(holds, fails, undecided):
    cases = [(holds, "holds"), (fails, "fails"), (undecided, "undecided")]
    return pytest.mark.parametrize(("value", "expected"), cases)


def curve(attack, points):
    """Budgets 1, 2 and so on, each with its fooling rate and AUROC."""
    return [
        estimate
        for budget, (fooled, found) in enumerate(points, 1)
        for estimate in (rate(fooled, (attack, budget)), auroc(found, cell=(attack, budget)))
    ]


@around(holds=0.8, fails=0.95, undecided=0.9)
def test_claim_1_sets_the_residue_against_the_best_baseline(value, expected):
    scores = dict.fromkeys(BASELINES, 0.7) | {"fgws": value, "residue": 0.9, "bag_of_words": 0.99}
    estimates = [auroc(found, name) for name, found in scores.items()]
    assert verdict("1a", estimates) == expected
    best = row(estimates, "claim1")
    assert (best.detector, best.n) == ("fgws", 1000)
    assert best.value == pytest.approx(0.9 - value, abs=0.002)


def test_each_form_of_the_probe_gets_its_own_verdict_on_claims_1_and_7():
    scores = dict.fromkeys([*BASELINES, "bag_of_words"], 0.85)
    scores |= {"residue": 0.75, "residue_converged": 0.95}
    estimates = [auroc(found, name) for name, found in scores.items()]
    found = [verdict(claim, estimates) for claim in ("1a", "1b", "7a", "7b")]
    assert found == ["fails", "holds", "fails", "holds"]


def test_f1_is_shown_against_its_own_best_baseline_and_has_no_say():
    estimates = [auroc(0.9), *(auroc(0.7, name) for name in BASELINES)]
    for name, value in {"residue": 0.8, "fgws": 0.7, "perplexity": 0.9}.items():
        estimates.append(rate(value, metric="best_f1", detector=name, protocol="paper"))
    shown = row(estimates, "claim1_f1")
    assert (shown.detector, shown.value) == ("perplexity", -0.1)
    assert verdict("1a", estimates) == "holds"


def test_with_a_baseline_missing_claim_1_can_fail_but_not_hold():
    assert verdict("1a", [auroc(0.9), auroc(0.7, "fgws")]) == "undecided"
    assert verdict("1a", [auroc(0.9), auroc(0.95, "fgws")]) == "fails"


def test_a_regression_holds_claim_1_without_mahalanobis():
    scores = {"residue": 0.9, "perplexity": 0.7, "fgws": 0.7, "uncertainty": 0.7}
    estimates = [auroc(one, name, ("universal_concatenation", 3)) for name, one in scores.items()]
    assert verdict("1a", {("nict_jle", 0): estimates}) == "holds"


@pytest.mark.parametrize(
    ("end", "value", "expected"),
    [("last", 0.7, "holds"), ("first", 0.9, "fails"), ("last", 0.8, "undecided")],
)
def test_claim_2_needs_the_best_window_above_both_ends(end, value, expected):
    windows = {"first": 0.6, "best": 0.8, "last": 0.6, end: value}
    estimates = [
        auroc(found, "", metric=f"window_auroc_{place}", protocol="")
        for place, found in windows.items()
    ]
    assert verdict("2a", estimates) == expected


@around(holds=0.6, fails=0.9, undecided=0.8)
def test_claim_2b_goes_by_the_subspaces_of_equal_dimensions(value, expected):
    scores = {"central": 0.8, "first": value, "last": 0.6, "whole_centre": 0.99}
    estimates = [
        auroc(found, "", metric=f"subspace_auroc_{name}", protocol="")
        for name, found in scores.items()
    ]
    assert verdict("2b", estimates) == expected


DISCRETE = [(0.4, 0.7), (0.8, 0.9)]  # So 0.75 at half fooled, and 0.875 at three quarters.


@around(holds=-0.1, fails=0.05, undecided=0)
def test_claim_3_compares_at_equal_fooling_rates_on_texts_and_on_images(value, expected):
    continuous = [(0.6, 0.8 + value), (0.7, 0.85 + value)]
    on_text = curve("saliency", DISCRETE) + curve("embedding_pgd_matched", continuous)
    assert verdict("3", on_text) == expected
    sides = compared(on_text).query("metric == 'claim3_matched_a'")
    assert sides.value.tolist() == pytest.approx([0.8, 0.85], abs=0.002)
    on_images = {
        ("cifar100", 0): curve("pixel_pgd_matched", continuous),
        ("cifar100_quantised", 0): curve("pixel_substitution", DISCRETE),
    }
    assert judge_claim(CLAIMS["3"], compared(on_images)).tasks == {"cifar100_quantised": expected}


def test_a_matched_rate_that_the_discrete_attack_does_not_span_has_no_say():
    matched = curve("embedding_pgd_matched", [(0.2, 0.99), (0.6, 0.6)])
    found = compared(curve("saliency", DISCRETE) + matched).query("metric == 'claim3_matched'")
    assert found.note.tolist() == [
        "n/a: the budgets of saliency do not span a fooling rate of 0.2",
        "both fool 60%",
    ]
    assert verdict("3", curve("saliency", DISCRETE) + matched) == "holds"


def test_claim_3_interpolates_and_never_extrapolates():
    estimates = curve("saliency", DISCRETE) + curve("embedding_pgd", [(0.2, 0.5), (0.6, 0.7)])
    found = compared(estimates).set_index("metric")
    assert found.value[["claim3_at_50_a", "claim3_at_50_b"]].tolist() == pytest.approx(
        [0.75, 0.65], abs=0.002
    )
    assert found.note["claim3_at_75"].startswith("n/a: the budgets of embedding_pgd do not span")
    assert judge_claim(CLAIMS["3"], found.reset_index()).tasks == {}


def test_a_resample_that_falls_short_of_a_fooling_rate_takes_the_nearest_end():
    def exact(metric, budget, draws, **others):
        return Estimate(metric, np.array(draws), 10, attack="saliency", budget=budget, **others)

    residue = {"detector": "residue", "protocol": "paper"}
    estimates = [
        exact("fooling_rate", 1, [0.4, 0.3, 0.3, 0.55, 0.55]),
        exact("fooling_rate", 2, [0.6, 0.45, 0.45, 0.7, 0.7]),
        exact("auroc", 1, [0.6] * 5, **residue),
        exact("auroc", 2, [0.8] * 5, **residue),
    ]
    found = row(estimates + curve("embedding_pgd", DISCRETE), "claim3_at_50_a")
    assert (found.value, found.low, found.high) == (0.7, 0.6, 0.8)


def test_the_sign_form_of_pgd_is_shown_and_has_no_say():
    estimates = curve("saliency", DISCRETE) + curve("embedding_pgd_sign_matched", [(0.6, 0.99)])
    assert row(estimates, "claim3_matched_sign").high < 0
    assert judge_claim(CLAIMS["3"], compared(estimates)).tasks == {}


@around(holds=0.9, fails=0.6, undecided=0.75)
def test_claim_4_averages_the_budgets_of_table_7(value, expected):
    scores = {0.01: (0.99, 0.5), 0.1: (0.65, 0.7), 0.3: (value, 0.7)}
    estimates = [
        auroc(found, name, ("embedding_pgd", budget))
        for budget, both in scores.items()
        for name, found in zip(("mahalanobis", "residue"), both, strict=True)
    ]
    assert verdict("4a", estimates) == expected
    assert row(estimates, "claim4_a").value == pytest.approx((0.65 + value) / 2, abs=0.002)


def test_claim_4_gives_the_papers_tasks_a_verdict_of_their_own():
    def lead(mahalanobis):
        cell = "embedding_pgd", 0.3
        return [auroc(mahalanobis, "mahalanobis", cell), auroc(0.7, cell=cell)]

    parts = {("twitter", 0): lead(0.9), ("imdb", 0): lead(0.5), ("ag_news", 0): lead(0.5)}
    assert (verdict("4a", parts), verdict("4b", parts)) == ("holds", "fails")


def test_both_attackers_are_also_shown_at_one_rate_of_false_alarms():
    cell = "saliency_adaptive", 6
    estimates = [
        rate(0.8),
        rate(0.1, ("saliency_avoiding", 6)),
        rate(0.7, cell, detector="residue"),
    ]
    estimates.append(rate(0.6, cell, "fooling_rate_avoiding", detector="residue"))
    assert row(estimates, "claim5_avoiding_at_5").value == -0.2
    assert verdict("5a", estimates) == "holds"


@around(holds=0.3, fails=0.5, undecided=0.4)
def test_claim_5_asks_for_a_fall_of_over_half_from_each_attacker(value, expected):
    assert verdict("5a", [rate(0.8), rate(value, ("saliency_avoiding", 6))]) == expected
    adaptive = [
        rate(0.8),
        rate(value, ("saliency_adaptive", 6), detector="residue"),
        rate(0.05, ("saliency_adaptive", 6), "fooling_rate_plain", detector="residue"),
        rate(0.01, ("saliency_adaptive", 6), detector="deep_residue"),
    ]
    assert verdict("5b", adaptive) == expected


@pytest.mark.parametrize(("plain", "tasks"), [(0.8, {"nict_jle": "holds"}), (0, {})])
def test_a_regression_is_judged_by_its_score_gain_if_it_has_one(plain, tasks):
    gains = {"universal_concatenation": plain, "universal_concatenation_avoiding": 0.2}
    estimates = [rate(gain, (attack, 3), "score_gain") for attack, gain in gains.items()]
    assert judge_claim(CLAIMS["5a"], compared({("nict_jle", 0): estimates})).tasks == tasks


def transferred(value, attack, budget):
    cell = attack, budget
    return [auroc(0.9, cell=cell), auroc(value, cell=cell, fitted_on="saliency-6")]


@around(holds=0.99, fails=0.7, undecided=0.85)
def test_claim_6_allows_a_loss_of_five_points_on_most_other_attacks(value, expected):
    estimates = transferred(value, "textfooler", None) + transferred(value, "bae", None)
    estimates += transferred(0.9, "pwws", 6) if value < 0.9 else transferred(0.7, "pwws", 6)
    for ignored in (("concatenation", 3), ("random_synonyms", 6), ("embedding_pgd", 0.1)):
        estimates += transferred(0.5, *ignored)
    assert verdict("6a", estimates) == expected
    cells = compared(estimates).query("metric == 'claim6' and value.notna()").attack
    assert cells.tolist() == ["bae", "textfooler", "pwws"]
    assert verdict("6b", estimates) == "fails"


def test_claim_6_says_which_fit_a_study_lacks():
    found = compared([auroc(0.9)]).query("metric == 'claim6' and attack == 'bae'")
    assert found.note.item() == "this study has no auroc of residue, fitted on saliency-6, for bae"


@around(holds=0.8, fails=0.95, undecided=0.9)
def test_claim_7_goes_by_auroc_and_only_shows_the_harmless_swaps(value, expected):
    estimates = [auroc(0.9), auroc(value, "bag_of_words")]
    for name, flagged in {"residue": 0.2, "bag_of_words": 0.7}.items():
        estimates.append(
            rate(flagged, metric="harmless_flagged", detector=name, protocol="deployed")
        )
    assert verdict("7a", estimates) == expected
    assert row(estimates, "claim7_harmless").value == -0.5


@pytest.mark.parametrize(
    ("value", "expected"), [(0.9, "holds"), (0.95, "fails"), (0.8, "fails"), (0.92, "undecided")]
)
def test_claim_8_bounds_the_change_on_both_sides(value, expected):
    """Both fits rank the texts alike, so the paired interval is far narrower than either's own."""
    assert verdict("8", [auroc(0.9), replace(auroc(value), protocol="in_sample")]) == expected


@pytest.mark.parametrize(
    ("rivals", "expected"),
    [
        ((0.8, 0.8, 0.95), "holds"),
        ((0.8, 0.95, 0.95), "fails"),
        ((0.8, 0.8, 0.9, 0.95), "undecided"),
        ((0.8, None, None), "holds"),
    ],
)
def test_a_claim_takes_the_verdict_of_over_half_of_the_tasks_that_measured_it(rivals, expected):
    parts = {}
    for (task, budget), rival in zip(MAIN_BUDGETS.items(), rivals, strict=False):
        parts[task, 0] = [auroc(0.9, cell=("saliency", budget))]
        parts[task, 0] += [auroc(rival, "bag_of_words", ("saliency", budget))] if rival else []
    assert verdict("7a", parts) == expected


@pytest.mark.parametrize(
    ("constrained", "doubt", "expected"),
    [(0.85, 0.6, "holds"), (0.65, 0.5, "fails"), (0.85, 0.95, "fails"), (0.73, 0.5, "undecided")],
)
def test_claim_9_needs_half_of_the_lead_over_chance_and_more_than_doubt(
    constrained, doubt, expected
):
    cell = "saliency_constrained", 6
    estimates = [auroc(0.96, "residue_converged"), auroc(constrained, "residue_converged", cell)]
    estimates += [auroc(doubt, "max_softmax", cell), auroc(0.99, "bag_of_words", cell)]
    assert verdict("9", estimates) == expected
    assert row(estimates, "claim9_kept_b").value == pytest.approx(0.73, abs=0.002)


@pytest.mark.parametrize(
    ("rivals", "expected"), [((0.7, 0.8, 0.9), "holds"), ((0.8,) * 3, "undecided")]
)
def test_a_lead_holds_only_if_the_seeds_agree_on_it(rivals, expected):
    """The mean lead is 0.07 both times."""
    parts = {
        ("twitter", seed): [auroc(own), auroc(rival, "bag_of_words")]
        for seed, (own, rival) in enumerate(zip((0.77, 0.87, 0.97), rivals, strict=True))
    }
    assert verdict("7a", parts) == expected


def test_two_perfect_scores_on_a_few_pairs_do_not_differ_by_exactly_nothing():
    side = Side({0: Draws(np.ones(1001), 3)})
    difference = Comparison("claim6", side, side, Cell("pwws")).estimates()[0]
    low, high = interval(difference.draws)
    assert low < -0.5 and high > 0.5  # Each side alone could be as low as 0.025^(1/3), or 0.29.


def test_seeds_are_averaged_only_where_they_have_both_sides():
    parts = {
        ("twitter", 0): [rate(0.1)],
        ("twitter", 1): [rate(0.8), rate(0.2, ("saliency_avoiding", 6))],
        ("twitter", 2): [rate(0.6), rate(0.1, ("saliency_avoiding", 6))],
    }
    found = row(parts, "claim5_avoiding")
    assert (found.value, found.note) == (0.2, "only seeds 1, 2")


@pytest.mark.parametrize(("low", "high"), [(0, 0.1), (-0.1, 0), (0, 0), (np.nan, np.nan)])
def test_an_interval_that_touches_the_bound_decides_nothing(low, high):
    assert judge_interval(Check(""), low, high) == "undecided"


def test_the_table_gives_each_verdict_and_says_why_a_claim_has_no_data():
    estimates = [auroc(0.9), auroc(0.8, "bag_of_words"), *transferred(0.7, "bae", None)]
    results = assembled({("twitter", 0): estimates, ("twitter", 1): estimates})
    assert not results.metrics.duplicated(["task", "seed", *KEY_COLUMNS]).any()
    rows = records(TABLES["claims"].fill(results))
    assert {one["Study"] for one in rows} == {"workstation"}
    overall = {one["Claim"]: one for one in rows if one["Dataset"] == "Overall"}
    expected = dict.fromkeys(CLAIMS, "undecided") | {"6a": "fails", "7a": "holds"}
    assert {claim: one["Verdict"] for claim, one in overall.items()} == expected
    assert "No data: it needs mahalanobis" in overall["4a"]["Comparison"]
    (transfer,) = (one for one in rows if one["Claim"] == "6a" and one["n"])
    numbers = [transfer[name].value for name in ("A", "B", "A minus B")]
    assert numbers == pytest.approx([0.7, 0.9, -0.2], abs=0.002)
