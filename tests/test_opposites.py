import pytest
import torch

from residue.attacks.base import Tools
from residue.attacks.neighbours import Neighbours
from residue.text.opposites import opposites_in
from residue.text.words import Word
from residue.victims.text.victim import TextVictim

OPPOSED = {
    "antonyms": "good/bad rise/fall north/south buy/sell wet/dry",
    "indirect antonyms": "huge/tiny soggy/arid ancient/young icy/hot soft/coarse",
    "inflected": "best/worst better/worse loved/hated rose/falling buys/sold biggest/smaller",
    "derived": "quickly/slowly wetness/dry strongly/weak surged/plunged",
    "affixes": "happy/unhappy watchable/unwatchable zip/unzipped seamful/seamless toxic/nontoxic",
    "directions": "updated/outdated overcooked/undercooked prewar/postwar",
    "negations": "something/nothing always/never quite/hardly has/lacks",
    "sentiments": "great/terrible thrilling/tedious gem/disaster lifelike/horrific",
}


@pytest.mark.parametrize("pair", " ".join(OPPOSED.values()).split())
def test_opposites_are_known_either_way_round(pair, wordnet):
    one, other = pair.split("/")
    assert opposites_in(wordnet).opposed(one, other)
    assert opposites_in(wordnet).opposed(other, one)


@pytest.mark.parametrize(
    "pair",
    [
        "good/excellent",
        "awful/terrible",
        "film/movie",
        "loved/adored",
        "car/truck",
        "maison/hôtel",
    ],
)
def test_alike_and_unrelated_words_are_not_opposed(pair, wordnet):
    assert not opposites_in(wordnet).opposed(*pair.split("/"))


def test_neighbours_passes_over_the_nearest_words_if_they_are_opposites(classifier_folder, wordnet):
    victim = TextVictim.load(classifier_folder, "cpu", "float32")
    table, ids = victim.model.get_input_embeddings().weight, victim.tokenizer.get_vocab()
    for distance, word in enumerate(["sad", "miserable", "glad", "angry", "merry", "pleased"], 1):
        table[ids[word]] = table[ids["happy"]] + 0.01 * distance * torch.ones(table.shape[1])
    found = Neighbours(synonyms=2).candidates(Word(0, 5, "Happy"), Tools(victim, wordnet))
    assert found == ["glad", "merry"]
