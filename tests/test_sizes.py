import numpy as np
import pytest
from made_up import features, shifted_pairs
from scipy import stats

from residue.detectors.features import Pairs
from residue.stats.bootstrap import Bootstrap
from residue.stats.intervals import interval
from residue.study.analysis.pca import Components
from residue.study.analysis.residue_plot import n_sigma
from residue.study.analysis.sizes import attack_sizes, word_errors
from residue.text.edits import Edit
from residue.victims.text.embedded import EmbeddedVictim


@pytest.fixture(scope="module")
def victim(classifier_folder):
    return EmbeddedVictim.load(classifier_folder, "cpu")


def embedded(victim, text, length):
    ids = victim.tokenizer(
        text, padding="max_length", max_length=length, return_tensors="pt"
    ).input_ids
    return victim.model.bert.embeddings(ids)[0].numpy()


def norms(difference):
    return [np.sqrt((difference**2).sum()), np.abs(difference).max()]


def test_n_sigma_by_hand():
    """The sizes are 1, 3 and 2, 6: spreads 1 and 2, gaps 3 and -1. The third unit never varies."""
    before, after = [[1, -2, 0], [-3, 6, 0]], [[4, 1, 9], [-6, 5, 9]]
    pairs = Pairs(features(before * 500), features(after * 500))
    found = n_sigma(Components(np.zeros(3), np.eye(3)), pairs, Bootstrap(100)).draws[0]
    assert found == pytest.approx((3 / 1 + 1 / 2) / 2, rel=0.002)


def test_pgd_is_sized_on_its_successes_and_again_on_all_inputs(victim):
    pairs = shifted_pairs(8, 1)
    pairs.attacked.outputs.logits[4:] = [1, 0]  # These fail, having barely moved.
    pairs.attacked.rows["l2"] = pairs.attacked.rows["linf"] = [10.0] * 4 + [2.0] * 4
    found = attack_sizes(victim, Components(np.zeros(4), np.eye(4)), pairs, Bootstrap(100))
    errors = {one.protocol: (one.draws[0], one.n) for one in found if one.metric == "l2_error"}
    assert errors == {"": (10, 4), "all_attacks": (6, 8)}


def simulated_n_sigma(pairs, truth, trials=60, width=100):
    """Its mean, and how often its interval covers. Attacks stretch normal components."""
    stretch = 1 + truth * stats.halfnorm.std() / stats.halfnorm.mean()
    components, boot, found = Components(np.zeros(width), np.eye(width)), Bootstrap(200), []
    for seed in range(trials):
        made = shifted_pairs(pairs, 0, seed, [1] * width)
        made.attacked.outputs.embeddings[:] *= stretch
        draws = n_sigma(components, made, boot).draws
        low, high = interval(draws, "n_sigma")
        assert 0 <= low <= draws[0] <= high
        found.append((draws[0], low <= truth <= high))
    return np.mean(found, 0)


@pytest.mark.parametrize(
    ("pairs", "truth", "bias"),
    [
        (10, 0, 0.06),
        (100, 0, 0.015),
        (10, 0.2, 0.17),
        (300, 0.2, 0.03),
        (10, 2, 0.2),
        (100, 1, 0.02),
    ],
)
def test_few_pairs_do_not_inflate_n_sigma_and_its_interval_covers(pairs, truth, bias):
    mean, covered = simulated_n_sigma(pairs, truth)
    assert truth - bias < mean < truth + min(bias, 0.1)
    assert covered >= 0.88


def test_n_sigma_of_three_pairs_is_empty():
    found = n_sigma(Components(np.zeros(4), np.eye(4)), shifted_pairs(3, 1), Bootstrap(100))
    assert np.isnan(found.draws[0]) and found.note


def test_a_word_of_more_pieces_inflates_only_the_error_by_position(victim):
    original, attacked = "car made me very sad", "xyz made me very sad"
    old, new = embedded(victim, original, 9), embedded(victim, attacked, 9)
    found = word_errors(victim, original, attacked, [Edit(0, 3, "xyz")])
    assert found == pytest.approx([*norms(new - old), *norms(new[1:4].mean(0) - old[1])], rel=1e-4)
    assert found[0] > 2 * found[2]


def test_with_words_of_one_piece_both_ways_agree(victim):
    edits = [Edit(4, 7, "teacher"), Edit(0, 3, "strange")]
    found = word_errors(victim, "old car left", "strange teacher left", edits)
    assert found[:2] == pytest.approx(found[2:], rel=1e-4)


def test_an_appended_word_is_set_against_zero(victim):
    found = word_errors(victim, "old car", "old car sad", [Edit(7, 7, " sad")])
    assert found[2:] == pytest.approx(norms(embedded(victim, "old car sad", 5)[3]), rel=1e-4)
