"""What a process puts off until it is needed, and that it gives the same results all the same."""

import hashlib
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from unittest.mock import Mock

import numpy as np
import pytest
from guarded import NEW, ROWS
from symspellpy import SymSpell
from tiny_recipes import save_masked_model

from residue.detectors.second_look.detector import SecondLook
from residue.detectors.second_look.familiarity import Familiarity
from residue.guard.identity import PROBE, identify
from residue.text import lexicon
from residue.victims.text import language
from residue.victims.text.language import LanguageModel, Passage, Place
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


def test_a_model_runs_without_the_compiler_which_is_whole_once_it_is_wanted(
    classifier_folder, victim
):
    code = """
        from residue.victims.loading.importing import import_transformers
        import_transformers()
        from residue.victims.text.victim import TextVictim
        victim = TextVictim.load(sys.argv[1], "cpu", "float32")
        print(victim.outputs(["a sad film"]).logits.tolist())
        print({"torch._dynamo", "torch.distributed.tensor"} & set(sys.modules))

        import torch, transformers
        from transformers.masking_utils import sdpa_mask
        masks = [
            sdpa_mask(1, q_length=3, kv_length=3, allow_is_causal_skip=False, use_vmap=one)
            for one in (True, False)
        ]
        assert torch.equal(*masks) and torch._dynamo is sys.modules["torch._dynamo"]
        assert torch.compiler.disable(lambda: 0)._torchdynamo_disable
        assert torch.distributed.is_available()

        from transformers.utils.import_utils import define_import_structure
        listed = define_import_structure(transformers.models.__file__)
        define_import_structure.cache_clear()
        assert listed == define_import_structure(transformers.models.__file__)

        torch.manual_seed(0)
        drawn = torch.nn.Embedding(3, 2).weight
        torch.manual_seed(0)
        assert torch.equal(drawn, torch.empty(3, 2).normal_())
    """
    logits, imported = printed_by(code, classifier_folder)
    assert np.allclose(json.loads(logits), victim.outputs(["a sad film"]).logits, atol=1e-5)
    assert imported == "set()"


def test_an_import_that_wants_more_of_the_compiler_gets_the_real_one():
    code = """
        import torch
        from residue.victims.loading.compiler import MASKS, without_compiler
        with without_compiler():
            config = torch._dynamo.config
        assert config is torch._dynamo.config and torch._dynamo.__file__
        assert sys.modules[MASKS].__file__
    """
    printed_by(code)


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


def test_a_language_model_is_packed_once_by_the_first_of_the_threads_that_ask(
    victim, tmp_path, monkeypatch
):
    def slowly(*arguments, quicken=language.quicken):
        time.sleep(0.05)  # The other threads arrive meanwhile.
        quicken(*arguments)

    monkeypatch.setattr(language, "quicken", packing := Mock(side_effect=slowly))
    model = LanguageModel(save_masked_model(tmp_path), victim)
    digest = identify(model)
    assert model.log_chances([]) == [] and not packing.called
    asked = [Passage("a sad film", [Place(2, 5, ["sad", "old"])])]
    with ThreadPoolExecutor(4) as pool:
        found = np.array(list(pool.map(model.log_chances, [asked] * 4)))
    assert packing.call_count == 1 and (found == found[0]).all()
    assert identify(model) == digest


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
