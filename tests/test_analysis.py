import numpy as np
import pandas as pd
import pytest
from made_up import features, shifted_pairs
from scipy.stats import norm
from sklearn.decomposition import PCA

from residue.detectors.bag_of_words import BagOfWords
from residue.detectors.base import FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.rde import RDE
from residue.detectors.residue import Residue
from residue.detectors.residue_converged import ResidueConverged
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.learning import learning_curve, pair_counts
from residue.study.analysis.pca import Components
from residue.study.analysis.residue_plot import n_sigma, residue_curves
from residue.study.analysis.settings import WindowSettings
from residue.study.analysis.subspaces import compare_subspaces, subspaces
from residue.study.analysis.transfer import opening, transfer
from residue.study.analysis.windows import sweep_windows, window_starts
from residue.study.evaluation.fitting import Fit, Fitted, Trial
from residue.victims.head import Head
from residue.victims.outputs import Outputs

SPREADS = (8, 4, 2, 1, 0.5, 0.25)


def test_residue_curves_match_scikit_learns_pca():
    pairs = shifted_pairs(200, [0, 0, 3, 0, 0, 0], spreads=SPREADS)
    training = shifted_pairs(300, 5, seed=1, spreads=SPREADS).attacked.outputs.embeddings
    curves = pd.DataFrame(residue_curves(Components.fit(training), pairs, Bootstrap(100)))
    reference = PCA().fit(training.astype(float))
    for name, side in (("residue_original", pairs.originals), ("residue_attacked", pairs.attacked)):
        expected = np.abs(reference.transform(side.outputs.embeddings)).mean(0)
        np.testing.assert_allclose(curves[curves.curve == name].value, expected, rtol=1e-5)
    assert (curves.low < curves.value).all()


@pytest.mark.parametrize("copies", [1, 5])
def test_few_texts_give_only_the_components_that_they_span(copies):
    training = np.random.default_rng(0).normal(size=(8, 20)).astype(np.float32).repeat(copies, 0)
    expected = PCA(7).fit(training.astype(float)).components_.T
    np.testing.assert_allclose(abs(Components.fit(training).directions), abs(expected), atol=1e-6)


def test_with_fewer_texts_than_units_no_result_depends_on_the_order_of_the_units():
    """An arbitrary component would."""

    def results(units):
        made = [shifted_pairs(60, np.linspace(0, 1, 30), seed, [1] * 30) for seed in (0, 1)]
        for side in (own for pairs in made for own in (pairs.originals, pairs.attacked)):
            side.outputs.embeddings[:] = side.outputs.embeddings[:, units]
        trial = Trial(*made, made[0].originals[np.arange(13)], made[1].originals, seed=0)
        head = Head(
            np.eye(30)[:1, units], np.zeros(1), "tanh", np.array([[-1.0], [1]]), np.zeros(2)
        )
        components, boot = Components.fit(trial.clean_train.outputs.embeddings), Bootstrap(100)
        sweep = sweep_windows(Residue(), head, trial, WindowSettings(size=3, step=3), boot)
        estimates = [n_sigma(components, trial.scored, boot), *sweep.estimates]
        estimates += compare_subspaces(components, trial, 3, boot, 0)
        assert all("12 of 30" in one.note for one in estimates)
        points = [*sweep.points, *residue_curves(components, trial.scored, boot)]
        assert max(point["x"] for point in points) == 11
        # A component's sign is a convention, which changes only the random directions.
        values = [one.draws[0] for one in estimates if one.metric != "subspace_auroc_central"]
        return values + [point["value"] for point in points]

    assert results(np.arange(30)) == pytest.approx(results(np.arange(30)[::-1]), abs=1e-3)


def test_one_clean_text_gives_no_component_and_no_estimate():
    pairs, boot = shifted_pairs(20, 1), Bootstrap(100)
    trial = Trial(pairs, pairs, pairs.originals[np.arange(1)], pairs.originals, seed=0)
    head = Head(np.eye(4)[:1], np.zeros(1), "tanh", np.array([[-1.0], [1]]), np.zeros(2))
    components = Components.fit(trial.clean_train.outputs.embeddings)
    found = sweep_windows(Residue(), head, trial, WindowSettings(), boot).estimates
    found += [n_sigma(components, pairs, boot), *compare_subspaces(components, trial, 1, boot, 0)]
    assert all(np.isnan(one.draws[0]) and one.note for one in found)


