"""Each rule of docs/results.md, on scores whose true AUROC is known."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_study import assembled, auroc, frame, rate, records, workstation

from residue.stats.intervals import interval
from residue.study.claims.catalogue import CLAIMS, Check, compare_claims
from residue.study.claims.evidence import Cell, Draws, Evidence, Side
from residue.study.claims.pairing import Comparison
from residue.study.claims.verdicts import Result, combine, judge_claim, judge_interval
from residue.study.evaluation.estimates import KEY_COLUMNS, Estimate
from residue.study.report.tables import TABLES

BASELINES = ("perplexity", "fgws", "mahalanobis", "uncertainty")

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


def outcomes(claim, parts):
    """By task and line of the grid, for the comparisons that ran."""
    results = judge_claim(CLAIMS[claim], compared(parts)).results
    return {(one.task, one.line): one.outcome for one in results if one.outcome != "not run"}


def ours(claim, parts):
    results = judge_claim(CLAIMS[claim], compared(parts)).results
    return [one.outcome for one in results if not one.counts and one.outcome != "not run"]


def f1(value, detector="residue", cell=("saliency", 6), protocol="paper", **others):
    """It varies by about 0.01, and independently of any other."""
    estimate = auroc(value, detector, cell, metric="best_f1", protocol=protocol, **others)
    return replace(estimate, draws=estimate.draws.clip(2 / 3))


def row(parts, metric):
    (found,) = compared(parts).query(f"metric == '{metric}'").itertuples()
    return found


def around(holds, fails, level):
    cases = [(holds, "holds"), (fails, "fails"), (level, "level")]
    return pytest.mark.parametrize(("value", "expected"), cases)


def curve(attack, points):
    """Budgets 1, 2 and so on, each with its fooling rate and AUROC."""
    return [
        estimate
        for budget, (fooled, found) in enumerate(points, 1)
        for estimate in (rate(fooled, (attack, budget)), auroc(found, cell=(attack, budget)))
    ]


@around(holds=0.8, fails=0.95, level=0.9)
def test_claim_1_sets_the_probes_f1_against_each_baseline(value, expected):
    scores = dict.fromkeys(BASELINES, 0.7) | {"fgws": value, "residue": 0.9, "bag_of_words": 0.99}
    estimates = [f1(found, name) for name, found in scores.items()]
    each = {("twitter", f"It beats {name}"): "holds" for name in BASELINES}
    assert outcomes("1", estimates) == each | {("twitter", "It beats fgws"): expected}
    assert verdict("1", estimates) == ("holds" if expected == "holds" else "mixed")
    found = compared(estimates).query("metric == 'claim1_f1' and detector == 'fgws'")
    assert found.value.item() == pytest.approx(0.9 - value, abs=0.002)


def test_auroc_and_the_converged_probe_are_shown_and_have_no_say_in_claim_1():
    estimates = [f1(0.9), f1(0.68, "residue_converged"), auroc(0.6)]
    estimates += [one for name in BASELINES for one in (f1(0.8, name), auroc(0.9, name))]
    shown = compared(estimates).query("metric in ['claim1', 'claim1_converged_f1']")
    assert len(shown) == 8 and (shown.high < 0).all()
    assert verdict("1", estimates) == "holds"


def test_with_a_baseline_missing_claim_1_can_be_mixed_but_cannot_hold():
    assert verdict("1", [f1(0.9), f1(0.7, "fgws")]) == "not run"
    assert verdict("1", [f1(0.9), f1(0.7, "fgws"), f1(0.97, "perplexity")]) == "mixed"


def test_a_regression_holds_claim_1_without_mahalanobis():
    scores = {"residue": 0.9, "perplexity": 0.7, "fgws": 0.7, "uncertainty": 0.7}
    estimates = [f1(one, name, ("universal_concatenation", 3)) for name, one in scores.items()]
    assert verdict("1", {("nict_jle", 0): estimates}) == "holds"


@pytest.mark.parametrize(
    ("end", "value", "expected"),
    [("last", 0.7, "holds"), ("first", 0.9, "mixed"), ("last", 0.8, "mixed")],
)
def test_claim_2_needs_the_best_window_above_both_ends(end, value, expected):
    windows = {"first": 0.6, "best": 0.8, "last": 0.6, end: value}
    estimates = [
        auroc(found, "", metric=f"window_auroc_{place}", protocol="")
        for place, found in windows.items()
    ]
    assert verdict("2", estimates) == expected


@around(holds=0.6, fails=0.9, level=0.8)
def test_our_lines_of_claim_2_go_by_subspaces_of_equal_dimensions_and_have_no_say(value, expected):
    scores = {"central": 0.8, "first": value, "last": 0.6, "whole_centre": 0.99}
    estimates = [
        auroc(found, "", metric=f"subspace_auroc_{name}", protocol="")
        for name, found in scores.items()
    ]
    assert (ours("2", estimates), verdict("2", estimates)) == ([expected, "holds"], "not run")


DISCRETE = [(0.4, 0.7), (0.8, 0.9)]  # So 0.75 at half fooled, and 0.875 at three quarters.


def size(value, cell, metric="n_sigma", **others):
    share = rate(0.5, cell, metric, **others)
    return replace(share, draws=share.draws - 0.5 + value)


def test_claim_3_takes_pgd_at_the_papers_epsilon_and_on_all_inputs():
    """At another epsilon, or on its successes alone, PGD would win each comparison."""
    theirs, other = ("embedding_pgd", 0.1), ("embedding_pgd", 0.03)
    estimates = [f1(0.9), size(3.0, ("saliency", 6)), f1(0.99, cell=theirs), size(5.0, theirs)]
    for cell, found, n_sigma in ((theirs, 0.68, 0.5), (other, 0.99, 5.0)):
        estimates += [f1(found, cell=cell, protocol="all_attacks")]
        estimates += [size(n_sigma, cell, protocol="all_attacks")]
    assert list(outcomes("3", estimates).values()) == ["holds"] * 3
    gap = row(estimates, "claim3_size_n_sigma")
    assert gap.low < 2.5 == pytest.approx(gap.value) and gap.high > 2.5
    assert row(estimates, "claim3_f1").value == pytest.approx(0.22, abs=0.002)


@around(holds=0.67, fails=0.8, level=0.717)
def test_no_residue_means_an_f1_within_the_margin_of_flagging_everything(value, expected):
    estimates = [f1(value, cell=("embedding_pgd", 0.1), protocol="all_attacks")]
    assert list(outcomes("3", estimates).values()) == [expected]
    floor = row(estimates, "claim3_none_f1_a")
    assert [floor.low, floor.high] == pytest.approx([2 / 3] * 2, abs=1e-4)


def test_a_quantised_task_is_set_against_the_pgd_of_its_plain_twin():
    parts = {
        ("cifar100", 0): [f1(0.9, cell=("pixel_pgd", 12), protocol="all_attacks")],
        ("cifar100_quantised", 0): [f1(0.8, cell=("pixel_substitution", 400))],
    }
    found = compared(parts).query("metric == 'claim3_f1'")
    assert found.task.item() == "cifar100_quantised"
    assert found.value.item() == pytest.approx(-0.1, abs=0.002)


def test_the_comparisons_at_equal_fooling_rates_are_shown_on_texts_and_on_images():
    continuous = [(0.6, 0.7), (0.7, 0.75)]
    on_text = curve("saliency", DISCRETE) + curve("embedding_pgd_matched", continuous)
    on_images = {
        ("cifar100", 0): curve("pixel_pgd_matched", continuous),
        ("cifar100_quantised", 0): curve("pixel_substitution", DISCRETE),
    }
    for parts in (on_text, on_images):
        sides = compared(parts).query("metric == 'claim3_matched_a'")
        assert sides.value.tolist() == pytest.approx([0.8, 0.85], abs=0.002)
        assert outcomes("3", parts) == {}


def test_a_matched_rate_that_the_discrete_attack_does_not_span_is_not_applicable():
    matched = curve("embedding_pgd_matched", [(0.2, 0.99), (0.6, 0.6)])
    found = compared(curve("saliency", DISCRETE) + matched).query("metric == 'claim3_matched'")
    assert found.note.tolist() == [
        "n/a: the budgets of saliency do not span a fooling rate of 0.2",
        "both fool 60%",
    ]


def test_claim_3_interpolates_and_never_extrapolates():
    estimates = curve("saliency", DISCRETE) + curve("embedding_pgd", [(0.2, 0.5), (0.6, 0.7)])
    found = compared(estimates).set_index("metric")
    assert found.value[["claim3_at_50_a", "claim3_at_50_b"]].tolist() == pytest.approx(
        [0.75, 0.65], abs=0.002
    )
    assert found.note["claim3_at_75"].startswith("n/a: the budgets of embedding_pgd do not span")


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
    cell = "embedding_pgd_sign", 0.1
    estimates = [f1(0.9), auroc(0.9, cell=cell), auroc(0.7, "mahalanobis", cell)]
    estimates += [f1(0.9, name, cell, "all_attacks") for name in ("residue", "mahalanobis")]
    assert row(estimates, "claim4_sign").value == pytest.approx(-0.2, abs=0.002)
    assert outcomes("3", estimates) == outcomes("4", estimates) == {}


@around(holds=0.95, fails=0.7, level=0.85)
def test_claim_4_averages_the_papers_epsilons_on_all_inputs(value, expected):
    scores = {0.01: (0.99, 0.7), 0.1: (0.75, 0.8), 0.3: (value, 0.8)}
    estimates = [
        f1(found, name, ("embedding_pgd", budget), "all_attacks")
        for budget, both in scores.items()
        for name, found in zip(("mahalanobis", "residue"), both, strict=True)
    ]
    assert verdict("4", estimates) == expected
    assert row(estimates, "claim4_f1_a").value == pytest.approx((0.75 + value) / 2, abs=0.002)


def test_both_attackers_are_also_shown_at_one_rate_of_false_alarms():
    cell = "saliency_adaptive", 6
    estimates = [
        rate(0.8),
        rate(0.1, ("saliency_avoiding", 6)),
        rate(0.7, cell, detector="residue"),
    ]
    estimates.append(rate(0.6, cell, "fooling_rate_avoiding", detector="residue"))
    assert row(estimates, "claim5_avoiding_at_5").value == -0.2
    assert verdict("5", estimates) == "holds"


@around(holds=0.3, fails=0.5, level=0.4)
def test_claim_5_asks_for_a_fall_of_over_half_from_each_attacker(value, expected):
    assert verdict("5", [rate(0.8), rate(value, ("saliency_avoiding", 6))]) == expected
    adaptive = [
        rate(0.8),
        rate(value, ("saliency_adaptive", 6), detector="residue"),
        rate(0.05, ("saliency_adaptive", 6), "fooling_rate_plain", detector="residue"),
        rate(0.01, ("saliency_adaptive", 6), detector="deep_residue"),
    ]
    assert (ours("5", adaptive), verdict("5", adaptive)) == ([expected], "not run")


@pytest.mark.parametrize(("plain", "expected"), [(0.8, ["holds"]), (0, [])])
def test_a_regression_is_judged_by_its_score_gain_if_it_has_one(plain, expected):
    gains = {"universal_concatenation": plain, "universal_concatenation_avoiding": 0.2}
    estimates = [rate(gain, (attack, 3), "score_gain") for attack, gain in gains.items()]
    assert list(outcomes("5", {("nict_jle", 0): estimates}).values()) == expected


def transferred(value, attack, budget):
    cell = attack, budget
    return [auroc(0.9, cell=cell), auroc(value, cell=cell, fitted_on="saliency-6")]


@around(holds=0.89, fails=0.7, level=0.85)
def test_claim_6_sets_the_f1_on_appended_words_against_that_on_the_main_attack(value, expected):
    cell = "concatenation", 3
    estimates = [f1(0.9), f1(0.99, cell=cell), f1(value, cell=cell, fitted_on="saliency-6")]
    assert verdict("6", estimates) == expected


def test_each_other_attack_has_its_own_result_in_our_lines_of_claim_6():
    estimates = transferred(0.7, "bae", None) + transferred(0.99, "textfooler", None)
    for ignored in (("concatenation", 3), ("random_synonyms", 6), ("embedding_pgd", 0.1)):
        estimates += transferred(0.5, *ignored)
    found = {line.partition(",")[0]: one for (_, line), one in outcomes("6", estimates).items()}
    assert found == {"On bae": "fails", "On textfooler": "holds"}


def test_claim_6_says_which_fit_a_study_lacks():
    found = compared([auroc(0.9)]).query("metric == 'claim6' and attack == 'bae'")
    assert found.note.item() == "this study has no auroc of residue, fitted on saliency-6, for bae"


@around(holds=0.8, fails=0.95, level=0.9)
def test_claim_7_goes_by_auroc_and_only_shows_the_harmless_swaps(value, expected):
    small = "saliency", 1
    estimates = [auroc(0.9, cell=small), auroc(value, "bag_of_words", small), rate(0.8)]
    for name, flagged in {"residue": 0.2, "bag_of_words": 0.7}.items():
        estimates.append(
            rate(flagged, metric="harmless_flagged", detector=name, protocol="deployed")
        )
    assert list(outcomes("7", estimates).values()) == [expected]
    assert row(estimates, "claim7_harmless").value == -0.5


@pytest.mark.parametrize(("value", "expected"), [(0.9, "holds"), (0.8, "fails"), (0.99, "fails")])
def test_claim_7_wants_neither_side_ahead_on_the_main_attack(value, expected):
    assert list(outcomes("7", [auroc(0.9), auroc(value, "perplexity")]).values()) == [expected]


def test_claim_7_has_not_run_without_a_small_attack():
    assert verdict("7", [auroc(0.9, one) for one in ("residue", "perplexity", "bag_of_words")]) == (
        "not run"
    )


@pytest.mark.parametrize(
    ("pairs", "budget"), [((100, 500, 900), 1), ((99, 100, 900), 2), ((10, 99, 900), 2)]
)
def test_claim_7s_small_attack_is_the_least_with_enough_pairs_and_never_the_main_one(pairs, budget):
    estimates = [
        replace(auroc(0.9, name, ("saliency", size)), n=count)
        for size, count in zip((1, 2, 6), pairs, strict=True)
        for name in ("residue", "perplexity")
    ]
    found = compared(estimates).query("metric == 'claim7_small' and detector == 'perplexity'")
    assert found.budget.item() == budget


@pytest.mark.parametrize(
    ("value", "expected"), [(0.9, "holds"), (0.95, "fails"), (0.8, "fails"), (0.92, "level")]
)
def test_claim_8_bounds_the_change_on_both_sides(value, expected):
    """Both fits rank the texts alike, so the paired interval is far narrower than either's own."""
    assert verdict("8", [auroc(0.9), replace(auroc(value), protocol="in_sample")]) == expected


