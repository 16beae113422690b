"""Metrics and intervals against scikit-learn, SciPy and hand calculations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import features, shifted_pairs
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score, roc_curve

from residue.core.keyed import keyed_integer
from residue.detectors.features import Features, Pairs
from residue.detectors.max_softmax import MaxSoftmax
from residue.detectors.residue import Residue
from residue.stats.bootstrap import Bootstrap
from residue.stats.intervals import interval
from residue.stats.roc import Weighted, best_threshold, roc_metrics
from residue.study.evaluation.estimates import Estimate, leads, summarise, tabulate
from residue.study.evaluation.fitting import Fit, Trial, fit_budgets
from residue.study.evaluation.impact import impact, performance
from residue.study.evaluation.protocols import deployed, paired
from residue.study.evaluation.scoring import Scorer

# A score, with ties, and its weight.
SIDE = st.lists(st.tuples(st.integers(0, 12), st.integers(1, 4)), min_size=1, max_size=30)


def names(count):
    return np.array([f"text-{row}" for row in range(count)])


def values(estimates):
    return {one.metric: one.draws[0] for one in estimates}


def weighted(side):
    scores, weights = np.array(side).T
    return Weighted(scores.astype(float), np.array([weights], np.uint8))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(SIDE, SIDE)
def test_weighted_metrics_match_scikit_learn_on_repeated_rows(attacks, clean):
    found = roc_metrics(weighted(attacks), weighted(clean))
    scores, weights = np.array(attacks + clean).T
    truth = np.repeat([True] * len(attacks) + [False] * len(clean), weights)
    scores = np.repeat(scores, weights).astype(float)
    precision, recall, _ = precision_recall_curve(truth, scores)
    best = (2 * precision * recall / np.maximum(precision + recall, 1e-12)).max()
    alarms, caught, _ = roc_curve(truth, scores, drop_intermediate=False)
    assert found["auroc"] == pytest.approx([roc_auc_score(truth, scores)])
    assert found["best_f1"] == pytest.approx([best])
    assert found["tpr_at_10"] == pytest.approx([caught[alarms <= 0.1].max()])
    assert f1_score(truth, scores >= best_threshold(scores, truth)) == pytest.approx(best)


def test_the_threshold_lies_in_the_middle_of_a_gap():
    assert best_threshold(np.array([-9.0, -8, 7, 9]), np.array([False, False, True, True])) == -0.5


def test_a_detector_that_knows_nothing_gets_the_floor():
    found = values(paired(np.zeros(9), np.zeros(9), names(9), Bootstrap(100)))
    assert (found["best_f1"], found["auroc"], found["tpr_at_5"]) == pytest.approx((2 / 3, 0.5, 0))


def test_chunks_of_draws_join_up():
    random, boot = np.random.default_rng(0), Bootstrap(1000)
    attacked, clean = random.normal(1, size=3000), random.normal(size=3000)
    found = {one.metric: one.draws for one in paired(attacked, clean, names(3000), boot)}
    weights = np.tile(boot.weights(names(3000))[-1], 2)
    expected = roc_auc_score([1] * 3000 + [0] * 3000, [*attacked, *clean], sample_weight=weights)
    assert found["auroc"][-1] == pytest.approx(expected)
    assert len(found["tpr_at_1"]) == 1001


def test_one_percent_needs_a_thousand_negatives():
    estimates = paired(np.ones(999), np.zeros(999), names(999), Bootstrap(100))
    assert {one.metric: one.note for one in estimates if one.note} == {
        "tpr_at_1": "needs 1000 clean inputs"
    }


def test_a_texts_weights_do_not_depend_on_its_company():
    both, one = Bootstrap(100).weights(["a", "b"]), Bootstrap(100).weights(["b"])
    np.testing.assert_array_equal(both[:, 1:], one)
    assert both[0].tolist() == [1, 1]


def test_the_interval_of_a_share_is_close_to_wilsons():
    draws = Bootstrap(2000).mean(np.arange(400) < 300, names(400))
    expected = stats.binomtest(300, 400).proportion_ci(method="wilson")
    assert interval(draws) == pytest.approx(expected, abs=0.006)


def test_intervals_of_auroc_cover_the_truth_about_95_times_in_100():
    random, boot, truth = np.random.default_rng(0), Bootstrap(300), stats.norm.cdf(2**-0.5)
    covered = []
    for _ in range(200):
        _, auroc, *_ = paired(random.normal(1, size=150), random.normal(size=150), names(150), boot)
        low, high = interval(auroc.draws)
        covered.append(low <= truth <= high)
    assert 0.90 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(("share", "shown"), [(27 / 41, "0.659"), (23 / 82, "0.280")])
def test_a_value_is_stored_finely_enough_to_be_rounded_again(share, shown):
    stored = tabulate([Estimate("accuracy", np.full(3, share))]).assign(task="task", seed=0)
    assert f"{summarise(stored).value.item():.3f}" == shown


def test_deployed_matches_a_naive_swap_of_halves():
    random = np.random.default_rng(0)
    clean = pd.Series(random.normal(size=201), names(201))
    attacked = pd.Series(random.normal(1.5, size=120), names(120))
    first = sorted(clean.index, key=lambda name: keyed_integer("half", 3, name))[::2]
    caught = alarms = 0
    for half in (first, clean.index.difference(first)):
        threshold = min(t for t in clean[half] if (clean[half] > t).mean() <= 0.05)
        caught += (attacked.drop(half, errors="ignore") > threshold).sum()
        alarms += (clean.drop(half) > threshold).sum()
    found = values(deployed(attacked, clean, 3, Bootstrap(100)))
    assert (found["tpr_at_5"], found["fpr_at_5"]) == pytest.approx((caught / 120, alarms / 201))


def six_pairs():
    """Fooled twice, resisted, left unchanged, and wrong from the start twice."""
    right, wrong = [1, 0], [0, 1]
    before = features(logits=[right, right, right, right, wrong, wrong])
    after = features(logits=[wrong, wrong, right, right, wrong, right])
    rows = after.rows.assign(changed=[True, True, True, False, True, True])
    return Pairs(before, Features(rows, after.outputs))


def test_the_fooling_rate_is_over_the_inputs_that_the_victim_got_right():
    fooling, _ = impact(six_pairs(), Bootstrap(100))
    assert (fooling.metric, fooling.draws[0], fooling.n) == ("fooling_rate", 0.5, 4)


def test_a_regression_is_scored_by_pcc_and_by_its_gain():
    scores, grades = np.array([[1.0], [2], [4], [3]]), [0, 3, 6, 2]
    clean = features(logits=scores, labels=grades)
    pairs = Pairs(clean, features(logits=scores + np.array([[1], [0], [0], [1]])))
    found = values([performance(clean, Bootstrap(100)), *impact(pairs, Bootstrap(100))])
    expected = {"pcc": stats.pearsonr(scores[:, 0], grades)[0], "score_gain": 0.5, "mean_score": 3}
    assert found == pytest.approx({**expected, "mean_queries": 1})
    assert pairs.successful.all()


def judged(trial, folder):
    estimates = []
    for name, kind in {"residue": Residue, "max_softmax": MaxSoftmax}.items():
        place, clean = folder / name, trial.clean_train
        fit_budgets(Fit(kind()), lambda _: trial.fitting, [None], clean, 0, 0, place)
        in_sample = 0 if name == "residue" else None
        scorer = Scorer(name, kind(), place, trial.clean_scored, 0, Bootstrap(100), in_sample)
        estimates += scorer.score_budgets(lambda _: trial.scored, [None])[1]
    table = tabulate(estimates)
    rows = pd.concat([table, leads(table, "residue")]).itertuples()
    return {(one.detector, one.protocol, one.metric): one for one in rows}


def test_each_protocol_counts_its_own_inputs(tmp_path):
    pairs = six_pairs()
    found = judged(Trial(pairs, pairs, pairs.originals, pairs.originals, 0), tmp_path)
    counts = {key[1]: one.n for key, one in found.items() if key[::2] == ("residue", "auroc")}
    assert counts == {"paper": 2, "all_attacks": 5, "deployed": 6, "in_sample": 2}
    assert ("max_softmax", "in_sample", "auroc") not in found


def test_only_in_sample_is_fitted_on_the_scored_pairs(tmp_path):
    fitting, scored = shifted_pairs(200, [3, 0, 0, 0]), shifted_pairs(200, [-3, 0, 0, 0], seed=1)
    found = judged(Trial(fitting, scored, fitting.originals, scored.originals, 0), tmp_path)
    assert found["residue", "paper", "auroc"].draws[0] < 0.1
    assert found["residue", "in_sample", "auroc"].draws[0] > 0.9
    lead = found["max_softmax", "paper", "auroc_minus_residue"].draws
    np.testing.assert_allclose(lead, 0.5 - found["residue", "paper", "auroc"].draws)


def test_a_cell_with_no_successful_attack_is_empty_and_says_why(tmp_path):
    pairs = six_pairs()[np.array([2, 3, 4])]
    found = judged(Trial(pairs, pairs, pairs.originals, pairs.originals, 0), tmp_path)
    notes = {name: found[name, "paper", "best_f1"].note for name in ("residue", "max_softmax")}
    assert notes == {
        "residue": "no successful attack to fit on",
        "max_softmax": "no successful attack to score",
    }
    assert np.isnan(found["residue", "paper", "best_f1"].draws).all()
    assert found["residue", "all_attacks", "best_f1"].n == 2


def test_seeds_are_averaged_inside_each_resample():
    """The two seeds err in opposite ways in every resample, so their mean does not vary."""
    swing = np.array([0, *np.linspace(-0.1, 0.1, 100)])
    draws = [0.7 + swing, 0.7 - swing, np.array([np.nan])]
    table = tabulate(Estimate("pcc", one, n=5) for one in draws).assign(task="a", seed=[0, 1, 2])
    *seeds, mean = summarise(table).itertuples()
    assert (mean.value, mean.low, mean.high, mean.note) == (0.7, 0.7, 0.7, "only seeds 0, 1")
    assert pd.isna(mean.seed)
    assert (seeds[0].low, seeds[0].high) == pytest.approx((0.605, 0.795), abs=5e-5)


def test_a_cell_that_only_one_seed_has_says_so():
    estimates = [
        Estimate(metric, np.array([0.5, 0.5]), n=5) for metric in ("auroc", "auroc", "pcc")
    ]
    means = summarise(tabulate(estimates).assign(task="a", seed=[0, 1, 0])).query("seed.isna()")
    assert dict(zip(means.metric, means.note, strict=True)) == {"auroc": "", "pcc": "only seed 0"}