def test_copies_of_a_text_give_rde_no_further_component():
    clean = shifted_pairs(6, 0, spreads=[1e-3] * 20).originals[np.arange(6).repeat(4)]
    assert Fit(RDE())(FittingData(None, clean, 0)).state["projection"].shape == (24, 5)


def test_windows_that_are_fitted_together_get_the_probes_that_each_would_alone():
    random, attacked = np.random.default_rng(0), np.repeat([False, True], 40)
    bases = random.normal(size=(3, 2, 6))
    coordinates = random.normal(size=(80, 3, 2)) + attacked[:, None, None]
    detector = Residue(batch_size=30)
    for at, found in enumerate(detector.fit_within(coordinates, bases, attacked, 0)):
        pairs = Pairs(*map(features, np.split(coordinates[:, at] @ bases[at], 2)))
        alone = Fit(detector)(FittingData(pairs, None, 0))
        np.testing.assert_allclose(np.r_[found.linear()], np.r_[alone.linear()], atol=1e-5)


def test_windows_reach_the_last_component():
    assert window_starts(18, WindowSettings()) == [0, 5, 10, 13]
    assert window_starts(3, WindowSettings()) == [0]


def test_the_sweep_finds_the_class_and_the_residue_where_they_were_planted():
    """The head reads the first unit against its mean of 10. Attacks move only the third."""
    head = Head(np.eye(6)[:1], np.array([-10.0]), "tanh", np.array([[-1.0], [1]]), np.zeros(2))

    def planted(seed):
        pairs = shifted_pairs(400, [0, 0, 6, 0, 0, 0], seed, SPREADS)
        before, after = (side.outputs.embeddings + 10 for side in (pairs.originals, pairs.attacked))
        clean = features(before, head(before), labels=before[:, 0] > 10)
        return Pairs(clean, Features(clean.rows, Outputs(after, -clean.outputs.logits)))

    fitting, scored = planted(0), planted(1)
    trial = Trial(fitting, scored, fitting.originals, scored.originals, seed=0)
    sweep = sweep_windows(Residue(), head, trial, WindowSettings(size=2, step=2), Bootstrap(100))
    found = pd.DataFrame(sweep.points).pivot(index="curve", columns="x", values="value")
    assert found.loc["window_accuracy"].tolist() == pytest.approx([1, 0.5, 0.5], abs=0.1)
    assert found.loc["window_auroc"].tolist() == pytest.approx([0.5, 0.98, 0.5], abs=0.12)


def swept(fitting_shift, scored_shift, size=1, kind=Residue):
    head = Head(np.eye(6)[:1], np.zeros(1), "tanh", np.array([[-1.0], [1]]), np.zeros(2))
    fitting = shifted_pairs(200, fitting_shift, 0, SPREADS)
    scored = shifted_pairs(200, scored_shift, 1, SPREADS)
    trial = Trial(fitting, scored, fitting.originals, scored.originals, seed=0)
    settings = WindowSettings(size=size, step=size)
    sweep = sweep_windows(kind(), head, trial, settings, Bootstrap(100))
    return {one.metric: one for one in sweep.estimates}


@pytest.mark.parametrize("kind", [Residue, ResidueConverged])
def test_the_best_window_is_chosen_on_the_fitting_pairs_and_is_neither_end(kind):
    """The scored attacks move only the fourth unit and the last, and the third stays still."""
    found = swept([0, 0, 5, 1, 0, 2], [0, 0, 0, 5, 0, 2], kind=kind)
    assert found["window_best_start"].draws[0] == 2
    aurocs = [found[f"window_auroc_{place}"].draws[0] for place in ("first", "best", "last")]
    assert aurocs == pytest.approx([0.5, 0.5, 1], abs=0.12)
    assert found["window_auroc_best"].n == 200


def test_a_sweep_of_two_windows_has_no_central_one():
    assert swept(1, 1, size=3)["window_auroc_best"].note == "the sweep has fewer than three windows"


def test_a_detector_transfers_only_to_attacks_that_move_the_same_way():
    fitted = {"none": None}
    for name, shift in {"same": [4, 0, 0, 0], "other": [0, 4, 0, 0]}.items():
        fitted[name] = Fit(Residue()).with_refits(
            FittingData(shifted_pairs(400, shift), None, 0), 2
        )
    estimates = transfer(fitted, shifted_pairs(400, [4, 0, 0, 0], seed=1), Bootstrap(100), {})
    found = {one.fitted_on: one for one in estimates if one.metric == "auroc"}
    assert found["same"].draws[0] > 0.98
    assert found["other"].draws[0] < 0.8
    assert found["none"].note == "no successful attack to fit on"


