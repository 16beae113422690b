"""One tiny classification study, run for real, and what each later change would re-run."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from project import Project, rules, tiny_study
from sklearn.metrics import roc_auc_score
from tiny import save_classifier

from residue.detectors.features import Features, Pairs

pytestmark = pytest.mark.workflow

MODEL_RULES = {"prepare_inputs", "train_victim", "dump_clean", "dump_head"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    project = Project(folder, tiny_study(folder))
    assert "The report is results/tiny/report.html" in project.snakemake()
    return project


def test_every_table_and_figure_is_made(project):
    names = ["table1", "table2", "table3", "table4", "table5", "table6", "table7"]
    names += ["tableA1", "tableA2", "tableA3", "transfer", "claims", "leaderboard"]
    expected = {f"tables/{name}.{kind}" for name in names for kind in ("md", "csv", "tex")}
    names = ["figure1", "figure2", "figureA1", "figureA2", "figure_strength"]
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
    clean = Features.read(run / "clean/task/test-0.parquet", run / "clean/task/test-0.safetensors")
    shard = run / "attacks/saliency/test-0"
    pairs = Pairs.read(clean, [f"{shard}.parquet"], [f"{shard}.safetensors"], 3)
    right = clean.outputs.logits.argmax(1) == clean.rows.label
    fooled = right & (pairs.attacked.outputs.logits.argmax(1) != clean.rows.label)
    scores = pd.read_parquet(run / "detection/saliency/residue/scores.parquet")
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
    from residue.detectors.residue import Residue

    run = project.results / "work/moods/seed-0"
    detector = Residue.load_at(run / "detection/saliency/residue/fitted", 3)
    shard = run / "attacks/saliency_avoiding/test-0"
    attacked = Features.read(f"{shard}.parquet", f"{shard}.safetensors")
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
    stages = {"train_victim", "attack_shard", "dump_clean", "measure_attacked", "fit_detector"}
    assert stages <= set(part["seconds"]) == set(pd.read_csv(project.results / "timings.csv").stage)


def test_each_table_says_how_the_study_differs(project):
    expected = "64 tokens, with 1 seed. 60 training and 60 test texts were attacked (saliency: 60 "
    assert expected in (project.results / "tables/table4.md").read_text()


def test_long_jobs_log_their_progress(project):
    log = project.results / "logs/moods/seed-0/attack_shard/saliency-test-0.log"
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


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in project.snakemake()


@pytest.mark.parametrize(
    ("file", "job"),
    [
        ("tables/table4.tex", ("draw_table", "table4")),
        ("figures/figure1.png", ("draw_figure", "figure1")),
    ],
)
def test_deleting_one_view_rebuilds_only_it(project, file, job):
    before = (project.results / file).read_bytes()
    (project.results / file).unlink()
    assert project.planned() == {job}
    project.snakemake(job[1])
    assert (project.results / file).read_bytes() == before


def test_a_comment_reruns_nothing(project):
    with project.edited(
        "src/residue/attacks/search/saliency.py", "class Saliency", "# Hm.\nclass Saliency"
    ):
        assert project.planned() == set()


def assert_spares_the_victim_and_the_plain_attack(jobs):
    assert not rules(jobs) & MODEL_RULES
    attacks = {job[3] for job in jobs if job[0] in ("attack_shard", "dump_attacked")}
    assert attacks == {"saliency_avoiding"}
    assert {job[4] for job in jobs if job[0] == "fit_detector"} == {"residue"}
    assert ("draw_table", "table4") in jobs


def test_a_detectors_code_reruns_no_training_and_no_plain_attack(project):
    with project.edited("src/residue/detectors/residue.py", "0.999", "0.99"):
        assert_spares_the_victim_and_the_plain_attack(project.planned())


def test_a_detectors_settings_rerun_no_training_and_no_plain_attack(project):
    jobs = project.planned(config=["detector_settings={residue: {epochs: 5}}"])
    assert_spares_the_victim_and_the_plain_attack(jobs)


def test_the_code_that_all_detectors_share_reruns_no_plain_attack(project):
    with project.edited("src/residue/detectors/base.py", "unlimited", "any"):
        jobs = project.planned()
    assert "fit_detector" in rules(jobs)
    assert not rules(jobs) & MODEL_RULES
    assert {job[3] for job in jobs if job[0] == "attack_shard"} == {"saliency_avoiding"}


@pytest.mark.parametrize(
    "change",
    [
        ("src/residue/attacks/search/saliency.py", "best_loss > loss", "best_loss >= loss"),
        ("src/residue/attacks/search/runner.py", '"cpu": 64', '"cpu": 32'),
        ("study.yaml", "synonyms: 4", "synonyms: 5"),
    ],
)
def test_a_change_to_an_attack_reruns_what_depends_on_it(project, change):
    with project.edited(*change):
        jobs = project.planned()
    assert ("attack_shard", "moods", "0", "saliency", "train", "0") in jobs
    assert {"dump_attacked", "fit_detector", "evaluate_attack", "report"} <= rules(jobs)
    assert not rules(jobs) & {*MODEL_RULES, "measure_clean"}


def test_the_same_seed_gives_the_same_results_even_after_a_kill_in_training(project):
    again, target = project.folder / "results/again", "results/again/metrics.csv"
    run = "work/moods/seed-0"
    with project.killed(target, config=["study=again"]) as wait_for:
        wait_for(lambda: list(again.glob(f"{run}/victim.checkpoint/*.safetensors")))
    assert not (again / run / "victim").exists()
    assert "resuming from the checkpoint" in project.snakemake(target, config=["study=again"])
    assert not (again / run / "victim.checkpoint").exists()
    files = [f"{run}/victim/model.safetensors", f"{run}/attacks/saliency/test-0.parquet"]
    for name in (*files, "metrics.csv", "curves.csv"):
        assert (again / name).read_bytes() == (project.results / name).read_bytes(), name


def test_shards_change_no_attack_and_a_kill_loses_no_finished_one(project):
    run = "results/again/work/moods/seed-0"
    attacks, clean = (
        [f"{run}/{folder}/test-{shard}.parquet" for shard in range(2)]
        for folder in ("attacks/saliency", "clean/task")
    )
    options = {"config": ["study=again", "task_settings={moods: {sample: {shards: 2}}}"]}
    log = project.folder / "killed.log"
    with project.killed(*attacks, cores=1, **options) as wait_for:
        wait_for(lambda: log.read_text().count("localrule") == 2)
    finished = int(re.search(r"shard=(\d)", log.read_text())[1])
    assert project.planned(*attacks, **options) == {
        ("attack_shard", "moods", "0", "saliency", "test", str(1 - finished))
    }
    project.snakemake(*attacks, *clean, **options)

    def read(files):
        return pd.concat([pd.read_parquet(project.folder / file) for file in files])

    whole = read([attacks[0].replace("again", "tiny")])
    assert sorted(read(attacks).text) == sorted(whole.text)
    assert read(clean).id.tolist() == read([clean[0].replace("again", "tiny")]).id.tolist()


def test_publishing_keeps_other_parts_and_needs_no_model_to_draw_again(project):
    published = project.folder / "results/published/tiny"
    project.snakemake("publish")
    assert (published / "metrics.csv").read_bytes() == (
        project.results / "metrics.csv"
    ).read_bytes()
    texts = [file.read_text() for file in published.rglob("*") if file.suffix in (".json", ".html")]
    assert not any(str(project.folder) in text for text in texts)

    other = shutil.copytree(published / "parts/moods/seed-0", published / "parts/moods/seed-7")
    about = json.loads((other / "provenance.json").read_text())
    (other / "provenance.json").write_text(json.dumps({**about, "seed": 7}))
    project.snakemake("publish")
    accuracy = pd.read_csv(published / "metrics.csv").query("metric == 'accuracy'")
    assert accuracy.seed.fillna(-1).tolist() == [0, 7, -1]
    assert project.planned("redraw_published") == {("redraw_published",)}

    about["config"]["task_settings"]["moods"]["training"]["epochs"] = 1
    (other / "provenance.json").write_text(json.dumps({**about, "seed": 7}))
    refusal = project.snakemake("publish", check=False)
    assert "seed-7 was made with another task_settings.moods.training" in refusal


def test_new_weights_in_a_models_folder_retrain_and_a_new_note_does_not(project):
    (project.folder / "model/README.md").write_text("A note.")
    assert project.planned() == set()
    save_classifier(project.folder / "model", spread=0.1)
    assert "train_victim" in rules(project.planned())
