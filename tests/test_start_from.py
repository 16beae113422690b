"""A published study, or a results folder, is built on, and only what is missing is run."""

import json
import shutil

import numpy as np
import pandas as pd
import peft
import pytest
import torch
from in_process import Study, forget_files, load
from project import ROOT, tiny_study
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score
from tiny import save_classifier
from transformers import AutoConfig, AutoModelForSequenceClassification

from residue.core.errors import ResidueError
from residue.study.jobs.attacking import LEARNED
from residue.study.lineage.records import settings_hash
from residue.study.needs.job import Job
from residue.study.needs.part import part_config
from residue.study.stored import formats
from residue.study.stored.source import Source

DETECTOR = """
import numpy as np
from residue.extend import Detector

class Length(Detector):
    needs = ("text",)

    def score(self, inputs):
        return np.array([len(text) for text in inputs.texts], float)
"""
MINE = {"detectors": ["mine"], "detector_settings": {"mine": {"kind": "mine.py:Length"}}}
PUBLISHED, PART = "results/published/tiny", "results/published/tiny/parts/moods/seed-0"
RANK = 8
TARGETS = "publish", "leaderboard", "table4", "results/tiny/metrics.csv"


def of_task(**settings):
    return {"task_settings": {"moods": settings}}


def sized(train, test):
    return of_task(sample={"train": train, "test": test, "tuning": 20, "block": 20})


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    overlay = tiny_study(folder)
    overlay["task_settings"]["moods"] |= {"attack_samples": {}}
    own = of_task(victim={"rank": RANK}, transfer=False)
    return Study(folder, overlay, sized(40, 30), own).build(*TARGETS)


@pytest.fixture
def clone(first, tmp_path):
    """A study in a fresh folder, which has only what the first one published."""
    shutil.copytree(first.folder / PUBLISHED, tmp_path / PUBLISHED)
    (tmp_path / "mine.py").write_text(DETECTOR)
    return lambda *more: Study(tmp_path, first.overlay, {"start_from": PUBLISHED}, *more)


def worked(study, stage):
    """How many inputs the last build's jobs of a stage attacked or measured themselves."""
    jobs = (job for job in study.ran if job.rule == stage)
    records = (job.output[0].replace("/work/", "/records/work/") + ".json" for job in jobs)
    return sum(json.loads((study.folder / one).read_text())["job"]["inputs"] for one in records)


def table(study, name):
    return pd.read_csv(study.results / f"tables/{name}.csv")


def rules(jobs):
    return {job.rule for job in jobs}


def test_a_new_detector_joins_all_published_ones_and_pays_only_for_embeddings(first, clone):
    study = clone(MINE).build("leaderboard")
    assert {job.wildcards.get("detector") for job in study.ran} == {None, "mine"}
    assert "take_victim" in rules(study.ran) and not worked(study, "attack_texts")
    assert not rules(study.ran) & {"train_victim", "train_uncut", "cut_victim"}

    board, before = (table(one, "leaderboard").set_index("Detector") for one in (study, first))
    assert set(board.index) == {"mine", *before.index}
    pd.testing.assert_frame_equal(board.loc[before.index, before.columns], before)
    others = board.drop("mine")
    lead = others["AUROC minus mine"]
    assert lead.tolist() == pytest.approx((others.AUROC - board.AUROC.mine).tolist(), abs=2e-3)
    assert (others["AUROC minus mine low"] < others["AUROC minus mine high"]).all()


def test_with_nothing_new_no_model_runs_and_the_numbers_are_the_published_ones(first, clone):
    study = clone().build("results/tiny/metrics.csv")
    assert rules(study.ran) == {"prepare_inputs", "gather_part", "assemble"}
    pd.testing.assert_frame_equal(study.metrics(), first.metrics())


def test_a_new_attack_pays_for_itself_and_the_detectors_passes_over_it(clone):
    attacks = of_task(attacks=["saliency", "typos"], attack_settings={"typos": {"budgets": [2]}})
    study = clone(attacks).build("tableA2")
    assert {job.wildcards.get("attack") for job in study.ran} == {None, "typos"}
    assert (worked(study, "attack_texts"), worked(study, "measure_clean")) == (70, 0)
    assert set(table(study, "tableA2").Attack) == {"saliency", "typos"}


