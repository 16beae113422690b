"""Which jobs Snakemake finds behind each target, and which a change runs again."""

import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from in_process import Study, behind, forget_files, load
from made_up_study import WORKSTATION_PART, made_up_part, planned_estimates
from project import ROOT

from residue.study.lineage import fingerprint
from residue.study.needs.job import Job
from residue.study.report.figures import FIGURES
from residue.study.report.paper import _CELLS, STAND_INS
from residue.study.report.parts import Part, Summary
from residue.study.report.results import Results
from residue.study.report.tables import TABLES
from residue.study.report.targets import shown

WORKSTATION = ROOT / "studies/workstation.yaml"
TEXT_TASKS = {"imdb", "twitter", "ag_news", "dbpedia", "nict_jle"}
FETCHING = {"download_model", "download_dataset", "download_nict_jle"}
PREPARING = {*FETCHING, "prepare_inputs", "prepare_images"}


def plan(target, *overlays):
    """In a fresh folder."""
    with tempfile.TemporaryDirectory() as folder:
        return Study(Path(folder), *overlays).planned(*target.split())


class Whole:
    """One plan of a whole study, from which each target's jobs are read."""

    def __init__(self, *overlays):
        self.config, self.jobs = load(*overlays), plan("all", *overlays)

    def needed(self, *targets):
        return behind(self.jobs, [job for job in self.jobs if repr(job).split()[-1] in targets])


@pytest.fixture(scope="module")
def workstation():
    return Whole(WORKSTATION)


@pytest.fixture(scope="module")
def base():
    return plan("report", ROOT / "studies/base.yaml")


def rules(jobs):
    return {job.rule for job in jobs}


def values(jobs, wildcard, *of_rules):
    chosen = (job for job in jobs if not of_rules or job.rule in of_rules)
    return {job.wildcards.get(wildcard) for job in chosen} - {None}


@pytest.mark.parametrize("target", ["table1", "tableA1"])
def test_the_tables_of_data_and_settings_train_nothing(workstation, target):
    assert rules(workstation.needed(target)) == {*PREPARING, "draw_table"}


def test_table2_attacks_nothing(workstation):
    jobs = workstation.needed("table2")
    own = {"train_victim", "train_vgg", "dump_clean", "evaluate_victim", "draw_table"}
    assert rules(jobs) == PREPARING | own
    assert values(jobs, "split") == {"test"}


def test_table3_fits_no_detector_and_attacks_no_training_input(workstation):
    jobs = workstation.needed("table3")
    assert (values(jobs, "detector"), values(jobs, "split")) == (set(), {"test"})


def test_table4_runs_no_pgd_no_textattack_and_no_images(workstation):
    jobs = workstation.needed("table4")
    assert values(jobs, "task") == TEXT_TASKS
    assert not rules(jobs) & {"perturb_inputs", "run_recipe", "build_environment", "evade_detector"}
    assert values(jobs, "attack", "fit_detector") == {"saliency", "universal_concatenation"}
    # The other two are in the mix that deep_residue is fitted on.
    assert values(jobs, "attack") - values(jobs, "attack", "fit_detector") == {
        "neighbours",
        "random_synonyms",
    }
    assert not any(name.endswith("_mixed") for name in values(jobs, "detector"))


def test_the_quickstarts_table4_takes_just_these_jobs():
    expected = [
        *("download_model", "prepare_wordnet", "make_glosses", "prepare_inputs"),
        *("train_uncut", "cut_victim"),
        *["dump_clean", "attack_texts"] * 2,
        *["fit_detector", "score_detector"] * 5,
        "draw_table",
    ]
    assert Counter(job.rule for job in plan("table4")) == Counter(expected)


@pytest.mark.parametrize(
    ("target", "tasks", "detectors"),
    [
        ("table5", TEXT_TASKS, {"residue"}),
        ("table6", {"twitter"}, set()),
        (
            "table7",
            {"twitter", "cifar100", "cifar100_quantised"},
            {"residue", "uncertainty", "mahalanobis"},
        ),
        ("transfer", {"twitter", "cifar100", "cifar100_quantised"}, {"residue"}),
        ("figure1", {"twitter"}, set()),
        ("figure2", {"twitter"}, set()),
        ("figureA2", TEXT_TASKS - {"twitter"}, set()),
    ],
)
def test_a_target_runs_only_the_tasks_and_detectors_that_it_shows(
    workstation, target, tasks, detectors
):
    jobs = workstation.needed(target)
    assert (values(jobs, "task"), values(jobs, "detector")) == (tasks, detectors)


