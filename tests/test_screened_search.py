"""Screened searches against exact ones, with the real screen, a perfect one and a hopeless one."""

from dataclasses import replace

import numpy as np
import pytest
from tiny import make_rows, save_classifier

from residue.attacks.adaptive import Defence
from residue.attacks.base import Example, Guide, Tools
from residue.attacks.registry import ATTACKS
from residue.attacks.search import screened
from residue.attacks.search.runner import run_attack
from residue.text.edits import apply_edits
from residue.victims.text.screening import Screener
from residue.victims.text.victim import TextVictim

NAMES = [name for name in ATTACKS.entries if getattr(ATTACKS[name], "can_screen", False)]
# These edit few texts, by design. test_restricted_attacks.py and test_own_recipes.py have them.
NAMES = [name for name in NAMES if not ATTACKS[name].needs_grammar and name != "pwws_confident"]
DIRECTION = np.random.default_rng(0).normal(size=32)


def labelled(victim, texts):
    labels = victim.outputs(texts).predictions
    return [Example(str(row), *pair) for row, pair in enumerate(zip(texts, labels, strict=True))]


@pytest.fixture(scope="module")
def examples(victim):
    return labelled(victim, make_rows(20).text.tolist())


@pytest.fixture
def exact(victim, wordnet):
    return Tools(victim, wordnet, search="exact")


@pytest.fixture
def quick(exact):
    return replace(exact, search="screened")


def attack(name, examples, tools, flags=None, reshape=None, budgets=(1, 3)):
    own = ATTACKS[name](budgets=budgets)
    tools = replace(tools, learned=own.learn(examples, tools, flags))
    return run_attack(own, examples, tools, flags, reshape)


def stand_in(monkeypatch, victim, sign):
    """A screen that runs the victim, and with `sign` -1 says the opposite."""

    def outputs(one):
        return victim.outputs([one.text, *(apply_edits(one.text, [edit]) for edit in one.edits)])

    def losses(_, questions, along=()):
        pairs = ((one.label, outputs(one)) for one in questions)
        return [
            np.column_stack([sign * found.loss(label), *(found.embeddings @ one for one in along)])
            for label, found in pairs
        ]

    monkeypatch.setattr(Screener, "losses", losses)
    monkeypatch.setattr(Screener, "logits", lambda _, asked: [outputs(one).logits for one in asked])


@pytest.fixture
def perfect(monkeypatch, victim):
    stand_in(monkeypatch, victim, 1)
    monkeypatch.setattr(screened, "PASSES_A_SCREEN", -100)  # So no estimate is stale.
    monkeypatch.setattr(screened, "SHORTLIST_TOKENS", 0)


@pytest.mark.parametrize("name", NAMES)
def test_with_a_perfect_screen_an_attack_makes_its_own_edits_in_fewer_calls(
    name, examples, exact, quick, perfect
):
    expected, found = attack(name, examples, exact), attack(name, examples, quick)
    assert found.text.tolist() == expected.text.tolist()
    assert expected.changed.mean() > 0.8
    assert found.queries.sum() < expected.queries.sum() or not ATTACKS[name].adapts


@pytest.mark.parametrize("name", ["saliency", "pwws", "concatenation", "universal_concatenation"])
def test_and_so_it_does_when_it_avoids_a_linear_detector(name, examples, exact, quick, perfect):
    originals = exact.victim.outputs([one.text for one in examples])
    threshold = np.quantile(originals.embeddings @ DIRECTION + 2, 0.7)

    def flags(outputs):
        return outputs.embeddings @ DIRECTION + 2 >= threshold

    guided = replace(quick, guide=Guide(DIRECTION, 2, threshold))
    expected, found = attack(name, examples, exact, flags), attack(name, examples, guided, flags)
    assert found.text.tolist() == expected.text.tolist()
    assert found.text.tolist() != attack(name, examples, exact).text.tolist()
    assert found.queries.sum() < expected.queries.sum() or not ATTACKS[name].adapts


@pytest.mark.parametrize("is_linear", [True, False])
def test_an_adaptive_attack_is_screened_only_against_a_linear_detector(
    is_linear, examples, exact, quick, perfect
):
    linear = (DIRECTION, 2.0) if is_linear else None
    defence = Defence(lambda _, outputs: outputs.embeddings @ DIRECTION + 2, 3, 0, linear)
    expected, found = (
        attack("saliency", examples, defence.facing(tools, 1), reshape=defence.objective(1))
        for tools in (exact, quick)
    )
    assert found.text.tolist() == expected.text.tolist()
    assert (found.queries.sum() < expected.queries.sum()) == is_linear


