"""TextAttack itself, in its own environment, against tiny models."""

import json
import logging
import subprocess
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from tiny import AWKWARD_TEXTS, make_rows, save_classifier
from tiny_recipes import (
    NEIGHBOURS,
    as_predicted,
    save_files,
    textattack_environment,
    tools_with,
)

from residue.attacks.base import Tools
from residue.attacks.pwws import PWWS
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.attacks.textattack import recipes as textattack
from residue.attacks.textattack.environment import python_of
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe, variables
from residue.text.diffs import find_edits
from residue.text.edits import Edit, apply_edits
from residue.text.words import FUNCTION_WORDS
from residue.victims.text.victim import TextVictim

pytestmark = pytest.mark.textattack

FAMILIES = ["bert", "distilbert", "electra", "roberta"]
MANY = make_rows(30).text.tolist()
SHORT = MANY[:10]
# Sentence similarity is checked from 15 words up.
LONG = [" and ".join(SHORT[at : at + 3]) + " ." for at in range(4)]
AWKWARD = [*AWKWARD_TEXTS.values(), "happy <SPLIT> film", "the " * 62 + "big house"]
NOT_PROSE = "@sad big.org/car [MASK] 5 miles ca n't"
UNREAD = "big house " * 5 + ". " * 62
LEFT = [UNREAD + text for text in SHORT[:3]]
MIXED = [f"{NOT_PROSE} {text}" for text in SHORT[:3]]
SHORTENING = ("textattack", {"recipe": "input-reduction"})  # It deletes all the words it can.
RECIPES = {
    "textfooler": ("textfooler", {}),
    "bae": ("bae", {"max_queries": 150}),
    "bae_insert": ("bae_insert", {"max_queries": 400}),
    "deepwordbug": ("textattack", {"recipe": "deepwordbug"}),
}
# Each threshold rejects some of the tiny encoder's candidates, and not all.
ON_BOTH_ENGINES = {
    "textfooler": {"similarity": 0.99},
    "bae": {"similarity": 0.99, "window": 9},
    "bae_insert": {"similarity": 0.99, "window": 9},
}
COMPARED = [*SHORT[:6], *LONG, f"{SHORT[6].capitalize()}, {LONG[0]}"]


def spec(kind, settings, files):
    if kind == "textattack":
        return {"entry": ATTACKS.entry(kind), "settings": settings}
    settings = {role: str(getattr(files, role)) for role in ATTACKS[kind]().models} | settings
    own = {"kind": kind, "settings": settings, "max_queries": settings.get("max_queries")}
    own["neighbours"] = str(files.neighbours)
    return {"entry": "reference_recipes:Reference", "settings": own}


@pytest.fixture(scope="module")
def victim(stubborn):
    return TextVictim.load(stubborn, "cpu", "float32")


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return {family: save_classifier(tmp_path_factory.mktemp(family), family) for family in FAMILIES}


@pytest.fixture(scope="module")
def files(tmp_path_factory, wordnet):
    return save_files(tmp_path_factory.mktemp("data"), wordnet)


