"""What must hold for every attack on our engine, whatever the text."""

from dataclasses import replace

import numpy as np
import pytest
from tiny import AWKWARD_TEXTS, make_rows, save_classifier

from residue.attacks.base import Example, Tools
from residue.attacks.records import SCHEMA
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.core.storage import read_table, write_table
from residue.text.edits import Edit, find_words
from residue.victims.text import TextVictim

NAMES = [name for name in ATTACKS.entries if ATTACKS[name].source == "engine"]
TEXTS = {**AWKWARD_TEXTS, **{f"plain {row}": text for row, text in enumerate(make_rows(9).text)}}
BUDGETS = [1, 3]


def prepared(name, victim, wordnet, flags=None):
    attack, tools = ATTACKS[name](budgets=BUDGETS), Tools(victim, wordnet)
    labels = victim.outputs(list(TEXTS.values())).predictions
    examples = [Example(*entry, label) for entry, label in zip(TEXTS.items(), labels, strict=True)]
    return attack, examples, replace(tools, learned=attack.learn(examples, tools, flags))


@pytest.fixture(scope="module", params=NAMES)
def run(request, victim, wordnet):
    attack, examples, tools = prepared(request.param, victim, wordnet)
    return attack, examples, tools, run_attack(attack, examples, tools)


def test_each_input_and_budget_has_one_record_that_can_be_stored(run, tmp_path):
    *_, records = run
    write_table(tmp_path / "records", records, SCHEMA)
    stored = read_table(tmp_path / "records")
    assert list(zip(stored.id, stored.budget, strict=True)) == [
        (i, n) for i in TEXTS for n in BUDGETS
    ]
    assert stored.changed.sum() > len(TEXTS) / 2


def test_edits_keep_to_the_budget_and_explain_the_text(run):
    for record in run[-1].itertuples():
        text = original = TEXTS[record.id]
        spans = {(word.start, word.end) for word in find_words(original)} | {(len(text), len(text))}
        edits = [Edit(**edit) for edit in record.edits]
        for edit in sorted(edits, key=lambda edit: edit.start)[::-1]:
            assert (edit.start, edit.end) in spans
            assert len(edit.new.split()) == 1
            text = text[: edit.start] + edit.new + text[edit.end :]
        assert len(edits) <= record.budget
        assert text == record.text
        assert record.changed == (text != original)


def test_no_edit_lies_where_the_victim_does_not_read(run, victim):
    text = TEXTS["too long"]
    spans = victim.tokenizer(text, truncation=True, return_offsets_mapping=True).offset_mapping
    edits = run[-1].query("id == 'too long'").edits.iloc[-1]
    assert all(edit["end"] <= spans[-2][1] < len(text) for edit in edits)


def test_order_and_company_change_nothing(run):
    attack, examples, tools, records = run
    some = run_attack(attack, examples[::-2], tools).set_index(["id", "budget"]).text
    assert some.tolist() == records.set_index(["id", "budget"]).text[some.index].tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_detector_that_flags_everything_stops_the_attack(name, victim, wordnet):
    def flags(outputs):
        return np.ones(len(outputs), bool)

    assert not run_attack(*prepared(name, victim, wordnet, flags), flags).changed.any()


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
