"""The rules that run TextAttack, and those that import its logs."""

import json

import pandas as pd
import pytest
from in_process import Study
from tiny import CLASSES, make_rows, save_classifier
from tiny_recipes import save_masked_model, save_word_lists, textattack_environment

from residue.attacks.textattack.launch import WORKER
from residue.study.datasets.samples import sample_inputs
from residue.study.jobs.dumps import read_dump
from residue.study.lineage.fingerprint import fingerprint

pytestmark = pytest.mark.textattack

WORK = "results/tiny/work/moods"


def block(attack):
    folder = {"theirs": "logged", "typos": "recipes"}.get(attack, "attacks")
    return f"{WORK}/seed-0/{folder}/{attack}/test-4-8.parquet"


def record(study, attack):
    file = block(attack).replace("/work/", "/records/work/") + ".json"
    return json.loads((study.folder / file).read_text())["job"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    (data := folder / "data/moods").mkdir(parents=True)
    make_rows(30).to_parquet(data / "train.parquet")
    make_rows(12, seed=1).to_parquet(data / "test.parquet")
    save_word_lists(folder / "data")
    log = make_rows(30, seed=2).set_axis(["original_text", "ground_truth_output"], axis=1)
    log = log.assign(perturbed_text=log.original_text + " [[today]]", result_type="Successful")
    log.to_csv(folder / "log.csv", index=False)
    (folder / "resources").mkdir()
    (folder / "resources/environments").symlink_to(textattack_environment().parent)

    settings = {
        "typos": {"kind": "textattack", "recipe": "deepwordbug"},
        "bae": dict.fromkeys(("encoder", "language_model"), str(save_masked_model(folder / "lm"))),
        "textfooler": {"encoder": str(folder / "lm")},
        "theirs": {"kind": "textattack_log", "path": "log.csv"},
    }
    task = {
        "dataset": {"name": "moods", "classes": CLASSES},
        "victim": {"model": str(save_classifier(folder / "model")), "max_tokens": 64},
        "training": {"epochs": 1},
        "sample": {"test": 8, "block": 4},
        "attacks": ["saliency", *settings],
        "attack_settings": settings,
    }
    overlay = {"study": "tiny", "tasks": ["moods"], "data_dir": "data", "device": "cpu"}
    study = Study(folder, {**overlay, "task_settings": {"moods": task}})
    dumps = [block(name).replace("parquet", "safetensors") for name in list(settings)[:-1]]
    return study.build(*dumps, block("theirs"))


def test_a_recipe_attacks_its_block_and_reports_from_its_own_environment(study):
    sample = sample_inputs(pd.read_parquet(study.folder / WORK / "inputs.parquet"), "test", 8)
    assert pd.read_parquet(study.folder / block("typos")).id.tolist() == sample.id[4:].tolist()
    assert record(study, "typos")["packages"]["textattack"] == "0.3.11"
    assert len(read_dump(study.folder / block("typos").replace("parquet", "safetensors"))) == 4


@pytest.mark.parametrize("attack", ["bae", "textfooler"])
def test_our_own_search_makes_the_same_files_as_a_recipe(study, attack):
    ours, theirs = (pd.read_parquet(study.folder / block(name)) for name in (attack, "typos"))
    pd.testing.assert_frame_equal(ours[["id", "budget"]], theirs[["id", "budget"]])
    assert "packages" not in record(study, attack)


def test_a_logs_block_holds_the_attacks_of_its_own_scored_originals(study):
    inputs = pd.read_parquet(study.folder / WORK / "imported/theirs/inputs.parquet")
    expected = sample_inputs(inputs, "test", 8)[4:]
    records = pd.read_parquet(study.folder / block("theirs"))
    assert records.id.tolist() == expected.id.tolist()
    assert records.text.tolist() == (expected.text + " today").tolist()


def test_the_workers_code_counts_as_that_of_its_attacks(study):
    job = next(job for job in study.ran if repr(job).startswith("run_recipe moods 0 typos"))
    assert job.settings["classes_code"]["worker"] == fingerprint(WORKER)
