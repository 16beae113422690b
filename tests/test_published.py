"""Published folders, and changed copies of the parts that earlier releases published."""

import re
import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from in_process import load
from made_up_study import BASE_PART, WORKSTATION_PART, assembled, auroc, made_up_part, rate
from project import ROOT

from residue.stats.intervals import limits
from residue.study.config.keys import plain_name
from residue.study.lineage.conflicts import first_conflict, part_folders
from residue.study.lineage.provenance import PROVENANCE
from residue.study.report import earlier
from residue.study.report.examples import SHOWN
from residue.study.report.figures import FIGURES
from residue.study.report.parts import Part, Summary
from residue.study.report.publishing import publish
from residue.study.report.readme import with_table
from residue.study.report.results import Results
from residue.study.report.tables import TABLES


def described(part):
    return PROVENANCE.read(part / "provenance.json")


@cache
def summary_of(folder):
    return Summary.of(list(map(Part.read, part_folders(folder))))


def forms(results):
    """The text of each table that has rows, by its file's name."""
    tables = {name: layout.fill(results) for name, layout in TABLES.items()}
    return {
        f"{name}.{kind}": text
        for name, table in tables.items()
        if table.rows
        for kind, text in {"md": table.markdown(), "csv": table.csv()}.items()
    }


@pytest.mark.parametrize(
    "folder", sorted(ROOT.glob("results/published/*/")), ids=lambda one: one.name
)
def test_the_committed_files_of_a_published_study_are_those_of_its_parts(folder, tmp_path):
    summary = summary_of(folder)
    summary.write(tmp_path)
    assert (tmp_path / "metrics.csv").read_bytes() == (folder / "metrics.csv").read_bytes()
    results = Results(summary)
    tables = [*folder.glob("tables/*.md"), *folder.glob("tables/*.csv")]
    assert forms(results) == {file.name: file.read_text() for file in tables}
    drawn = {name for name, figure in FIGURES.items() if figure.panels(results)}
    assert drawn == {file.stem for file in folder.glob("figures/*.png")}


@pytest.mark.parametrize(
    "overlay", sorted(ROOT.glob("studies/base_published/*.yaml")), ids=lambda one: one.stem
)
def test_a_published_parts_config_file_gives_the_samples_that_it_ran_with(overlay):
    task, _, seed = overlay.stem.rpartition("_")
    ran = described(ROOT / f"results/published/base/parts/{task}/seed-{seed}")["config"]
    given = load(ROOT / "studies/base.yaml", overlay).model_dump(mode="json")

    def sizes(config):
        own = config["task_settings"][task]
        samples = {name: own["attack_samples"].get(name, own["sample"]) for name in own["attacks"]}
        tested = {name: sample["test"] for name, sample in samples.items()}
        # An avoiding or matched form has no training sample of its own.
        fitted = {name: one["train"] for name, one in samples.items() if name == plain_name(name)}
        splits = {"test_start": 0, **own["splits"]}
        return tested, fitted, splits, (own["victim"] or {}).get("rank")

    assert sizes(given) == sizes(ran)


def test_the_readmes_table_is_that_of_the_published_parts():
    results = Results(summary_of(ROOT / "results/published/base"))
    readme = (ROOT / "README.md").read_text()
    emptied = re.sub(r"(<!-- Start .*?-->).*?(?=<!-- End)", r"\1", readme, flags=re.S)
    assert emptied != readme == with_table(emptied, results)


@pytest.mark.parametrize("study", ["base", "another"])
def test_publishing_rewrites_only_what_lies_between_its_own_studys_markers(
    study, tmp_path, monkeypatch
):
    for module in ("page", "publishing"):
        monkeypatch.setattr(f"residue.study.report.{module}.FIGURES", {})
    start, end = f"Before\n<!-- Start Table 4 of {study} -->", f"<!-- End Table 4 of {study} -->\n"
    (readme := tmp_path / "README.md").write_text(f"{start}old{end}")
    publish([BASE_PART], tmp_path / "results/published/base")
    inside = readme.read_text().removeprefix(start).removesuffix(end)
    table = (tmp_path / "results/published/base/tables/table4.md").read_text()
    assert ("| Twitter |" in inside and inside in table) if study == "base" else inside == "old"