def test_table4_is_rebuilt_from_the_victim_and_the_attacks_by_the_detectors_alone(first, clone):
    study = clone("run_again: detectors").build("table4")
    assert (worked(study, "attack_texts"), worked(study, "measure_attacked")) == (0, 50)
    assert sum(job.rule == "score_detector" for job in study.ran) == 3
    pd.testing.assert_frame_equal(table(study, "table4"), table(first, "table4"), atol=2e-3)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({}, {"attack_texts", "measure_clean", "measure_attacked", "score_detector"}),
        (sized(40, 45), {"attack_texts", "measure_clean", "measure_attacked"}),
        ("run_again: detectors", {"attack_texts"}),
        ("run_again: attacks", set()),
    ],
)
def test_a_part_lists_the_stored_jobs_that_it_rests_on_and_no_others(first, clone, change, kept):
    def jobs(study, stage):
        about = json.loads((study.results / "parts/moods/seed-0/provenance.json").read_text())
        return [
            job | {"environment": about["environments"][job["environment"]]}
            for job in about["jobs"]
            if job["stage"] == stage
        ]

    study, always = clone(change).build("results/tiny/metrics.csv"), {"train_victim", "cut_victim"}
    for stage in (*always, "attack_texts", "measure_clean", "measure_attacked", "score_detector"):
        stored, now = jobs(first, stage), jobs(study, stage)
        listed = [job for job in stored if job in now]
        assert stored and bool(listed) == (stage in always | kept), stage
        if stage in always:
            assert len(stored) == 1 and now == stored, stage


def test_a_larger_sample_pays_for_the_new_texts_alone_and_can_be_published(first, clone, tmp_path):
    study = clone(sized(40, 45)).build("publish", "table4")
    assert (worked(study, "attack_texts"), worked(study, "measure_attacked")) == (2 * 15, 15)
    assert pd.read_parquet(tmp_path / PART / "edits/saliency.parquet").id.nunique() == 85

    folder = shutil.copytree(first.folder, tmp_path / "grown")
    grown = Study(folder, first.overlay, sized(40, 45)).build("table4")
    pd.testing.assert_frame_equal(table(study, "table4"), table(grown, "table4"), atol=2e-3)


@pytest.mark.parametrize("start", [PUBLISHED, "results/tiny"])
def test_new_texts_get_the_stored_phrase_unless_a_longer_one_is_asked_for(clone, tmp_path, start):
    name, published = "universal_concatenation", tmp_path / PART
    attacks = ["saliency", "saliency_avoiding", name]

    def up_to(most):
        return of_task(attacks=attacks, attack_settings={name: {"budgets": [1, most]}})

    stored = clone(up_to(2)).build("publish")
    assert len(LEARNED.read(published / f"learned/{name}.json")["phrase"]) == 2
    # No training text has these words, so they can only come from the stored file.
    file = (published if start == PUBLISHED else stored.results / "work/moods/seed-0") / "learned"
    LEARNED.write(file / f"{name}.json", {"phrase": ["zebra", "okapi"]})
    formats.seal(published, formats.HASHES.read(published / "hashes.json")["pretrained"])

    def appended(most):
        own = {"study": f"up_to_{most}", "start_from": start}
        study = clone(up_to(most), sized(40, 35), own).build("table3")
        rows = pd.read_parquet(
            study.results / f"work/moods/seed-0/attacks/{name}/test-20-35.parquet"
        )
        return rows.text.iloc[-1].split()[-most:]

    assert appended(2) == ["zebra", "okapi"]
    longer = appended(3)
    assert "zebra" not in longer and len(longer) == 3


def test_a_new_detector_is_published_beside_the_stored_ones_which_stay_whole(
    first, clone, tmp_path
):
    clone(MINE).build("publish")
    for name in ("edits/saliency", "edits/saliency_avoiding", "measures/fgws/saliency"):
        now, before = (
            pd.read_parquet(one / PART / f"{name}.parquet") for one in (tmp_path, first.folder)
        )
        assert sorted(now.id) == sorted(before.id)
    scores = pd.read_parquet(tmp_path / PART / "scores/saliency.parquet")
    assert set(scores.detector) == {"residue", "fgws", "bag_of_words", "mine"}
    again = Study(tmp_path, first.overlay, {"study": "third", "start_from": PUBLISHED}, MINE)
    assert rules(again.planned("table4")) == {"prepare_inputs", "draw_table"}
    (tmp_path / "mine.py").write_text(DETECTOR.replace("len(text)", "-len(text)"))
    assert "score_detector" in rules(again.planned("table4"))


def test_pandas_alone_gives_a_published_auroc_again(first):
    scores = pd.read_parquet(first.folder / PART / "scores/saliency.parquet")
    rows = scores.query("detector == 'fgws' and budget == 3 and fit == 'paper' and successful")
    cell = "detector == 'fgws' and budget == 3 and protocol == 'paper' and metric == 'auroc'"
    expected = first.metrics().query(cell).value.item()
    assert roc_auc_score(rows.attacked, rows.score) == pytest.approx(expected, abs=1e-4)


