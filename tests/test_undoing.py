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
from residue.detectors.second_look.first_pass import Glance, glance
from residue.detectors.second_look.guessing import guesses
from residue.detectors.second_look.suspects import Suspects
from residue.detectors.second_look.undoing import look_again
from residue.guard import language
from residue.text.originals import originals
from residue.text.words import all_words
from residue.victims.text.language import LanguageModel, Passage, Place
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
    assert all("terrible" in originals(one) for one in ("terible", "trbrilee", "elbirret", "trrbl"))
    assert "live" not in originals("evil")
    assert "sad" in originals("sorrowful") or "unhappy" in originals("sorrowful")
    assert {"bad", "good"}.isdisjoint(originals("good"))


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_with_one_layer_a_words_chance_is_that_of_a_pass_for_each_mask(family, victim, tmp_path):
    """Only a second layer could tell a mask what its neighbours saw."""
    tokenizer = victim.tokenizer
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), initializer_range=0.3, pad_token_id=0, **sizes
    )
    model = transformers.AutoModelForMaskedLM.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["the old film", "a very old car left me happy and sad", "a big car made me sad"]
    passages = [
        Passage(text, [Place(w.start, w.end, ["sad", "wrothful"]) for w in all_words(text)[1::2]])
        for text in texts
    ]
    found = LanguageModel(tmp_path, victim).log_chances(passages)
    for (text, places), own in zip(passages, found, strict=True):
        for place, (known, pieces) in zip(places, own, strict=True):
            masked = f"{text[: place.start]}[MASK]{text[place.end :]}"
            ids = tokenizer(masked, return_tensors="pt").input_ids
            with torch.no_grad():
                [row] = model(ids).logits[ids == tokenizer.mask_token_id].log_softmax(1)
            assert known == pytest.approx(row[tokenizer.get_vocab()["sad"]].item(), abs=1e-4)
            assert np.isnan(pieces)


def test_a_place_past_the_language_models_limit_has_no_chance(fitted, victim):
    text = "old " * 600 + "film"
    places = [Place(0, 3, ["sad"]), Place(len(text) - 4, len(text), ["sad"])]
    [[first, last]] = LanguageModel(fitted / "language", victim).log_chances(
        [Passage(text, places)]
    )
    assert first[0] < 0 and np.isnan(last[0])


class Opinionated:
    """A language model for which one word fits everywhere."""

    def __init__(self, fitting):
        self.fitting, self.passages = fitting, []

    def log_chances(self, passages):
        self.passages += passages
        return [
            [np.where(np.array(place.words) == self.fitting, 0, -30.0) for place in one.places]
            for one in passages
        ]


@pytest.mark.parametrize(("fitting", "answer"), [("angry", 2), ("furious", 2), ("happy", 1)])
def test_the_word_that_fits_the_place_is_put_back_and_gives_the_repair(fitting, answer, guard):
    victim, word = guard._judge.victim, "felicitous" if fitting == "happy" else "tempestuous"
    [seen] = glance(victim, [f"the old film made me {word} ."], [1], lambda values: values)
    suspects = Suspects(seen, np.array([-5.0] * 5 + [3]), 10)
    [look] = look_again([suspects], "[MASK]", victim.outputs, Opinionated(fitting))
    assert look.singles[0].edit.new == fitting
    assert look.repair(is_appended=False) == answer


@pytest.mark.parametrize("seed", range(5))
def test_each_suspect_of_a_long_text_is_asked_about_once_and_in_its_own_place(seed):
    draw = np.random.default_rng(seed)
    text = " ".join(draw.choice(["film", "wrothful ,", "happy", "Sad."], 700))
    words, odds = all_words(text), draw.normal(-2, 1.5, 700)
    suspects = Suspects(Glance(text, None, (0, len(text)), words, None), odds, 30)
    [guessed] = guesses([suspects], language := Opinionated("angry"))
    asked = [one.text[a:b] for one in language.passages for a, b, _ in one.places]
    assert asked == [word.text for word, own in zip(words, odds, strict=True) if own > 0]
    assert {one.edit.start for one in guessed} == {word.start for word in suspects.words}
    assert sum(len(one.text) for one in language.passages) < 2 * len(text)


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