def test_transfer_scores_no_text_that_the_detector_was_fitted_on():
    detector, scored = Residue(), shifted_pairs(10, [4, 0, 0, 0], seed=1)
    detector.fit(FittingData(shifted_pairs(50, [4, 0, 0, 0]), None, 0))
    texts = [f"Story {number}, and " + "so on " * 40 for number in range(10)]
    scored.originals.rows["text"] = texts
    seen = {
        "some": {opening(text.lower().replace(",", " ,")[:200]) for text in texts[:3]},
        "all": set(map(opening, texts)),
    }
    fitted = dict.fromkeys(["none", "some", "all"], Fitted(detector))
    estimates = transfer(fitted, scored, Bootstrap(100), seen)
    assert {one.fitted_on: one.n for one in estimates} == {"none": 10, "some": 7, "all": 0}


def test_the_compared_subspaces_have_equal_dimensions_and_the_centre_touches_neither_end():
    bases = subspaces(20, 3, seed=0)
    for basis in (*bases["central"], *bases["first"], *bases["last"]):
        np.testing.assert_allclose(basis.T @ basis, np.eye(3), atol=1e-9)
    for basis in bases["central"]:
        assert np.flatnonzero(np.abs(basis).sum(1)).tolist() == list(range(3, 17))


@pytest.mark.parametrize(
    ("shift", "found_in"),
    [
        ([0, 0, 8, 4, 0, 0], {"central", "whole_centre", "middle_third"}),
        ([0, 0, 0, 0, 0, 1], {"last", "last_third"}),
    ],
)
def test_a_planted_residue_is_found_only_in_the_subspaces_that_hold_it(shift, found_in):
    fitting, scored = (shifted_pairs(400, shift, seed, SPREADS) for seed in (0, 1))
    trial = Trial(fitting, scored, fitting.originals, scored.originals, seed=0)
    components = Components(np.zeros(6), np.eye(6))
    for one in compare_subspaces(components, trial, 2, Bootstrap(100), refits=0):
        is_there = one.metric.removeprefix("subspace_auroc_") in found_in
        assert one.draws[0] == pytest.approx(1 if is_there else 0.5, abs=0.06)


def test_a_loud_central_component_does_not_drown_a_quiet_one():
    spreads, shift = [200, 150, 100, 50, 20, 1, 0.5, 0.2], [0, 0, 0, 0, 0, 12, 0, 0]
    fitting, scored = (shifted_pairs(200, shift, seed, spreads) for seed in (0, 1))
    trial = Trial(fitting, scored, fitting.originals, scored.originals, seed=0)
    found = compare_subspaces(Components(np.zeros(8), np.eye(8)), trial, 2, Bootstrap(100), 0)
    assert {one.metric: one.draws[0] for one in found}["subspace_auroc_central"] > 0.9


def test_a_learning_curve_with_nothing_to_score_is_empty():
    fitting = shifted_pairs(30, [4, 0, 0, 0])
    trial = Trial(fitting, fitting[np.arange(0)], fitting.originals, fitting.originals, seed=0)
    assert list(learning_curve("words", BagOfWords(), trial, Bootstrap(100), 0)) == []


def test_components_with_no_variance_do_not_take_the_place_of_the_last_window():
    spreads, shift = [*SPREADS, 1e-9, 1e-9], [0, 0, 0, 0, 0, 1, 0, 0]
    fitting, scored = (shifted_pairs(400, shift, seed, spreads) for seed in (0, 1))
    trial = Trial(fitting, scored, fitting.originals, scored.originals, seed=0)
    found = compare_subspaces(Components(np.zeros(8), np.eye(8)), trial, 2, Bootstrap(100), 0)
    assert {one.metric: one.draws[0] for one in found}["subspace_auroc_last"] > 0.95


def test_the_learning_curve_rises_to_the_best_that_a_line_can_do():
    """One of 40 units moves by two standard deviations."""
    fitting, scored = (shifted_pairs(600, 2 * np.eye(40)[0], seed, [1] * 40) for seed in (0, 1))
    trial = Trial(fitting, scored, fitting.originals, scored.originals, seed=0)
    points = pd.DataFrame(learning_curve("probe", ResidueConverged(), trial, Bootstrap(100), 3))
    assert points.x.tolist() == pair_counts(600) == [25, 50, 100, 200, 400, 600]
    assert points.value.iloc[-1] == pytest.approx(norm.cdf(2**0.5), abs=0.02)
    assert points.value[0] < points.low.iloc[-1]
    assert (pair_counts(0), pair_counts(25)) == ([], [25])