def test_the_report_needs_all_that_any_table_or_figure_does(workstation):
    views = [*TABLES, *FIGURES]
    needed = {repr(job) for job in workstation.needed(*views)}
    left_out = needed - set(map(repr, workstation.needed("report")))
    assert {job.split()[0] for job in left_out} == {"draw_table", "draw_figure"}


def test_a_new_detector_on_the_leaderboard_costs_only_its_own_jobs(workstation):
    listed = [*workstation.config.detectors, "mine"]
    own = {"detectors": listed, "detector_settings": {"mine": {"kind": "max_softmax"}}}
    jobs = plan("leaderboard", WORKSTATION, own)
    before = {repr(job): job.settings for job in workstation.needed("leaderboard")}
    new = [job for job in jobs if before.get(repr(job)) != job.settings]
    assert [job for job in new if job.wildcards.get("detector") != "mine"] == jobs[-1:]
    assert values(new, "task", "fit_detector") == TEXT_TASKS
    assert values(new, "task", "evade_detector") == {"twitter"}


def test_a_detector_that_cannot_apply_needs_no_mix():
    task = {"main_attack": "embedding_pgd", "main_budget": 0.1}
    config = {"detectors": ["residue", "deep_residue"], "task_settings": {"glosses": task}}
    assert values(plan("table4", config), "attack") == {"embedding_pgd"}


def test_the_order_of_tasks_and_seeds_changes_no_figure():
    def traced(overlay):
        return {repr(job) for job in plan("figure1", overlay)}

    found = traced("{tasks: [imdb, ag_news], seeds: [1, 0]}")
    assert "trace_residue ag_news 0" in found
    assert found == traced("{tasks: [ag_news, imdb], seeds: [0, 1]}")


def test_each_seed_gets_its_own_victim_and_all_share_their_inputs():
    jobs = list(map(repr, plan("table2", "seeds: [3, 4]")))
    assert sorted(job for job in jobs if job.startswith(("train_uncut", "prepare_inputs"))) == [
        "prepare_inputs glosses",
        "train_uncut glosses 3",
        "train_uncut glosses 4",
    ]


def test_the_quickstart_downloads_only_its_model():
    jobs = plan("all")
    downloads = [job.rule for job in jobs if job.rule.startswith("download")]
    assert downloads == ["download_model"]


def test_base_searches_exactly_only_for_twitters_saliency(base):
    jobs = base
    searching = [job for job in jobs if "search" in job.settings]
    exact = [job for job in searching if job.settings["search"] == "exact"]
    assert values(exact, "task") == {"twitter"} and len(exact) < len(searching)
    assert {name.partition("_a")[0] for name in values(exact, "attack")} == {"saliency"}


def test_base_plans_each_detection_cell_of_the_paper(base):
    jobs = base
    planned = {
        (STAND_INS.get(own.task, own.task), own.attack, own.detector)
        for own in (job.wildcards for job in jobs if job.rule == "fit_detector")
    }
    theirs = {
        (task, attack.partition("-")[0], detector)
        for (task, metric, attack, detector, _), value in _CELLS.items()
        if metric == "best_f1" and value
    }
    assert theirs and theirs <= planned


@pytest.mark.parametrize("tasks", [["cifar100"], ["cifar100", "cifar100_quantised"]])
def test_images_are_previewed_only_at_budgets_that_the_config_gives(tasks):
    jobs = plan("report", ROOT / "studies/base.yaml", {"tasks": tasks})
    previews = {job.wildcards.task: job for job in jobs if job.rule == "preview_images"}
    assert previews["cifar100"].settings["budgets"] == {"pixel_pgd": [12, 48]}


def test_only_wordnets_texts_are_published_as_examples():
    assert values(plan("publish", "tasks: [glosses, imdb]"), "task", "pick_examples") == {"glosses"}


