"""Finished work adds up, and publishing loses none of it."""

import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from in_process import Study
from project import tiny_study
from tiny import make_rows

from residue.study.datasets.samples import blocks, overlapping, rows_of
from residue.study.datasets.splits import hold_out
from residue.study.lineage.records import Records

DETECTOR = """
import numpy as np
from residue.extend import Detector

class Length(Detector):
    needs = ("text",)

    def score(self, inputs):
        return SIGN * np.array([len(text) for text in inputs.texts], float)
"""


def of_task(setting):
    return f"task_settings: {{moods: {{{setting}}}}}"


def sized(train, test, **sample):
    own = {"train": train, "test": test, "clean_train": 80, "tuning": 20, "block": 20, **sample}
    return {"task_settings": {"moods": {"sample": own, "splits": {"test_size": test}}}}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (folder / "length.py").write_text(DETECTOR.replace("SIGN", "1"))
    overlay = tiny_study(folder) | {"detectors": ["residue", "fgws", "length"], "refits": 0}
    overlay["detector_settings"] = {"length": {"kind": "length.py:Length"}}
    overlay["task_settings"]["moods"] |= {"attack_samples": {}, "attacks": ["saliency"]}
    return Study(folder, overlay, sized(40, 30)).build("table4")


@pytest.fixture
def study(small, tmp_path):
    """A copy of the small study, under further settings. It has no notes of Snakemake's."""
    folder = shutil.copytree(small.folder, tmp_path / "copy")
    return lambda *overlays: Study(folder, small.overlay, *overlays)


def attacked(jobs):
    return sorted(job.output.examples.rpartition("/")[2] for job in jobs if job.file == "attack")


@given(st.none() | st.integers(1, 99), st.integers(1, 30), st.integers(1, 4), st.integers(0, 120))
def test_blocks_hold_each_row_of_the_sample_once_and_in_order(size, block, count, rows):
    names, table = blocks(size, block, count), list(range(rows))
    assert [row for name in names for row in table[rows_of(name)]] == table[:size]
    assert all(overlapping(names, name) == [name] for name in names)
    assert set(names[:-1]) <= set(blocks(500, block, 1))


def test_more_test_texts_attack_only_those_and_refit_nothing(study):
    jobs = study(sized(40, 60)).planned("table4")
    assert attacked(jobs) == ["test-20-40.parquet", "test-40-60.parquet"]
    assert {job.wildcards.get("split") for job in jobs} == {"test", None}
    assert not {"train_victim", "fit_detector"} & {job.rule for job in jobs}


def test_more_training_texts_attack_only_those(study):
    jobs = study(sized(60, 30)).planned("table4")
    assert attacked(jobs) == ["train-40-60.parquet"]
    assert Counter(job.file for job in jobs).keys() == {"attack", "detect", "report"}


@pytest.mark.parametrize("overlay", [sized(40, 20), sized(40, 30, shards=3)])
def test_a_smaller_sample_or_other_shards_attack_nothing(study, overlay):
    assert not attacked(study(overlay).planned("table4"))


def test_a_grown_study_has_the_numbers_of_one_that_was_that_large_from_the_start(study, tmp_path):
    grown = study(sized(60, 50)).build("results/tiny/metrics.csv")
    shutil.copy(grown.folder / "length.py", tmp_path)
    fresh = Study(tmp_path, grown.overlay).build("results/tiny/metrics.csv")
    assert len(attacked(grown.ran)) == 3 and len(attacked(fresh.ran)) == 6
    pd.testing.assert_frame_equal(grown.metrics(), fresh.metrics(), check_exact=True)
    assert grown.metrics().query("metric == 'test_size'").value.item() == 50


def test_blocks_past_the_end_of_the_data_change_nothing(study):
    whole = study(sized(40, 60)).build("table4")
    table = (whole.results / "tables/table4.csv").read_text()
    assert attacked(study(sized(40, 80)).build("table4").ran) == ["test-60-80.parquet"]
    assert (whole.results / "tables/table4.csv").read_text() == table


@pytest.mark.parametrize("spelling", ["data", "./data/", "~/data"])
def test_the_same_data_in_another_place_or_spelling_runs_nothing_again(
    study, monkeypatch, spelling
):
    monkeypatch.setenv("HOME", str(study().folder))
    assert [job.rule for job in study({"data_dir": spelling}).planned("table4")] == ["draw_table"]


def test_another_setting_is_seen_without_snakemakes_notes_unless_only_times_count(study):
    assert not study().planned("table4")
    other = study(of_task("training: {epochs: 9}"))
    assert other.planned("table4")[0].rule == "train_victim"
    assert not other.planned("table4", triggers=["mtime"])


