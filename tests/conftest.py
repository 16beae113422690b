"""Tiny random models and made-up texts, so that tests need no download."""

import pytest
import torch
from tiny import save_classifier

from residue.data.wordnet import WordNet, prepare_wordnet
from residue.victims.text import TextVictim

# Tiny models gain nothing from threads, and lose much when the machine is busy.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def wordnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wordnet") / "nltk_data"
    prepare_wordnet(folder)
    return WordNet(folder)


@pytest.fixture(scope="session")
def classifier_folder(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("classifier"))


@pytest.fixture(scope="session")
def victim(classifier_folder):
    return TextVictim.load(classifier_folder, "cpu", "float32")