def test_greedy_starts_with_the_best_of_all_swaps(examples, exact):
    synonyms = ATTACKS["pwws"]().candidates
    records = attack("greedy", examples, exact, budgets=[1])
    for one, words, text in zip(
        examples, exact.editable_words(examples), records.text, strict=True
    ):
        options = [
            one.text[: word.start] + new + one.text[word.end :]
            for word in words
            for new in synonyms(word, exact)
        ]
        assert text == options[exact.victim.outputs(options).loss(one.label).argmax()]


def test_a_search_that_misses_narrowly_starts_again_exactly(examples, exact, quick, monkeypatch):
    def fooled(tools):
        texts = attack("pwws", examples, tools, budgets=[50]).text.tolist()
        return exact.victim.outputs(texts).predictions != [one.label for one in examples]

    expected = fooled(exact)
    stand_in(monkeypatch, exact.victim, -1)
    monkeypatch.setattr(screened, "SHORTLIST_TOKENS", 0)
    monkeypatch.setattr(screened, "NARROW_MISS", -np.inf)
    assert expected.sum() > 10 and fooled(quick)[expected].all()
    # What a budget gives does not depend on the others.
    together = attack("pwws", examples, quick, budgets=[2, 50]).query("budget == 2")
    assert together.text.tolist() == attack("pwws", examples, quick, budgets=[2]).text.tolist()


@pytest.fixture(scope="module")
def resisting(classifier_folder, wordnet):
    """Against this victim, a flip takes several edits."""
    victim = TextVictim.load(classifier_folder, "cpu", "float32")
    victim.model.classifier.bias[0] += 1.5
    return Tools(victim, wordnet, search="screened")


def test_after_a_wide_miss_it_runs_every_swap_but_ranks_no_word_again(resisting, monkeypatch):
    victim, examples = resisting.victim, labelled(resisting.victim, make_rows(12).text.tolist())
    stand_in(monkeypatch, victim, -1)
    monkeypatch.setattr(screened, "SHORTLIST_TOKENS", 0)
    monkeypatch.setattr(screened, "PASSES_A_SCREEN", -100)

    def run(narrow_miss):
        monkeypatch.setattr(screened, "NARROW_MISS", narrow_miss)
        records = attack("pwws", examples, resisting, budgets=[50])
        return records, victim.outputs(records.text).loss([one.label for one in examples]) > 0

    (wide, fooled), (narrow, _) = run(np.inf), run(-np.inf)
    assert wide.queries.sum() < narrow.queries.sum()
    # With no second search, a screen that says the opposite fools fewer.
    monkeypatch.setattr("residue.attacks.search.word_swap.GEN_CLOSED", None)
    assert fooled.sum() > run(np.inf)[1].sum()


@pytest.mark.parametrize("name", ["pwws", "greedy", "concatenation"])
def test_queries_count_the_texts_that_the_victim_runs(name, examples, quick, monkeypatch):
    run, search = [], quick.victim.search
    monkeypatch.setattr(quick.victim, "search", lambda texts: run.extend(texts) or search(texts))
    assert attack(name, examples, quick, budgets=[50]).queries.sum() == len(run) > len(examples)


@pytest.fixture(scope="module")
def long(victim):
    texts = make_rows(40).text.tolist()
    return labelled(victim, [" and ".join(texts[at : at + 4]) for at in range(0, 40, 4)])


def test_only_a_long_text_far_from_its_flip_takes_swaps_unrun(long, exact, quick, monkeypatch):
    labels = np.array([one.label for one in long])

    def run(tokens_an_edit, settled_loss):
        monkeypatch.setattr(screened, "TOKENS_AN_EDIT", tokens_an_edit)
        monkeypatch.setattr(screened, "LONG_TOKENS", 2 * tokens_an_edit)
        monkeypatch.setattr(screened, "SETTLED_LOSS", settled_loss)
        return attack("saliency", long, quick, budgets=[6])

    assert (run(10, np.inf).queries > 6).all() and (run(40, -np.inf).queries > 6).all()
    stand_in(monkeypatch, exact.victim, 1)  # Random weights soon leave the screen's line.
    monkeypatch.setattr(screened, "PASSES_A_SCREEN", -100)
    unrun = run(15, -np.inf)
    assert (unrun.queries == 2).all()  # The gradient, and the original.
    before, after = (exact.victim.outputs(own) for own in ([one.text for one in long], unrun.text))
    assert (after.loss(labels) > before.loss(labels)).mean() >= 0.8


