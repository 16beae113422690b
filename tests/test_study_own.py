"""The study of docs/extending.md: a user's files, model, attack and detector."""

import re

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from in_process import Study
from project import ROOT
from safetensors.torch import load_file
from tiny import CLASSES, make_rows, save_trained_classifier

DETECTORS = ["residue", "deep_residue", "unseen_words", "unseen_words_mixed"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    page = (ROOT / "docs/extending.md").read_text()
    detector, attack, config = re.findall(r"```(?:python|yaml)\n(.*?)```", page, re.S)[:3]
    (folder / "my_detector.py").write_text(detector)
    (folder / "my_attack.py").write_text(attack)
    save_trained_classifier(folder / "my_model")
    train, test = (make_rows(90, seed).drop_duplicates("text") for seed in (2, 3))
    named = {"text": "Review", "label": "Mood"}
    for rows in (train, test):
        rows["label"] = [CLASSES[label].upper() for label in rows.label]
    train.rename(columns=named).to_csv(folder / "train.csv", sep=";")
    test.rename(columns=named).to_excel(folder / "test.xlsx")

    overlay = yaml.safe_load(config) | {"resamples": 100, "search_precision": "float32"}
    overlay["task_settings"]["mine"] |= {
        "transfer": False,
        "mix": {"attacks": ["typos"]},
        "adaptive": {"detectors": ["deep_residue", "unseen_words"], "weights": [1]},
        "attack_detectors": {"random_synonyms": ["residue"]},
    }
    return Study(folder, overlay).build("leaderboard", "report")


@pytest.fixture(scope="module")
def run(study):
    return study.results / "work/mine/seed-0"


def value(study, query):
    return study.metrics().query(query).value.item()


def test_the_model_is_taken_as_it_is_with_its_own_order_of_classes(study, run):
    before, after = (
        load_file(folder / "model.safetensors")
        for folder in (study.folder / "my_model", run / "victim")
    )
    assert all(torch.equal(before[name], after[name]) for name in before)
    assert value(study, "metric == 'accuracy'") > 0.9


def test_the_leaderboard_has_every_detector_with_its_cost(study):
    board = pd.read_csv(study.results / "tables/leaderboard.csv")
    assert sorted(board.Detector) == sorted(DETECTORS)
    assert board.AUROC.is_monotonic_decreasing
    assert board.set_index("Detector").AUROC.deep_residue > 0.9
    timed = pd.read_csv(study.results / "timings.csv").query("stage == 'time_detector'")
    assert sorted(timed.dropna(subset="relative_cost").detector) == sorted(DETECTORS)


def test_the_own_detector_counts_unseen_words_by_its_own_setting(run):
    def words(text):
        return {word for word in text.split() if len(word) >= 4}

    known = words(" ".join(pd.read_parquet(run / "clean/task/train-0-end.parquet").text))
    attacked = pd.read_parquet(run / "attacks/typos/test-0-end.parquet").query("budget == 3")
    scores = pd.read_parquet(run / "scores/typos/unseen_words.parquet")
    scores = scores.query("budget == 3 and fit == 'paper' and attacked").set_index("id").score
    assert scores[attacked.id].tolist() == [len(words(text) - known) for text in attacked.text]


def test_the_adaptive_attackers_successes_fool_the_victim_and_pass_the_detector(study, run):
    from residue.detectors.deep_residue import DeepResidue
    from residue.victims.text.victim import TextVictim

    found = pd.read_parquet(run / "evasions/typos_adaptive/deep_residue.parquet")
    cell = "attack == 'typos_adaptive' and detector == 'deep_residue' and metric == "
    assert value(study, cell + "'fooling_rate'") == pytest.approx(
        found.text.count() / len(found), abs=1e-4
    )
    assert value(study, cell + "'fooling_rate_plain'") <= value(study, cell + "'fooling_rate'")

    victim = TextVictim.load(run / "victim", "cpu")
    detector = DeepResidue.load(run / "mix/fitted/deep_residue")
    clean = pd.read_parquet(run / "clean/task/test-0-end.parquet").set_index("id")
    scores = sorted(one.score for one in detector.read(victim, clean.text.tolist()))
    passed = found.dropna(subset="text")
    for name, one in zip(passed.id, detector.read(victim, passed.text.tolist()), strict=True):
        assert one.logits.argmax() != clean.label[name]
        assert one.score <= scores[-1 - len(scores) // 20] + 1e-4


def test_harmless_swaps_are_counted_for_each_detector(study, run):
    rows = study.metrics().query("metric == 'harmless_flagged'").set_index("detector")
    assert sorted(rows.index) == sorted(DETECTORS)
    assert (rows.attack == "typos").all()
    # Nearly every synonym is a word that the made-up texts lack, and no clean text has one.
    assert rows.value.unseen_words > 0.9
    assert np.isfinite(rows.value).all()


def test_the_own_detectors_file_is_code_of_its_own_jobs_alone(study):
    file = study.folder / "my_detector.py"
    before = file.read_text()
    file.write_text(before + "MORE = 1\n")
    jobs = [job for job in study.planned("leaderboard") if job.rule != "draw_table"]
    file.write_text(before)
    assert {"fit_detector", "evade_detector"} <= {job.rule for job in jobs}
    assert {job.wildcards.detector for job in jobs} == {"unseen_words", "unseen_words_mixed"}
