"""What an interval holds besides the scored texts: refits, seeds, and inputs that no one saw."""

import numpy as np
import pandas as pd
import pytest
from made_up import features, shifted_pairs
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from residue.detectors.bag_of_words import BagOfWords
from residue.detectors.base import CannotFit, Detector, FittingData
from residue.detectors.features import Pairs
from residue.detectors.residue import Residue
from residue.detectors.residue_converged import ResidueConverged
from residue.stats.bootstrap import Bootstrap
from residue.stats.intervals import interval, limits, over_refits, over_seeds
from residue.study.evaluation.fitting import Fit
from residue.study.evaluation.protocols import deployed, paired
from residue.study.evaluation.refitting import refitted_auroc

SHARE, ANY = (0, 1), (-np.inf, np.inf)
IDS = np.array([f"text-{row}" for row in range(50)])


def test_a_maximum_takes_in_both_the_percentiles_and_their_reflection():
    draws = np.array([0.8, *np.linspace(0.75, 0.95, 1001)])
    assert interval(draws) == pytest.approx((0.755, 0.945))
    assert interval(draws, "best_f1") == pytest.approx((2 / 3, 0.945))
    assert interval(draws + 0.1, "best_f1") == pytest.approx((0.755, 1))


@pytest.mark.parametrize("shift", [-100, -1, 0, 1, 100])
def test_every_interval_has_a_width_and_holds_its_value(shift):
    clean, attacked = np.random.default_rng(0).normal(size=(2, len(IDS)))
    for one in paired(attacked + shift, clean, IDS, Bootstrap(200)):
        if not one.note:
            low, high = interval(one.draws, one.metric, one.n)
            assert low <= one.draws[0] <= high
            assert high - low > 0.01


@pytest.mark.parametrize("count", [0, 50])
def test_a_share_on_which_all_agree_gets_the_exact_binomial_interval(count):
    draws = Bootstrap(100).mean(np.arange(50) < count, IDS)
    expected = stats.binomtest(count, 50).proportion_ci()
    assert interval(draws, "fooling_rate", 50) == pytest.approx(expected)


def test_seeds_that_are_each_certain_give_students_interval():
    values = [0.949, 0.911, 0.920]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    draws = over_seeds([np.full(2001, value) for value in values], ANY)
    assert draws[0] == pytest.approx(np.mean(values))
    assert interval(draws) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("metric", ["auroc", "best_f1", "pcc", "auroc_minus_residue", "l2_error"])
@pytest.mark.parametrize("shares", [(1, 1, 0.9), (0, 0, 0.3), (0, 1), (0.99, 0.9, 1, 0.5, 0.98)])
def test_no_seed_or_refit_takes_a_draw_out_of_range(metric, shares):
    lowest, highest = within = limits(metric)
    values = lowest + np.array(shares) * (min(highest, 9) - lowest)
    seeds = [np.full(501, value) for value in values]
    for draws in (over_seeds(seeds, within), over_refits(seeds[0], values, within)):
        assert lowest <= draws.min() < draws.max() <= highest
        low, high = interval(draws, metric, 50)
        assert lowest <= low <= draws[0] <= high <= highest


def coverage_over_refits(mean, refits, trials=400):
    """A fit's share caught is normal on the probit scale, and is measured on 300 texts."""
    random, covered = np.random.default_rng(0), []
    truth = stats.norm.cdf(mean / np.hypot(1, 0.3))
    for _ in range(trials):
        own = stats.norm.cdf(random.normal(mean, 0.3))
        value = random.binomial(300, own) / 300
        draws = np.r_[value, random.binomial(300, value, 500) / 300]
        again = stats.norm.cdf(random.normal(mean - 0.2, 0.3, refits)).round(3)
        low, high = interval(over_refits(draws, again, SHARE), "tpr_at_5", 300)
        covered.append(low <= truth <= high)
    return np.mean(covered)


@pytest.mark.parametrize("refits", [10, 20, 200])
@pytest.mark.parametrize("mean", [0, 1.3, 2.3])
def test_intervals_over_refits_cover_the_truth_up_to_the_ceiling(mean, refits):
    """At the last, about 4 of the 300 texts are missed, which no bootstrap covers in full."""
    assert (0.92 if mean < 2 else 0.89) <= coverage_over_refits(mean, refits) <= 0.99


def coverage_over_seeds(mean, trials=400):
    random, covered = np.random.default_rng(0), []
    truth = stats.norm.cdf(mean / np.hypot(1, 0.3))
    for _ in range(trials):
        values = random.binomial(2000, stats.norm.cdf(random.normal(mean, 0.3, 3))) / 2000
        seeds = [np.r_[one, random.binomial(2000, one, 500) / 2000] for one in values]
        low, high = interval(over_seeds(seeds, SHARE), "accuracy", 2000)
        covered.append(low <= truth <= high)
    return np.mean(covered)


@pytest.mark.parametrize("mean", [0, 1.3, 2.3])
def test_intervals_over_three_seeds_cover_the_truth_up_to_the_ceiling(mean):
    assert 0.92 <= coverage_over_seeds(mean) <= 0.99


