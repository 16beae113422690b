"""Views and conflicts, on changed copies of the published studies, and the README's numbers."""

import re

import pandas as pd
import pytest
from in_process import load
from made_up_study import PUBLISHED_PART as PART
from project import ROOT

from residue.stats.intervals import limits
from residue.study.conflicts import first_conflict
from residue.study.needs.job import Job
from residue.study.needs.report import part_config
from residue.study.report import earlier, paper
from residue.study.report.examples import SHOWN
from residue.study.report.figures import FIGURES
from residue.study.report.parts import Part, Summary
from residue.study.report.publishing import publish
from residue.study.report.results import Results
from residue.study.report.tables import TABLES

PUBLISHED = ROOT / "results/published/base"


def readme_section(title):
    return (ROOT / "README.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]


@pytest.mark.parametrize("study", ["base", "dev", "quickstart", "workstation"])
def test_the_published_metrics_are_those_of_the_published_parts(study):
    folder = PUBLISHED.with_name(study)
    summary = Summary.of(list(map(Part.read, sorted(folder.glob("parts/*/seed-*")))))
    assert summary.files["metrics.csv"] == (folder / "metrics.csv").read_text()


@pytest.mark.parametrize("study", ["base", "dev", "quickstart", "workstation"])
def test_every_published_interval_is_in_range_and_holds_its_value(study):
    rows = pd.read_csv(PUBLISHED.with_name(study) / "metrics.csv").dropna(subset="low")
    lowest, highest = pd.DataFrame(map(limits, rows.metric)).to_numpy().T
    assert (rows.low + 1e-6 >= lowest).all() and (rows.high <= highest).all()
    assert rows.value.between(rows.low, rows.high).all()


def test_a_part_of_earlier_statistics_is_mended_and_stays_marked_when_written_again(tmp_path):
    """It has 500 clean texts, and 768 dimensions."""
    Part.read(PUBLISHED / "parts/imdb/seed-0").write(tmp_path)
    part = Part.read(tmp_path)
    assert max(draws.max() for draws in part.estimates.query("metric == 'auroc'").draws) == 1
    assert part.curves.query("curve == 'residue_original'").x.max() == 498
    results = Results(Summary.of([part]))
    below = {name: TABLES[name].fill(results).differences for name in TABLES}
    assert earlier.REFITS in below["table4"] and earlier.N_SIGMA in below["table6"]
    assert not {earlier.REFITS, earlier.N_SIGMA} & set(below["table3"])


@pytest.mark.parametrize(
    "folder", sorted(PUBLISHED.glob("parts/*/seed-*")), ids=lambda one: "-".join(one.parts[-2:])
)
def test_the_published_parts_of_base_are_what_their_config_files_ask_for(folder):
    about = Part.read(folder).about
    task, seed = about["task"], about["seed"]
    overlay = ROOT / f"studies/base_published/{task}_{seed}.yaml"
    config = load(ROOT / "studies/base.yaml", overlay)
    asked = about | {"config": part_config(Job(config, task, seed))}
    assert (config.tasks, config.seeds) == ([task], [seed])
    ran = about["config"]["task_settings"][task]["attacks"]
    assert first_conflict(about, asked) is None
    assert (ran, about["config"]["detectors"]) == (
        config.task_settings[task].attacks,
        config.detectors,
    )


@pytest.mark.parametrize("study", ["base", "workstation"])
def test_the_papers_numbers_are_all_measured(study):
    results = Results.read(PUBLISHED.with_name(study))
    rows = results.metrics[results.metrics.value.notna()]
    rows = rows[rows.protocol.isin(["", "paper"])].replace({"task": paper.STAND_INS})
    measured = set(zip(rows.task, rows.metric, rows.cell, rows.detector, strict=True))
    theirs = {key[:4] for key, value in paper._CELLS.items() if value}
    assert theirs and theirs <= measured


@pytest.mark.parametrize(
    ("model", "sample", "conflict"),
    [
        ({}, {"shards": 99}, None),
        ({}, {"test": 7}, "task_settings.twitter.attack_samples.saliency"),
        ({"revision": "other"}, {}, "revision of twitter's model"),
    ],
)
def test_seeds_must_share_their_model_and_each_attacks_sample(model, sample, conflict):
    one, other = (Part.read(PART).about for _ in range(2))
    task = other["config"]["task_settings"]["twitter"]
    task["attack_samples"]["saliency"] = task["sample"] | sample
    other["model"] |= model
    assert first_conflict(one, other) == conflict


def test_a_seed_joins_published_ones_only_with_their_search():
    one, other = (Part.read(PART).about for _ in range(2))
    settings = other["config"]["task_settings"]["twitter"]["attack_settings"]["saliency"]
    other["config"]["search"], settings["key_of_a_later_release"] = "exact", 1
    assert first_conflict(one, other) is None
    settings["synonyms"] += 1
    assert first_conflict(one, other) == "task_settings.twitter.attack_settings.saliency.synonyms"
    settings["synonyms"], other["config"]["search"] = settings["synonyms"] - 1, "screened"
    assert first_conflict(one, other) == "search on twitter"


def test_seeds_may_adapt_to_other_detectors_but_only_on_as_many_texts():
    one, other = (Part.read(PUBLISHED / "parts/twitter/seed-0").about for _ in range(2))
    adaptive = other["config"]["task_settings"]["twitter"]["adaptive"]
    adaptive["detectors"] = ["second_look"]
    assert first_conflict(one, other) is None
    adaptive["texts"] += 1
    assert first_conflict(one, other) == "task_settings.twitter.adaptive.texts"


def test_a_table_names_the_search_that_ran_and_not_the_one_configured():
    def line(searches, table="table4"):
        part = Part.read(PART)
        part.about["config"]["search"] = "screened"
        for job in part.about["jobs"]:
            if job.get("attack") in searches and job["stage"] == "attack_shard":
                job["search"] = searches[job["attack"]]
        results = Results(Summary.of([part]))
        return " ".join(TABLES[table].fill(results).differences)

    assert "search" not in line({})
    assert "The search was exact for saliency." in line({"saliency": "exact"})
    assert "The search was screened for saliency." in line({"saliency": "screened"})
    assert "search" not in line({"saliency": "screened"}, "table2")


def test_the_leaderboard_ranks_its_detectors_on_one_victim_if_only_that_has_them_all():
    def board(*seeds):
        parts = [Part.read(PART.with_name(f"seed-{seed}")) for seed in seeds]
        table = TABLES["leaderboard"].fill(Results(Summary.of(parts)))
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


def test_a_table_gives_the_samples_of_the_attacks_that_it_shows():
    part = Part.read(ROOT / "results/published/dev/parts/twitter/seed-0")
    usual = "1,000 training and 500 dev texts were attacked"
    assert sizes_below("table4", [part]) == usual
    assert sizes_below("table5", [part]) == f"{usual} (saliency_avoiding: 220 dev)"
    assert sizes_below("leaderboard", [part]) == f"{usual} (saliency_adaptive: up to 120 dev)"
    assert "embedding_pgd_matched: 1,000 training and 200 dev" in sizes_below("claims", [part])


def test_an_attack_that_only_a_later_seed_ran_keeps_its_own_sample():
    few, many = Part.read(PART), Part.read(PART.with_name("seed-0"))
    few.about["config"]["task_settings"]["twitter"]["attack_samples"] = {}
    assert "textfooler: " in sizes_below("table3", [many, few])
    assert sizes_below("table3", [few, many]) == sizes_below("table3", [many, few])


def test_a_report_borrows_examples_only_when_it_has_none(tmp_path):
    def example(word):
        pieces = [{"kept": "a ", "removed": "dog", "added": word}]
        texts = [{"before": "animal", "after": "food", "pieces": pieces}]
        return {"task": "twitter", "attack": "saliency-6", "texts": texts}

    def page(study, *examples):
        publish([PART], tmp_path / study, examples)
        return (tmp_path / study / "report.html").read_text()

    SHOWN.write(tmp_path / "first/examples/twitter.json", example("<frank>"))
    borrowed, own = page("second"), page("third", example("wiener"))
    assert "<ins>&lt;frank&gt;</ins>" in borrowed and "(from the study first)" in borrowed
    assert "<ins>wiener</ins>" in own and "from the study" not in own


def test_a_figure_names_a_main_attack_that_is_a_variant():
    results = Results.read(PUBLISHED)
    assert FIGURES["figure1"].panels(results) == [("Twitter", "twitter")]
    results.metrics["note"] = "saliency is a variant: it differs"
    assert FIGURES["figure1"].panels(results) == [("Twitter (saliency is a variant)", "twitter")]


def numbers_in(cells):
    return [float(number) for number in re.findall(r"[\d.]+", cells)]


def test_the_readmes_leaderboard_holds_the_published_numbers():
    rows = re.findall(r"^\| `(\w+)` \|(.*)\|$", readme_section("The leaderboard"), re.M)
    published = pd.read_csv(PUBLISHED / "tables/leaderboard.csv").query("Dataset == 'Twitter'")
    columns = ["AUROC", "Caught at 5%", "Harmless flagged", "Relative cost"]
    assert len(rows) >= 3
    for detector, cells in rows:
        own = published.set_index("Detector").loc[detector]
        for column, shown in zip(columns, map(numbers_in, cells.split("|")), strict=True):
            ends = ["", " low", " high"][: len(shown)]
            assert shown == pytest.approx([own[column + end] for end in ends], abs=0.00051)


def claims_of(study):
    return pd.read_csv(PUBLISHED.with_name(study) / "tables/claims.csv")


def verdicts_of(study):
    claims = claims_of(study)
    overall = claims[(claims.Dataset == "Overall") & ~claims.Comparison.str.contains("No data")]
    return list(zip(overall.Claim, overall.Verdict, strict=True))


@pytest.mark.parametrize(
    ("section", "study", "shown_above"),
    [("The verdicts", "base", []), ("On small models", "workstation", verdicts_of("base"))],
)
def test_the_readme_gives_every_published_verdict_with_its_numbers(section, study, shown_above):
    row = r"^\| (\d\w?)\. [^|]+\| (\w+) \|[^|]+\| ([^:]+): (\S+) against (\S+) \|$"
    rows = re.findall(row, readme_section(section), re.M)
    expected = [verdict for verdict in verdicts_of(study) if verdict not in shown_above]
    assert [row[:2] for row in rows] == expected
    claims = claims_of(study)
    for claim, _, task, *shown in rows:
        own = claims[(claims.Claim == claim) & (claims.Dataset == task)]
        assert shown in [[f"{a:.3f}", f"{b:.3f}"] for a, b in zip(own.A, own.B, strict=True)]


def test_the_readme_gives_the_probes_f1_on_every_text_task_of_base():
    section = readme_section("The verdicts")
    columns = ["Best F1", "Best F1 low", "Best F1 high", "Paper", "AUROC", "Pairs"]
    for _, own in pd.read_csv(PUBLISHED / "tables/table4.csv").groupby("Dataset"):
        probe = own.set_index("Detector").loc["residue"]
        [cells] = re.findall(rf"^\| {probe.Dataset.split(' (')[0]} \|(.*)", section, re.M)
        assert numbers_in(cells) == pytest.approx(probe[columns].tolist(), abs=0.00051)


def test_the_findings_give_the_published_sizes_of_the_slow_attacks():
    table = pd.read_csv(PUBLISHED.with_name("workstation") / "tables/tableA2.csv")
    few = table[table.Pairs < 150]
    [said] = re.findall(r"the cells of .*", (ROOT / "docs/findings.md").read_text())
    assert set(few.Dataset) == {"IMDB"} and all(f"`{name}`" in said for name in few.Attack)
    assert f"only {few.Pairs.min()} to {few.Pairs.max()} test pairs" in said


@pytest.mark.parametrize(
    ("section", "study"), [("Limits", "base"), ("On small models", "workstation")]
)
def test_the_readme_gives_the_fewest_pairs_behind_a_verdict(section, study):
    few = claims_of(study).query("Verdict != 'not counted' and n < 150")
    [said] = re.findall(r".*as few as.*", readme_section(section))
    assert re.findall(r"\b[1-9][ab]?\b", said) == list(few.Claim.unique())
    assert re.findall(r"as few as (\d+)", said) == [f"{few.n.min():.0f}"]


def test_the_readmes_speeds_follow_from_the_benchmarks_rates():
    page = (ROOT / "docs/performance.md").read_text().split("\n### ")[0]
    text = " ".join((ROOT / "README.md").read_text().split())
    pattern = r"^\| `pwws`, \d+ (\w+)[^|]*\| TextAttack \| ([\d.]+) .*\n"
    pattern += r"\| \|[^|]+\| ([\d.]+) \|"
    cases = re.findall(pattern, page, re.M)
    assert len(cases) >= 2
    for texts, theirs, ours in cases:
        [said] = re.findall(rf"([\d.]+) times as fast on {texts}", text)
        assert float(said) == pytest.approx(float(ours) / float(theirs), rel=0.02)
