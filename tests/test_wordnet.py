"""Our reader of WordNet's files against NLTK's."""

import random
import warnings

import nltk
import pytest
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from residue.core.errors import ResidueError
from residue.text.wordnet import WordNet


class EnglishOnly(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """Skip the slow table that only other languages' wordnets use."""


@pytest.fixture(scope="module")
def theirs(wordnet):
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(nltk.data, "path", [str(wordnet.folder)])
        yield EnglishOnly(str(wordnet.files), None)


def test_the_installed_files_give_nltks_senses_in_its_order(theirs):
    words = random.Random(0).sample(sorted(theirs.all_lemma_names()), 400)
    words = [word + end for word in words for end in ("", "s", "es", "ed", "ing", "er", "est")]
    words += ["", "s", "Better", "worst", "geese", "wolves", "was", "axes", "flies", "galore"]
    installed = WordNet()
    ours = [[list(sense.names) for sense in installed.senses(word)] for word in words]
    assert ours == [[one.lemma_names() for one in theirs.synsets(word)] for word in words]
    assert sum(map(bool, ours)) > 800


def test_definitions_are_nltks(theirs, wordnet):
    expected = [one.definition() for one in theirs.all_synsets("r") if one.lexname() == "adv.all"]
    assert list(wordnet.definitions("adv.all")) == expected
    assert theirs.synset("dog.n.01").definition() in wordnet.definitions("noun.animal")


def test_a_folder_that_lacks_one_file_is_refused_by_its_name(wordnet, tmp_path):
    for file in wordnet.files.iterdir():
        if file.name != "data.adv":
            (tmp_path / file.name).symlink_to(file)
    with pytest.raises(ResidueError, match=r"has no data\.adv"):
        WordNet(tmp_path)
