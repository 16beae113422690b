"""The search for the epsilon that fools as many as a discrete attack, and a study that uses it."""

import numpy as np
import pandas as pd
import pytest
from in_process import Study
from project import tiny_study
from tiny import save_language_model
from tiny_recipes import save_masked_model, save_word_lists

from residue.attacks.tensor.matching import TOLERANCE, Search, matched_epsilons


def saturating(half, ceiling):
    return lambda epsilon: ceiling * epsilon**2 / (epsilon**2 + half**2)


@pytest.mark.parametrize("half", [0.003, 0.1, 1])
@pytest.mark.parametrize(("ceiling", "rates"), [(1, [0.5, 0.7]), (0.6, [0.4, 0.5])])
def test_the_rates_divide_the_range_that_both_attacks_reach(half, ceiling, rates):
    search = Search(saturating(half, ceiling), start=0.1)
    found = matched_epsilons(search, discrete=[0.3, 0.8, 0.9])
    assert list(map(search.fooled, found)) == pytest.approx(rates, abs=TOLERANCE + 0.005)
    assert len(search.tried) <= 11


@pytest.mark.parametrize(("ceiling", "discrete"), [(0.5, [0.67, 0.9]), (1, [0, 0]), (0, [0, 1])])
def test_attacks_that_share_no_rate_are_not_matched(ceiling, discrete):
    assert matched_epsilons(Search(saturating(0.1, ceiling), 0.1), discrete) == []


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    config = tiny_study(folder := tmp_path_factory.mktemp("fair"))
    save_word_lists(folder / "data")
    encoder, task = str(save_masked_model(folder / "encoder")), config["task_settings"]["moods"]
    task["attacks"] = ["saliency", "saliency_constrained", "embedding_pgd", "embedding_pgd_matched"]
    task["attack_settings"] |= {
        "saliency_constrained": {"budgets": [3], "encoder": encoder, "similarity": -1},
        "embedding_pgd": {"budgets": [1], "steps": 3},
    }
    config["detectors"] = ["residue", "residue_converged", "max_softmax", "wdr", "fgws"]
    task["detectors"], task["attack_detectors"] = (
        config["detectors"][:3],
        {"saliency": config["detectors"]},
    )
    reader = str(save_language_model(folder / "reader"))
    config["validity"] = {"encoder": encoder, "language_model": reader}
    return Study(folder, config).build("claims", "validity", "figure_learning")


def test_claim_3_rests_on_the_epsilons_that_were_found_on_training_texts(study):
    work = study.results / "work/moods/seed-0"
    epsilons = pd.read_json(work / "matched/embedding_pgd_matched.json", typ="series").epsilons
    records = pd.read_parquet(work / "perturbations/embedding_pgd_matched/test-0-end.parquet")
    assert sorted(set(records.budget)) == sorted(set(epsilons)) != []
    assert (records.linf <= records.budget + 1e-6).all()
    claims = pd.read_csv(study.results / "tables/claims.csv")
    assert claims.Comparison.str.contains("one fooling rate.*embedding_pgd_matched").sum() == 2


def test_validity_has_a_row_for_each_attack_on_text_but_is_no_default_target(study):
    table = pd.read_csv(study.results / "tables/validity.csv").set_index("Attack")
    assert table.index.tolist() == ["saliency", "saliency_constrained"]
    assert table["Stop words"].saliency_constrained == 0
    assert np.isfinite(table[["Words changed", "Similarity", "Perplexity"]]).all(axis=None)
    assert not any(
        "validity" in repr(job)
        for job in Study(study.folder, study.overlay, "resamples: 200").planned()
    )


def test_a_detector_that_trains_a_model_is_measured_on_all_fitting_texts(study):
    jobs = {repr(job) for job in study.ran}
    assert "measure_clean moods 0 fgws task train 0-30" in jobs
    assert "measure_clean moods 0 wdr task train 0-60" in map(repr, study.planned("table4"))
