"""What must hold for every attack on our engine, whatever the text."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from tiny import AWKWARD_TEXTS, make_rows, save_classifier

from residue.attacks.base import Example, Tools
from residue.attacks.records import RECORDS
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.extend import EngineAttack, Proposal, find_words, substitute
from residue.text.edits import Edit
from residue.victims.text.victim import TextVictim

NAMES = [name for name in ATTACKS.entries if ATTACKS[name].source == "engine"]
# These edit few texts, by design. test_restricted_attacks.py and test_own_recipes.py have them.
NAMES = [name for name in NAMES if not ATTACKS[name].needs_grammar and name != "pwws_confident"]
NAMES.remove("saliency_pieces")  # It edits parts of words: see test_ladder.py.
TEXTS = {**AWKWARD_TEXTS, **{f"plain {row}": text for row, text in enumerate(make_rows(9).text)}}
BUDGETS = [1, 3]


def prepared(name, victim, wordnet, flags=None, search="exact"):
    attack, tools = ATTACKS[name](budgets=BUDGETS), Tools(victim, wordnet, search=search)
    labels = victim.outputs(list(TEXTS.values())).predictions
    examples = [Example(*entry, label) for entry, label in zip(TEXTS.items(), labels, strict=True)]
    return attack, examples, replace(tools, learned=attack.learn(examples, tools, flags))


@pytest.fixture(scope="module", params=list(product(NAMES, ["exact", "screened"])), ids="-".join)
def run(request, victim, wordnet):
    name, search = request.param
    attack, examples, tools = prepared(name, victim, wordnet, search=search)
    return attack, examples, tools, run_attack(attack, examples, tools)


def test_each_input_and_budget_has_one_record_that_can_be_stored(run, tmp_path):
    *_, records = run
    RECORDS.write(tmp_path / "records", records)
    stored = RECORDS.read(tmp_path / "records")
    assert list(zip(stored.id, stored.budget, strict=True)) == [
        (i, n) for i in TEXTS for n in BUDGETS
    ]
    assert stored.changed.sum() > len(TEXTS) / 2


def test_edits_keep_to_the_budget_and_explain_the_text(run):
    assert run[-1].edits.map(len).sum() > len(TEXTS)
    for record in run[-1].itertuples():
        text = original = TEXTS[record.id]
        spans = {(word.start, word.end) for word in find_words(original)} | {(len(text), len(text))}
        edits = [Edit(**edit) for edit in record.edits]
        for edit in sorted(edits, key=lambda edit: edit.start)[::-1]:
            assert (edit.start, edit.end) in spans
            assert len(edit.new.split()) == 1 or max(map(len, edit.new.split())) == 1
            text = text[: edit.start] + edit.new + text[edit.end :]
        assert len(edits) <= record.budget
        assert text == record.text
        assert record.changed == (text != original)


class FirstAndLast(EngineAttack):
    """A user's own attack that takes no notice of the victim's limit."""

    def searches(self, examples, tools):
        return [self._search(find_words(example.text)) for example in examples]

    def _search(self, words):
        yield from ()
        edits = tuple(substitute(word, "auto") for word in (words[0], words[-1]))
        return dict.fromkeys(self.budgets, Proposal(edits, 0))


def attack_texts(attack, texts, victim, wordnet):
    """For each text, the characters that each edit replaces."""
    labels = victim.outputs(texts).predictions
    examples = [Example(str(row), text, labels[row]) for row, text in enumerate(texts)]
    tools = Tools(victim, wordnet)
    learned = attack.learn([*examples, Example("short", "the old car", 0)], tools)
    records = run_attack(attack, examples, replace(tools, learned=learned))
    return [
        [text[edit["start"] : edit["end"]] for edit in edits]
        for text, edits in zip(texts, records.edits, strict=True)
    ]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("name", [*NAMES, "own"])
def test_only_what_the_victim_reads_is_edited(name, side, classifier_folder, wordnet):
    victim = TextVictim.load(classifier_folder, "cpu", "float32")
    victim.tokenizer.truncation_side = side
    # Each half is as long as the victim's limit, and holds words that the other lacks.
    halves = {"right": ["old", "sad", "film"], "left": ["big", "happy", "house"]}
    text = " ".join(
        " ".join([*words, *["."] * 28, *words, *["."] * 28]) for words in halves.values()
    )
    attack = FirstAndLast if name == "own" else ATTACKS[name]
    [replaced] = attack_texts(attack(budgets=[3]), [text], victim, wordnet)
    if "concatenation" in name:
        assert replaced == [""] * (3 if side == "left" else 0)
    else:
        # Spacing pushes words past the limit, which need not raise this random model's loss.
        assert replaced or (name, side) == ("spaced", "right")
        assert set(replaced) <= set(halves[side])


@pytest.mark.parametrize("side", ["left", "right"])
def test_no_candidate_copies_the_far_end_of_a_long_text(side, classifier_folder, wordnet):
    victim, searched = TextVictim.load(classifier_folder, "cpu", "float32"), []
    victim.tokenizer.truncation_side = side
    victim.search = lambda texts: searched.extend(texts) or TextVictim.search(victim, texts)
    attack = ATTACKS["saliency"](budgets=[3])
    [replaced] = attack_texts(attack, ["big old house. " * 3000], victim, wordnet)
    assert replaced and set(replaced) <= {"big", "old", "house"}
    assert max(map(len, searched)) < 1000


@pytest.mark.parametrize("name", [name for name in NAMES if "concatenation" not in name])
def test_only_prose_is_edited(name, classifier_folder, wordnet):
    victim = TextVictim.load(classifier_folder, "cpu", "float32")
    victim.tokenizer.add_tokens(["STOP", "carpet"])
    victim.tokenizer.add_special_tokens({"extra_special_tokens": ["turn"]})
    victim.model.resize_token_embeddings(len(victim.tokenizer), mean_resizing=False)
    kept = "@sad big.org/car [MASK] STOP turn 5 miles ca n't 电影"
    words = ["old", "house", "carpet", "ha\u00adppy", "film", "meal"]
    texts = [form for word in words for form in (f"{word} {kept}", f"{kept} {word}")]
    replaced = attack_texts(ATTACKS[name](budgets=[3]), texts, victim, wordnet)
    edited = {word for own in replaced for word in own}
    # An edit stays only if it raises the loss, and the tokenizer drops most invisible characters.
    assert edited == set(words) or (name == "invisible" and set() < edited < set(words))


def test_order_and_company_change_nothing(run):
    attack, examples, tools, records = run
    some = run_attack(attack, examples[::-2], tools).set_index(["id", "budget"]).text
    assert len(some) >= len(records) / 2
    assert some.tolist() == records.set_index(["id", "budget"]).text[some.index].tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_detector_that_flags_everything_stops_the_attack(name, victim, wordnet):
    def flags(outputs):
        return np.ones(len(outputs), bool)

    records = run_attack(*prepared(name, victim, wordnet, flags), flags)
    assert records.changed.tolist() == [False] * len(TEXTS) * len(BUDGETS)


@pytest.mark.parametrize("name", NAMES)
def test_no_inputs_give_no_records(name, victim, wordnet):
    attack, tools = ATTACKS[name](), Tools(victim, wordnet)
    assert run_attack(attack, [], replace(tools, learned=attack.learn([], tools))).empty


@pytest.mark.parametrize("name", ["saliency", "concatenation", "universal_concatenation"])
def test_against_a_regression_the_score_rises(name, wordnet, tmp_path):
    victim = TextVictim.load(save_classifier(tmp_path, classes=["grade"]), "cpu", "float32")
    records = run_attack(*prepared(name, victim, wordnet)).query("budget == 3")
    before, after = (
        victim.outputs(list(texts)).predictions for texts in (TEXTS.values(), records.text)
    )
    assert after.mean() > before.mean() + 0.1