def test_no_text_of_the_dataset_is_published(first):
    texts = pd.read_parquet(first.results / "work/moods/inputs.parquet").text
    for file in filter(lambda one: one.is_file(), (first.folder / PUBLISHED).rglob("*")):
        is_table = file.suffix == ".parquet"
        content = pd.read_parquet(file).to_csv() if is_table else file.read_text("latin-1")
        assert not [text for text in texts if text.count(" ") > 2 and text in content], file


def test_peft_reads_the_victim_and_each_matrix_is_the_nearest_of_its_rank(first):
    adapter, run = first.folder / PART / "victim", first.results / "work/moods/seed-0"
    base = AutoModelForSequenceClassification.from_pretrained(
        first.folder / "model", config=AutoConfig.from_pretrained(adapter)
    )
    theirs = peft.PeftModel.from_pretrained(base, adapter).merge_and_unload().state_dict()
    ours, uncut, start = (
        load_file(one / "model.safetensors")
        for one in (run / "victim", run / "uncut", first.folder / "model")
    )
    for name, weight in ours.items():
        assert torch.equal(weight, theirs[name]), name
        expected = uncut[name].numpy()
        if weight.ndim == 2:
            left, sizes, right = np.linalg.svd(expected - start[name].numpy(), full_matrices=False)
            expected = start[name].numpy() + left[:, :RANK] * sizes[:RANK] @ right[:RANK]
        assert np.abs(weight.numpy() - expected).max() < 2e-3, name


def test_another_copy_of_the_data_is_matched_by_its_texts_and_what_it_lacks_is_named(
    first, clone, tmp_path
):
    (tmp_path / "data/moods").mkdir(parents=True)
    gone = (
        pd.read_parquet(first.results / "work/moods/inputs.parquet")
        .query("split == 'test'")
        .text[:1]
    )
    lacking = 0
    for split in ("train", "test"):
        rows = pd.read_parquet(first.folder / f"data/moods/{split}.parquet")
        lacking += rows.text.isin(gone).sum()
        rows[~rows.text.isin(gone)][::-1].to_parquet(tmp_path / f"data/moods/{split}.parquet")
    test = pd.read_parquet(file := tmp_path / "data/moods/test.parquet")
    test.loc[test.index[0], "label"] = (test.label.iloc[0] + 1) % 3
    pd.concat([test, test[:1].assign(text="a text that was never stored")]).to_parquet(file)
    study = clone(MINE, "data_dir: data").build("leaderboard")
    assert len(pd.read_parquet(study.results / "work/moods/inputs.parquet")) == 390 - lacking
    assert "other labels for 1 texts" in (study.results / "tables/leaderboard.md").read_text()
    assert 0 < worked(study, "attack_texts") <= lacking
    assert f"lacks {lacking} of the texts" in (study.results / "tables/leaderboard.md").read_text()


@pytest.mark.parametrize(
    ("overlay", "damaged", "message"),
    [
        ({"start_from": "results"}, None, "start_from: results is neither a published study"),
        (of_task(training={"epochs": 1}), None, "another task_settings.moods.training.epochs"),
        ({}, "victim/adapter_model.safetensors", "adapter_model.safetensors is missing or damaged"),
        ({}, "edits/saliency.parquet", "saliency.parquet is missing or damaged"),
        ({}, "provenance.json", "provenance.json is damaged"),
    ],
)
def test_a_wrong_or_damaged_folder_gets_one_line_before_any_job(
    clone, tmp_path, overlay, damaged, message
):
    if damaged:
        (file := tmp_path / PART / damaged).write_bytes(file.read_bytes()[:-9])
    with pytest.raises(SystemExit, match=f"^Error: [^\n]*{message}[^\n]*$"):
        clone(overlay).planned("table4")


@pytest.mark.parametrize("fault", ["stored answers", "other weights", "in common"])
def test_a_victim_is_refused_if_it_cannot_be_the_stored_one(first, clone, tmp_path, fault):
    part, overlay = tmp_path / PART, {}
    pretrained = formats.HASHES.read(part / "hashes.json")["pretrained"]
    answers = formats.ANSWERS.read(part / "answers.parquet")
    if fault == "stored answers":
        formats.ANSWERS.write(part / "answers.parquet", answers.assign(logits=answers.logits + 0.1))
    if fault == "in common":
        (tmp_path / "data/moods").mkdir(parents=True)
        for split in ("train", "test"):
            rows = pd.read_parquet(first.folder / f"data/moods/{split}.parquet")
            rows.assign(text=rows.text + "!").to_parquet(tmp_path / f"data/moods/{split}.parquet")
        overlay = {"data_dir": "data"}
    formats.seal(part, ["other"] if fault == "other weights" else pretrained)
    with pytest.raises(ResidueError, match=fault):
        clone(MINE, overlay).build("table4")
    assert not (tmp_path / "results/tiny/work/moods/seed-0/victim").exists()