def test_the_papers_study_has_each_attack_and_cuts_up_its_slow_detectors():
    jobs = plan("report", ROOT / "studies/paper.yaml")
    attacks = {(job.wildcards.get("task"), job.wildcards.get("attack")) for job in jobs}
    for task in ("imdb", "twitter", "ag_news", "dbpedia"):
        assert {(task, "saliency"), (task, "saliency_avoiding")} <= attacks
    assert ("nict_jle", "universal_concatenation_avoiding") in attacks
    assert {("imdb", "textfooler"), ("twitter", "bae"), ("twitter", "concatenation")} <= attacks
    assert {("cifar100", "pixel_pgd"), ("cifar100_quantised", "pixel_substitution")} <= attacks
    assert {("dbpedia", "embedding_pgd"), ("nict_jle", "embedding_pgd_sign")} <= attacks
    names = list(map(repr, jobs))
    assert any(name.startswith("download_model timm--vgg16") for name in names)
    assert sum(name.startswith("train_peer imdb") for name in names) == 4
    assert sum(name.startswith("measure_attacked imdb 0 wdr saliency") for name in names) == 20
    blocks = [job.wildcards.get("block", "") for job in jobs if job.wildcards.get("task") == "imdb"]
    assert not [block for block in blocks if block.endswith("end")]


@pytest.mark.parametrize(
    ("settings", "environments"),
    [({}, []), ({"unchanged": True}, ["tensorflow"])],
)
def test_a_recipe_gets_only_the_environment_and_the_cache_that_it_needs(settings, environments):
    task = {"attacks": ["saliency", "textfooler"], "attack_settings": {"textfooler": settings}}
    jobs = plan("table3", {"task_settings": {"glosses": task}})
    built = values(jobs, "key", "build_environment")
    assert [name.partition("-")[0] for name in built] == environments
    assert "download_nltk_data" in rules(jobs)
    assert ("run_recipe" in rules(jobs)) == ("unchanged" in settings)
    assert ("fill_recipe_cache" in rules(jobs)) == ("unchanged" in settings)
    assert ("download_neighbours" in rules(jobs)) != ("unchanged" in settings)


@pytest.fixture(scope="module")
def finished(workstation):
    """Twitter's part is a real one."""
    parts = [
        Part.read(WORKSTATION_PART)
        if task == "twitter"
        else made_up_part(task, 0, planned_estimates(task))
        for task in workstation.config.tasks
    ]
    return parts, Results(Summary.of(parts))


def made_by(file, rows):
    """Which rows of a part's estimates a file holds."""
    kind, *names = Path(file).with_suffix("").parts[5:]
    attack, detector = [*names, None, None][:2]
    sizes = rows.metric.str.match("n_sigma|l2_|linf_")
    windows = rows.metric.str.startswith("window")
    harmless = rows.metric == "harmless_flagged"
    cell = (rows.attack == attack) & (rows.fitted_on == "") & ~(sizes | windows | harmless)
    return {
        "victim": rows.attack == "",
        "impact": cell & (rows.protocol == ""),
        "detection": cell & (rows.detector == detector),
        "evasion": cell & (rows.detector == detector),
        "transfer": rows.fitted_on != "",
        "sizes": sizes,
        "windows": windows,
        "harmless": harmless & (rows.detector == attack),
    }.get(kind, np.zeros(len(rows), bool))


@pytest.mark.parametrize("name", [name for name in TABLES if name not in ("validity", "ladder")])
def test_a_table_from_the_estimates_that_it_names_equals_that_from_all(workstation, finished, name):
    parts, whole = finished
    files, cut = shown(Job(workstation.config, view=name)), []
    for part in parts:
        rows, run = part.estimates, Job(workstation.config, part.about["task"], 0)
        kept = rows.metric.str.endswith("_size") | (rows.metric == "classes")
        for file in (one for one in files if one.startswith(f"{run.run}/")):
            kept |= made_by(file, rows)
        cut.append(replace(part, estimates=rows[kept], curves=part.curves[:0]))
    expected = TABLES[name].fill(whole)
    assert expected.rows
    assert TABLES[name].fill(Results(Summary.of(cut))).markdown() == expected.markdown()


def definitions(overlay="{}"):
    jobs = plan("report table4", "tasks: [glosses]", overlay)
    return [(job, (repr(job), list(job.input), dict(job.params.items()))) for job in jobs]


@pytest.fixture(scope="module")
def unchanged():
    return [definition for _, definition in definitions()]


