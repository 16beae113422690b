"""The second look, and the language model that it consults."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from guarded import NEW, QUICK
from tiny_recipes import save_masked_model

from residue import Guard, ResidueError
from residue.cli.app import main
from residue.detectors.instruments import Instruments
from residue.detectors.second_look.detector import LANGUAGE_MODEL, SecondLook
from residue.detectors.second_look.first_pass import glance
from residue.detectors.second_look.suspects import Suspects
from residue.detectors.second_look.undoing import look_again
from residue.guard import language
from residue.text.originals import originals
from residue.victims.text.companions import MaskedModel
from residue.victims.text.victim import TextVictim


@pytest.fixture(scope="module")
def fitted(home, tmp_path_factory):
    """A folder with a language model, and a guard that consults it."""
    folder = tmp_path_factory.mktemp("undoing")
    given = {"--model": home / "model", "--data": home / "texts.csv", "--out": folder / "guard"}
    given |= {"--language-model": save_masked_model(folder / "language"), "--extra-cost": 4}
    with pytest.raises(SystemExit) as stopped:
        main(["fit", *QUICK, "--attacked-texts=0", *(f"{key}={given[key]}" for key in given)])
    assert not stopped.value.code
    return folder


def test_originals_are_inflected_synonyms_and_slips_but_no_opposites():
    assert {"joke", "jokes"} <= set(originals("gag"))
    assert "happy" in originals("hapy")
    assert "sad" in originals("sorrowful") or "unhappy" in originals("sorrowful")
    assert {"bad", "good"}.isdisjoint(originals("good"))


def test_a_words_chance_is_the_language_models_own(fitted, victim):
    model = transformers.AutoModelForMaskedLM.from_pretrained(fitted / "language")
    texts = ["the [MASK] film", "a very old car left me [MASK] and sad"]
    found = MaskedModel(fitted / "language", victim).log_chances(texts, [["sad", "wrothful"]] * 2)
    for text, (known, pieces) in zip(texts, found, strict=True):
        ids = victim.tokenizer(text, return_tensors="pt").input_ids
        with torch.no_grad():
            [row] = model(ids).logits[ids == victim.tokenizer.mask_token_id].log_softmax(1)
        assert known == pytest.approx(row[victim.tokenizer.get_vocab()["sad"]].item(), abs=1e-4)
        assert np.isnan(pieces)


@pytest.mark.parametrize(("fitting", "answer"), [("angry", 2), ("furious", 2), ("happy", 1)])
def test_the_word_that_fits_the_place_is_put_back_and_gives_the_repair(fitting, answer, guard):
    class Opinionated:
        mask = "[MASK]"

        def log_chances(self, texts, words):
            assert texts == ["the old film made me [MASK] ."]
            return [np.where(np.array(own) == fitting, 0, -30.0) for own in words]

    victim, word = guard._judge.victim, "felicitous" if fitting == "happy" else "tempestuous"
    [seen] = glance(victim, [f"the old film made me {word} ."], [1], lambda values: values)
    suspects = Suspects(seen, np.array([-5.0] * 5 + [3]), 10, usual_count=1)
    [look] = look_again([suspects], "[MASK]", victim.outputs, Opinionated())
    assert look.undoings[0].edit.new == fitting
    assert look.repair(is_appended=False) == answer


def test_a_guard_takes_only_its_own_language_model_wherever_it_is(fitted, tmp_path):
    verdicts = Guard.load(fitted / "guard").scan(NEW)
    moved = shutil.copytree(fitted / "language", tmp_path / "moved")
    assert Guard.load(fitted / "guard", language_model=moved).scan(NEW) == verdicts
    model = transformers.AutoModelForMaskedLM.from_pretrained(moved)
    model.get_output_embeddings().bias.data[7] += 1
    model.save_pretrained(moved)
    with pytest.raises(ResidueError, match="fitted with another language model"):
        Guard.load(fitted / "guard", language_model=moved)


def test_a_study_gives_the_detector_the_model_that_it_names(fitted, home, wordnet):
    assert SecondLook().models == {"language_model": LANGUAGE_MODEL}
    assert SecondLook(extra_cost=0.99).models == {}
    folders = wordnet.folder, (), {"language_model": fitted / "language"}
    instruments = Instruments(TextVictim.load, home / "model", list, *folders, "cpu", 0)
    scores = SecondLook.load(fitted / "guard/detector").screen(NEW, instruments)
    expected = [one.score for one in Guard.load(fitted / "guard").scan(NEW)]
    assert scores == pytest.approx(expected, abs=1e-3)


def test_the_default_is_fetched_at_its_pin_and_then_needs_no_hub(hub, monkeypatch):
    monkeypatch.setattr(language, "REVISION", pin := "a" * 40)
    hub.files, asked = {name: name.encode() for name in language.FILES}, []
    hub.refusal = lambda request: (503, {})
    with pytest.raises(ResidueError, match="The server is busy"):
        language.locate_language_model(LANGUAGE_MODEL, "")
    hub.refusal = asked.append
    folder = language.locate_language_model(LANGUAGE_MODEL, "")
    assert asked and all(pin in request for request in asked)
    asked.clear()
    assert (language.locate_language_model(LANGUAGE_MODEL, ""), asked) == (folder, [])