@pytest.mark.parametrize("name", ["saliency", "greedy"])
def test_small_gains_before_the_flip_go_unrun_and_do_as_much(name, long, resisting, monkeypatch):
    victim = resisting.victim
    sure = labelled(victim, [one.text for one in long])
    stand_in(monkeypatch, victim, 1)
    changed = {"TOKENS_AN_EDIT": 15, "LONG_TOKENS": 0, "PASSES_A_SCREEN": -100, "SETTLED_LOSS": 0.5}
    for key, value in changed.items():
        monkeypatch.setattr(screened, key, value)

    def run(small_gain):
        monkeypatch.setattr(screened, "SMALL_GAIN", small_gain)
        records = attack(name, sure, resisting, budgets=[12])
        return records, victim.outputs(records.text).loss([one.label for one in sure])

    (checked, loss), (trusting, trusted_loss) = run(-np.inf), run(np.inf)
    assert trusting.queries.sum() < checked.queries.sum()
    assert trusted_loss.mean() == pytest.approx(loss.mean(), abs=0.1)
    assert (trusted_loss > 0).any() or name == "saliency"
    assert trusting.edits.map(len).sum() <= 1.1 * checked.edits.map(len).sum()


def test_a_flip_by_a_swap_that_was_not_run_is_seen_at_the_next_screen(long, quick, monkeypatch):
    stand_in(monkeypatch, quick.victim, 1)
    changed = {"LONG_TOKENS": 0, "PASSES_A_SCREEN": -100, "SETTLED_LOSS": 0, "CAUTION": 0}
    for key, value in {**changed, "SMALL_GAIN": np.inf}.items():
        monkeypatch.setattr(screened, key, value)
    records = attack("greedy", long, quick, budgets=[20])
    assert (quick.victim.outputs(records.text).loss([one.label for one in long]) > 0).all()
    assert records.edits.map(len).max() <= 3


def test_an_all_or_nothing_budget_does_not_depend_on_the_others(resisting, monkeypatch):
    examples = labelled(resisting.victim, make_rows(12).text.tolist())
    stand_in(monkeypatch, resisting.victim, -1)
    monkeypatch.setattr(screened, "SHORTLIST_TOKENS", 0)
    monkeypatch.setattr(screened, "PASSES_A_SCREEN", -100)

    def run(budgets):
        own = ATTACKS["pwws_confident"](budgets=budgets, confidence=0.4)
        return run_attack(own, examples, resisting).query("budget == 1").text.tolist()

    assert run([1, 50]) == run([1])


def test_a_short_text_past_its_flip_costs_less_and_stays_fooled(examples, quick, monkeypatch):
    labels = np.array([one.label for one in examples]).repeat(4)

    def run(settled_loss):
        monkeypatch.setattr(screened, "SETTLED_LOSS", settled_loss)
        records = attack("saliency", examples, quick, budgets=[1, 2, 4, 8])
        return records.queries.sum(), quick.victim.outputs(records.text).predictions != labels

    monkeypatch.setattr(screened, "SHORTLIST_TOKENS", 0)
    (calls, fooled), (fewer, still) = run(np.inf), run(1)
    assert fewer < calls and fooled.any()
    np.testing.assert_array_equal(still, fooled)


@pytest.mark.parametrize("name", NAMES)
def test_any_other_model_takes_the_exact_search(name, examples, wordnet, tmp_path):
    victim = TextVictim.load(save_classifier(tmp_path, "gpt2"), "cpu", "float32")
    exact, quick = (Tools(victim, wordnet, search=search) for search in ("exact", "screened"))
    own = labelled(victim, [one.text for one in examples[:4]])
    assert ATTACKS[name]().search_kind(quick) == "exact"
    assert attack(name, own, quick).equals(found := attack(name, own, exact))
    assert found.changed.any()
