"""The rules that run TextAttack, and those that import its logs."""

import json

import pandas as pd
import pytest
from project import Project, rules
from tiny import CLASSES, make_rows, save_classifier
from tiny_recipes import save_word_lists, textattack_environment

from residue.study.datasets.samples import sample_inputs

pytestmark = [pytest.mark.textattack, pytest.mark.workflow]

WORK = "results/tiny/work/moods"


def shard(attack, name="test-1"):
    return f"{WORK}/seed-0/attacks/{attack}/{name}.parquet"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    for data in (folder / "data", folder / "bare"):
        (data / "moods").mkdir(parents=True)
        make_rows(30).to_parquet(data / "moods/train.parquet")
        make_rows(12, seed=1).to_parquet(data / "moods/test.parquet")
    save_word_lists(folder / "data")
    log = make_rows(30, seed=2).set_axis(["original_text", "ground_truth_output"], axis=1)
    log = log.assign(perturbed_text=log.original_text + " [[today]]", result_type="Successful")
    log.to_csv(folder / "log.csv", index=False)
    (folder / "resources").mkdir()
    (folder / "resources/environments").symlink_to(textattack_environment().parent)

    settings = {
        "typos": {"kind": "textattack", "recipe": "deepwordbug"},
        "theirs": {"kind": "textattack_log", "path": "log.csv"},
        "bae": {"unchanged": True},
    }
    task = {
        "dataset": {"name": "moods", "classes": CLASSES},
        "victim": {"model": str(save_classifier(folder / "model")), "max_tokens": 64},
        "training": {"epochs": 1},
        "sample": {"test": 8, "shards": 2},
        "attacks": ["saliency", "textfooler", *settings],
        "attack_settings": settings,
    }
    overlay = {"study": "tiny", "tasks": ["moods"], "data_dir": "data", "device": "cpu"}
    project = Project(folder, {**overlay, "task_settings": {"moods": task}})
    project.snakemake(shard("typos"), shard("theirs", "dev-1"))
    return project


def test_a_recipe_attacks_its_shard_and_reports_from_its_own_environment(project):
    sample = sample_inputs(pd.read_parquet(project.folder / WORK / "inputs.parquet"), "test", 8)
    assert pd.read_parquet(project.folder / shard("typos")).id.tolist() == sample.id[1::2].tolist()
    record = project.folder / WORK / "seed-0/records/run_recipe/typos-test-1.json"
    assert json.loads(record.read_text())["job"]["packages"]["textattack"] == "0.3.11"
    log = project.results / "logs/moods/seed-0/run_recipe/typos-test-1.log"
    assert "texts attacked: 4/4" in log.read_text()


def test_a_logs_shard_holds_the_attacks_of_its_own_scored_originals(project):
    inputs = pd.read_parquet(project.folder / WORK / "imported/theirs/inputs.parquet")
    expected = sample_inputs(inputs, "test", 8)[1::2]
    records = pd.read_parquet(project.folder / shard("theirs", "dev-1"))
    assert records.id.tolist() == expected.id.tolist()
    assert records.text.tolist() == (expected.text + " today").tolist()


def test_a_change_to_the_workers_code_reruns_only_the_attack(project):
    with project.edited("src/residue/attacks/textattack/wrapper.py", ".double()", ".float()"):
        assert rules(project.planned(shard("typos"))) == {"run_recipe"}


def test_only_the_unchanged_recipe_adds_tensorflow_and_a_cache(project):
    jobs = project.planned(shard("textfooler"), shard("bae"), config=["data_dir=bare"])
    assert {"download_neighbours", "download_nltk_data"} <= rules(jobs)
    keys = {(job[0], job[1].partition("-")[0]) for job in jobs if len(job) == 2}
    assert {key for key in keys if key[0] != "download_model"} - {("prepare_inputs", "moods")} == {
        ("build_environment", "tensorflow"),
        ("fill_recipe_cache", "bae"),
    }