@pytest.mark.parametrize("part", [WORKSTATION_PART, BASE_PART], ids=["workstation", "base"])
def test_a_folder_of_an_earlier_release_opens_whole_and_redraws(part, tmp_path):
    """Its `metrics.csv` has some of the rows that the release itself wrote."""
    folder = shutil.copytree(part.parents[2], tmp_path / "study")
    before = pd.read_csv(folder / "metrics.csv")
    publish([], folder)

    after, stored = pd.read_csv(folder / "metrics.csv"), pd.read_parquet(part / "estimates.parquet")
    assert after.query("seed.notna()").metric.tolist() == stored.metric.tolist()
    keys = ["seed", "attack", "budget", "protocol", "detector", "metric"]
    found = before[keys].merge(after[after.fitted_on.isna()], on=keys)
    assert found.value.tolist() == pytest.approx(before.value.tolist(), abs=1e-7, nan_ok=True)
    rows = after.dropna(subset="low")
    lowest, highest = pd.DataFrame(map(limits, rows.metric)).to_numpy().T
    assert (rows.low + 1e-6 >= lowest).all() and (rows.high <= highest).all()
    assert rows.value.between(rows.low, rows.high).all()

    probe = before.query("attack == 'saliency' and budget == 6 and detector == 'residue'")
    shown = pd.read_csv(folder / "tables/table4.csv").set_index("Detector").AUROC["residue"]
    assert shown == probe.set_index("metric").value["auroc"]
    for name in ("report.html", "tables/table4.tex", "figures/figure1.pdf", "figures/figure2.png"):
        assert (folder / name).stat().st_size > 1000
    # Drawn from the files, the tables are the same as from the parts.
    for name, text in forms(Results.read(folder)).items():
        assert text == (folder / "tables" / name).read_text()


@pytest.mark.parametrize("task", ["NA", "2024"])
def test_a_summary_is_the_same_in_memory_and_from_its_files(task, tmp_path):
    """Whatever a task is called, and however many digits a number has."""
    size = replace(rate(0.8), metric="l2_error", draws=rate(0.8).draws * 0 + 100 / 3)
    part = made_up_part("twitter", 0, [rate(0.8), size])
    config = part.about["config"]
    config |= {"tasks": [task], "task_settings": {task: config["task_settings"]["twitter"]}}
    summary = Summary.of([replace(part, about=part.about | {"task": task})])
    summary.write(tmp_path)
    for results in (Results(summary), Results.read(tmp_path)):
        assert results.get(task, "l2_error", "saliency-6").value == 33.33333


def test_a_part_of_earlier_statistics_is_mended_and_stays_marked_when_written_again(tmp_path):
    """As if it had 500 clean texts, for its 768 dimensions."""
    folder, about = shutil.copytree(BASE_PART, tmp_path / "part"), described(BASE_PART)
    about["config"]["task_settings"]["twitter"]["sample"]["clean_train"] = 500
    PROVENANCE.write(folder / "provenance.json", about)
    Part.read(folder).write(folder)
    part = Part.read(folder)
    assert max(draws.max() for draws in part.estimates.query("metric == 'auroc'").draws) <= 1
    assert part.curves.query("curve == 'residue_original'").x.max() == 498
    results = Results(Summary.of([part]))
    below = {name: TABLES[name].fill(results).differences for name in TABLES}
    assert earlier.REFITS in below["table4"] and earlier.N_SIGMA in below["table6"]
    assert not {earlier.REFITS, earlier.N_SIGMA} & set(below["table3"])


@pytest.mark.parametrize(
    ("model", "sample", "conflict"),
    [
        ({}, {"shards": 99}, None),
        ({}, {"test": 7}, "task_settings.twitter.attack_samples.saliency.test"),
        ({"revision": "other"}, {}, "revision of twitter's model"),
    ],
)
def test_seeds_must_share_their_model_and_each_attacks_sample(model, sample, conflict):
    one, other = (described(WORKSTATION_PART) for _ in range(2))
    task = other["config"]["task_settings"]["twitter"]
    task["attack_samples"]["saliency"] = task["sample"] | sample
    other["model"] |= model
    assert first_conflict(one, other) == conflict


def test_a_seed_joins_published_ones_only_with_their_search():
    one, other = (described(WORKSTATION_PART) for _ in range(2))
    settings = other["config"]["task_settings"]["twitter"]["attack_settings"]["saliency"]
    other["config"]["search"], settings["key_of_a_later_release"] = "exact", 1
    assert first_conflict(one, other) is None
    settings["synonyms"] += 1
    assert first_conflict(one, other) == "task_settings.twitter.attack_settings.saliency.synonyms"
    settings["synonyms"], other["config"]["search"] = settings["synonyms"] - 1, "screened"
    assert first_conflict(one, other) == "task_settings.twitter.attack_settings.saliency.search"


def test_a_phrase_of_an_earlier_release_came_only_after_the_text():
    one, other = (described(ROOT / "results/published/base/parts/nict_jle/seed-0") for _ in "ab")
    attacks = other["config"]["task_settings"]["nict_jle"]["attack_settings"]
    attacks["universal_concatenation"]["after"] = "text"
    assert first_conflict(one, other) is None
    attacks["universal_concatenation"]["after"] = "sentences"
    assert first_conflict(one, other).endswith("universal_concatenation.after")


def test_seeds_may_adapt_to_other_detectors_but_only_on_as_many_texts():
    one, other = (described(BASE_PART) for _ in range(2))
    adaptive = other["config"]["task_settings"]["twitter"]["adaptive"]
    adaptive["detectors"] = ["second_look"]
    assert first_conflict(one, other) is None
    adaptive["texts"] += 1
    assert first_conflict(one, other) == "task_settings.twitter.adaptive.texts"


