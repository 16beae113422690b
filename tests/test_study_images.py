"""A tiny study of quantised digits, through the same detectors and tables as texts."""

import pandas as pd
import pytest
from in_process import Study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    task = {
        "splits": {"train_size": 500, "test_size": 60},
        "training": {"epochs": 6},
        "sample": {"train": 60},
        "attack_settings": {"pixel_substitution": {"budgets": [200, 400]}},
        "costly_budgets": {"pixel_substitution": [200]},
    }
    overlay = {
        "tasks": ["digits_quantised"],
        "device": "cpu",
        "resamples": 100,
        "refits": 2,
        "detectors": ["residue", "uncertainty"],
        "task_settings": {"digits_quantised": task},
    }
    return Study(tmp_path_factory.mktemp("images"), overlay).build("report", "table7", "publish")


def test_table7_has_the_fooling_rate_and_the_pairs_of_each_budget(study):
    table = pd.read_csv(study.results / "tables/table7.csv")
    assert table.Budget.tolist() == [200, 400]
    right = study.metrics().query("metric == 'accuracy'").value.item() * 60
    assert table.Pairs.tolist() == (table["Fooling rate"] * right).round().tolist()
    assert table[["residue", "uncertainty"]].notna().all(axis=None)


def test_only_a_runs_own_report_shows_images_of_the_dataset(study):
    own = (study.results / "report.html").read_text()
    published = (study.folder / "results/published/quickstart/report.html").read_text()
    assert own.count("<img") - published.count("<img") == 3 * 8
    assert "pixel_substitution-400</th>" in own
