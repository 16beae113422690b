import numpy as np
import pytest
import torch
from tiny import make_rows

from residue.attacks.adaptive import Defence, evade
from residue.attacks.base import Example, Proposal, Reply, Tools
from residue.attacks.neighbours import Neighbours
from residue.attacks.pwws import PWWS
from residue.attacks.saliency import Saliency
from residue.attacks.search.runner import run_attack
from residue.victims.outputs import Outputs
from residue.victims.text.vocabulary import Vocabulary

ATTACK = Saliency(budgets=[1, 2, 3])


@pytest.fixture(scope="module")
def examples(victim):
    texts = make_rows(30).text.tolist()
    labels = victim.outputs(texts).predictions
    return [Example(str(row), *pair) for row, pair in enumerate(zip(texts, labels, strict=True))]


def longest_word(texts, _=None):
    return np.array([max(map(len, text.split())) for text in texts], float)


def test_knowing_the_detector_gets_more_attacks_past_it(victim, wordnet, examples):
    tools = Tools(victim, wordnet)
    plain = run_attack(ATTACK, examples, tools)
    found = evade(ATTACK, examples, plain, tools, Defence(longest_word, 7, 6), [0.3, 3])

    def slips(texts, labels):
        return (victim.outputs(texts).predictions != labels) & (longest_word(texts) <= 7)

    labels = np.array([example.label for example in examples])
    assert found.plain.tolist() == slips(plain.query("budget == 3").text.tolist(), labels).tolist()
    passed = found.text.notna().to_numpy()
    assert slips(found.text[passed].tolist(), labels[passed]).all()
    assert found.plain.any() and passed[found.plain].all()
    assert (found.weight > 0).sum() >= 3


def test_nothing_passes_a_detector_that_flags_everything(victim, wordnet, examples):
    tools, some = Tools(victim, wordnet), examples[:5]
    defence = Defence(longest_word, 0, 0)
    found = evade(ATTACK, some, run_attack(ATTACK, some, tools), tools, defence, [1])
    assert len(found) == 5
    assert found.text.isna().all()


def test_the_objective_by_hand():
    reshape = Defence(lambda *_: np.array([5.0, 3.0]), threshold=5, typical=3).objective(2)
    found = reshape([], Outputs(np.empty(0), np.empty(0)), np.array([0.0, 50.0]))
    assert found == pytest.approx([-3 * np.log(2), -2 * np.log(1 + np.exp(-4))])


def test_neighbours_are_the_whole_words_of_highest_cosine(victim):
    table, ids = victim.model.get_input_embeddings().weight, victim.tokenizer.get_vocab()
    words = [word for word in ids if word.isalpha() and len(word) > 2 and word != "film"]
    words.sort(key=lambda word: -torch.cosine_similarity(table[ids[word]], table[ids["film"]], 0))
    assert Vocabulary(victim).nearest("Film", 5) == words[:5]


def test_the_neighbours_attack_stops_at_the_first_flip(victim, wordnet, examples):
    records = run_attack(Neighbours(budgets=[1, 4]), examples, Tools(victim, wordnet))
    one, four = (np.array(records.text[start::2]) for start in (0, 1))
    flipped = victim.outputs(list(one)).predictions != [example.label for example in examples]
    assert flipped.sum() >= 5
    assert (one == four)[flipped].all()
    assert (one != four)[~flipped].any()


@pytest.mark.parametrize(
    ("kind", "adapting", "tried"),
    [(Saliency, False, 2), (Saliency, True, 6), (Neighbours, True, 2), (PWWS, True, 8)],
)
def test_how_many_words_a_search_tries_when_none_helps(kind, adapting, tried, victim, wordnet):
    text = "old sad film big happy house quick car"
    [search] = kind(budgets=[2]).searches(
        [Example("0", text, 0)], Tools(victim, wordnet, adapting=adapting)
    )
    asked, reply = [], None
    with pytest.raises(StopIteration) as stopped:
        while True:
            texts = search.send(reply)
            asked += texts
            reply = Reply(
                np.zeros((len(texts), 3)), np.zeros(len(texts)), np.ones(len(texts), bool)
            )
    changed = {old for new in asked for old in set(text.split()) - set(new.split())}
    assert len(changed) == tried
    assert stopped.value.value == {2: Proposal((), len(asked) + (kind is not PWWS))}


@pytest.mark.parametrize("kind", [Saliency, PWWS, Neighbours])
def test_an_adapting_search_goes_on_past_a_flip(kind, victim, wordnet, examples):
    # To the search, this text is misclassified from the start.
    wrong = Example("0", examples[0].text, (examples[0].label + 1) % 3)

    def changes(texts, *_):
        return np.array([sum(map(str.__ne__, text.split(), wrong.text.split())) for text in texts])

    records = run_attack(kind(budgets=[2]), [wrong], Tools(victim, wordnet), reshape=changes)
    assert len(records.edits[0]) == 2
