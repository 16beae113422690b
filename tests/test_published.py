"""Views and conflicts, on changed copies of the published studies, and the README's numbers."""

import re

import pandas as pd
import pytest
from project import ROOT

from residue.provenance import first_conflict
from residue.report.figures import FIGURES
from residue.report.results import Results, assemble
from residue.storage import read_json

PUBLISHED = ROOT / "results/published/twitter"
PART = PUBLISHED / "parts/twitter/seed-0"


def test_the_published_metrics_are_those_of_the_published_part(tmp_path):
    assemble([PART], tmp_path)
    assert (tmp_path / "metrics.csv").read_text() == (PUBLISHED / "metrics.csv").read_text()


@pytest.mark.parametrize(
    ("model", "sample", "conflict"),
    [
        ({}, {"shards": 99}, None),
        ({}, {"test": 7}, "task_settings.twitter.attack_samples.saliency"),
        ({"revision": "other"}, {}, "revision of twitter's model"),
    ],
)
def test_seeds_must_share_their_model_and_each_attacks_sample(model, sample, conflict):
    one, other = (read_json(PART / "provenance.json") for _ in range(2))
    task = other["config"]["task_settings"]["twitter"]
    task["attack_samples"]["saliency"] = task["sample"] | sample
    other["model"] |= model
    assert first_conflict(one, other) == conflict


def test_a_figure_names_a_main_attack_that_is_a_variant():
    results = Results(PUBLISHED)
    assert FIGURES["figure1"].panels(results) == [("Twitter", "twitter")]
    results.metrics["note"] = "saliency is a variant: it differs"
    assert FIGURES["figure1"].panels(results) == [("Twitter (saliency is a variant)", "twitter")]


@pytest.mark.parametrize(
    ("section", "table", "columns"),
    [
        ("The headline result", "twitter/tables/table4", ["Best F1", "Paper", "AUROC", "Caught"]),
        (
            "The leaderboard",
            "detectors/tables/leaderboard",
            ["AUROC", "Caught at 5%", "Harmless flagged", "Adaptive success"],
        ),
    ],
)
def test_the_readmes_tables_hold_the_published_numbers(section, table, columns):
    text = (ROOT / "README.md").read_text().split(f"## {section}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|$", text, re.M)
    published = pd.read_csv(ROOT / f"results/published/{table}.csv").query("Dataset == 'Twitter'")
    assert len(rows) >= 3
    for detector, cells in rows:
        own = published.set_index("Detector").loc[detector]
        for column, cell in zip(columns, cells.split("|"), strict=True):
            shown = [float(number) for number in re.findall(r"[\d.]+", cell)]
            ends = ["", " low", " high"][: len(shown)]
            assert shown == pytest.approx([own[column + end] for end in ends], abs=0.00051)
