"""A small study through the Slurm profile, with no network and through three faults."""

from itertools import combinations

import pytest
from one_node import FLAGS, call, cluster, jobs
from project import Project, tiny_study

RUN = "work/moods/seed-0"
# The one card of the submitting machine must not limit the cluster to one GPU job.
ON_SLURM = {"flags": FLAGS, "cores": None, "env": {"CUDA_VISIBLE_DEVICES": "0"}}


def running_training(attempt):
    attempts = [job for job in jobs() if job["rule"] == "train_victim"]
    return [job["JobId"] for job in attempts[attempt - 1 :] if job["JobState"] == "RUNNING"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    overlay = {**tiny_study(folder), "device": "auto", "detectors": ["residue", "max_softmax"]}
    overlay["task_settings"]["moods"]["attacks"] = ["saliency"]
    overlay["cluster"] = {
        "cpu": {"partition": "plain", "memory_gb": 1, "minutes": 5},
        "gpu": {"partition": "cards", "memory_gb": 2, "minutes": 10},
    }
    project = Project(folder, overlay)
    project.snakemake("results/local/metrics.csv", config=["study=local"])

    with cluster(tmp_path_factory.mktemp("slurm")):
        with project.killed(**ON_SLURM) as wait_for:
            (first,) = wait_for(lambda: running_training(1))
            wait_for(lambda: list(project.results.glob(f"{RUN}/victim.checkpoint/*.safetensors")))
            call("scancel", "--signal=STOP", first)  # Slurm looks at the time only now and then.
            call("scontrol", "update", f"JobId={first}", "EndTime=now+1")
            call("scancel", *wait_for(lambda: running_training(2)))
            third = wait_for(lambda: running_training(3))
        call("scancel", *third)
        project.snakemake(**ON_SLURM)
        return project, jobs()


def test_the_cluster_gives_the_results_of_a_local_run(study):
    project, _ = study
    local = project.folder / "results/local"
    for name in (f"{RUN}/victim/model.safetensors", "metrics.csv", "curves.csv"):
        assert (project.results / name).read_bytes() == (local / name).read_bytes(), name
    assert (project.results / "report.html").exists()


def test_retries_ask_for_more_and_the_training_goes_on_from_its_checkpoint(study):
    project, submitted = study
    attempts = [job for job in submitted if job["rule"] == "train_victim"]
    assert [(job["JobState"], job["MinMemoryNode"]) for job in attempts] == [
        ("TIMEOUT", "2000M"),
        ("CANCELLED", "4000M"),
        ("CANCELLED", "8000M"),
        ("COMPLETED", "2000M"),
    ]
    assert [job["TimeLimit"] for job in attempts[1:]] == ["00:20:00", "00:40:00", "00:10:00"]
    log = project.results / "logs/moods/seed-0/train_victim.log"
    assert "resuming from the checkpoint" in log.read_text()


def test_only_the_jobs_that_run_a_model_get_a_gpu_and_two_run_at_once(study):
    _, submitted = study
    with_gpu = [job for job in submitted if "gpu" in job.get("TresPerJob", "")]
    rules = {"train_victim", "attack_texts", "dump_clean"}
    assert {job["rule"] for job in with_gpu} == rules
    for job in submitted:
        assert job["Partition"] == ("cards" if job["rule"] in rules else "plain")
    assert any(
        later["StartTime"] < earlier["EndTime"] for earlier, later in combinations(with_gpu[4:], 2)
    )
