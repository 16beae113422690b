"""One tiny classification study through Snakemake, killed in training and started again."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from copy import copy

import numpy as np
import pandas as pd
import pytest
from in_process import Study
from project import Project, tiny_study
from sklearn.metrics import roc_auc_score

from residue.core.errors import ResidueError
from residue.detectors.features import Features, Pairs
from residue.detectors.residue import Residue
from residue.study.evaluation.fitting import load_at
from residue.study.jobs.dumps import read_dump
from residue.study.report.publishing import publish

pytestmark = pytest.mark.workflow

RUN = "work/moods/seed-0"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """No test leaves it changed."""
    folder = tmp_path_factory.mktemp("study")
    project = Project(folder, overlay := tiny_study(folder) | {"checkpoint_minutes": 0})
    # Both runs have one target, so that the second redoes every job that the kill cut short.
    with project.killed("report") as wait_for:
        wait_for(lambda: list(project.results.glob(f"{RUN}/victim.checkpoint/*.safetensors")))
    assert not (project.results / RUN / "victim").exists()
    project.output = project.snakemake("report", followed=True)
    # The report's process has drawn each view, and a test starts one for each of these two scripts.
    views = Study(folder, overlay, "threads: 1").build()
    assert {job.rule for job in views.ran} == {"draw_table", "draw_figure"}
    return project


def features(stem):
    return Features(pd.read_parquet(f"{stem}.parquet"), read_dump(f"{stem}.safetensors"))


def test_a_person_can_follow_the_run(project):
    lines = project.output.splitlines()
    assert lines[1].startswith("The study tiny, with 1 seed")
    assert lines[-1] == "The report is results/tiny/report.html"
    assert len(lines) <= 30
    for stage in ("Training", "Attacks", "Embeddings", "Detectors", "Estimates", "Report"):
        assert re.search(rf"^{stage} +(\d+) of \1 ", project.output, re.M), stage
    assert " left" in project.output
    main = "attack == 'saliency' and budget == 3 and metric == 'fooling_rate'"
    assert f"fooling rate of {project.metrics().query(main).value.item():.2f} [" in project.output


def test_every_table_and_figure_is_made(project):
    names = ["table1", "table2", "table3", "table4", "table5", "table6", "table7"]
    names += ["tableA1", "tableA2", "tableA3", "transfer", "claims", "leaderboard", "ladder"]
    expected = {f"tables/{name}.{kind}" for name in names for kind in ("md", "csv", "tex")}
    names = ["figure1", "figure2", "figureA1", "figureA2", "figure_strength"]
    names += ["figure_learning", "figure_reproduction", "figure_surface"]
    expected |= {f"figures/{name}.{kind}" for name in names for kind in ("pdf", "png")}
    made = [*project.results.glob("tables/*"), *project.results.glob("figures/*")]
    assert {str(file.relative_to(project.results)) for file in made} == expected


def test_metrics_have_the_documented_columns_and_a_unique_key(project):
    metrics = project.metrics()
    key = ["task", "seed", "attack", "budget", "protocol", "detector", "fitted_on", "metric"]
    assert list(metrics) == [*key, "value", "low", "high", "n", "note"]
    assert not metrics.duplicated(key).any()
    assert set(metrics.protocol.dropna()) == {"paper", "all_attacks", "deployed", "in_sample"}
    assert metrics[metrics.value.isna()].note.notna().all()


def test_metrics_match_a_recount_from_the_saved_files(project):
    run = project.results / "work/moods/seed-0"
    clean, attacked = (
        features(run / name) for name in ("clean/task/test-0-end", "attacks/saliency/test-0-60")
    )
    pairs = Pairs.match(clean, attacked[attacked.rows.budget.to_numpy() == 3])
    right = clean.outputs.logits.argmax(1) == clean.rows.label
    fooled = right & (pairs.attacked.outputs.logits.argmax(1) != clean.rows.label)
    scores = pd.read_parquet(run / "scores/saliency/residue.parquet")
    scores = scores[
        (scores.budget == 3) & (scores.fit == "paper") & scores.id.isin(clean.ids[fooled])
    ]

    metrics = project.metrics()
    at_three = metrics.query("attack == 'saliency' and budget == 3 and fitted_on.isna()")
    found = [
        metrics.query("metric == 'accuracy'").value.item(),
        at_three.query("metric == 'fooling_rate'").value.item(),
        at_three.query(
            "metric == 'auroc' and protocol == 'paper' and detector == 'residue'"
        ).value.item(),
    ]
    expected = [
        right.mean(),
        fooled.sum() / right.sum(),
        roc_auc_score(scores.attacked, scores.score),
    ]
    assert found == pytest.approx(expected, abs=1e-4)
    assert right.mean() > 0.9
    assert fooled.sum() >= 10


def test_no_edit_of_the_avoiding_attack_is_flagged(project):
    run = project.results / RUN
    detector = load_at(Residue(), run / "defences/saliency/residue", 3)
    attacked = features(run / "attacks/saliency_avoiding/test-0-60")
    changed = attacked.rows.changed.to_numpy()
    assert changed.any()
    assert (detector.score(attacked)[changed] < detector.state["threshold"] + 1e-3).all()


def test_provenance_and_timings_say_how_the_results_came_about(project):
    provenance = json.loads((project.results / "provenance.json").read_text())
    assert provenance["config"]["detector_settings"]["residue"]["epochs"] == 20
    (part,) = provenance["parts"]
    assert len(part["data"]["sha256"]["train"]) == 64
    assert part["environments"][0]["software"]["packages"]["numpy"] == np.__version__
    assert part["environments"][0]["hardware"]["cores"] >= 1
    stages = {"train_victim", "attack_texts", "dump_clean", "measure_attacked", "fit_detector"}
    assert stages <= set(part["seconds"]) == set(pd.read_csv(project.results / "timings.csv").stage)


def test_each_table_says_how_the_study_differs(project):
    expected = "64 tokens, with 1 seed. 60 training and 60 test texts were attacked. The search "
    assert expected in (project.results / "tables/table4.md").read_text()


def test_long_jobs_log_their_progress(project):
    log = project.results / "logs/moods/seed-0/attack_texts/saliency-test-0-60.log"
    assert "texts attacked: 60/60" in log.read_text()


def test_the_report_needs_no_other_file_and_keeps_titles_as_text(project):
    page = (project.results / "report.html").read_text()
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert "Moods &lt;b&gt;&amp; 100%&lt;/b&gt;" in page
    assert "<b>" not in page


def test_snakemakes_own_report_works(project):
    project.snakemake(flags=["--report", "own.html"])
    assert "Flagging everything" in (project.folder / "own.html").read_text()


def test_deleting_views_rebuilds_only_them(project):
    files = [project.results / name for name in ("tables/table4.tex", "figures/figure1.png")]
    before = [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    output = project.snakemake(followed=True)
    assert "Jobs to run: 2\n" in output
    assert [file.read_bytes() for file in files] == before


@contextmanager
def replaced(file, content, seconds):
    """With other content, and a time that is so many seconds later."""
    before, times = file.read_bytes(), file.stat()
    file.write_bytes(content or before)
    os.utime(file, (times.st_atime, times.st_mtime + seconds))
    try:
        yield
    finally:
        file.write_bytes(before)
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


def written(project):
    """Each file and its time, but for Snakemake's own and Python's."""
    files = (file for file in project.folder.rglob("*") if file.is_file())
    theirs = {".snakemake", "__pycache__"}
    return {file: file.stat().st_mtime_ns for file in files if not theirs & set(file.parts)}


def test_planning_writes_nothing_and_so_costs_no_work(project):
    before = written(project)
    other = "task_settings={moods: {training: {epochs: 9}}}"
    assert ("train_victim", "0", "moods") in project.planned("table2", config=[other])
    assert written(project) == before
    assert "Nothing to be done" in project.snakemake(flags=["-n", "--rerun-triggers", "mtime"])


def test_a_study_that_has_moved_is_still_finished(project, tmp_path):
    """Its data and its model stay where they were, at their absolute paths."""
    moved = copy(project)
    moved.folder = shutil.copytree(project.folder, tmp_path / "far/down", symlinks=True)
    assert "Nothing to be done" in moved.snakemake(flags=["-n"])


def test_an_edit_reruns_its_jobs_and_a_comment_does_not_even_without_snakemakes_notes(
    project, tmp_path
):
    notes = shutil.move(project.folder / ".snakemake/metadata", tmp_path)
    with (
        project.edited("src/residue/attacks/saliency.py", "class Sal", "# Hm.\nclass Sal"),
        project.edited("src/residue/detectors/bag_of_words.py", "max_iter=1000", "max_iter=999"),
    ):
        jobs = project.planned("table3", "table4")
    shutil.copytree(notes, project.folder / ".snakemake/metadata", dirs_exist_ok=True)
    cell = ("0", "bag_of_words", "moods", "saliency")
    assert jobs == {
        ("fit_detector", *cell),
        ("score_detector", *cell),
        ("draw_table", "table4"),
        ("table4",),
    }


@pytest.mark.parametrize(
    ("name", "flags", "first"),
    [
        ("data/moods/test.parquet", [], "prepare_inputs"),
        ("model/model.safetensors", ["--rerun-triggers", "mtime"], "prepare_inputs"),
    ],
)
def test_new_content_with_an_old_time_is_a_change(project, name, flags, first):
    file = project.folder / name
    with replaced(file, file.read_bytes()[:-1] + b"?", -1e6):
        output = project.snakemake("table2", flags=["--dry-run", *flags])
    assert re.search(r"rule (\w+):", output)[1] == first
    assert "rule train_victim:" in output


def test_the_same_content_with_a_new_time_is_no_change_and_nor_is_a_note(project):
    (note := project.folder / "model/README.md").write_text("A note.")
    with replaced(project.folder / "data/moods/train.parquet", None, 1e6):
        output = project.snakemake(followed=True)
    note.unlink()
    assert "Nothing to be done" in output
    assert "The report is results/tiny/report.html" in output


def test_an_unbroken_run_in_other_blocks_gives_the_same_results(project, tmp_path):
    assert "resuming from" in (project.results / "logs/moods/seed-0/train_victim.log").read_text()
    assert not (project.results / RUN / "victim.checkpoint").exists()
    overlay = tiny_study(tmp_path)
    overlay["task_settings"]["moods"]["sample"]["block"] = 25
    again = Study(tmp_path, overlay).build("report")

    def both(name):
        return [(study.results / name).read_bytes() for study in (project, again)]

    assert len(set(both(f"{RUN}/victim/model.safetensors"))) == 1
    one, two = (
        pd.concat(
            map(pd.read_parquet, sorted(study.results.glob(f"{RUN}/*/saliency/test-*.parquet")))
        )
        for study in (project, again)
    )
    assert one[["id", "text"]].values.tolist() == two[["id", "text"]].values.tolist()
    pd.testing.assert_frame_equal(again.metrics(), project.metrics(), atol=2e-3)


def test_publishing_keeps_other_parts_and_draws_the_same_tables(project, tmp_path):
    published = project.folder / "results/published/tiny"
    project.snakemake("publish")
    views = [file for file in published.glob("*/*") if file.suffix in (".md", ".csv", ".png")]
    assert len(views) > 20
    for file in [published / "metrics.csv", *views]:
        assert file.read_bytes() == (project.results / file.relative_to(published)).read_bytes(), (
            file
        )
    texts = [file.read_text() for file in published.rglob("*") if file.suffix in (".json", ".html")]
    assert not any(str(project.folder) in text for text in texts)

    published, own = (
        shutil.move(published, tmp_path / "published"),
        [project.results / "parts/moods/seed-0"],
    )
    other = shutil.copytree(published / "parts/moods/seed-0", published / "parts/moods/seed-7")
    about = json.loads((other / "provenance.json").read_text())
    (other / "provenance.json").write_text(json.dumps({**about, "seed": 7}))
    publish(own, published)
    accuracy = pd.read_csv(published / "metrics.csv").query("metric == 'accuracy'")
    assert accuracy.seed.fillna(-1).tolist() == [0, 7, -1]

    about["config"]["task_settings"]["moods"]["training"]["epochs"] = 1
    (other / "provenance.json").write_text(json.dumps({**about, "seed": 7}))
    with pytest.raises(ResidueError, match=r"seed-7 was made with another .*moods\.training"):
        publish(own, published)
