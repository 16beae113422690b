"""The rules that run TextAttack, and those that import its logs."""

import json

import pandas as pd
import pytest
from in_process import Study
from tiny import CLASSES, make_rows, save_classifier
from tiny_recipes import save_masked_model, save_word_lists, textattack_environment

from residue.attacks.textattack.launch import WORKER
from residue.study.datasets.samples import sample_inputs
from residue.study.jobs.dumping import read_dump

pytestmark = pytest.mark.textattack

WORK = "results/tiny/work/moods"


def shard(attack, name="test-1"):
    return f"{WORK}/seed-0/attacks/{attack}/{name}.parquet"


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
        "theirs": {"kind": "textattack_log", "path": "log.csv"},
    }
    task = {
        "dataset": {"name": "moods", "classes": CLASSES},
        "victim": {"model": str(save_classifier(folder / "model")), "max_tokens": 64},
        "training": {"epochs": 1},
        "sample": {"test": 8, "shards": 2},
        "attacks": ["saliency", *settings],
        "attack_settings": settings,
    }
    overlay = {"study": "tiny", "tasks": ["moods"], "data_dir": "data", "device": "cpu"}
    study = Study(folder, {**overlay, "task_settings": {"moods": task}})
    jobs = {repr(job): job for job in study.plan.needed("report")}
    names = "dump_attacked moods 0 typos test 1", "shard_log moods 0 theirs test 1"
    return study.build(*map(jobs.get, names), jobs["dump_attacked moods 0 bae test 1"])


def test_a_recipe_attacks_its_shard_and_reports_from_its_own_environment(study):
    sample = sample_inputs(pd.read_parquet(study.folder / WORK / "inputs.parquet"), "test", 8)
    assert pd.read_parquet(study.folder / shard("typos")).id.tolist() == sample.id[1::2].tolist()
    record = study.folder / WORK / "seed-0/records/run_recipe/typos-test-1.json"
    assert json.loads(record.read_text())["job"]["packages"]["textattack"] == "0.3.11"
    assert len(read_dump(study.folder / shard("typos").replace("parquet", "safetensors"))) == 4


def test_a_recipe_on_our_engine_makes_the_same_files(study):
    ours, theirs = (pd.read_parquet(study.folder / shard(name)) for name in ("bae", "typos"))
    pd.testing.assert_frame_equal(ours[["id", "budget"]], theirs[["id", "budget"]])
    record = study.folder / WORK / "seed-0/records/run_recipe/bae-test-1.json"
    assert "packages" not in json.loads(record.read_text())["job"]


def test_a_logs_shard_holds_the_attacks_of_its_own_scored_originals(study):
    inputs = pd.read_parquet(study.folder / WORK / "imported/theirs/inputs.parquet")
    expected = sample_inputs(inputs, "test", 8)[1::2]
    records = pd.read_parquet(study.folder / shard("theirs"))
    assert records.id.tolist() == expected.id.tolist()
    assert records.text.tolist() == (expected.text + " today").tolist()


def test_the_workers_code_counts_as_that_of_its_attacks(study):
    job = next(
        job for job in study.plan.needed("report") if "run_recipe moods 0 typos" in repr(job)
    )
    assert f"{WORKER}:work" in job.classes