def test_an_unfinished_results_folder_gives_the_attacks_that_fit_the_config(first, tmp_path):
    shutil.copytree(first.results, tmp_path / "old", ignore=shutil.ignore_patterns("parts"))
    (tmp_path / "old/work/moods/seed-0/attacks/saliency/test-20-30.parquet").unlink()
    study = Study(tmp_path, first.overlay, "start_from: old").build("table4")
    assert worked(study, "attack_texts") == 10
    pd.testing.assert_frame_equal(table(study, "table4"), table(first, "table4"), atol=2e-3)
    other = of_task(attack_settings={"saliency": {"synonyms": 2}})
    assert worked(Study(tmp_path, study.overlay, other).build("table3"), "attack_texts") == 30
    with pytest.raises(SystemExit, match=r"another task_settings\.moods\.training"):
        Study(tmp_path, study.overlay, of_task(training={"epochs": 1})).planned("table3")


def test_the_results_of_a_results_folder_are_taken_but_only_for_the_same_data(first, tmp_path):
    overlay = {"start_from": str(first.results)}
    study = Study(tmp_path, first.overlay, overlay).build("table4")
    assert rules(study.ran) == {"prepare_inputs", "draw_table"}
    pd.testing.assert_frame_equal(table(study, "table4"), table(first, "table4"))
    data = shutil.copytree(first.folder / "data", tmp_path / "data") / "moods/test.parquet"
    pd.read_parquet(data)[1:].to_parquet(data)
    with pytest.raises(ResidueError, match="come from other data"):
        Study(tmp_path, study.overlay, "data_dir: data").build("table4")
    with pytest.raises(ResidueError, match="holds other inputs"):
        Study(tmp_path, study.overlay, "{data_dir: data, run_again: detectors}").build("table4")


def test_a_results_folder_is_refused_once_the_models_folder_holds_another(first, tmp_path):
    model = save_classifier(tmp_path / "model", spread=0.1)
    overlay = {"start_from": str(first.results), **of_task(victim={"model": str(model)})}
    with pytest.raises(SystemExit, match=r"another task_settings\.moods\.victim\.model"):
        Study(tmp_path, first.overlay, overlay).planned("table4")


def test_blocks_left_over_from_other_settings_are_neither_taken_nor_published(first, tmp_path):
    folder = shutil.copytree(
        first.folder, tmp_path / "first", ignore=shutil.ignore_patterns("published")
    )
    later = first.overlay, sized(40, 35), of_task(attack_settings={"saliency": {"synonyms": 1}})
    final = Study(folder, *later).build("results/tiny/metrics.csv")
    assert (final.results / "work/moods/seed-0/attacks/saliency/test-20-30.parquet").exists()
    source = Source(final.results, part_config(Job(load(*later), "moods", 0)))
    for files in (source.attacks("saliency", "test"), source.measures("fgws", "saliency")):
        assert [one.stem for one in files if "test" in one.stem] == ["test-0-20", "test-20-35"]


def test_an_edit_to_a_class_of_the_users_counts_as_another_setting(tmp_path):
    (file := tmp_path / "mine.py").write_text(DETECTOR)
    settings = {"detector": {"entry": f"{file}:Length", "settings": {}}}
    before = settings_hash(settings)
    file.write_text(DETECTOR.replace("len(text)", "-len(text)"))
    forget_files()
    assert settings_hash(settings) != before


@pytest.mark.parametrize("release", [1, 2])
@pytest.mark.parametrize("has_parts", [True, False])
def test_an_earlier_releases_folder_keeps_its_victims_and_its_attacks(tmp_path, release, has_parts):
    stored = ROOT / f"tests/stored/results-{release}"
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    tiny_study(tmp_path)
    old, overlay = tmp_path / "results/tiny-old", stored / "study.yaml"
    with pytest.raises(SystemExit, match="rename it to results/tiny-old, and add start_from"):
        Study(tmp_path, overlay).planned("table3")
    (tmp_path / "results/tiny").rename(old)
    expected = pd.read_csv(old / "metrics.csv")
    if not has_parts:
        shutil.rmtree(old / "parts")

    step = {"start_from": "results/tiny-old", "search": "exact" if release == 1 else "screened"}
    study = Study(tmp_path, overlay, step).build("results/tiny/metrics.csv")
    assert "train_victim" not in rules(study.ran)
    assert worked(study, "attack_texts") == worked(study, "perturb_inputs") == 0
    weights = "work/moods/seed-0/victim/model.safetensors"
    assert (study.results / weights).read_bytes() == (old / weights).read_bytes()
    rates = expected.query("attack in ('saliency', 'embedding_pgd')").value
    found = study.metrics().query(
        "metric == 'fooling_rate' and attack in ('saliency', 'embedding_pgd')"
    )
    assert found.value.tolist() == pytest.approx(rates.tolist(), abs=1e-4)