@pytest.mark.parametrize("refits", [5, 10, 20, 200])
def test_one_refit_does_not_set_a_limit(refits):
    random = np.random.default_rng(0)
    draws = np.r_[0.95, random.binomial(300, 0.95, 1000) / 300]
    usual = np.sort(random.normal(0.93, 0.015, refits))
    found = interval(over_refits(draws, np.r_[0.3, usual[1:]], SHARE))
    assert found == pytest.approx(interval(over_refits(draws, usual, SHARE)))


def test_refits_that_often_collapse_do_set_one():
    again = np.where(np.arange(200) % 10, 0.95, 0.3)
    assert interval(over_refits(np.full(1001, 0.95), again, SHARE))[0] < 0.45


def test_only_the_differences_of_refits_count():
    draws = np.r_[0.9, np.linspace(0.85, 0.95, 100)]
    np.testing.assert_array_equal(over_refits(draws, np.r_[[0.6] * 9, np.nan], SHARE), draws)


def test_refits_that_are_judged_together_get_what_each_would_alone():
    attacked, clean = np.random.default_rng(0).integers(0, 20, (2, 7, len(IDS))).astype(float)

    def values(rows):
        sides = (pd.DataFrame(side[rows].T, IDS) for side in (attacked, clean))
        found = paired(attacked[rows], clean[rows], IDS, Bootstrap(0))
        found += deployed(*sides, 0, Bootstrap(0))
        return np.array([one.draws for one in found if not one.note])

    np.testing.assert_allclose(values(range(7)), np.hstack([values([row]) for row in range(7)]))


def test_a_refit_draws_texts_with_their_attacks_and_a_new_seed():
    pairs = shifted_pairs(2000, 0)
    first, second = FittingData(pairs, pairs.originals, 0).resampled(Bootstrap(2))
    assert first.pairs.originals.ids.tolist() == first.pairs.attacked.ids.tolist()
    assert len(set(first.clean.ids)) / 2000 == pytest.approx(1 - np.exp(-1), abs=0.03)
    assert len({0, first.seed, second.seed}) == 3


def test_a_resample_that_allows_no_fit_is_left_out():
    class Picky(Detector):
        def fit(self, data):
            self.state["count"] = np.array([len(data.labelled()[1])])
            if len(data.pairs) > 1:
                raise CannotFit

    pairs, boot = shifted_pairs(1, 0), Bootstrap(30)
    refits = Picky().fit_again(FittingData(pairs, pairs.originals, 0), boot)
    assert len(list(refits)) == (boot.weights(pairs.originals.ids)[1:] == 1).sum()


@pytest.mark.parametrize("detector", [Residue(epochs=600, batch_size=999), ResidueConverged()])
def test_each_refit_of_a_probe_is_the_logistic_regression_of_its_resample(detector):
    pairs, boot = shifted_pairs(150, [0, 1, 0, -0.5]), Bootstrap(5)
    data, (inputs, attacked) = FittingData(pairs, pairs.originals, 0), pairs.labelled()
    fitted, points = Fit(detector)(data), scale(inputs.outputs.embeddings.astype(float))
    reference = LogisticRegression(C=fitted.state.get("inverse_regularisation", [1e9])[0], tol=1e-9)
    counts = boot.weights(inputs.ids)[1:]
    for refit, own in zip(fitted.fit_again(data, boot), counts, strict=True):
        reference.fit(points.repeat(own, 0), attacked.repeat(own))
        np.testing.assert_allclose(
            refit.score(inputs), reference.decision_function(points), atol=0.02
        )


def pairs_of_embeddings(count, seed):
    return shifted_pairs(count, np.eye(8)[0], seed, [1] * 8)


def pairs_with_loud_units(count, seed):
    """They keep Adam from settling, so that the order of the batches matters."""
    return shifted_pairs(count, np.repeat([0, 0.1], 10), seed, np.repeat([10, 0.2], 10))


def pairs_of_words(count, seed):
    random = np.random.default_rng(seed)
    sides = (random.integers(first, first + 60, (count, 8)) for first in (0, 8))
    return Pairs(*(features(texts=[" ".join(map(str, one)) for one in side]) for side in sides))


def spreads(detector, pairs, count):
    """Of the AUROC: over new fitting samples, then in the draws without refits and with them."""

    def auroc(seed):
        fitted = Fit(detector)(FittingData(pairs(count, seed), None, seed))
        sides = fitted.score(scored.attacked), fitted.score(scored.originals)
        return stats.mannwhitneyu(*sides).statistic / len(scored) ** 2

    def spread(seed, refits):
        return refitted_auroc(detector, pairs(count, seed), scored, seed, boot, refits).draws.var()

    scored, boot = pairs(3000, 999), Bootstrap(200)
    drawn = (np.mean([spread(seed, refits) for seed in range(4)]) ** 0.5 for refits in (0, 20))
    return np.std([auroc(seed) for seed in range(50)]), *drawn


CASES = [
    (Residue(), pairs_of_embeddings, 25),
    (Residue(batch_size=20, epochs=10), pairs_with_loud_units, 100),
    (ResidueConverged(), pairs_of_embeddings, 25),
    (BagOfWords(), pairs_of_words, 20),
]


@pytest.mark.parametrize("case", CASES)
def test_with_refits_an_interval_is_as_wide_as_new_fitting_samples_would_make_it(case):
    """Few fitting pairs and many scored ones, so that the fit is most of the doubt."""
    truth, without, with_them = spreads(*case)
    assert without < truth / 2
    assert truth * 0.7 < with_them < truth * 1.8
