"""Both concatenations against naive loops, and the random control."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from tiny import make_rows

from residue.attacks.base import Example, Tools
from residue.attacks.concatenation import Concatenation
from residue.attacks.random_synonyms import RandomSynonyms
from residue.attacks.search.appending import append
from residue.attacks.search.runner import run_attack
from residue.attacks.universal_concatenation import UniversalConcatenation

EXAMPLES = [Example(str(row.Index), row.text, row.label) for row in make_rows(6).itertuples()]


@cache
def cross_entropy(victim, text, label):
    logits = victim.model(**victim.tokenizer(text, return_tensors="pt")).logits
    return torch.nn.functional.cross_entropy(logits.double(), torch.tensor([label])).item()


def greedy_phrase(victim, examples, words, length):
    phrase = ""
    for _ in range(length):
        options = [f"{phrase} {word}" for word in words]
        losses = [
            sum(cross_entropy(victim, one.text + option, one.label) for one in examples)
            for option in options
        ]
        phrase = options[np.argmax(losses)]
    return phrase


def attacked(attack, victim, wordnet, examples=EXAMPLES, flags=None):
    tools = Tools(victim, wordnet)
    tools = replace(tools, learned=attack.learn(EXAMPLES, tools, flags))
    return run_attack(attack, examples, tools, flags)


def test_the_vocabulary_is_the_commonest_editable_words(victim, wordnet):
    texts = ["big auto Car car 7 7 7 @us @us @us 电影 电影 电影", "car meal big it's it's it's"]
    examples = [Example(text, text, 0) for text in texts]
    words = Concatenation(vocabulary=3).common_words(examples, Tools(victim, wordnet))
    assert words == ["car", "big", "auto"]


def test_concatenation_matches_a_naive_loop(victim, wordnet):
    attack = Concatenation(budgets=[1, 2], vocabulary=12, shortlist=None)
    words = attack.common_words(EXAMPLES, Tools(victim, wordnet))
    expected = [
        one.text + greedy_phrase(victim, [one], words, length)
        for one in EXAMPLES
        for length in (1, 2)
    ]
    assert attacked(attack, victim, wordnet).text.tolist() == expected


def test_the_universal_phrase_matches_a_naive_loop_on_the_first_texts(victim, wordnet):
    attack = UniversalConcatenation(budgets=[2], vocabulary=12, shortlist=None, texts=4)
    words = attack.common_words(EXAMPLES, Tools(victim, wordnet))
    phrase = greedy_phrase(victim, EXAMPLES[:4], words, 2)
    assert attacked(attack, victim, wordnet).text.tolist() == [
        one.text + phrase for one in EXAMPLES
    ]


def strongest_on_four_texts(victim, words, label, count):
    """Those whose mean shift of the logits gives the highest cross-entropy."""
    texts = [f"{one.text} {word}" for word in words for one in EXAMPLES[:4]]
    means = victim.outputs(texts).logits.reshape(len(words), 4, -1).mean(1, dtype=float)
    losses = -torch.tensor(means - means.mean(0)).log_softmax(1)[:, label]
    return [words[at] for at in losses.argsort()[-count:]]


def test_a_shortlist_holds_the_words_that_moved_the_first_texts_most(victim, wordnet):
    attack = Concatenation(budgets=[2], shortlist=3)
    words = attack.common_words(EXAMPLES, Tools(victim, wordnet))
    for one, record in zip(EXAMPLES, attacked(attack, victim, wordnet).itertuples(), strict=True):
        best = strongest_on_four_texts(victim, words, one.label, 3)
        assert record.text == one.text + greedy_phrase(victim, [one], best, 2)
        assert record.queries == 2 * 3


def test_the_universal_phrase_comes_from_the_shortlist_of_its_texts(victim, wordnet):
    attack = UniversalConcatenation(budgets=[2], shortlist=2, texts=1)
    words = attack.common_words(EXAMPLES, Tools(victim, wordnet))
    best = strongest_on_four_texts(victim, words, EXAMPLES[0].label, 2)
    phrase = attack.learn(EXAMPLES, Tools(victim, wordnet))["phrase"]
    assert phrase == greedy_phrase(victim, EXAMPLES[:1], best, 2).split()


@pytest.mark.parametrize("kind", [Concatenation, UniversalConcatenation])
def test_only_words_that_the_victim_would_read_are_appended(kind, victim, wordnet):
    nearly_full = Example("a", " ".join(["car"] * 60), 0)  # 62 tokens fit.
    records = attacked(kind(budgets=[3]), victim, wordnet, [nearly_full])
    assert len(records.edits[0]) == 2


@pytest.mark.parametrize("kind", [Concatenation, UniversalConcatenation])
def test_texts_with_no_room_teach_nothing(kind, victim, wordnet):
    attack, tools = kind(budgets=[2], shortlist=3), Tools(victim, wordnet)
    full = [Example(str(number), "the " * 70, 0) for number in range(4)]
    assert attack.learn([*full, *EXAMPLES], tools) == attack.learn(EXAMPLES, tools)


@pytest.mark.parametrize(("flagged", "length"), [(2, 1), (3, 0)])
def test_a_universal_word_is_rejected_when_half_of_the_texts_are_flagged(
    flagged, length, victim, wordnet
):
    def flags(outputs):
        return np.arange(len(outputs)) < flagged

    learned = UniversalConcatenation(budgets=[1]).learn(EXAMPLES, Tools(victim, wordnet), flags)
    assert len(learned["phrase"]) == length


@pytest.mark.parametrize(
    ("kind", "settings"), [(Concatenation, {}), (UniversalConcatenation, {"texts": 1})]
)
def test_a_flagged_shortlist_gives_way_to_weaker_words(kind, settings, victim, wordnet):
    attack, one = kind(budgets=[1], shortlist=2, **settings), EXAMPLES[0]
    words = attack.common_words(EXAMPLES, Tools(victim, wordnet))
    weakest = strongest_on_four_texts(victim, words, one.label, len(words))[0]
    passing = victim.search([f"{example.text} {weakest}" for example in EXAMPLES]).embeddings

    def flags(outputs):
        return np.abs(outputs.embeddings[:, None] - passing).max(2).min(1) > 1e-5

    assert attacked(attack, victim, wordnet, [one], flags).text[0] == f"{one.text} {weakest}"


def test_random_synonyms_are_synonyms_that_the_seed_and_the_id_decide(victim, wordnet):
    attack, text = RandomSynonyms(budgets=[2]), "the old film made me sad and the big house"
    examples = [Example(str(number), text, 0) for number in range(40)]
    first, again, other = (
        run_attack(attack, examples, Tools(victim, wordnet, seed)) for seed in (0, 0, 1)
    )
    assert first.text.tolist() == again.text.tolist() != other.text.tolist()
    edits = [edit for own in first.edits for edit in own]
    assert len(edits) == 80
    assert all(edit["new"] in wordnet.synonyms(text[edit["start"] : edit["end"]]) for edit in edits)
    assert len({edit["start"] for edit in edits}) == sum(
        map(bool, map(wordnet.synonyms, text.split()))
    )
    assert first.queries.sum() == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Um yes. I paid 3.5 yen! Why? So", "Um yes. a b I paid 3.5 yen! a b Why? a b So a b"),
        ("Well... no.", "Well... a b no. a b"),
        ("Yes.\nNo. ", "Yes. a b\nNo. a b"),
        ("", "a b"),
    ],
)
def test_a_repeated_phrase_follows_each_sentence_once(text, expected, victim, wordnet):
    attack = UniversalConcatenation(budgets=[2], after="sentences")
    tools = Tools(victim, wordnet, learned={"phrase": ["a", "b", "c"]})
    assert run_attack(attack, [Example("a", text, 0)], tools).text[0] == expected


@pytest.mark.parametrize("search", ["exact", "screened"])
def test_a_repeated_phrase_matches_a_naive_loop(search, victim, wordnet):
    parts = [[one.text[:20].strip() + "." for one in EXAMPLES[at : at + 3]] for at in range(3)]
    examples = [Example(str(at), " ".join(own), 0) for at, own in enumerate(parts)]
    attack = UniversalConcatenation(budgets=[2], vocabulary=12, shortlist=None, after="sentences")
    tools, phrase = Tools(victim, wordnet, search=search), []

    def loss(word):
        texts = [" ".join(" ".join([one, *phrase, word]) for one in own) for own in parts]
        return sum(cross_entropy(victim, text, 0) for text in texts)

    for _ in range(2):
        phrase.append(max(attack.common_words(examples, tools), key=loss))
    assert attack.learn(examples, tools)["phrase"] == phrase


def test_a_full_text_takes_the_whole_repeated_phrase(victim, wordnet):
    attack = UniversalConcatenation(budgets=[2], after="sentences")
    tools = Tools(victim, wordnet, learned={"phrase": ["a", "b"]})
    records = run_attack(attack, [Example("a", "car. " * 40, 0)], tools)
    assert records.text[0].startswith("car. a b " * 15)


def test_a_phrase_longer_than_the_budget_is_refused(victim, wordnet, monkeypatch):
    monkeypatch.setattr(UniversalConcatenation, "insert", lambda _, text, __: append(text, "abc"))
    tools = Tools(victim, wordnet, learned={"phrase": ["a"]})
    with pytest.raises(ValueError, match="exceed the budget"):
        run_attack(UniversalConcatenation(budgets=[2]), EXAMPLES, tools)