@pytest.fixture(scope="module")
def answers(tmp_path_factory, stubborn, families, files):
    cuts_left = save_classifier(tmp_path_factory.mktemp("left"))
    config = cuts_left / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"truncation_side": "left"}))

    given = Files.among(vars(files)).model_dump(mode="json")

    def attack(recipe, texts, seed=0, shift=0, precision="float32", folder=stubborn):
        examples = [
            asdict(example)
            for example in as_predicted(TextVictim.load(folder, "cpu"), texts, shift)
        ]
        rest = {"victim": str(folder), "seed": seed, "device": "cpu", "precision": precision}
        return "attack", {
            "spec": spec(*recipe, files),
            "files": given,
            "examples": examples,
            **rest,
        }

    def masked(text, places, window):
        models = {"victim": str(stubborn), "language_model": str(files.language_model)}
        return "masked_inputs", {**models, "text": text, "places": places, "window": window}

    questions = {
        **{name: attack(recipe, SHORT) for name, recipe in RECIPES.items()},
        **{f"{name} awkward": attack(recipe, AWKWARD) for name, recipe in RECIPES.items()},
        **{
            family: ("logits", {"folder": str(folder), "texts": SHORT + AWKWARD})
            for family, folder in families.items()
        },
        **{f"{own[0]} compared": attack(own, COMPARED) for own in ON_BOTH_ENGINES.items()},
        "pwws": attack(("textattack", {"recipe": "pwws"}), MANY),
        "mixed": attack(SHORTENING, MIXED),
        "left": attack(SHORTENING, LEFT, folder=cuts_left),
        "other seed": attack(RECIPES["deepwordbug"], SHORT, seed=1),
        "wrong": attack(RECIPES["textfooler"], SHORT, shift=1),
        "two queries": attack(("textfooler", {"max_queries": 2}), SHORT),
        "lax": attack(("textfooler", {"similarity": -1}), LONG),
        "strict": attack(("textfooler", {"similarity": 1}), LONG),
        "reduced": attack(("bae_insert", {"window": 5}), LONG[:2], precision="bfloat16"),
        "untrained": attack(("bae", {"language_model": str(stubborn)}), SHORT),
        "whole": masked("the old film made me sad .", [1, 5], 40),
        "window": masked("the old film , made me sad and a big car .", [0, 4, 9], 3),
        "shortened": attack(SHORTENING, SHORT),
        "fill": ("fill_cache", {"spec": spec("bae", {}, files), "files": given}),
        "shipped": ("shipped_bae", {"victim": str(stubborn), "files": given}),
        "names": ("recipe_names", {}),
    }
    asked, answered = (tmp_path_factory.mktemp("talk") / name for name in ("asked", "answered"))
    asked.write_text(json.dumps(questions))
    script = Path(__file__).with_name("in_textattack.py")
    with variables(Files(**given)) as env:
        command = [python_of(textattack_environment()), script, asked, answered]
        subprocess.run(command, env=env | {"OMP_NUM_THREADS": "1", "TA_DEVICE": "cpu"}, check=True)
    return json.loads(answered.read_text())


def texts_of(answer):
    return [text for text, _ in answer["results"]]


