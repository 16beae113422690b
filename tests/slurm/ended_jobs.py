"""Jobs that Slurm ends, through the Slurm profile and a Snakefile of one rule."""

import subprocess
import sys
from pathlib import Path

import pytest
from two_nodes import FLAGS, NODES, call, cluster, finish, jobs, wait_for

# A job's first run lasts until it is ended, unless its name is "quick".
SNAKEFILE = """
rule work:
    output: "{partition}.{name}.done"
    resources:
        slurm_partition=lambda wildcards: wildcards.partition, mem_mb=500, runtime=20,
        gpu=lambda wildcards: int(wildcards.name == "quick"),
        gpu_model=lambda wildcards: "large" if wildcards.name == "quick" else "",
    shell:
        "if [ {wildcards.name} != quick ] && mkdir {output}.started; then sleep 1200; fi;"
        "hostname > {output}"
"""


@pytest.fixture
def kill_node(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("slurm")) as kill:
        yield kill


@pytest.fixture
def folder(tmp_path, kill_node):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "slurm").symlink_to(Path(__file__).parents[2] / "profiles/slurm")
    return tmp_path


def snakemake(*names):
    return [sys.executable, "-m", "snakemake", *(f"{name}.done" for name in names), *FLAGS]


def started(folder, *names):
    run = subprocess.Popen(snakemake(*names), cwd=folder)
    wait_for(lambda: len(list(folder.glob("*.started"))) == len(names), run)
    return run


def states(partition):
    return [job["JobState"] for job in jobs() if job["Partition"] == partition]


def test_ended_jobs_are_retried_and_a_requeued_one_is_left_to_slurm(folder):
    partitions = ("cards", "cancelling", "requeueing")
    run = started(folder, *(f"{name}.slow" for name in partitions))
    call("scancel", "--partition=cards")
    urgent = ["--partition=plain", "--nodes=2", "--cpus-per-task=4", "--output=/dev/null"]
    call("sbatch", *urgent, "--wrap=true")
    wait_for(lambda: states("requeueing") == ["PENDING"], run)
    wait_for((folder / "cancelling.slow.done").exists, run)
    finish(run)
    assert [states(name) for name in partitions] == [
        ["CANCELLED", "COMPLETED"],
        ["PREEMPTED", "COMPLETED"],
        ["COMPLETED"],
    ]


def test_the_job_of_a_dead_node_is_retried_where_slurm_does_not_requeue_it(folder, kill_node):
    run = started(folder, "plain.slow")
    [job] = jobs()
    call("scontrol", "update", f"JobId={job['JobId']}", "Requeue=0")
    kill_node(job["NodeList"])
    finish(run)
    assert states("plain") == ["NODE_FAIL", "COMPLETED"]
    assert {job["NodeList"], (folder / "plain.slow.done").read_text().strip()} == set(NODES)


def test_snakemake_may_itself_be_a_job(folder):
    inside = ["srun", "--partition=plain", "--mem=500"]
    finish(subprocess.Popen([*inside, *snakemake("cards.quick")], cwd=folder))
    assert states("cards") == ["COMPLETED"]
