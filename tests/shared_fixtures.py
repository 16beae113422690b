"""Tiny random models and made-up texts, so that tests need no download."""

import zlib

import huggingface_hub
import pytest
import torch
from guarded import QUICK, ROWS
from pretend_hub import serving
from tiny import make_rows, save_classifier, save_language_model, save_trained_classifier
from tiny_recipes import save_stubborn

from residue import Guard
from residue.cli.app import main
from residue.detectors.instruments import Instruments
from residue.text.wordnet import WordNet, prepare_wordnet
from residue.victims.text.victim import TextVictim

# Tiny models gain nothing from threads, and lose much when the machine is busy.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def _wordnet_parsed_once():
    """Each job and each command makes a reader of its own, and here they share a process."""
    read, parsed = WordNet._read_lines, {}

    def shared(reader, name):
        if (key := zlib.crc32((reader.files / name).read_bytes())) not in parsed:
            parsed[key] = read(reader, name)
        return parsed[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WordNet, "_read_lines", shared)
        yield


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


@pytest.fixture(scope="session")
def make_instruments(tmp_path_factory, classifier_folder, wordnet):
    models = {"model": save_language_model(tmp_path_factory.mktemp("language_model"))}

    def make(training_texts, peers=()):
        folders = wordnet.folder, peers, models
        return Instruments(
            TextVictim.load, classifier_folder, lambda: training_texts, *folders, "cpu", 0
        )

    return make


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A pretend hub, and empty caches. No one waits for it: `waits` has the seconds."""
    constants = huggingface_hub.constants
    with serving() as hub:
        hub.waits = []
        monkeypatch.setattr("time.sleep", hub.waits.append)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        files = hub.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", hub.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        yield hub


@pytest.fixture
def residue(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds data.csv, with no hub."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    make_rows(6).to_csv("data.csv", index=False)

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return stopped.value.code, *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def stubborn(tmp_path_factory):
    return save_stubborn(tmp_path_factory.mktemp("stubborn"))


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A folder with a model, its labelled texts and its guard."""
    folder = tmp_path_factory.mktemp("guard")
    save_trained_classifier(folder / "model")
    ROWS.to_csv(folder / "texts.csv", index=False)
    given = {"--model": "model", "--data": "texts.csv", "--out": "guard"}
    with pytest.raises(SystemExit) as stopped:
        main(["fit", *QUICK, *(f"{flag}={folder / name}" for flag, name in given.items())])
    assert not stopped.value.code
    return folder


@pytest.fixture(scope="session")
def guard(home):
    return Guard.load(home / "guard")
