"""The leaderboard, the paper's numbers and the page, on made-up parts."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from made_up import features
from made_up_study import assembled, auroc, planned_estimates, rate, records, workstation
from matplotlib.figure import Figure

from residue.detectors.features import Pairs
from residue.study.lineage.provenance import TIMING_COLUMNS
from residue.study.report import page, paper
from residue.study.report.beside import ONLY_SUCCESSES, beside
from residue.study.report.examples import pick_examples
from residue.study.report.figures import FIGURES
from residue.study.report.figures.reproduction import PANELS, beside_the_paper
from residue.study.report.results import Results, Value
from residue.study.report.tables import TABLES
from residue.text.edits import Edit
from residue.text.marking import mark_edits

AUROCS = {"residue": 0.8, "mahalanobis": None, "residue_mixed": 0.7, "deep_residue": 0.9}
ADAPTIVE = ("saliency_adaptive", 6)


@pytest.fixture(scope="module")
def results():
    estimates = [rate(0.8), rate(0.6, ("pwws", 6)), auroc(0.8, cell=("pwws", 6))]
    for name, value in AUROCS.items():
        empty = replace(auroc(0.5, name), draws=np.array([np.nan]), note="n/a")
        estimates.append(auroc(value, name) if value else empty)
    for metric, value in {"tpr_at_1": 0.3, "tpr_at_5": 0.5, "harmless_flagged": 0.4}.items():
        estimates.append(rate(value, metric=metric, detector="residue", protocol="deployed"))
    for metric, value in {"fooling_rate": 0.7, "fooling_rate_plain": 0.2}.items():
        estimates.append(rate(value, ADAPTIVE, metric, detector="residue"))
    results = assembled({("twitter", 0): estimates}, "<i>Tweets", detectors=list(AUROCS))
    timings = {
        "task": "twitter",
        "stage": ["time_detector"] * 3 + ["fit_detector"],
        "detector": ["residue"] * 3 + ["deep_residue"],
        "ms_a_text": [2, 3, 40, None],
        "relative_cost": [1.01, 1.02, 1.5, None],
    }
    return Results(replace(results.summary, timings=pd.DataFrame(timings, columns=TIMING_COLUMNS)))


def values(row):
    return {name: cell.value if isinstance(cell, Value) else cell for name, cell in row.items()}


def test_the_leaderboard_ranks_by_auroc_and_leaves_missing_cells_empty(results):
    rows = [values(row) for row in records(TABLES["leaderboard"].fill(results))]
    order = ["deep_residue", "residue", "residue_mixed", "mahalanobis"]
    assert [row["Detector"] for row in rows] == order
    expected = {
        **{"Caught at 1%": 0.3, "Caught at 5%": 0.5, "ms a text": 3, "Relative cost": 1.02},
        **{"Harmless flagged": 0.4, "Plain success": 0.2, "Adaptive success": 0.7, "n": 1000},
    }
    assert {name: rows[1][name] for name in expected} == expected
    assert {rows[0][name] for name in expected} == {None}


def test_mixed_fits_stay_out_of_table_4(results):
    table4, table_a2 = (
        {row["Detector"] for row in records(TABLES[name].fill(results))}
        for name in ("table4", "tableA2")
    )
    assert table_a2 - table4 == {"residue_mixed"}


def test_an_adaptive_attack_is_not_shown_as_a_plain_one(results):
    assert results.headline_cells("twitter") == {"saliency": "saliency-6", "pwws": "pwws-6"}
    axes = Figure().add_subplot()
    FIGURES["figureA1"].panel(axes, results, "twitter")
    assert axes.get_legend_handles_labels()[1] == ["saliency", "the paper's"]


def test_table_4_opens_with_the_papers_rows_and_columns_in_its_order():
    results = assembled({(name, 0): list(planned_estimates(name)) for name in workstation().tasks})
    opening = TABLES["table4"].fill(results).opening
    order = ["imdb", "twitter", "ag_news", "dbpedia", "nict_jle"]
    assert [row[0] for row in opening.rows] == list(map(results.title, order))
    assert [cell.theirs for cell in opening.rows[3][1:6]] == [0.80, 0.67, 0.82, 0.68, 0.90]


def test_pgd_stands_beside_the_paper_on_all_inputs_or_else_says_that_it_does_not():
    pgd, name = ("embedding_pgd", 0.1), "embedding_pgd-0.1"
    estimates = [rate(0.9, pgd, "l2_error"), rate(0.8, pgd, "n_sigma")]
    estimates.append(rate(0.4, pgd, "l2_error", protocol="all_attacks"))
    for value, protocol in ((0.9, "paper"), (0.7, "all_attacks")):
        estimates.append(rate(value, pgd, "best_f1", detector="residue", protocol=protocol))
    results = assembled({("twitter", 0): estimates})
    f1 = beside(results, "twitter", "best_f1", name, "residue").ours
    l2, n_sigma = (beside(results, "twitter", one, name).ours for one in ("l2_error", "n_sigma"))
    assert [one.value for one in (f1, l2, n_sigma)] == [0.7, 0.4, 0.8]
    assert (l2.note, n_sigma.note) == ("", ONLY_SUCCESSES)


def attacked_texts():
    """The second attack alone succeeds."""
    texts = ["a dull day", "<script>a good & day"]
    attacked = features(texts=texts, logits=[[1, 0], [0, 1]])
    edits = [{"start": 20, "end": 20, "new": " <u>"}, {"start": 10, "end": 14, "new": "fine"}]
    attacked.rows["edits"] = [[], edits]
    return Pairs(features(texts=texts), attacked)


def test_the_page_opens_with_the_verdicts_and_marks_edits_in_escaped_text(
    results, monkeypatch, tmp_path
):
    monkeypatch.setattr(page, "FIGURES", {})
    texts = pick_examples(attacked_texts(), ["<joy>", "fear"])
    examples = [{"task": "twitter", "attack": "saliency-6", "texts": texts}]
    page.write_page(results, tmp_path / "report.html", examples=examples)
    html = (tmp_path / "report.html").read_text()
    assert re.findall(r'<h2 id="(\w+)"', html)[:3] == ["claims", "terms", "leaderboard"]
    assert "AUROC of 0.80, where" in html.partition("<h2")[0]
    assert "<ins>" in html.partition("<h2")[0]
    assert "&lt;joy&gt; &rarr; fear" in html
    assert "&lt;script&gt;a <del>good</del><ins>fine</ins> &amp; day<ins> &lt;u&gt;</ins>" in html
    assert "dull" not in html
    assert "<i>" not in html


def test_a_long_stretch_with_no_edit_is_shortened():
    first, last = mark_edits("a" * 500 + " b c", [Edit(501, 502, "d")])
    assert first == {"kept": f"{'a' * 80} […] {'a' * 79} ", "removed": "b", "added": "d"}
    assert last["kept"] == " c"


def test_the_workstation_study_shows_each_number_of_the_paper_beside_one_of_ours(monkeypatch):
    results = assembled({(name, 0): list(planned_estimates(name)) for name in workstation().tasks})
    # Each number becomes a tag of its own. A fit on the scored attack itself repeats Table 4.
    cells = [key for key, value in paper._CELLS.items() if value and key[4] in ("", "saliency-6")]
    tags = {key: 1e6 + at for at, key in enumerate(cells)}
    monkeypatch.setattr(paper, "_CELLS", tags)
    shown = {
        theirs
        for layout in TABLES.values()
        for row in layout.fill(results).rows
        for ours, theirs in pairwise(row)
        if isinstance(ours, int) or (isinstance(ours, Value) and ours.value is not None)
    }
    assert [key for key, tag in tags.items() if tag not in shown] == []
    drawn = [tag for key, tag in tags.items() if key[1] in PANELS and key[2] != (key[4] or None)]
    assert sorted(row.theirs for row in beside_the_paper(results)) == drawn
