"""`rde`, `gradmask`, `wdr` and `deep_residue`, against naive loops and scikit-learn."""

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import appended_mix, features
from scipy.stats import multivariate_normal
from sklearn.covariance import MinCovDet
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import GradientBoostingClassifier
from tiny import make_rows, make_tokenizer, save_classifier

from residue.core.errors import ResidueError
from residue.detectors.base import FittingData
from residue.detectors.deep_residue import DeepResidue, Reading
from residue.detectors.gradmask import GradMask
from residue.detectors.rde import RDE
from residue.detectors.token_probe import Examples
from residue.detectors.trees import fit_trees, tree_scores
from residue.detectors.wdr import WDR
from residue.text.edits import Edit, apply_edits, edited_spans
from residue.victims.text.victim import TextVictim

TEXTS = make_rows(5).text.tolist()


def logits_of(victim, text):
    with torch.no_grad():
        return victim.model(**victim.tokenizer(text, return_tensors="pt")).logits[0].numpy()


def test_saved_trees_score_as_scikit_learn_does():
    points = np.random.default_rng(0).normal(size=(300, 5)).round(1)
    targets = points[:200, 0] * points[:200, 1] > 0
    model = GradientBoostingClassifier(n_estimators=20, init="zero", random_state=3)
    expected = model.fit(points[:200], targets).decision_function(points)
    assert tree_scores(fit_trees(points[:200], targets, 20, 3), points) == pytest.approx(expected)


def test_rde_is_the_likelihood_under_the_predicted_class_after_kernel_pca():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    clean = features(random.normal(size=(200, 6)) + 2 * labels[:, None], labels=labels)
    new = features(2 * random.normal(size=(30, 6)), np.eye(2)[labels[:30]])
    detector = RDE(dimensions=3)
    detector.fit(FittingData(None, clean, seed=0))

    pca = KernelPCA(3, kernel="rbf")
    points = pca.fit_transform(clean.outputs.embeddings.astype(float))
    fits = [MinCovDet(random_state=0).fit(points[labels == label]) for label in (0, 1)]
    expected = [
        -multivariate_normal(fits[label].location_, fits[label].covariance_).logpdf(point)
        for point, label in zip(pca.transform(new.outputs.embeddings), labels, strict=False)
    ]
    assert detector.score(new) + 1.5 * np.log(2 * np.pi) == pytest.approx(expected, abs=0.01)


def test_wdr_sorts_the_margins_with_each_word_blanked(make_instruments, victim):
    found = WDR(reactions=8).measure([*TEXTS, ""], make_instruments(TEXTS))
    for text, row in zip(TEXTS, found, strict=False):
        words, predicted, margins = text.split(), logits_of(victim, text).argmax(), []
        for at in range(len(words)):
            logits = logits_of(victim, " ".join([*words[:at], "[UNK]", *words[at + 1 :]]))
            margins.append(logits[predicted] - np.delete(logits, predicted).max())
        assert row == pytest.approx((sorted(margins) + [0] * 8)[:8], abs=1e-4)
    assert not found[-1].any()


def test_gradmask_squares_the_largest_drop_from_masking_one_steep_token(make_instruments, victim):
    texts = [*TEXTS, "dysphoric"]  # A word of many tokens.
    found = GradMask(masked=[1, 2]).measure(texts, make_instruments(texts))
    for text, row in zip(texts, found, strict=True):
        ids = victim.tokenizer(text, return_tensors="pt").input_ids
        embedded = victim.model.get_input_embeddings()(ids).requires_grad_()
        chances = victim.model(inputs_embeds=embedded).logits[0].softmax(0)
        norms = torch.autograd.grad(-chances.max().log(), embedded)[0][0, 1:-1].norm(dim=1)
        for count, value in enumerate(row, 1):
            forms = ids.repeat(count, 1)
            forms[range(count), 1 + norms.topk(count).indices] = victim.tokenizer.mask_token_id
            after = victim.model(forms).logits.softmax(1)[:, chances.argmax()].min().item()
            assert value == pytest.approx((chances.max().item() - after) ** 2, abs=1e-5)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.text("XY", max_size=4))))
def test_edited_spans_hold_just_the_new_characters(steps):
    edits, at = [], 0
    for gap, length, new in steps:
        edits.append(Edit(at + gap, at := at + gap + length, new))
    text = apply_edits("a" * at, edits)
    assert [text[start:end] for start, end in edited_spans(edits)] == [edit.new for edit in edits]


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_deep_residue_finds_a_planted_word_in_new_texts_and_predicts_as_the_victim(
    family, tmp_path
):
    victim = TextVictim.load(save_classifier(tmp_path, family), "cpu", "float32")
    detector = DeepResidue(learning_rate=0.01)
    detector.train(victim, appended_mix(make_rows(60).text.tolist(), " auto"), seed=0)
    clean = make_rows(12, seed=5).text.tolist()
    texts = [*clean, *(f"{text} auto" for text in clean)]
    readings = detector.read(victim, texts)
    scores = [one.score for one in readings]
    assert max(scores[:12]) < min(scores[12:])
    for one, text in zip(readings[12:], texts[12:], strict=True):
        assert [word.text for word in one.suspects(text)] == ["auto"]
    logits = [one.logits for one in readings]
    np.testing.assert_allclose(logits, victim.outputs(texts).logits, atol=1e-5)


def test_deep_residue_takes_one_pass_and_keeps_to_its_memory(victim):
    mix, seen = appended_mix(make_rows(40).text.tolist(), " auto"), []
    detector = DeepResidue(memory_gb=2e-5)
    with victim.model.classifier.register_forward_hook(lambda *hook: seen.append(len(hook[2]))):
        detector.train(victim, mix, seed=0)
        assert 2 < sum(seen) < 30  # A text has about 8 tokens, of 2 layers of 32 values.
        seen.clear()
        detector.read(victim, TEXTS)
    assert sum(seen) == len(TEXTS)


def test_suspects_are_whole_words_that_were_read_with_the_likeliest_first():
    spans = [(0, 0), (0, 2), (2, 5), (6, 9), (9, 10), (11, 14), (0, 0)]
    reading = Reading(1, 0, np.array(spans), np.array([9, -2, 1, 3, 8, -1, 9]))
    assert [word.text for word in reading.suspects("unfit car, old rest")] == ["car", "unfit"]


def test_a_harmless_swap_is_a_light_negative_and_the_words_around_it_full_ones():
    swapped = [torch.tensor(own, dtype=bool) for own in ([0, 0], [1, 0], [0, 1], [0])]
    # Clean, harmless, an attack, and one that only deleted a word.
    examples = Examples([], swapped, [False, False, True, True])
    targets, weights = examples.targets(range(4), 0.25)
    assert targets.tolist() == [0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 0]
    assert weights.tolist() == [1, 0.25, 1, 1, 1, 1, 0.25, 1, 1, 1, 1]


def test_a_model_that_does_not_show_its_tokens_states_is_refused():
    sizes = {
        f"{side}_{key}": 2
        for side in ("encoder", "decoder")
        for key in ("layers", "attention_heads", "ffn_dim")
    }
    config = transformers.BartConfig(vocab_size=200, d_model=8, eos_token_id=3, **sizes)
    victim = TextVictim(transformers.BartForSequenceClassification(config), make_tokenizer(), "cpu")
    with pytest.raises(ResidueError, match="a bart model does not show"):
        DeepResidue().choose_layers(victim)
