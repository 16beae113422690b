"""Jobs that Slurm cancels or pre-empts, through the Slurm profile and a Snakefile of one rule."""

import subprocess
import sys
import time
from pathlib import Path

from one_node import FLAGS, call, cluster, jobs

PARTITIONS = ("cards", "cancelling", "requeueing")
# A job's first run lasts until it is ended.
SNAKEFILE = """
rule work:
    output: "{partition}.done"
    resources: slurm_partition=lambda wildcards: wildcards.partition, mem_mb=500, runtime=10
    shell: "if mkdir {output}.started; then sleep 600; fi; touch {output}"
"""


def states(partition):
    return [job["JobState"] for job in jobs() if job["Partition"] == partition]


def test_ended_jobs_are_retried_and_a_requeued_one_is_left_to_slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workflow")
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "slurm").symlink_to(Path(__file__).parents[2] / "profiles/slurm")
    command = [sys.executable, "-m", "snakemake", *(f"{name}.done" for name in PARTITIONS), *FLAGS]
    deadline = time.monotonic() + 240

    def wait_for(condition):
        while not condition():
            assert time.monotonic() < deadline, [states(name) for name in PARTITIONS]
            time.sleep(0.2)

    with cluster(tmp_path_factory.mktemp("slurm")):
        run = subprocess.Popen(command, cwd=folder)
        wait_for(lambda: len(list(folder.glob("*.started"))) == len(PARTITIONS))
        call("scancel", "--partition=cards")
        urgent = ["--partition=plain", "--cpus-per-task=4", "--output=/dev/null", "--wrap=true"]
        call("sbatch", *urgent)
        wait_for(lambda: states("requeueing") == ["PENDING"])
        wait_for((folder / "cancelling.done").exists)
        [waiting] = (job["JobId"] for job in jobs() if job["Partition"] == "requeueing")
        call("scontrol", "update", f"JobId={waiting}", "StartTime=now")  # Else in two minutes.
        wait_for(lambda: run.poll() is not None)
        assert run.returncode == 0
        assert [states(name) for name in PARTITIONS] == [
            ["CANCELLED", "COMPLETED"],
            ["PREEMPTED", "COMPLETED"],
            ["COMPLETED"],
        ]
