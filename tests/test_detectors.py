"""Each detector against a hand calculation or another library."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from made_up import features, shifted_pairs
from scipy.spatial.distance import mahalanobis
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.covariance import LedoitWolf
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from tiny import make_rows, save_classifier, save_language_model

from residue.core.errors import ResidueError
from residue.detectors.bag_of_words import BagOfWords
from residue.detectors.base import FittingData
from residue.detectors.features import Pairs
from residue.detectors.fgws import FGWS, replace_rare_words
from residue.detectors.mahalanobis import Mahalanobis, MahalanobisEmbedding
from residue.detectors.max_softmax import MaxSoftmax
from residue.detectors.residue import Residue
from residue.detectors.residue_converged import ResidueConverged
from residue.detectors.uncertainty import Uncertainty, uncertainties
from residue.victims.text.language_model import mean_surprisal
from residue.victims.text.victim import TextVictim


def fitted(detector, pairs=None, clean=None):
    detector.fit(FittingData(pairs, clean, seed=0))
    return detector


def test_the_residue_detector_converges_to_logistic_regression():
    pairs = shifted_pairs(300, [0, 1, 0, -0.5])
    inputs, attacked = pairs.labelled()
    detector = fitted(Residue(epochs=400, batch_size=600), pairs)
    reference = LogisticRegression(C=1e9).fit(inputs.outputs.embeddings, attacked)
    expected = reference.decision_function(inputs.outputs.embeddings)
    np.testing.assert_allclose(detector.score(inputs), expected, atol=0.01)


def test_the_residue_detector_takes_the_same_steps_as_pytorchs_adam():
    pairs = shifted_pairs(25, [0, 1, 0, -0.5])
    inputs, attacked = pairs.labelled()
    embeddings, targets = torch.tensor(inputs.outputs.embeddings), torch.tensor(attacked).float()
    probe = torch.nn.Linear(4, 1)
    torch.nn.utils.vector_to_parameters(torch.zeros(5), probe.parameters())
    optimizer, random = torch.optim.Adam(probe.parameters(), lr=0.02), np.random.default_rng(0)
    for _ in range(20):
        for rows in torch.tensor(random.permutation(50)).split([13, 13, 12, 12]):
            optimizer.zero_grad()
            torch.nn.BCEWithLogitsLoss()(probe(embeddings[rows])[:, 0], targets[rows]).backward()
            optimizer.step()
    found = fitted(Residue(batch_size=16), pairs).score(inputs)
    np.testing.assert_allclose(found, probe(embeddings)[:, 0].detach(), atol=1e-4)


def test_one_pair_more_than_fills_a_batch_does_not_spoil_the_residue_detector():
    """As in a real embedding, a few directions of large variance say nothing of the attack."""
    shift, spreads = np.repeat([0, 0.03], [6, 94]), np.repeat([3, 0.1], [6, 94])
    unseen, attacked = shifted_pairs(1000, shift, 99, spreads).labelled()

    def mean_auroc(count):
        fits = (fitted(Residue(), shifted_pairs(count, shift, seed, spreads)) for seed in range(5))
        return np.mean([roc_auc_score(attacked, one.score(unseen)) for one in fits])

    assert mean_auroc(101) == pytest.approx(mean_auroc(100), abs=0.03)


def test_max_softmax_rises_as_the_top_probability_falls():
    logits = np.log([[0.7, 0.2, 0.1], [0.25, 0.5, 0.25]])
    assert MaxSoftmax().score(features(logits=logits)) == pytest.approx(
        np.log([3 / 7, 1]), abs=1e-6
    )


def test_bag_of_words_matches_a_scikit_learn_pipeline():
    clean, attacked = make_rows(30).text, make_rows(30, 1).text.str.replace("the", "a yonder")
    pairs = Pairs(features(texts=clean), features(texts=attacked))
    reference = make_pipeline(TfidfVectorizer(token_pattern=r"\w+"), LogisticRegression(C=10))
    reference.fit([*clean, *attacked], [0] * 30 + [1] * 30)
    new = ["a yonder car", "the unseen car", ""]
    found = fitted(BagOfWords(), pairs).score(features(texts=new))
    np.testing.assert_allclose(found, reference.decision_function(new), atol=1e-6)


@pytest.mark.parametrize("kind", [Mahalanobis, MahalanobisEmbedding])
def test_mahalanobis_matches_scipy(kind):
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    points = (
        random.normal(size=(90, 3)) @ random.normal(size=(3, 3)) + 4 * np.eye(3)[labels]
    ).astype("f")
    means = np.array([points[labels == label].mean(0) for label in range(3)])
    deviations = points - means[labels]
    covariance = np.cov(deviations.T, bias=True)
    if kind is MahalanobisEmbedding:
        covariance = LedoitWolf(assume_centered=True).fit(deviations).covariance_
    new = random.normal(size=(5, 3)) * 3
    expected = [
        min(mahalanobis(one, mean, np.linalg.inv(covariance)) for mean in means) for one in new
    ]
    detector = fitted(kind(), clean=features(points, points, labels))
    np.testing.assert_allclose(detector.score(features(new, new)), expected, rtol=1e-4)


def test_mahalanobis_takes_logits_that_sum_to_zero():
    margins = np.array([1.0, 3, -1, -3])  # The class means are 2 and -2, and the variance is 1.
    clean = features(logits=np.stack([margins, -margins], 1), labels=[0, 0, 1, 1])
    found = fitted(Mahalanobis(), clean=clean).score(features(logits=[[0, 0], [5, -5]]))
    assert found == pytest.approx([2, 3])


def test_the_six_uncertainties_match_scipy():
    logits = np.random.default_rng(0).normal(size=(4, 5, 3)) * 2
    found = uncertainties(logits)
    for row, members in enumerate(softmax(logits, axis=2)):
        mean = members.mean(0)
        expected = {
            "confidence": -mean.max(),
            "entropy_of_expected": entropy(mean),
            "expected_entropy": np.mean([entropy(one) for one in members]),
            "mutual_information": np.mean([entropy(one, mean) for one in members]),
            "kl_divergence": np.mean([entropy(one, two) for one in members for two in members]),
            "reverse_mutual_information": np.mean([entropy(mean, one) for one in members]),
        }
        assert {name: values[row] for name, values in found.items()} == pytest.approx(expected)


def test_a_regressions_uncertainty_is_the_spread_of_its_scores():
    assert uncertainties(np.array([[[1.0], [3.0]]])) == {"spread": pytest.approx([1])}


def test_uncertainty_takes_the_measure_that_did_best_in_fitting():
    """Originals' members agree that they are unsure. Attacks' members are sure, and disagree."""
    originals, attacks = (
        features(measures=[[0, 0, 0, 0]] * 3),
        features(measures=[[5, 0, 0, 4]] * 3),
    )
    detector = fitted(Uncertainty(members=2), Pairs(originals, attacks))
    assert (detector.score(attacks) == detector.side_scores(attacks)["mutual_information"]).all()


def test_an_ensemble_is_the_victim_and_its_peers(make_instruments, victim, tmp_path):
    peer = save_classifier(tmp_path, spread=0.2)
    found = Uncertainty(source="ensemble", members=2).measure(
        ["a car"], make_instruments([], [peer])
    )
    expected = [one.outputs(["a car"]).logits for one in (victim, TextVictim.load(peer, "cpu"))]
    np.testing.assert_allclose(found, np.hstack(expected), atol=1e-4)


def test_fgws_replaces_only_rare_words_and_only_by_commoner_ones():
    counts = Counter(film=9, movie=3, flick=1, big=2, large=2)
    synonyms = {"flick": ["movie", "film"], "movie": ["film"], "big": ["large"], "pic": ["flick"]}
    forms = replace_rare_words(
        "Flick, movie, big pic!", [1, 2, 9], counts, lambda word: synonyms.get(word.lower(), [])
    )
    assert forms == [
        "Flick, movie, big flick!",
        "Film, movie, big flick!",
        "Film, film, big flick!",
    ]


def test_fgws_scores_the_drop_in_the_predicted_class(make_instruments, victim):
    instruments = make_instruments(["film film film car car movie"])
    found = FGWS(percentiles=[0, 100], neighbours=[0]).measure(["movie auto"], instruments)
    logits = victim.outputs(["movie auto", "movie car", "film car"]).logits
    before, *after = softmax(logits, axis=1)[:, logits[0].argmax()]
    np.testing.assert_allclose(found, [(before - np.array(after)).clip(0)], atol=1e-4)


def test_fgws_counts_no_rise_and_finds_words_that_are_only_near(make_instruments, victim):
    """WordNet links no two of these. All whole words of the vocabulary count as near."""
    texts = [f"{word} teacher" for word in ("sad", "happy", "angry", "road", "party", "quick")]
    found = FGWS(percentiles=[100], neighbours=[0, 99]).measure(
        texts, make_instruments(["teacher teacher"])
    )
    *before, after = softmax(victim.outputs([*texts, "teacher teacher"]).logits, axis=1)
    drops = np.array([own.max() - after[own.argmax()] for own in before])
    assert drops.min() < 0 < drops.max()
    np.testing.assert_allclose(found.T, [0 * drops, drops.clip(0)], atol=1e-4)


def test_to_fgws_a_training_texts_own_words_are_unseen(make_instruments):
    def drop(rare, common, **sources):
        instruments = replace(make_instruments([f"{common} {common}", rare]), sources=sources)
        return FGWS(percentiles=[0], neighbours=[0]).measure([rare], instruments).item()

    assert drop("auto", "car") == drop("car", "auto") == 0
    assert drop("auto", "car", auto="auto") + drop("car", "auto", car="car") > 0


def test_the_converged_probe_is_the_optimum_at_its_penalty_whatever_the_units():
    pairs = shifted_pairs(300, [0, 0.001, 0, -50], spreads=(1, 0.001, 7, 100))
    inputs, attacked = pairs.labelled()
    detector = fitted(ResidueConverged(), pairs)
    points = np.asarray(inputs.outputs.embeddings, float)
    points = (points - points.mean(0)) / points.std(0)
    reference = LogisticRegression(C=detector.state["inverse_regularisation"].item(), tol=1e-9)
    expected = reference.fit(points, attacked).decision_function(points)
    np.testing.assert_allclose(detector.score(inputs), expected, atol=0.01)


def test_the_converged_probe_finds_a_faint_direction_among_correlated_units():
    """Standardising each unit leaves that direction small, so it needs a weak penalty."""
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4))).Q
    pairs = shifted_pairs(200, [0, 0, 0, 0.02], spreads=(1, 1, 1, 0.005))
    for side in (pairs.originals, pairs.attacked):
        side.outputs.embeddings[:] = side.outputs.embeddings @ turn
    detector = fitted(ResidueConverged(), pairs)
    assert detector.state["inverse_regularisation"] > 10
    assert (detector.score(pairs.attacked) > detector.score(pairs.originals).mean()).mean() > 0.98


@pytest.mark.parametrize(("shift", "chosen"), [(0, 0.001), (20, 10)])
def test_the_converged_probe_shrinks_noise_and_trusts_a_clear_signal(shift, chosen):
    """Each pair comes three times. Copies in other folds would make noise look like a signal."""
    pairs = shifted_pairs(40, shift * np.eye(60)[0], spreads=[1] * 60)[np.arange(40).repeat(3)]
    detector = ResidueConverged(inverse_regularisations=[0.001, 10])
    assert fitted(detector, pairs).state["inverse_regularisation"] == chosen


def test_fgws_tunes_its_percentile_on_the_fitting_pairs():
    pairs = Pairs(
        features(measures=[[0, 0, 5], [2, 1, 0]]), features(measures=[[1, 2, 1], [1, 3, 1]])
    )
    assert fitted(FGWS(), pairs).score(features(measures=[[7, 8, 9]])) == [8]


def test_perplexity_matches_the_language_models_own_loss(tmp_path):
    folder = save_language_model(tmp_path)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = [*make_rows(8).text, "car"]
    tokens = [torch.tensor([tokenizer(text).input_ids[:-1]]) for text in texts]
    expected = [model(ids, labels=ids).loss.item() for ids in tokens]
    np.testing.assert_allclose(
        mean_surprisal(folder, [*texts, ""], "cpu"), [*expected, 0], atol=1e-4
    )


def test_a_model_that_sees_the_whole_text_gives_no_perplexity(classifier_folder):
    with pytest.raises(ResidueError, match="not a causal language model"):
        mean_surprisal(classifier_folder, ["car"], "cpu")