@pytest.mark.parametrize(
    ("each", "expected"),
    [
        (["holds", "holds", "too few pairs"], "holds"),
        (["level", "level", "not run", "not run"], "level"),
        (["holds", "holds", "holds", "fails"], "mixed"),
        (["holds", "level", *["too few pairs"] * 5], "mixed"),
        (["fails", "too few pairs"], "too few pairs"),
        (["not run"], "not run"),
    ],
)
def test_results_that_disagree_are_mixed_and_a_verdict_needs_over_half_decided(each, expected):
    assert combine(Result("task", "line", True, one) for one in each) == expected


@pytest.mark.parametrize(("n", "expected"), [(30, "holds"), (29, "too few pairs")])
def test_a_clear_interval_on_very_few_pairs_decides_nothing(n, expected):
    estimates = [rate(0.8), replace(rate(0.1, ("saliency_avoiding", 6)), n=n)]
    assert verdict("5", estimates) == expected


def test_an_attack_that_never_succeeds_has_too_few_pairs():
    empty = replace(auroc(0.9), draws=np.array([np.nan]), n=0, note="no successful attack to score")
    assert verdict("8", [empty, replace(empty, protocol="in_sample")]) == "too few pairs"


@pytest.mark.parametrize(
    ("constrained", "doubt", "expected"),
    [(0.85, 0.6, "holds"), (0.65, 0.75, "fails"), (0.85, 0.95, "mixed"), (0.65, 0.5, "mixed")],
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
    ("rivals", "expected"), [((0.7, 0.8, 0.9), "holds"), ((0.8,) * 3, "too few pairs")]
)
def test_a_lead_holds_only_if_the_seeds_agree_on_it(rivals, expected):
    """The mean lead is 0.07 both times."""
    small = "saliency", 1
    parts = {
        ("twitter", seed): [auroc(own, cell=small), auroc(rival, "bag_of_words", small), rate(0.8)]
        for seed, (own, rival) in enumerate(zip((0.77, 0.87, 0.97), rivals, strict=True))
    }
    assert list(outcomes("7", parts).values()) == [expected]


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


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.001, 0.01, "holds"),
        (-0.2, -0.001, "fails"),
        (0, 0.049, "level"),
        (-0.049, 0.049, "level"),
        (0, 0.05, "too few pairs"),
        (-0.06, 0.01, "too few pairs"),
        (np.nan, np.nan, "too few pairs"),
    ],
)
def test_an_interval_that_includes_the_bound_is_level_only_within_the_margin(low, high, expected):
    assert judge_interval(Check(""), low, high) == expected