def test_a_table_names_the_search_that_ran_and_not_the_one_configured():
    def line(searches, table="table4"):
        part = made_up_part("twitter", 0, [rate(0.8), auroc(0.8)], search="screened")
        part.about["jobs"] = [
            {
                "task": "twitter",
                "stage": "attack_texts",
                "attack": name,
                "search": kind,
                "seconds": 1,
            }
            for name, kind in searches.items()
        ]
        results = Results(Summary.of([part]))
        return " ".join(TABLES[table].fill(results).differences)

    assert "search" not in line({})
    assert "The search was exact for saliency." in line({"saliency": "exact"})
    assert "The search was screened for saliency." in line({"saliency": "screened"})
    assert "search" not in line({"saliency": "screened"}, "table2")


def test_the_leaderboard_ranks_its_detectors_on_one_victim_if_only_that_has_them_all():
    scores = {0: {"residue": 0.7, "fgws": 0.8}, 1: {"residue": 0.8}, 2: {"residue": 0.9}}

    def board(*seeds):
        parts = {
            ("twitter", seed): [auroc(value, name) for name, value in scores[seed].items()]
            for seed in seeds
        }
        table = TABLES["leaderboard"].fill(assembled(parts))
        return {row[1]: row[2] for row in table.rows}

    alone, among, means = board(0), board(0, 1, 2), board(1, 2)
    assert [(name, own.value, own.low) for name, own in among.items()] == [
        (name, own.value, own.low) for name, own in alone.items()
    ]
    assert {own.note for own in among.values()} == {"only seed 0"}
    mean = (board(1)["residue"].value + board(2)["residue"].value) / 2
    assert (means["residue"].value, means["residue"].note) == (pytest.approx(mean), "")


def sizes_below(table, parts):
    line = TABLES[table].fill(Results(Summary.of(parts))).differences[0]
    return re.search(r"seeds?\. (.*?)\. The", line)[1]


def sampled(seed, attacks, **sizes):
    """A part of 1,000 training and 500 test texts, in which some attacks have fewer test texts."""
    estimates = [
        replace(rate(0.5, ("", None), f"{one}_size"), draws=np.array([2000.0]))
        for one in ("train", "test")
    ]
    estimates += [auroc(0.8), rate(0.3, ("saliency_adaptive", 6), detector="residue")]
    part = made_up_part("twitter", seed, [*estimates, *(rate(0.8, (one, 6)) for one in attacks)])
    task = part.about["config"]["task_settings"]["twitter"]
    task["sample"] |= {"train": 1000, "test": 500}
    task["adaptive"]["texts"] = 120
    task["attack_samples"] = {name: task["sample"] | {"test": size} for name, size in sizes.items()}
    return part


USUAL = "1,000 training and 500 test texts were attacked"


def test_a_table_gives_the_samples_of_the_attacks_that_it_shows():
    parts = [sampled(0, ["saliency", "saliency_avoiding"], saliency_avoiding=220)]
    assert sizes_below("table4", parts) == USUAL
    assert sizes_below("table5", parts) == f"{USUAL} (saliency_avoiding: 220 test)"
    assert sizes_below("leaderboard", parts) == f"{USUAL} (saliency_adaptive: up to 120 test)"


def test_an_attack_that_only_a_later_seed_ran_keeps_its_own_sample():
    parts = [sampled(0, ["saliency"]), sampled(1, ["saliency", "pwws"], pwws=340)]
    for ordered in (parts, parts[::-1]):
        assert sizes_below("table3", ordered) == f"{USUAL} (pwws: 1,000 training and 340 test)"


def test_a_report_borrows_examples_only_when_it_has_none(tmp_path, monkeypatch):
    for module in ("page", "publishing"):
        monkeypatch.setattr(f"residue.study.report.{module}.FIGURES", {})

    def example(word):
        pieces = [{"kept": "a ", "removed": "dog", "added": word}]
        texts = [{"before": "animal", "after": "food", "pieces": pieces}]
        return {"task": "twitter", "attack": "saliency-6", "texts": texts}

    def page(study, *examples):
        publish([BASE_PART], tmp_path / study, examples)
        return (tmp_path / study / "report.html").read_text()

    SHOWN.write(tmp_path / "first/examples/twitter.json", example("<frank>"))
    borrowed, own = page("second"), page("third", example("wiener"))
    assert "<ins>&lt;frank&gt;</ins>" in borrowed and "(from the study first)" in borrowed
    assert "<ins>wiener</ins>" in own and "from the study" not in own


def test_a_figure_names_a_main_attack_that_is_a_variant():
    results = assembled({("twitter", 0): [rate(0.8)]}, "Twitter")
    assert FIGURES["figure1"].panels(results) == [("Twitter", "twitter")]
    results.metrics["note"] = "saliency is a variant: it differs"
    assert FIGURES["figure1"].panels(results) == [("Twitter (saliency is a variant)", "twitter")]