@pytest.fixture
def rerun(unchanged, tmp_path, monkeypatch):
    """Gives the jobs that an overlay, or an edit to a copy of the code, makes stale."""
    package = shutil.copytree(
        ROOT / "src/residue", tmp_path / "residue", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(fingerprint, "PACKAGE", package)

    def stale(file=None, added="", overlay="{}"):
        if file:
            (package / file).write_text((package / file).read_text() + added)
        jobs, made_again = [], set()
        for job, definition in definitions(overlay):
            if definition not in unchanged or made_again & set(job.input):
                jobs.append(job)
                made_again |= set(job.output)
        return jobs

    return stale


VICTIM_RULES = {"prepare_inputs", "train_uncut", "cut_victim", "dump_clean", "dump_head"}


@pytest.mark.parametrize(
    "change",
    [
        ("attacks/saliency.py", '\n# A comment.\n"""And a docstring."""\n'),
        ("__init__.py", '__version__ = "9.9"\n'),
        ("guard/guard.py", "MORE = 1\n"),
        (None, "", "{device: cpu, threads: 1}"),
    ],
)
def test_what_changes_no_result_reruns_no_job_before_the_views(rerun, change):
    assert {job.file for job in rerun(*change)} <= {"report"}


@pytest.mark.parametrize(
    "change",
    [
        ("detectors/residue.py", "MORE = 1\n"),
        (None, "", "detector_settings: {residue: {epochs: 5}}"),
    ],
)
def test_a_change_to_a_detector_reruns_no_training_and_no_plain_attack(rerun, change):
    jobs = rerun(*change)
    assert not rules(jobs) & VICTIM_RULES
    assert values(jobs, "attack", "attack_texts", "perturb_inputs") == {"saliency_avoiding"}
    assert {"residue"} <= values(jobs, "detector") <= {"residue", "residue_converged"}
    assert "draw_table" in rules(jobs)


@pytest.mark.parametrize("file", ["detectors/base.py", "detectors/__init__.py"])
def test_the_code_that_all_detectors_share_reruns_each_but_no_plain_attack(rerun, file):
    jobs = rerun(file, "MORE = 1\n")
    assert len(values(jobs, "detector")) == 5
    assert not rules(jobs) & VICTIM_RULES
    assert values(jobs, "attack", "attack_texts", "perturb_inputs") == {"saliency_avoiding"}


@pytest.mark.parametrize(
    "change", [("study/evaluation/protocols.py", "MORE = 1\n"), (None, "", "resamples: 200")]
)
def test_a_change_to_how_detectors_are_judged_reruns_no_attack(rerun, change):
    jobs = rerun(*change)
    assert "score_detector" in rules(jobs) and "fit_detector" not in rules(jobs)
    assert not {job.file for job in jobs} & {"train", "attack", "embed"}


@pytest.mark.parametrize(
    "change",
    [
        ("attacks/saliency.py", "MORE = 1\n"),
        ("attacks/search/__init__.py", "MORE = 1\n"),
        (None, "", "task_settings: {glosses: {attack_settings: {saliency: {synonyms: 5}}}}"),
    ],
)
def test_a_change_to_an_attack_reruns_what_depends_on_it(rerun, change):
    jobs = rerun(*change)
    assert any(repr(job).startswith("attack_texts glosses 0 saliency train 0-") for job in jobs)
    assert {"fit_detector", "evaluate_attack", "report"} <= rules(jobs)
    assert not rules(jobs) & {*VICTIM_RULES, "perturb_inputs"}


def test_the_pages_template_reruns_only_the_report(rerun):
    assert rules(rerun("study/report/page.html", "<p>More.</p>")) == {"report"}


def test_a_users_file_is_followed_into_its_own_modules_and_packages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "own/detector.py": "import beside\nfrom tools.words import count\nimport numpy",
        "own/beside.py": "",
        "tools/__init__.py": "from . import lists",
        "tools/lists.py": "",
        "tools/words.py": "",
        "tools/unused.py": "",
        "script.py": "",
    }
    for name, code in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)

    def hashed():
        forget_files()
        return fingerprint.fingerprint("own/detector.py", tmp_path / "script.py")

    for name, code in files.items():
        before = hashed()
        (tmp_path / name).write_text(f"{code}\nMORE = 1")
        assert (hashed() == before) == (name == "tools/unused.py"), name