def test_a_gap_between_two_best_f1s_is_as_uncertain_on_either_side():
    draws = np.r_[0.02, np.linspace(0.01, 0.09, 1001)]  # Its percentiles are 0.012 and 0.088.
    assert interval(draws, "claim1_f1") == pytest.approx((0.04 - 0.088, 0.088))


def test_the_table_opens_with_a_grid_of_claims_by_tasks():
    def against_words(cell, rival):
        probes = (auroc(0.9, name, cell) for name in ("residue", "residue_converged"))
        return [*probes, auroc(rival, "bag_of_words", cell)]

    estimates = against_words(("saliency", 6), 0.9) + transferred(0.7, "bae", None)
    parts = {("twitter", 0): estimates, ("twitter", 1): estimates}
    results = assembled(parts | {("imdb", 0): against_words(("saliency", 25), 0.99)})
    assert not results.metrics.duplicated(["task", "seed", *KEY_COLUMNS]).any()
    table = TABLES["claims"].fill(results)
    assert table.opening.columns == ["Claim", "Verdict", *map(results.title, ["imdb", "twitter"])]
    assert ["mixed", "fails", "holds"] in [row[1:] for row in table.opening.rows]

    rows = records(table)
    assert {one["Study"] for one in rows} == {"workstation"}
    overall = {one["Claim"]: one for one in rows if one["Dataset"] == "Overall"}
    expected = dict.fromkeys(CLAIMS, "not run") | {"7": "mixed"}
    assert {claim: one["Verdict"] for claim, one in overall.items()} == expected
    assert "It needs mahalanobis" in overall["4"]["Comparison"]
    (transfer,) = (one for one in rows if one["Claim"] == "6" and one["n"])
    numbers = [transfer[name].value for name in ("A", "B", "A minus B")]
    assert numbers == pytest.approx([0.7, 0.9, -0.2], abs=0.002)
