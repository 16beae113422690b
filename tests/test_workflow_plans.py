"""What Snakemake plans or refuses, with no model run."""

import re
import socket

import pytest
from project import Project, rules

pytestmark = pytest.mark.workflow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("plans"), {"study": "plans"})


def test_a_wrong_key_stops_everything_with_one_line(project):
    output = project.snakemake(config=["detectros=[residue]"], check=False)
    snakemakes_own = ("Using workflow specific profile", "Config file ")
    (line,) = [line for line in output.splitlines() if not line.startswith(snakemakes_own)]
    assert line == "Error: config key detectros: unknown key (did you mean detectors?)"


def test_the_quickstart_downloads_only_its_model(project):
    downloads = {rule for rule in rules(project.planned()) if rule.startswith("download")}
    assert downloads == {"download_model"}


def test_each_seed_gets_its_own_victim(project):
    jobs = project.planned(config=["seeds=[3,4]"])
    assert {job for job in jobs if job[0] == "train_victim"} == {
        ("train_victim", "glosses", "3"),
        ("train_victim", "glosses", "4"),
    }


def test_the_papers_study_plans_every_table_and_figure(project):
    jobs = project.planned(study="studies/paper.yaml")
    views = {job[1] for job in jobs if job[0] in ("draw_table", "draw_figure")}
    assert views >= {*(f"table{number}" for number in range(1, 8)), "transfer"}
    assert views >= {"tableA1", "tableA2", "tableA3", "figure_strength"}
    assert views >= {"figure1", "figure2", "figureA1", "figureA2"}
    attacks = {(job[1], job[3]) for job in jobs if job[0] == "evaluate_attack"}
    for task in ("imdb", "twitter", "ag_news", "dbpedia"):
        assert {(task, "saliency"), (task, "saliency_avoiding")} <= attacks
    assert ("nict_jle", "universal_concatenation_avoiding") in attacks
    assert {("imdb", "textfooler"), ("twitter", "bae"), ("twitter", "concatenation")} <= attacks
    assert {("cifar100", "pixel_pgd"), ("cifar100_quantised", "pixel_substitution")} <= attacks
    assert {("dbpedia", "embedding_pgd"), ("nict_jle", "embedding_pgd_sign")} <= attacks
    assert ("download_vgg",) in jobs
    assert len([job for job in jobs if job[:2] == ("train_peer", "imdb")]) == 4


@pytest.mark.parametrize("rule", ["download_model", "download_dataset", "download_nict_jle"])
def test_a_host_that_refuses_gives_a_message_that_names_data_dir(project, rule):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        output = project.snakemake(
            config=[
                "tasks=[twitter,nict_jle]",
                f"task_settings={{nict_jle: {{dataset: {{url: '{address}/corpus.zip'}}}}}}",
            ],
            flags=["--until", rule],
            env={"HF_ENDPOINT": address, "no_proxy": "127.0.0.1", "HF_HUB_OFFLINE": "0"},
            check=False,
        )
    assert any("Error: cannot" in line and "data_dir" in line for line in output.splitlines())
    assert not list(project.folder.glob("resources/[mdn]*/*/*"))


def test_the_rule_builds_an_environment_from_the_workflows_own_list(tmp_path):
    project = Project(tmp_path, {"task_settings": {"glosses": {"attacks": ["saliency", "bae"]}}})
    (pin,) = re.findall(r"^tabulate==\S+", (tmp_path / "envs/core.txt").read_text(), re.M)
    (tmp_path / "envs/textattack.txt").write_text(pin)
    project.snakemake(flags=["--until", "build_environment"])
    assert len(list(tmp_path.glob("resources/environments/textattack-*/lib/*/*/tabulate"))) == 1


def requests(project, **options):
    """The resources of each planned rule."""
    output = project.snakemake(flags=["--dry-run"], **options)
    return dict(
        re.findall(r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    resources: (.*)", output, re.M)
    )


def test_only_rules_that_run_a_model_ask_for_a_gpu_and_its_partition(project):
    cluster = "cluster={account: 123, cpu: {partition: short}, gpu: {partition: cards}}"
    asked = requests(project, study="studies/paper.yaml", config=[cluster])
    on_gpu = {rule for rule in asked if "gpu=1" in asked[rule]}
    assert on_gpu == {
        *("train_victim", "train_peer", "train_vgg", "train_vgg_peer"),
        *("learn_attack", "attack_shard", "learn_perturbation", "perturb_shard", "run_recipe"),
        *("dump_clean", "dump_attacked", "measure_clean", "measure_attacked", "measure_perturbed"),
        *("fit_on_mix", "evade_detector", "time_detector"),
    }
    assert {rule for rule in asked if "slurm_partition=cards" in asked[rule]} == on_gpu
    assert "slurm_account=123, slurm_partition=short" in asked["fit_detector"]
    assert not any("gpu=" in own for own in requests(project, config=["device=cpu"]).values())


def test_a_workstation_runs_as_many_gpu_jobs_as_it_has_cards(project):
    cards = {"CUDA_VISIBLE_DEVICES": "0,1,2"}
    output = project.snakemake("resources/wordnet/3.0", flags=["--force", "--verbose"], env=cards)
    assert re.search(r"Resources before job selection: .*'gpu': 3", output)


def test_cores_are_shared_so_that_no_card_stands_idle(project):
    options = {"flags": ["--dry-run"], "config": ["threads=8"], "cores": 12}
    output = project.snakemake(**options, env={"CUDA_VISIBLE_DEVICES": "0,1,2,3"})
    assert set(re.findall(r"threads: (\d+)", output)) == {"3"}
