"""What a process puts off until it is needed, and that it gives the same results all the same."""

import hashlib
import json
import subprocess
import sys
from importlib.resources import files
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from guarded import NEW, ROWS
from symspellpy import SymSpell

from residue.detectors.second_look.detector import SecondLook
from residue.detectors.second_look.familiarity import Familiarity
from residue.guard.identity import PROBE, identify
from residue.text import lexicon
from residue.victims.text.fast.linear import differentiable, float32_linear
from residue.victims.text.victim import TextVictim


def printed_by(code, *arguments):
    """In a process of its own, as this one has imported everything."""
    command = [sys.executable, "-c", f"import sys\nif True:{code}", *map(str, arguments)]
    return subprocess.check_output(command, text=True).splitlines()


@pytest.fixture(scope="module")
def detector(home, wordnet):
    found = SecondLook(extra_cost=0, tokens=6000, searched_tokens=50, adaptive_tokens=20)
    found.train(TextVictim.load(home / "model", "cpu", "float32"), ROWS.text.tolist(), wordnet, 0)
    return found


def test_a_scan_refuses_its_file_before_it_imports_pytorch(tmp_path):
    code = """
        from residue.cli.app import main
        try:
            main(["scan", "guard", f"{sys.argv[1]}/none.csv", "--out", f"{sys.argv[1]}/out.csv"])
        except SystemExit as stopped:
            print(stopped.code, "torch" in sys.modules)
    """
    assert printed_by(code, tmp_path) == ["1 False"]


def test_the_word_lists_are_symspells_and_need_no_index_of_slips(monkeypatch):
    theirs = SymSpell(max_dictionary_edit_distance=0)
    theirs.load_dictionary(str(files("symspellpy") / lexicon.WORDS), 0, 1)
    theirs.load_bigram_dictionary(str(files("symspellpy") / lexicon.PAIRS), 0, 2)
    assert list(lexicon._counts(lexicon.WORDS).items()) == list(theirs.words.items())
    assert lexicon._counts(lexicon.PAIRS) == theirs.bigrams
    monkeypatch.setattr(lexicon, "_speller", None)
    assert lexicon.is_word("film") and lexicon.frequency("film") and lexicon.filled("f*lm")
    assert lexicon.pair_frequency("the", "film")


def test_a_weight_is_packed_once_and_only_for_the_passes_that_are_run():
    packing = Mock(side_effect=float32_linear)
    weight, bias, inputs = torch.randn(3, 4), torch.randn(3), torch.randn(2, 4)
    linear = differentiable(packing)(weight, bias)
    assert not packing.called
    for _ in range(2):
        torch.testing.assert_close(linear(inputs), inputs @ weight.T + bias)
    assert packing.call_count == 1


def test_texts_that_get_no_second_look_leave_the_search_unprepared(detector, home, monkeypatch):
    trusting = detector.with_state({**detector.state, "gate": np.array([1e9])})
    monkeypatch.setattr(SecondLook, "_runner", None)
    assert len(trusting.find(TextVictim.load(home / "model", "cpu", "float32"), NEW)) == len(NEW)


def test_familiarity_is_read_from_the_state_once(detector, home, monkeypatch):
    monkeypatch.setattr(Familiarity, "of", reading := Mock(side_effect=Familiarity.of))
    loaded, victim = detector.with_state(detector.state), TextVictim.load(home / "model", "cpu")
    for text in NEW[:2]:
        loaded.find(victim, [text])
    assert reading.call_count == 1


def test_threads_give_the_digest_that_saved_guards_hold(victim):
    weights = sorted(hashlib.sha256(one.numpy()).hexdigest() for one in victim.model.parameters())
    tokenizer = victim.tokenizer
    reading = [sorted(tokenizer.get_vocab().items()), tokenizer(PROBE).input_ids]
    reading += [victim.max_tokens, tokenizer.truncation_side]
    assert identify(victim) == hashlib.sha256(json.dumps([weights, reading]).encode()).hexdigest()
