from functools import cache

import numpy as np
import pytest
import torch
from tiny import AWKWARD_TEXTS, make_rows
from tiny_recipes import save_stubborn

from residue.attacks.base import Exactly, Example, Reply, Tools
from residue.attacks.neighbours import Neighbours
from residue.attacks.pwws import PWWS
from residue.attacks.search.draft import Draft
from residue.attacks.search.runner import SEARCHES_AT_ONCE, run_attack
from residue.text.words import FUNCTION_WORDS
from residue.victims.text.victim import TextVictim

BUDGETS = [1, 2, 6]


def as_predicted(victim, texts):
    """Labelled by the victim itself, so that there is something to flip."""
    labels = victim.outputs(texts).predictions
    return [Example(str(at), text, int(labels[at])) for at, text in enumerate(texts)]


@cache
def plain_probabilities(victim, text):
    return victim.model(**victim.tokenizer(text, return_tensors="pt")).logits.double().softmax(1)[0]


def naive_pwws(victim, wordnet, example, budget, banned=""):
    """Score every synonym of every word before the first edit. Return the text and the calls."""
    calls = []

    def probabilities(words):
        calls.append(words)
        return plain_probabilities(victim, " ".join(words))

    def score(words):
        return 1 - probabilities(words)[example.label].item()

    def swapped(words, at):
        names = [name.lower() for name in wordnet.one_word_lemmas(words[at])]
        options = [[*words[:at], name, *words[at + 1 :]] for name in names]
        return [option for option in options if not banned or banned not in " ".join(option)]

    words = example.text.split()
    places = [at for at, word in enumerate(words) if word not in FUNCTION_WORDS]
    blanks = [score([*words[:at], "[UNK]", *words[at + 1 :]]) for at in places]
    gains = [max(map(score, swapped(words, at)), default=0) for at in places]
    ranks = torch.tensor(blanks).softmax(0).numpy() * gains
    for at in np.array(places)[np.argsort(-ranks, kind="stable")]:
        words = max([words, *swapped(words, at)], key=score)
        edits = sum(new != old for new, old in zip(words, example.text.split(), strict=True))
        if edits == budget or probabilities(words).argmax() != example.label:
            break
    return " ".join(words), len(calls)


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    return TextVictim.load(save_stubborn(tmp_path_factory.mktemp("stubborn")), "cpu", "float32")


@pytest.fixture(scope="module")
def examples(victim):
    return as_predicted(victim, make_rows(10).text[4:].tolist())


def test_one_lazy_run_matches_a_naive_loop_at_every_budget(victim, wordnet, examples):
    records = run_attack(PWWS(budgets=BUDGETS), examples, Tools(victim, wordnet))
    naive = [naive_pwws(victim, wordnet, one, budget) for one in examples for budget in BUDGETS]
    assert records.text.tolist() == [text for text, _ in naive]
    assert records.edits.map(len).max() > 1
    assert records.queries.sum() < sum(calls for _, calls in naive)


def test_flagged_candidates_count_neither_in_the_ranking_nor_in_the_steps(victim, wordnet):
    examples = as_predicted(victim, [text for text in make_rows(20).text if "c" not in text])
    asked = []

    class Watched:
        """Lets the detector see the texts behind the outputs."""

        def __getattr__(self, name):
            return getattr(victim, name)

        def search(self, texts):
            asked[:] = texts
            return victim.search(texts)

    def flags(_):
        return np.array(["c" in text for text in asked], bool)

    attack = PWWS(budgets=[3])
    texts = run_attack(attack, examples, Tools(Watched(), wordnet), flags).text.tolist()
    assert len(examples) >= 3
    assert texts == [naive_pwws(victim, wordnet, one, 3, banned="c")[0] for one in examples]
    assert texts != run_attack(attack, examples, Tools(victim, wordnet)).text.tolist()


def test_a_text_that_is_already_misclassified_costs_one_query(victim, wordnet, examples):
    wrong = Example("a", examples[0].text, (examples[0].label + 1) % 3)
    records = run_attack(PWWS(budgets=[6]), [wrong], Tools(victim, wordnet))
    assert (records.changed.item(), records.queries.item()) == (False, 1)


def test_stop_words_are_left_alone_in_any_case(victim, wordnet):
    examples = as_predicted(victim, ["Big HOUSE", "small car"])
    attack = PWWS(budgets=[2], stop_words=["big", "House"])
    assert run_attack(attack, examples, Tools(victim, wordnet)).changed.tolist() == [False, True]


def test_words_past_the_truncation_limit_are_never_tried(victim, wordnet):
    examples = as_predicted(victim, ["the " * 62 + "big house", *AWKWARD_TEXTS.values()])
    records = run_attack(PWWS(budgets=[2]), examples, Tools(victim, wordnet))
    assert records.queries[0] == 1
    assert len(records) == len(examples)


def test_lemmas_keep_digits_and_hyphens_but_not_phrases(wordnet):
    assert {"12", "XII", "dozen"} <= set(wordnet.one_word_lemmas("twelve"))
    assert "well-chosen" in wordnet.one_word_lemmas("happy")
    assert not {"U.S.", "United_States", "America"} & set(wordnet.one_word_lemmas("America"))


@pytest.mark.parametrize("kind", [PWWS, Neighbours])
def test_a_flip_that_float32_does_not_confirm_does_not_end_the_search(
    kind, victim, wordnet, examples
):
    label = int(examples[0].label)
    own = [one for one in examples if one.label == label]

    class Hasty:
        """Its search sees a flip too early."""

        def __init__(self, precision):
            self.search_precision = precision

        def __getattr__(self, name):
            return getattr(victim, name)

        def search(self, texts):
            outputs = victim.search(texts)
            outputs.logits[:, label] -= 1.9
            return outputs

    def fooled(precision):
        records = run_attack(kind(budgets=[6]), own, Tools(Hasty(precision), wordnet))
        return set(records.id[victim.outputs(records.text.tolist()).predictions != label])

    assert fooled("int8") > fooled("float32")


def test_a_flip_that_float32_refutes_leaves_the_true_loss_to_beat(victim, wordnet):
    tools = Tools(victim.at_precision("bfloat16"), wordnet)
    draft = Draft(Example("a", "big house", 0), [], lambda _: (), tools)

    def reply(lead):
        return Reply(np.array([[0, lead, -9]]), np.array([lead]), np.array([True]))

    asking = draft.is_fooled()
    next(asking)
    assert isinstance(asking.send(reply(0.1)), Exactly)
    with pytest.raises(StopIteration, match="False"):
        asking.send(reply(-0.5))
    with pytest.raises(StopIteration) as end:
        next(draft.loss())
    assert end.value.value == -0.5


def test_the_number_of_searches_at_once_changes_nothing(victim, wordnet, examples, monkeypatch):
    together = run_attack(PWWS(budgets=BUDGETS), examples, Tools(victim, wordnet))
    monkeypatch.setitem(SEARCHES_AT_ONCE, "cpu", 2)
    assert run_attack(PWWS(budgets=BUDGETS), examples, Tools(victim, wordnet)).equals(together)
