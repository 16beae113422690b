"""What Snakemake plans or refuses, with no model run."""

import re
import socket
import subprocess
import sys

import pytest
from project import Project

pytestmark = pytest.mark.workflow

IMPORTED = ["study=imported", "tasks=[digits]"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("plans"), {"study": "plans"})


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("detectros=[residue]", "config key detectros: unknown key (did you mean detectors?)"),
        ("search_precision=int8", "search_precision is int8, which runs only on a CPU"),
    ],
)
def test_a_wrong_setting_stops_everything_with_one_line(project, setting, message):
    output = project.snakemake(config=[setting], check=False, env={"CUDA_VISIBLE_DEVICES": "0"})
    snakemakes_own = "Using workflow specific profile"
    (line,) = [line for line in output.splitlines() if not line.startswith(snakemakes_own)]
    assert line.startswith(f"Error: {message}")


def test_the_rules_are_the_same_for_every_config_and_each_says_what_it_does(project):
    def listed(study):
        output = project.snakemake(flags=["--list-rules"], study=study)
        return re.findall(r"^(\w+)( \(.)?", output[output.index("\nadopt_victim") :], re.M)

    assert (rules := listed("study.yaml")) == listed("studies/paper.yaml")
    assert len(rules) > 60 and all(described for _, described in rules)


def test_another_workflow_imports_this_one_as_a_module(project, tmp_path):
    (tmp_path / "Snakefile").write_text(f"""
module residue:
    snakefile: "{project.folder}/Snakefile"
    config: {{"study": "imported", "tasks": ["digits"]}}

use rule * from residue as residue_*

rule mine:
    input: rules.residue_table1.input
    output: "mine.md"
    shell: "cp {{input[0]}} {{output}}"
""")
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "--", "mine"]
    subprocess.run(**project.command() | {"args": command, "cwd": tmp_path}, check=True)
    assert "| Digits |" in (tmp_path / "mine.md").read_text()
    assert (tmp_path / "results/imported/work/digits/inputs.parquet").exists()

    project.snakemake(flags=["--directory", str(tmp_path), "--report", "own.html"], config=IMPORTED)
    assert "table1.csv" in (tmp_path / "own.html").read_text()


@pytest.mark.parametrize(
    ("flags", "limit"), [([], "None"), (["--max-jobs-per-timespan", "5/1s"], "5")]
)
def test_only_a_users_own_limit_on_the_rate_of_jobs_is_kept(project, tmp_path, flags, limit):
    (tmp_path / "Snakefile").write_text(f"""
include: "{project.folder}/Snakefile"

rule limit:
    output: "limit.txt"
    run:
        limiter = workflow.scheduler.job_rate_limiter
        Path(output[0]).write_text(str(limiter and limiter.max_jobs))
""")
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--force-use-threads", *flags]
    settings = project.command() | {"args": [*command, "--", "limit"], "cwd": tmp_path}
    subprocess.run(**settings, check=True)
    assert (tmp_path / "limit.txt").read_text() == limit


def test_a_host_that_refuses_gives_each_download_a_message_that_names_data_dir(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        output = project.snakemake(
            "table1",
            config=[
                "tasks=[nict_jle,imdb]",
                f"task_settings={{nict_jle: {{dataset: {{url: '{address}/corpus.zip'}}}}}}",
            ],
            flags=["--keep-going"],
            env={"HF_ENDPOINT": address, "no_proxy": "127.0.0.1", "HF_HUB_OFFLINE": "0"},
            check=False,
            followed=True,
        )
    failures = re.findall(
        r"The job (\w+) failed. Error: cannot .*data_dir.*\nIts log is (.*)", output
    )
    assert sorted(rule for rule, _ in failures) == [
        "download_dataset",
        "download_model",
        "download_nict_jle",
    ]
    assert all("Error: cannot" in (project.folder / log).read_text() for _, log in failures)
    assert len(output.splitlines()) < 15
    assert not list(project.folder.glob("resources/[mn]*/*/*")) + list(
        project.folder.glob("resources/datasets/*/*")
    )


def test_the_rule_builds_an_environment_from_the_workflows_own_list(tmp_path):
    settings = {"bae": {"kind": "textattack", "recipe": "deepwordbug"}}
    task = {"attacks": ["saliency", "bae"], "attack_settings": settings}
    project = Project(tmp_path, {"task_settings": {"glosses": task}})
    (pin,) = re.findall(r"^tabulate==\S+", (tmp_path / "envs/core.txt").read_text(), re.M)
    (tmp_path / "envs/textattack.txt").write_text(pin)
    project.snakemake(flags=["--until", "build_environment"])
    assert len(list(tmp_path.glob("resources/environments/textattack-*/lib/*/*/tabulate"))) == 1


def requests(project, *flags, **options):
    """The resources of each planned rule."""
    output = project.snakemake(flags=["--dry-run", *flags], **options)
    return dict(
        re.findall(r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    resources: (.*)", output, re.M)
    )


def test_only_rules_that_run_a_model_ask_for_a_gpu_and_its_partition(project):
    gpu = "{partition: cards, type: a100, constraint: big, qos: long}"
    cluster = f"cluster={{account: 123, cpu: {{partition: short}}, gpu: {gpu}}}"
    matched = "task_settings={digits: {attacks: [pixel_pgd, pixel_pgd_matched]}}"
    asked = requests(project, "--set-resources", "dump_head:mem_mb=77", config=[cluster, matched])
    on_gpu = {rule for rule in asked if "gpu=1" in asked[rule]}
    assert on_gpu == {
        *("train_uncut", "train_vgg", "dump_clean"),
        *("attack_texts", "perturb_inputs", "learn_attack", "match_strength"),
    }
    for only_there in ("gpu_model=a100", "constraint=big", "qos=long"):
        assert {rule for rule in asked if only_there in asked[rule]} == on_gpu
    assert [rule for rule in asked if "mem_mb=77," in asked[rule]] == ["dump_head"]
    assert {rule for rule in asked if "slurm_partition=cards" in asked[rule]} == on_gpu
    assert "slurm_account=123, slurm_partition=short" in asked["fit_detector"]
    on_cpu = requests(project, config=["device=cpu", matched])
    assert set(on_cpu) == set(asked) and not any("gpu=" in own for own in on_cpu.values())


def test_a_workstation_runs_as_many_gpu_jobs_as_it_has_cards(project):
    cards = {"CUDA_VISIBLE_DEVICES": "0,1,2"}
    output = project.snakemake("resources/wordnet/3.0", flags=["--force", "--verbose"], env=cards)
    assert re.search(r"Resources before job selection: .*'gpu': 3", output)


@pytest.mark.parametrize(("cards", "threads"), [("0,1,2,3", {"3"}), ("", {"6", "8"})])
def test_cores_are_shared_among_the_cards_or_else_two_jobs(cards, threads, project):
    options = {"flags": ["--dry-run"], "config": ["threads=8"], "cores": 12}
    output = project.snakemake(**options, env={"CUDA_VISIBLE_DEVICES": cards})
    assert set(re.findall(r"threads: (\d+)", output)) == threads
