"""What an interval holds besides the scored texts: refits, seeds, and inputs that no one saw."""

import numpy as np
import pytest
from made_up import shifted_pairs
from scipy import stats

from residue.detectors.base import CannotFit, FittingData
from residue.detectors.residue import Residue
from residue.stats.bootstrap import Bootstrap
from residue.stats.intervals import interval, over_seeds
from residue.study.evaluation.estimates import Estimate
from residue.study.evaluation.fitting import fitting_data
from residue.study.evaluation.protocols import paired
from residue.study.evaluation.refitting import refitted_auroc, with_refits

IDS = np.array([f"text-{row}" for row in range(50)])


def test_a_maximum_takes_in_both_the_percentiles_and_their_reflection():
    draws = np.array([0.8, *np.linspace(0.75, 0.95, 1001)])
    assert interval(draws) == pytest.approx((0.755, 0.945))
    assert interval(draws, "best_f1") == pytest.approx((2 / 3, 0.945))
    assert interval(draws + 0.1, "best_f1") == pytest.approx((0.755, 1))
    assert interval(draws, "n_sigma") == pytest.approx((0.655, 0.845))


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
    draws = over_seeds([np.full(2001, value) for value in values])
    assert draws[0] == pytest.approx(np.mean(values))
    assert interval(draws, "auroc") == pytest.approx(expected, abs=0.001)


def test_some_resamples_keep_the_weights_that_they_have_among_all():
    boot = Bootstrap(100)
    some = boot.only(np.array([3, 50])).weights(IDS)
    np.testing.assert_array_equal(some, boot.weights(IDS)[[0, 3, 50]])


def test_refits_take_turns_and_only_their_differences_count():
    def judge(refit, boot):
        if refit == 3:
            raise CannotFit
        return [Estimate("auroc", np.full(boot.resamples + 1, [0.9, 0.5, 0.6][refit]))]

    [found] = with_refits(judge, Bootstrap(6), refits=3)
    assert found.draws == pytest.approx([0.9, 0.85, 0.95, 0.9, 0.85, 0.95, 0.9])


def test_a_refit_draws_texts_with_their_attacks_and_a_new_seed():
    pairs = shifted_pairs(2000, 0)
    first, second = (fitting_data(pairs, pairs.originals, 0, refit) for refit in (1, 2))
    assert first.pairs.originals.ids.tolist() == first.pairs.attacked.ids.tolist()
    assert len(set(first.clean.ids)) / 2000 == pytest.approx(1 - np.exp(-1), abs=0.03)
    assert len({0, first.seed, second.seed}) == 3


def test_with_refits_an_interval_is_as_wide_as_new_fitting_samples_would_make_it():
    """Few fitting pairs and many scored ones, so that the fit is most of the doubt."""

    def pairs(count, seed):
        return shifted_pairs(count, np.eye(8)[0], seed, [1] * 8)

    def auroc(seed):
        detector = Residue()
        detector.fit(FittingData(pairs(25, seed), None, seed))
        sides = detector.score(scored.attacked), detector.score(scored.originals)
        return stats.mannwhitneyu(*sides).statistic / len(scored) ** 2

    scored, boot = pairs(3000, 99), Bootstrap(100)
    truth = np.std([auroc(seed) for seed in range(60)])
    without, with_them = (
        np.mean(
            [
                refitted_auroc(Residue(), pairs(25, seed), scored, seed, boot, refits).draws.std()
                for seed in range(4)
            ]
        )
        for refits in (0, 20)
    )
    assert without < truth / 2
    assert truth * 0.7 < with_them < truth * 1.8
