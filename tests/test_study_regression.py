"""A tiny regression on a user's own files, with the detectors that need further models."""

import pandas as pd
import pytest
from in_process import Study
from tiny import make_rows, save_classifier, save_language_model


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regression")
    for name, rows in {"train": make_rows(200), "test": make_rows(30, seed=1)}.items():
        rows = pd.DataFrame({"Transcript": rows.text, "Grade": 1.5 + 2 * rows.label})
        rows.to_csv(folder / f"my {name}.csv", sep=";", index=False, encoding="utf-8-sig")
    model = save_classifier(folder / "model", "electra", spread=0.05)
    task = {
        "dataset": {"train": "my train.csv", "test": "my test.csv", "text_column": "Transcript"},
        "victim": {"model": str(model), "max_tokens": 64},
        "training": {"learning_rate": 3e-3, "epochs": 12},
        "sample": {"train": 30},
        "attacks": ["universal_concatenation", "embedding_pgd"],
        "transfer": False,
        "attack_settings": {"universal_concatenation": {"texts": 10, "shortlist": 10}},
    }
    task["dataset"]["label_column"] = "Grade"
    overlay = {
        "study": "grades",
        "tasks": ["l_bus"],
        "score_on": "dev",
        "device": "cpu",
        "resamples": 100,
        "refits": 2,
        "detectors": ["residue", "perplexity", "mahalanobis", "uncertainty"],
        "detector_settings": {
            "perplexity": {"model": str(save_language_model(folder / "language_model"))},
            "uncertainty": {"source": "ensemble", "members": 2},
        },
        "task_settings": {"l_bus": task},
    }
    return Study(folder, overlay).build("table4", "table6", "table7", "figureA1", "report")


def test_the_victim_learns_the_grades_and_the_phrase_raises_them(study):
    metrics = study.metrics()
    pcc = metrics.query("metric == 'pcc'")
    assert pcc.value.item() > 0.9
    assert pcc.n.item() == 20  # A tenth of the training file: `dev` is scored, and not test.
    assert metrics.query("metric == 'score_gain' and budget == 3").low.item() > 0


def test_the_table_has_each_detector_or_the_reason_why_not(study):
    table = pd.read_csv(study.results / "tables/table4.csv").set_index("Detector")
    assert table.loc[["residue", "perplexity", "uncertainty"], "Pairs"].tolist() == [20, 20, 20]
    assert table.loc["residue", "Paper"] == 0.99
    assert table.loc["mahalanobis", "Note"] == "n/a: the victim predicts no classes"


def test_a_peer_is_trained_apart_from_the_victim(study):
    run = study.results / "work/l_bus/seed-0"
    weights = [(run / name / "model.safetensors").read_bytes() for name in ("victim", "peers/1")]
    assert weights[0] != weights[1]
    assert "uncertainty_spread" in set(study.metrics().detector)


def test_a_continuous_attack_meets_the_detectors_that_need_no_text(study):
    rows = study.metrics().query("attack == 'embedding_pgd'")
    aurocs = rows.query("metric == 'auroc' and protocol == 'paper'").set_index("detector")
    assert aurocs.n[["residue", "uncertainty"]].tolist() == [20, 20]
    assert aurocs.note["perplexity"] == "n/a: the attacked inputs are not texts"
    table = pd.read_csv(study.results / "tables/table6.csv").set_index(["Attack", "Measure"])
    assert 0.05 < table.Ours["embedding_pgd", "l-infinity error"] <= 0.1
    assert table.Paper["universal_concatenation", "N sigma"] == 0.201


def test_table_7_shows_no_score_gain_as_a_fooling_rate(study):
    assert pd.read_csv(study.results / "tables/table7.csv").empty
