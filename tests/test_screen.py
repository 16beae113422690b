"""The screen's estimates against Hugging Face's own model, where they are exact."""

import numpy as np
import pytest
import torch
import transformers
from scipy.stats import spearmanr
from tiny import AWKWARD_TEXTS, NOUNS, make_rows, make_tokenizer, save_classifier

from residue.text.edits import Edit, Question, after_edits, apply_edits
from residue.text.words import all_words
from residue.victims.text.victim import TextVictim

FAMILIES = ["bert", "distilbert", "electra", "roberta", "xlm-roberta"]


def random_model(folder, family, layers):
    config = transformers.AutoConfig.from_pretrained(save_classifier(folder, family))
    config.num_hidden_layers = layers
    torch.manual_seed(0)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval()


def swaps(text, words):
    return [Edit(word.start, word.end, new) for word in all_words(text) for new in words]


def estimates(victim, text, label, edits):
    return victim.screener.losses([Question(text, label, edits)])[0][:, 0]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("old", "new"), [("friend", "teacher"), ("xq", "zj")])
def test_a_small_change_is_estimated_to_first_order_through_all_layers(tmp_path, family, old, new):
    model, tokenizer = random_model(tmp_path, family, 3), make_tokenizer()
    table = model.get_input_embeddings().weight.data
    before, after = (tokenizer(word, add_special_tokens=False).input_ids for word in (old, new))
    table[after] = table[before] + 0.003 * table[after]
    victim = TextVictim(model, tokenizer, "cpu", "float32")
    text = f"the old {old} made me happy and the quiet house"
    edit = Edit(8, 8 + len(old), new)

    own, estimate = victim.screener.logits([Question(text, 1, [edit])])[0]
    exact = victim.outputs([text, apply_edits(text, [edit])]).logits
    assert own == pytest.approx(exact[0], abs=1e-4)
    assert abs(exact[1] - exact[0]).max() > 2e-4
    assert estimate - own == pytest.approx(exact[1] - exact[0], rel=0.05, abs=3e-5)


def test_in_one_layer_any_edit_changes_attention_exactly(tmp_path):
    """Without positions, so that longer, shorter, inserted and deleted words shift nothing."""
    model = random_model(tmp_path, "bert", 1)
    model.bert.embeddings.position_embeddings.weight.data.zero_()
    victim = TextVictim(model, make_tokenizer(), "cpu", "float32")
    text = "the zxq film made me sad"
    edits = [*swaps(text, ["big", "qv", "wxyz", ""]), Edit(4, 4, "old "), Edit(24, 24, " car")]

    def attention_and_logits(text):
        seen = []
        with model.bert.encoder.layer[0].attention.output.register_forward_pre_hook(
            lambda _, given: seen.append(given[0].requires_grad_())
        ):
            logits = model(**victim.tokenizer(text, return_tensors="pt")).logits
        return seen[0], logits[0]

    before, logits = attention_and_logits(text)
    leads = logits[:2] - logits[2]
    slopes = [torch.autograd.grad(lead, before, retain_graph=True)[0][0, 0] for lead in leads]
    changes = [attention_and_logits(apply_edits(text, [e]))[0][0, 0] - before[0, 0] for e in edits]
    gains = torch.stack(changes) @ torch.stack(slopes).T
    expected = (leads.logsumexp(0) + gains.amax(1)).detach()
    np.testing.assert_allclose(estimates(victim, text, 2, edits)[1:], expected, atol=2e-3)


def test_estimates_depend_neither_on_the_batch_nor_on_the_other_candidates(victim, monkeypatch):
    texts = [*make_rows(6).text, *AWKWARD_TEXTS.values()]
    questions = [Question(text, 1, swaps(text[:60], ["car", "zxq", ""])) for text in texts]
    together = victim.screener.losses(questions)
    monkeypatch.setattr("residue.victims.text.fast.screen.CANDIDATES", {"cpu": 2})
    for question, found in zip(questions, together, strict=True):
        backwards = estimates(victim, question.text, 1, question.edits[::-1])
        np.testing.assert_allclose(found[1:, 0], backwards[:0:-1], atol=2e-3, rtol=1e-3)


def test_logits_and_directions_are_estimated_as_the_loss_is(tmp_path):
    victim = TextVictim.load(save_classifier(tmp_path, classes=["no", "yes"]), "cpu", "float32")
    question = Question(text := "the old film made me sad", 0, swaps(text, NOUNS))
    direction = np.random.default_rng(0).normal(size=32)
    [logits] = victim.screener.logits([question])
    [found] = victim.screener.losses([question], [direction, -2 * direction])
    np.testing.assert_allclose(found[:, 0], logits[:, 1] - logits[:, 0], atol=1e-3)
    np.testing.assert_allclose(found[:, 2], -2 * found[:, 1], atol=1e-3)
    assert found[0, 1] == pytest.approx(victim.outputs([text]).embeddings[0] @ direction, abs=1e-3)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_at_every_precision_estimates_order_candidates_much_as_the_model_does(tmp_path, precision):
    folder = save_classifier(tmp_path, spread=0.1)
    if precision == "int8" and not TextVictim.load(folder, "cpu").has_int8:
        pytest.skip("int8 needs AVX2")
    victim = TextVictim.load(folder, "cpu", precision)
    edits = swaps(text := "the old film made me sad and the quiet house", [*NOUNS, "zxq"])
    exact = victim.outputs([apply_edits(text, [edit]) for edit in edits]).loss(1)
    assert spearmanr(estimates(victim, text, 1, edits)[1:], exact).statistic > 0.8


def test_an_edit_is_moved_past_those_before_it():
    text, made = "one two three", [Edit(0, 3, "first"), Edit(8, 13, "3"), Edit(13, 13, " four")]
    for edit in (Edit(4, 7, "2"), Edit(13, 13, " five")):
        moved = after_edits(edit, made)
        assert apply_edits(apply_edits(text, made), [moved]) == apply_edits(text, [*made, edit])
