"""The batched engine against Hugging Face's own forward pass, one text at a time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, BrokenBarrierError

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny import AWKWARD_TEXTS, CLASSES, make_rows, make_tokenizer, save_classifier

from residue.core.errors import ResidueError
from residue.victims.batching import batch_by_length, runs
from residue.victims.head import Head
from residue.victims.outputs import Outputs
from residue.victims.text.architectures import known_anatomy
from residue.victims.text.dropout import dropping
from residue.victims.text.precision import quickest
from residue.victims.text.victim import TextVictim
from residue.victims.training.settings import TrainingSettings
from residue.victims.training.text import fine_tune

FAMILIES = ["bert", "distilbert", "electra", "roberta"]
TEXTS = [*make_rows(10).text, *AWKWARD_TEXTS.values()]


@pytest.fixture(scope="module", params=FAMILIES)
def folder(request, tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp(request.param), request.param)


def one_by_one(victim, texts):
    """Embeddings and logits."""
    tokens = (victim.tokenizer(text, truncation=True, return_tensors="pt") for text in texts)
    results = [victim.model(**one, output_hidden_states=True) for one in tokens]
    embeddings = torch.cat([result.hidden_states[-1][:, 0] for result in results])
    return embeddings.numpy(), torch.cat([result.logits for result in results]).numpy()


@pytest.mark.parametrize("path", ["outputs", "search"])
def test_batches_match_single_texts(folder, path):
    victim = TextVictim.load(folder, "cpu", "float32")
    embeddings, logits = one_by_one(victim, TEXTS)
    found = getattr(victim, path)(TEXTS)
    np.testing.assert_allclose(found.embeddings, embeddings, atol=2e-4)
    np.testing.assert_allclose(found.logits, logits, atol=2e-4)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_reduced_precision_touches_only_the_search(folder, precision):
    if precision == "int8" and not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("int8 needs AVX2")
    victim = TextVictim.load(folder, "cpu", precision)
    _, logits = one_by_one(victim, TEXTS)
    np.testing.assert_allclose(victim.outputs(TEXTS).logits, logits, atol=2e-4)
    error = np.abs(victim.search(TEXTS).logits - logits).mean()
    assert 1e-4 < error < 0.15 * np.abs(logits).mean()
    with torch.autocast("cpu"):  # As a guard's caller may have it.
        assert np.abs(victim.search(TEXTS).logits - logits).mean() < 0.15 * np.abs(logits).mean()


@pytest.mark.parametrize(
    ("bfloat16", "vnni", "short_tokens", "chosen", "instead"),
    [
        (False, False, 2, "int8", "float32"),
        (True, True, 64, "int8", "bfloat16"),
        (True, True, 2, "bfloat16", "bfloat16"),
        (True, False, 64, "bfloat16", "bfloat16"),
    ],
)
def test_the_quickest_precision_is_chosen_unless_it_distorts_the_model(
    tmp_path, monkeypatch, bfloat16, vnni, short_tokens, chosen, instead
):
    victim = TextVictim.load(save_classifier(tmp_path, "bert", spread=0.1), "cpu", "float32")
    if not victim.has_int8:
        pytest.skip("int8 needs AVX2")
    monkeypatch.setattr("residue.victims.text.precision.has_bfloat16", lambda _: bfloat16)
    monkeypatch.setattr("residue.victims.text.precision.has_vnni", lambda: vnni)
    monkeypatch.setattr("residue.victims.text.precision.SHORT_TOKENS", short_tokens)
    assert quickest(victim, TEXTS).search_precision == chosen
    assert quickest(victim, []) is victim

    # One huge activation that nothing reads: it changes no logit, but takes all of int8's range.
    for layer in victim.anatomy.layers:
        layer.expand.bias[0], layer.contract.weight[:, 0] = 1e5, 0
    victim = TextVictim(victim.model, victim.tokenizer, "cpu", "float32")
    assert quickest(victim, TEXTS).search_precision == instead


def test_int8_is_not_chosen_for_an_unknown_family(tmp_path):
    victim = TextVictim.load(save_classifier(tmp_path, "gpt2"), "cpu", "float32")
    assert quickest(victim, TEXTS).search_precision != "int8"


def test_the_saved_head_turns_embeddings_into_the_logits(folder, tmp_path):
    victim = TextVictim.load(folder, "cpu")
    Head.of(known_anatomy(victim.model)).save(tmp_path / "head")
    embeddings, logits = one_by_one(victim, TEXTS)
    np.testing.assert_allclose(Head.load(tmp_path / "head")(embeddings), logits, atol=1e-4)


def test_an_unknown_family_can_be_attacked_but_not_studied(tmp_path):
    victim = TextVictim.load(save_classifier(tmp_path, "gpt2"), "cpu", "float32")
    np.testing.assert_allclose(victim.search(TEXTS).logits, one_by_one(victim, TEXTS)[1], atol=2e-4)
    with pytest.raises(ResidueError, match="where a gpt2 model keeps its sentence embedding"):
        known_anatomy(victim.model)


def test_the_loss_orders_like_cross_entropy_and_never_saturates():
    logits = np.array([[2.0, 0, 1], [60, 0, 0], [70, 0, 0]], np.float32)
    loss = Outputs(np.empty((3, 0)), logits).loss(0)
    cross_entropy = torch.nn.functional.cross_entropy(torch.tensor(logits[0]), torch.tensor(0))
    assert np.logaddexp(0, loss[0]) == pytest.approx(cross_entropy.item())
    assert loss[1] > loss[2]


def test_dropout_depends_on_its_key_and_not_on_the_batch(folder):
    victim = TextVictim.load(folder, "cpu")
    plain = victim.outputs(TEXTS).logits
    with dropping(victim.model, 0):
        together = victim.outputs(TEXTS).logits
        alone = np.concatenate([victim.outputs([text]).logits for text in TEXTS])
    with dropping(victim.model, 1):
        other = victim.outputs(TEXTS).logits
    np.testing.assert_allclose(together, alone, atol=5e-4)
    assert min(np.abs(together - plain).mean(), np.abs(together - other).mean()) > 0.01
    np.testing.assert_array_equal(victim.outputs(TEXTS).logits, plain)


def test_dropout_drops_at_the_layers_rate_and_keeps_the_mean():
    model = torch.nn.Sequential(torch.nn.Dropout(0.2)).eval()
    with dropping(model, 0):
        values = model(torch.ones(1, 100, 100))
    assert values.unique().tolist() == [0, 1.25]
    assert (values == 0).float().mean().item() == pytest.approx(0.2, abs=0.02)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 80)), st.integers(1, 200), st.floats(0, 1))
def test_batches_hold_every_text_once_and_keep_to_their_limits(lengths, limit, padding):
    batches = list(batch_by_length(lengths, limit, padding))
    assert sorted(row for rows in batches for row in rows) == list(range(len(lengths)))
    for rows in batches:
        sizes = [lengths[row] for row in rows]
        padded = len(rows) * max(sizes)
        assert len(rows) == 1 or padded <= limit
        assert padded - sum(sizes) <= padding * padded


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 9).map(lambda size: "a" * size)), st.integers(1, 5), st.integers(1, 20)
)
def test_runs_keep_the_order_and_end_as_soon_as_they_are_full(texts, most, full):
    found = list(runs(iter(texts), most, full))
    assert [text for run in found for text in run] == texts
    assert all(0 < len(run) <= most and len("".join(run[:-1])) < full for run in found)
    assert all(len(run) == most or len("".join(run)) >= full for run in found[:-1])


def test_a_threads_hooks_never_see_another_threads_batch(victim):
    texts, inside = ["sad film", "happy car"], Barrier(2)
    alone = [victim.outputs([text]).embeddings for text in texts]

    def meet(*_):
        with suppress(BrokenBarrierError):  # If they take turns, the other never comes.
            inside.wait(0.2)

    with victim.model.register_forward_pre_hook(meet), ThreadPoolExecutor(2) as pool:
        found = list(pool.map(lambda text: victim.outputs([text]).embeddings, texts))
    np.testing.assert_array_equal(found, alone)


def test_long_texts_are_tokenised_a_few_at_a_time_to_the_same_results(victim, monkeypatch):
    def results():
        seen = []
        victim.map_tokens(
            TEXTS, lambda batch: seen.extend(zip(batch.rows, batch.spans, strict=True))
        )
        return victim.outputs(TEXTS).logits, sorted(seen), victim.count_tokens(TEXTS).tolist()

    expected, sizes, call = results(), [], type(victim.tokenizer).__call__

    def watched(tokenizer, texts, **options):
        sizes.append(len("".join(texts[:-1])))
        return call(tokenizer, texts, **options)

    monkeypatch.setattr(type(victim.tokenizer), "__call__", watched)
    monkeypatch.setattr("residue.victims.text.tokens.CHARACTERS_TOKENISED_TOGETHER", 100)
    monkeypatch.setattr("residue.victims.text.victim.TOKENS_SORTED_TOGETHER", 50)
    logits, *rest = results()
    np.testing.assert_allclose(logits, expected[0], atol=2e-4)
    assert rest == list(expected[1:])
    assert 0 < max(sizes) < 100


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_learns_the_task(tmp_path, family):
    train, test = make_rows(240), make_rows(30, seed=1)
    fine_tune(
        save_classifier(tmp_path / "pretrained", family, ["a", "b"], spread=0.05),
        train.text,
        list(train.label),
        classes=CLASSES,
        max_tokens=32,
        settings=TrainingSettings(learning_rate=3e-3, batch_size=16, epochs=10),
        seed=0,
        device=torch.device("cpu"),
        out=tmp_path / "victim",
    )
    victim = TextVictim.load(tmp_path / "victim", "cpu")
    assert (victim.outputs(list(test.text)).predictions == test.label).mean() > 0.9


@pytest.mark.parametrize(
    ("family", "sizes"),
    [("xlnet", {"d_model": 8, "d_inner": 8, "d_head": 4}), ("bloom", {"hidden_size": 8})],
)
@pytest.mark.parametrize(("stated", "limit"), [(64, 64), (int(1e30), 512)])
def test_a_model_with_no_limit_of_its_own_still_has_its_texts_cut(family, sizes, stated, limit):
    tokenizer = make_tokenizer(stated)
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), n_layer=1, n_head=2, pad_token_id=0, **sizes
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    victim = TextVictim(model, tokenizer, "cpu", "float32")
    assert victim.max_tokens == limit
    assert victim.outputs([AWKWARD_TEXTS["too long"]]).logits.shape == (1, 2)


def test_xlnets_gradients_belong_to_their_own_texts():
    config = transformers.XLNetConfig(
        vocab_size=200, d_model=8, n_layer=1, n_head=2, d_inner=8, pad_token_id=0
    )
    victim = TextVictim(
        transformers.XLNetForSequenceClassification(config), make_tokenizer(), "cpu", "float32"
    )
    texts = ["sad old film", "big happy car"]
    for text, together in zip(texts, victim.gradients(texts, [0, 0]), strict=True):
        assert together.norms == pytest.approx(victim.gradients([text], [0])[0].norms, rel=1e-3)
        assert len(together.norms) == 5