def changes(answer, originals=SHORT):
    """Every edit, as the old characters and the new."""
    return [
        (original[edit.start : edit.end], edit.new)
        for original, text in zip(originals, texts_of(answer), strict=True)
        for edit in find_edits(original, text)
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_victim_gives_the_same_logits_in_both_environments(answers, families, family):
    expected = TextVictim.load(families[family], "cpu").outputs(SHORT + AWKWARD).logits
    logits, probabilities = answers[family]
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    np.testing.assert_allclose(probabilities, softmax(expected, axis=1), atol=1e-4)


def test_our_pwws_finds_what_textattacks_does_in_fewer_queries(answers, victim, wordnet):
    ours = run_attack(PWWS(budgets=[20]), as_predicted(victim, MANY), Tools(victim, wordnet))
    flipped = victim.outputs(ours.text.tolist()).predictions != victim.outputs(MANY).predictions
    expected = np.where(flipped, ours.text, MANY).tolist()
    assert [text.lower() for text in texts_of(answers["pwws"])] == expected
    assert ours.edits[flipped].map(len).max() > 1
    assert ours.queries.sum() < sum(queries for _, queries in answers["pwws"]["results"])


@pytest.mark.parametrize("name", ON_BOTH_ENGINES)
def test_our_engine_finds_the_texts_that_textattack_does(answers, victim, wordnet, files, name):
    def ours(**changed):
        attack = ATTACKS[name](**ON_BOTH_ENGINES[name] | changed)
        return run_attack(
            attack, as_predicted(victim, COMPARED), tools_with(files, victim, wordnet)
        )

    records, theirs = ours(), answers[f"{name} compared"]
    same = records.text == texts_of(theirs)
    # Beside every eighth word, TextAttack compares an insertion's window one word further on.
    assert (~same).sum() <= (name == "bae_insert")
    assert (records.queries <= [queries for _, queries in theirs["results"]])[same].all()
    assert records.changed[6:].any()
    assert not records.text.equals(ours(similarity=-1).text)


@pytest.mark.parametrize("name", RECIPES)
def test_a_text_is_changed_only_if_that_fools_the_victim(answers, victim, name):
    texts = texts_of(answers[name])
    flipped = victim.outputs(texts).predictions != victim.outputs(SHORT).predictions
    assert flipped.tolist() == [new != old for new, old in zip(texts, SHORT, strict=True)]
    assert flipped.any()
    assert not {old for old, _ in changes(answers[name])} & {"the", "and", "a", "me"}


@pytest.mark.parametrize("name", RECIPES)
def test_awkward_texts_stop_no_shard_and_unread_words_cost_nothing(answers, name):
    answer = answers[f"{name} awkward"]
    assert len(answer["results"]) == len(AWKWARD)
    assert answer["errors"] <= 1  # TextAttack can trip over the text with Chinese in it.
    assert texts_of(answer)[-2:] == AWKWARD[-2:]
    assert answer["results"][-1][1] == 1


@pytest.mark.parametrize(
    ("name", "texts", "start"), [("mixed", MIXED, NOT_PROSE), ("left", LEFT, UNREAD)]
)
def test_a_recipe_edits_only_prose_that_the_victim_reads(answers, name, texts, start):
    assert changes(answers[name], texts)
    assert all(text.startswith(start.rstrip()) for text in texts_of(answers[name]))


def test_textfooler_takes_neighbours_of_the_same_part_of_speech(answers):
    swaps = changes(answers["textfooler"])
    assert all(new in NEIGHBOURS[old][:-1] and old not in FUNCTION_WORDS for old, new in swaps)


def test_only_bae_insert_inserts(answers):
    assert all(old for old, _ in changes(answers["bae"]))
    assert {bool(old) for old, _ in changes(answers["bae_insert"])} == {True, False}


def test_the_similarity_threshold_rejects_candidates(answers):
    assert changes(answers["lax"], LONG)
    assert texts_of(answers["strict"]) == LONG


def test_skipped_and_failed_attacks_are_unchanged(answers):
    assert answers["wrong"]["results"] == [[text, 1] for text in SHORT]
    assert answers["two queries"]["results"] == [[text, 2] for text in SHORT]


def test_a_recipe_that_maximises_keeps_its_result(answers):
    assert {new for _, new in changes(answers["shortened"])} == {""}


def test_a_cache_is_filled_without_a_trained_victim(answers):
    assert "error" not in answers["fill"]


def test_an_unchanged_bae_keeps_the_universal_sentence_encoder(answers):
    assert answers["shipped"] == [["MaskedSwap", True], ["SwapOrInsert", True]]


def test_a_search_runs_in_bfloat16(answers):
    assert (answers["reduced"]["precision"], answers["reduced"]["errors"]) == ("bfloat16", 0)


def test_the_masked_model_reads_no_padding_and_proposes_what_textattacks_does(answers):
    assert answers["whole"] == {
        "read": [
            "[CLS] the [MASK] film made me sad . [SEP]",
            "[CLS] the old film made me [MASK] . [SEP]",
        ],
        "as_stock": True,
    }


def test_of_a_long_text_the_masked_model_reads_a_window(answers):
    assert set(answers["window"]["read"]) == {
        "[CLS] [MASK] old film [SEP]",
        "[CLS] made [MASK] sad [SEP]",
        "[CLS] a big [MASK] . [SEP]",
    }


def test_a_classifier_is_refused_as_the_masked_model(answers):
    assert "is not a trained BertForMaskedLM" in answers["untrained"]["error"]


def test_each_of_textattacks_recipes_is_offered_or_has_a_reason(answers):
    ours = [*textattack.TENSORFLOW_RECIPES, *textattack.OTHER_RECIPES, *textattack.UNUSABLE_RECIPES]
    assert sorted(ours) == sorted(answers["names"])


def test_another_process_and_shard_give_the_same_texts(answers, stubborn, victim, files, caplog):
    shard = as_predicted(victim, SHORT)[::-2]
    recipe, files = spec(*RECIPES["deepwordbug"], files), Files.among(vars(files))
    with caplog.at_level(logging.INFO, "residue"):
        records, details = run_recipe(
            textattack_environment(), recipe, files, stubborn, shard, 0, "cpu", "float32"
        )
    assert (
        records[["text", "queries"]].to_numpy().tolist() == answers["deepwordbug"]["results"][::-2]
    )
    assert texts_of(answers["other seed"]) != texts_of(answers["deepwordbug"])
    for example, record in zip(shard, records.itertuples(), strict=True):
        assert apply_edits(example.text, [Edit(**edit) for edit in record.edits]) == record.text
        assert (record.id, record.budget) == (example.id, None)
    assert "texts attacked: 5/5" in caplog.text
    assert details["packages"]["transformers"].startswith("4.")
