"""What comes before TextAttack runs: settings, downloads and the environment."""

import hashlib
import socket
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from pydantic import ValidationError

from residue.attacks import textattack
from residue.attacks.registry import ATTACKS, attack_spec
from residue.attacks.textattack.environment import build_environment, environment_name
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import run_recipe, variables
from residue.attacks.textattack.recipes import Recipe
from residue.attacks.textattack.worker import work
from residue.core.errors import ResidueError
from residue.core.registry import resolve
from residue.text.word_lists import Download, download_neighbours, download_nltk_data


@pytest.mark.parametrize("kind", ["textfooler", "bae", "bae_insert"])
def test_the_default_is_a_labelled_variant_that_needs_no_tensorflow(kind):
    def built(**settings):
        spec = attack_spec(kind, ATTACKS[kind](**settings).model_dump())
        return resolve(spec["entry"])(**spec["settings"])

    default, unchanged = built(), built(unchanged=True)
    assert "all-MiniLM-L6-v2" in default.variant
    assert (default.source, unchanged.source) == ("engine", "textattack")
    assert getattr(unchanged, "inserts", False) == (kind == "bae_insert")
    assert built(unchanged=True, max_queries=9).variant == "at most 9 queries"
    assert (unchanged.variant, unchanged.needs_tensorflow) == ("", True)
    assert "encoder" not in unchanged.models


def test_a_limit_on_queries_makes_any_recipe_a_variant():
    assert Recipe(recipe="deepwordbug").variant == ""
    assert Recipe(recipe="deepwordbug", max_queries=50).variant == "at most 50 queries"


@pytest.mark.parametrize(("recipe", "cause"), [("wordbug", "deepwordbug"), ("hotflip", "LSTM")])
def test_a_recipe_that_cannot_run_is_refused_at_once(recipe, cause):
    with pytest.raises(ValidationError, match=cause):
        Recipe(recipe=recipe)


def test_a_download_is_kept_only_if_its_checksum_is_right(hub, tmp_path):
    hub.files["source.json"] = content = b'{"big": ["large"]}'
    url, right = f"{hub.address}/source.json", hashlib.sha256(content).hexdigest()
    with pytest.raises(ResidueError, match=f"has SHA-256 {right}"):
        download_neighbours(tmp_path / "table.json", Download(url, "0" * 64))
    assert not (tmp_path / "table.json").exists()
    download_neighbours(tmp_path / "table.json", Download(url, right))
    assert (tmp_path / "table.json").read_bytes() == content


def test_nltk_packages_are_unpacked_where_nltk_looks(hub, tmp_path):
    with zipfile.ZipFile(package := tmp_path / "stopwords.zip", "w") as archive:
        archive.writestr("stopwords/english", "the")
    hub.files["corpora/stopwords.zip"] = package.read_bytes()
    download_nltk_data(tmp_path / "data", [Download(f"{hub.address}/corpora/stopwords.zip")])
    assert (tmp_path / "data/corpora/stopwords/english").read_text() == "the"


def test_a_host_that_cannot_be_reached_gives_advice(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        package = Download(f"http://127.0.0.1:{closed.getsockname()[1]}/corpora/stopwords.zip")
        with pytest.raises(ResidueError, match="set data_dir to a folder that holds nltk_data/"):
            download_nltk_data(tmp_path / "data", [package])
    assert not (tmp_path / "data").exists()


def test_another_pin_is_another_environment(tmp_path):
    (pins := tmp_path / "textattack.txt").write_text("six==1.16.0")
    before = environment_name([pins])
    pins.write_text("six==1.17.0")
    assert environment_name([pins]) != before


def test_a_failed_build_leaves_no_environment_and_running_it_says_so(tmp_path):
    (pins := tmp_path / "textattack.txt").write_text("not a requirement")
    with pytest.raises(ResidueError, match="cannot build TextAttack's environment"):
        build_environment(tmp_path / "environment", [pins])
    files = Files(wordnet=tmp_path, nltk_data=tmp_path)
    with pytest.raises(ResidueError, match="has no working Python"):
        run_recipe(tmp_path / "environment", {}, files, tmp_path, [])


@pytest.mark.parametrize("build", ["", "cu126", "cpu"])
def test_the_environment_takes_residues_own_build_of_pytorch(monkeypatch, tmp_path, build):
    def uv(command, input, **_):
        calls.append((command, input))
        if "venv" in command:
            command[-1].mkdir()
        return SimpleNamespace(returncode=0)

    (pins := tmp_path / "textattack.txt").write_text("nvidia-cublas==13\ntorch==2\ntriton==3\n")
    calls, names = [], []
    for version in ("2.0", f"2.0+{build}".rstrip("+")):
        monkeypatch.setattr(metadata, "version", {"torch": version}.get)
        names.append(environment_name([pins]))
    monkeypatch.setattr(subprocess, "run", uv)
    build_environment(tmp_path / "environment", [pins])
    command, given = calls[-1]
    assert (f"--torch-backend {build}" in " ".join(map(str, command))) == bool(build)
    assert given.split() == (["torch==2"] if build else pins.read_text().split())
    assert (names[0] != names[1]) == bool(build)


def test_a_job_reads_the_shared_cache_and_locks_only_its_own(tmp_path):
    (shared := tmp_path / "cache/word_embeddings").mkdir(parents=True)
    (shared / "vectors").write_text("numbers")
    (shared / "vectors.lock").write_text("left by the download")
    before = sorted(tmp_path.rglob("*"))
    with variables(Files(wordnet=tmp_path, nltk_data=tmp_path, cache=shared.parent)) as env:
        own = Path(env["TA_CACHE_DIR"])
        assert (own / "word_embeddings/vectors").read_text() == "numbers"
        for lock in ("word_embeddings/vectors.lock", "word_embeddings.lock"):
            (own / lock).write_text("")
    assert sorted(tmp_path.rglob("*")) == before
    assert (shared / "vectors.lock").read_text() == "left by the download"


def test_tensorflow_is_kept_off_the_gpu(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "tensorflow", tensorflow := Mock())
    monkeypatch.setattr(textattack, "jobs", Mock(), raising=False)
    monkeypatch.setattr("nltk.download", None)  # The worker replaces it.
    files = {"wordnet": tmp_path, "nltk_data": tmp_path}
    for recipe in ("pwws", "bae"):
        spec = attack_spec("textattack", {"recipe": recipe})
        work("attack", spec, files)
    tensorflow.config.set_visible_devices.assert_called_once_with([], "GPU")
