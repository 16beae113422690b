"""Attacks that keep the meaning or go on to high confidence, and the measures of validity."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import features
from scipy.special import softmax
from tiny import AWKWARD_TEXTS, make_rows
from tiny_recipes import as_predicted, save_files, tools_with

from residue.attacks.base import Tools
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.detectors.features import Features, Pairs
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.validity import Readers, validity
from residue.text.edits import Edit, apply_edits
from residue.text.grammar import Grammar
from residue.text.inflection import inflected_synonyms
from residue.text.words import FUNCTION_WORDS
from residue.victims.text.companions import SentenceEncoder

TEXTS = [*AWKWARD_TEXTS.values(), *make_rows(24).text, "a auto", "the cars"]
TAGS = {"cars": "NNS", "autos": "NNS", "automobiles": "NNS", "quickly": "RB", "movie": "RB"}


@pytest.fixture(scope="module")
def files(tmp_path_factory, wordnet):
    return save_files(tmp_path_factory.mktemp("restricted"), wordnet)


@pytest.fixture(scope="module")
def grammar(files):
    """It takes every word that is not in `TAGS` for a singular noun."""
    made = Grammar(files.nltk_data)
    made._tagger.tagdict = TAGS
    return made


@pytest.fixture
def constrained(victim, wordnet, files, grammar, monkeypatch):
    def attack(texts, search="exact", **settings):
        tools = Tools(victim, wordnet, models={"encoder": files.encoder}, search=search)
        chosen = ATTACKS["saliency_constrained"](budgets=[3], **settings)
        tools = replace(tools, nltk_data=files.nltk_data)
        return run_attack(chosen, as_predicted(victim, texts), tools)

    monkeypatch.setattr("residue.text.grammar.Grammar", lambda _: grammar)
    return attack


@pytest.mark.parametrize(
    ("word", "tag", "among", "never"),
    [
        ("bought", "VBD", "purchased", "purchase"),
        ("children", "NNS", "kids", "kid"),
        ("bigger", "JJR", "larger", "large"),
        ("film", "NN", "movie", "shoot"),
        ("film", "VB", "shoot", "movie"),
    ],
)
def test_a_synonym_has_the_words_part_of_speech_and_inflection(word, tag, among, never, wordnet):
    found = inflected_synonyms(word, tag, wordnet)
    assert among in found and never not in found and word not in found


@pytest.mark.parametrize(("word", "tag"), [("a", "DT"), ("in", "IN"), ("bush", "NNP")])
def test_closed_classes_and_names_have_no_synonyms(word, tag, wordnet):
    assert inflected_synonyms(word, tag, wordnet) == ()


@pytest.mark.parametrize("search", ["exact", "screened"])
def test_constrained_swaps_keep_the_tag_and_the_article_and_spare_stop_words(constrained, search):
    records = constrained(TEXTS, search, similarity=-1)
    assert records.changed.sum() > len(TEXTS) / 2
    for text, record in zip(TEXTS, records.itertuples(), strict=True):
        assert len(record.edits) <= 3
        for edit in record.edits:
            old, new = text[edit["start"] : edit["end"]], edit["new"]
            assert TAGS.get(old, "NN") == TAGS.get(new, "NN")
            assert not {old, new} & set(FUNCTION_WORDS)
            if f" {text[: edit['start']]}".endswith(" a "):
                assert (old[0] in "aeiou") == (new[0] in "aeiou")


def test_no_constrained_attack_of_a_short_text_falls_below_the_floor(constrained, victim, files):
    texts, encoder = make_rows(24).text.tolist(), SentenceEncoder(files.encoder, victim)

    def cosines(floor):
        before, after = encoder.embeddings([texts, constrained(texts, similarity=floor).text])
        return (before * after).sum(1)

    floor = float(np.median(cosines(-1)))
    assert floor - 1e-5 <= cosines(floor).min() < 0.9999


@pytest.mark.parametrize("search", ["exact", "screened"])
@pytest.mark.parametrize("name", ["pwws", "textfooler"])
def test_a_confident_attack_reaches_its_goal_or_leaves_the_text(
    name, search, victim, wordnet, files
):
    examples, tools = as_predicted(victim, TEXTS), tools_with(files, victim, wordnet, search)

    def wrong_class(attack):
        """Its probability, for each text that was changed."""
        records = run_attack(attack, examples, tools)
        chances = softmax(victim.outputs(records.text.tolist()).logits, axis=1)
        chances[np.arange(len(records)), [examples[int(row)].label for row in records.id]] = 0
        return chances.max(1)[records.changed]

    own = {"budgets": [1, 2, 6]} if name == "pwws" else {"similarity": -1}
    plain = wrong_class(ATTACKS[name](**own))
    goal = float(np.quantile(plain, 0.7))
    confident = wrong_class(ATTACKS[f"{name}_confident"](confidence=goal, **own))
    assert confident.min() >= goal - 1e-5
    assert len(confident) > (plain >= goal).sum()


def measured(originals, edits, grammar):
    """The encoder sees only whether a text holds "movie", and the language model its length."""
    texts = list(map(apply_edits, originals, edits))
    after = features(texts=texts)
    rows = after.rows.assign(edits=[list(map(vars, own)) for own in edits])
    readers = Readers(
        lambda texts: np.array([[0.6, 0.8] if "movie" in text else [1, 0] for text in texts]),
        lambda texts: np.log([len(text) for text in texts]),
        grammar,
    )
    pairs = Pairs(features(texts=originals), Features(rows, after.outputs))
    return {one.metric: one for one in validity(pairs, readers, Bootstrap(100))}


def test_validity_matches_a_hand_calculation(grammar):
    edits = [[Edit(4, 8, "movie"), Edit(0, 3, "hat")], [Edit(0, 4, "autos")]]
    found = measured(["the film is old", "cars go"], edits, grammar)
    assert {metric: one.draws[0] for metric, one in found.items()} == pytest.approx(
        {
            "similarity": (0.6 + 1) / 2,
            "perplexity_ratio": (16 / 15 * 8 / 7) ** 0.5,
            "share_same_part": 2 / 3,
            "share_same_inflection": 2 / 3,
            "share_stop_words": 1 / 3,
        }
    )


def test_appended_words_have_no_part_of_speech_to_keep(grammar):
    found = measured(["the film"], [[Edit(8, 8, " car")]], grammar)
    assert found["share_same_part"].note == "n/a: this attack replaces no word"


def test_a_deleted_word_is_not_a_replaced_one(grammar):
    found = measured(["old sad film"], [[Edit(0, 4, "")]], grammar)
    assert found["share_same_part"].note == "n/a: this attack replaces no word"
