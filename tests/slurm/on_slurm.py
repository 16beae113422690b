"""A small study through the Slurm profile, with no network and through four faults."""

import re
import subprocess
import time
from itertools import combinations
from types import SimpleNamespace

import pytest
from project import Project, tiny_study
from two_nodes import FLAGS, NODES, call, cluster, finish, jobs, wait_for

RUN = "work/moods/seed-0"
GPU_RULES = {"train_victim", "attack_texts", "dump_clean"}
# The one card of the submitting machine must not limit the cluster to one GPU job.
ON_SLURM = {"flags": FLAGS, "cores": None, "env": {"CUDA_VISIBLE_DEVICES": "0"}}


def running_training(attempt):
    time.sleep(0.3)  # Asking Slurm without a pause would take a core from the jobs.
    attempts = [job for job in jobs() if job["rule"] == "train_victim"]
    return [job["JobId"] for job in attempts[attempt - 1 :] if job["JobState"] == "RUNNING"]


def running_attacks():
    return [job for job in jobs() if (job["rule"], job["JobState"]) == ("attack_texts", "RUNNING")]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    overlay = {**tiny_study(folder), "device": "auto", "detectors": ["residue", "max_softmax"]}
    overlay["checkpoint_minutes"] = 0
    overlay["task_settings"]["moods"]["attacks"] = ["saliency"]
    overlay["cluster"] = {
        "cpu": {"partition": "plain", "memory_gb": 1, "minutes": 5},
        "gpu": {"partition": "cards", "memory_gb": 2, "minutes": 10},
    }
    overlay["cluster"]["gpu"] |= {"type": "large", "constraint": "fast", "qos": "urgent"}
    project = Project(folder, overlay)
    project.snakemake("results/local/metrics.csv", config=["study=local"])

    site = tmp_path_factory.mktemp("slurm")
    with cluster(site) as kill_node:
        with project.killed(**ON_SLURM) as until:
            (first,) = until(lambda: running_training(1))
            until(lambda: list(project.results.glob(f"{RUN}/victim.checkpoint/*.safetensors")))
            call("scancel", "--signal=STOP", first)  # Slurm looks at the time only now and then.
            call("scontrol", "update", f"JobId={first}", "EndTime=now+1")
            call("scancel", *until(lambda: running_training(2)))
            third = until(lambda: running_training(3))
        call("scancel", *third)
        run = subprocess.Popen(**project.command(**ON_SLURM))
        wait_for(lambda: list(project.results.glob("logs/*/*/attack_texts/*.log")), run, 900)
        cut_off = wait_for(running_attacks, run)[0]
        kill_node(cut_off["NodeList"])
        finish(run, 1800)
        asked = (site / "submitted").read_text().splitlines()
        return SimpleNamespace(project=project, jobs=jobs(), asked=asked, cut_off=cut_off)


def test_the_cluster_gives_the_results_of_a_local_run(study):
    project = study.project
    local = project.folder / "results/local"
    for name in (f"{RUN}/victim/model.safetensors", "metrics.csv", "curves.csv"):
        assert (project.results / name).read_bytes() == (local / name).read_bytes(), name
    assert (project.results / "report.html").exists()


def test_retries_ask_for_more_and_the_training_goes_on_from_its_checkpoint(study):
    attempts = [job for job in study.jobs if job["rule"] == "train_victim"]
    assert [(job["JobState"], job["MinMemoryNode"]) for job in attempts] == [
        ("TIMEOUT", "2000M"),
        ("CANCELLED", "4000M"),
        ("CANCELLED", "8000M"),
        ("COMPLETED", "2000M"),
    ]
    assert [job["TimeLimit"] for job in attempts[1:]] == ["00:20:00", "00:40:00", "00:10:00"]
    log = study.project.results / "logs/moods/seed-0/train_victim.log"
    assert "resuming from the checkpoint" in log.read_text()


def test_only_the_jobs_that_run_a_model_get_a_gpu_and_two_run_at_once(study):
    with_gpu = [job for job in study.jobs if "gpu" in job.get("TresPerJob", "")]
    assert {job["rule"] for job in with_gpu} == GPU_RULES
    for job in study.jobs:
        assert job["Partition"] == ("cards" if job["rule"] in GPU_RULES else "plain")
    assert any(
        later["StartTime"] < earlier["EndTime"] for earlier, later in combinations(with_gpu[4:], 2)
    )


def test_the_type_the_constraint_and_the_qos_reach_only_the_gpu_jobs(study):
    for job in study.jobs:
        wanted = ("gres:gpu:large:1", "fast") if job["rule"] in GPU_RULES else (None, "(null)")
        assert (job.get("TresPerJob"), job["Features"]) == wanted, job["rule"]
    assert len(study.asked) == len(study.jobs)
    for line in study.asked:
        on_gpu = any(f"--comment rule_{rule}_wildcards" in line for rule in GPU_RULES)
        assert re.findall(r"--qos\S*", line) == (["--qos=urgent"] if on_gpu else []), line


def test_both_nodes_finish_jobs_and_the_dead_one_s_attack_moves_to_the_other(study):
    assert {job["NodeList"] for job in study.jobs if job["JobState"] == "COMPLETED"} == set(NODES)
    [attack] = (job for job in study.jobs if job["JobId"] == study.cut_off["JobId"])
    assert (attack["JobState"], attack["Restarts"]) == ("COMPLETED", "1")
    assert attack["NodeList"] != study.cut_off["NodeList"]