def test_publishing_refuses_before_any_job_to_lose_rows_or_to_pool_other_code(study):
    first = study().build("publish")
    metrics = first.folder / "results/published/tiny/metrics.csv"
    before = metrics.read_bytes()
    fewer = {
        "fit_detector saliency length": "detectors: [residue, fgws]",
        "saliency at the budget 1": of_task("attack_settings: {saliency: {budgets: [3]}}"),
        "evaluate_transfer": of_task("transfer: false"),
    }
    for lost, overlay in fewer.items():
        with pytest.raises(SystemExit, match=f"seed-0 has results that this run lacks .{lost}"):
            study(overlay).planned("publish")

    assert study("seeds: [1]").planned("publish")
    (first.folder / "length.py").write_text(DETECTOR.replace("SIGN", "-1"))
    with pytest.raises(
        SystemExit, match=r"seed-0 was made with another detector_settings.length.file"
    ):
        study("seeds: [1]").planned("publish")
    with pytest.raises(SystemExit, match=r"seed \d and .* differ in the .* code of .* length"):
        study("seeds: [0, 1]").planned("publish", triggers=["mtime"])
    assert study("seeds: [0, 1]").planned("publish")
    assert metrics.read_bytes() == before


def test_one_file_is_split_by_a_share_with_no_text_on_both_sides(small, tmp_path):
    rows = make_rows(200).drop_duplicates("text")[:100]
    sides = hold_out(pd.concat([rows, rows[:30]]), 0.2)
    assert sides["test"].text.nunique() == 20 and len(pd.concat(sides)) == 130
    assert not set(sides["train"].text) & set(sides["test"].text)

    rows.to_csv(tmp_path / "all.csv", index=False)
    task = small.overlay["task_settings"]["moods"]
    dataset = {"name": "mine", "source": "files", "train": "all.csv", "test_share": 0.2}
    overlay = {"tasks": ["mine"], "task_settings": {"mine": {"victim": task["victim"]}}}
    own = Study(tmp_path, overlay, {"task_settings": {"mine": {"dataset": dataset}}}).build(
        "table1"
    )
    inputs = pd.read_parquet(own.results / "work/mine/inputs.parquet")
    assert Counter(inputs.split) == {"train": 72, "dev": 8, "test": 20}


def measured(study, place):
    files = sorted(study.results.glob(f"work/moods/seed-0/measures/fgws/{place}-*.parquet"))
    return pd.concat(map(pd.read_parquet, files), ignore_index=True).set_index("id")


def test_scored_attacks_are_measured_only_at_the_settings_that_were_chosen(small, study):
    """With `fgws_mixed`, whose fit could choose any, they are measured at all."""
    in_full = study("detectors: [residue, fgws, fgws_mixed]")
    for stage in ("measures", "scores"):
        shutil.rmtree(in_full.results / "work/moods/seed-0" / stage)
    scores = "work/moods/seed-0/scores/saliency/fgws.parquet"
    in_full.build(f"results/tiny/{scores}")
    some, every = (
        np.stack(measured(one, "attacks/saliency/test")["values"]) for one in (small, in_full)
    )
    assert some.shape == every.shape and np.isfinite(every).all()
    assert np.isfinite(some).all(0).sum() in (1, 2)  # Each protocol has a fit.
    found, expected = (pd.read_parquet(one.results / scores) for one in (small, in_full))
    assert found.score.max() > 0
    pd.testing.assert_frame_equal(found, expected, atol=1e-5)


def test_a_failed_attack_takes_the_measures_of_its_original(study):
    settings = "attack_settings: {pwws_confident: {budgets: [1], confidence: 0.99}}"
    own = study(of_task(f"attacks: [saliency, pwws_confident], {settings}"))
    run, block = "work/moods/seed-0", "attacks/pwws_confident/test-0-20.parquet"
    own.build(f"results/tiny/{run}/measures/fgws/{block}")
    made = pd.read_parquet(own.results / run / block)
    found, clean = measured(own, "attacks/pwws_confident/test"), measured(own, "clean/task/test")
    failed = made.id[~made.changed]
    assert len(failed) and sorted(found.index) == sorted(made.id)
    np.testing.assert_array_equal(*(np.stack(one["values"][failed]) for one in (found, clean)))
    last = own.ran[-1]
    record = Records(str(own.results)).read(own.folder / last.output.measures)
    assert record["job"]["inputs"] == made.changed.sum()
