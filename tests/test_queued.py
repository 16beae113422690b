"""The paths that only a GPU takes, run on the CPU."""

import numpy as np
import pytest
import torch
from tiny import AWKWARD_TEXTS, make_rows, make_tokenizer, save_classifier

from residue.attacks.base import Example, Tools
from residue.attacks.pwws import PWWS
from residue.attacks.saliency import Saliency
from residue.attacks.search import runner
from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.victims.batching import batch_by_length
from residue.victims.queued import Arriving, QueuedOutputs
from residue.victims.text.fast import screen
from residue.victims.text.victim import TextVictim

TEXTS = [*make_rows(10).text, *AWKWARD_TEXTS.values()]


@pytest.fixture
def waits(monkeypatch):
    """Plays a card whose results arrive only when they are waited for."""
    waited, wait = [], Arriving.wait
    monkeypatch.setattr(Arriving, "has_arrived", lambda _: False)
    monkeypatch.setattr(Arriving, "wait", lambda batch: waited.append(batch) or wait(batch))
    return waited


@pytest.mark.parametrize("family", ["bert", "distilbert", "electra", "roberta"])
@pytest.mark.parametrize("texts", [TEXTS, TEXTS[:1] * 2], ids=["ragged", "of one length"])
def test_the_padded_encoder_gives_the_models_embeddings(tmp_path, family, texts):
    victim = TextVictim.load(save_classifier(tmp_path, family), "cpu", "float32")
    found = victim._packed.padded(victim.tokenizer(texts, truncation=True).input_ids)
    np.testing.assert_allclose(found, victim.outputs(texts).embeddings, atol=2e-4)


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_searchs_tokens_do_not_depend_on_the_tokenizers_last_call(victim, side):
    tokenizer = make_tokenizer(8)
    tokenizer.truncation_side = side
    own = TextVictim(victim.model, tokenizer, "cpu", "float32")
    expected = own.outputs(TEXTS).logits
    tokenizer(TEXTS, padding=True, truncation=True, max_length=4)
    np.testing.assert_allclose(own.search(TEXTS).logits, expected, atol=2e-4)


def test_a_search_waits_for_nothing_until_it_is_read(victim, waits, monkeypatch):
    monkeypatch.setattr("residue.victims.text.victim.TOKENS_SORTED_TOGETHER", 20)
    outputs = victim.search(TEXTS)
    assert not waits
    logits = outputs.logits
    assert len(waits) > 1
    np.testing.assert_allclose(logits, victim.outputs(TEXTS).logits, atol=2e-4)


def test_queued_logits_that_are_not_finite_are_an_error():
    outputs = QueuedOutputs(2, 0, 1)
    outputs.add(np.array([1, 0]), torch.empty(2, 0), torch.tensor([[torch.nan], [1]]))
    with pytest.raises(ResidueError, match="not finite for 1 of 2"):
        outputs.loss(0)


def test_free_padding_joins_small_batches_only():
    assert list(batch_by_length([2, 9], 100, 0.1)) == [[0], [1]]
    assert list(batch_by_length([2, 9], 100, 0.1, free_padding=7)) == [[0, 1]]
    assert list(batch_by_length([2, 2, 9], 100, 0.1, free_padding=7)) == [[0, 1], [2]]


@pytest.mark.parametrize("search", ["exact", "screened"])
@pytest.mark.parametrize("kind", [PWWS, Saliency])
def test_two_teams_find_what_one_finds(victim, wordnet, waits, monkeypatch, kind, search):
    labels = victim.outputs(TEXTS).predictions
    examples = [Example(str(row), TEXTS[row], label) for row, label in enumerate(labels)]
    asked = kind(budgets=[1, 3]), examples, Tools(victim, wordnet, search=search)
    expected = runner.run_attack(*asked)
    monkeypatch.setitem(runner.TEAMS, "cpu", 2)
    monkeypatch.setitem(runner.SEARCHES_AT_ONCE, "cpu", 3)
    progress = Progress("texts", len(examples))
    assert runner.run_attack(*asked, progress=progress).equals(expected)
    assert progress.done == len(examples)


def test_one_teams_candidates_are_queued_before_the_others_are_read(victim, wordnet, monkeypatch):
    events, search, answer = [], victim.search, runner._answer
    monkeypatch.setattr(victim, "search", lambda texts: events.append("queue") or search(texts))
    monkeypatch.setattr(runner, "_answer", lambda *a, **k: events.append("read") or answer(*a, **k))
    monkeypatch.setitem(runner.TEAMS, "cpu", 2)
    monkeypatch.setitem(runner.SEARCHES_AT_ONCE, "cpu", 1)
    examples = [Example(name, "big happy car", 0) for name in "ab"]
    runner.run_attack(Saliency(budgets=[2]), examples, Tools(victim, wordnet, search="exact"))
    assert events[:6] == ["queue", "queue", "read", "queue", "read", "queue"]


@pytest.fixture
def valueless(classifier_folder, monkeypatch):
    """On PyTorch's meta device, reading a value back is an error, and so is a CPU's tensor."""
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    victim = TextVictim.load(classifier_folder, "cpu", "bfloat16")
    victim.model.to("meta")
    return victim


def test_the_padded_encoder_never_waits_for_a_value(valueless):
    assert valueless._packed.padded([[2, 7, 3], [2, 3]]).is_meta


def test_the_screen_never_waits_for_a_value(valueless, monkeypatch):
    queued = []
    monkeypatch.setattr(screen, "Arriving", queued.append)
    monkeypatch.setitem(screen.PAIRS, "meta", 100)
    monkeypatch.setitem(screen.CANDIDATES, "meta", 100)
    candidates = [screen.Candidate((8, 9), 1, 2), screen.Candidate((), 1, 2)]
    texts = [screen.Screened([2, 7, 3], 0, candidates), screen.Screened([2, 3], 1, [])]
    valueless.screener.screen.estimates(texts, lambda embeddings, _: embeddings[:, :4])
    assert [(one.is_meta, *one.shape) for one in queued] == [(True, 2, 3, 4)]
