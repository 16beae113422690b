"""What Snakemake's Slurm plugin learns of a job under our profile, from a made-up Slurm."""

import asyncio
import logging
import os
import subprocess
from pathlib import Path

import pytest
from snakemake.profiles import ProfileConfigFileParser
from snakemake_executor_plugin_slurm.job_status_query import (
    query_job_status,
    query_job_status_sacct,
)

PROFILE = Path(__file__).parents[1] / "profiles/slurm/profile.yaml"


@pytest.fixture
def states(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for _ in range(2):  # Snakemake reads a profile more than once.
        with PROFILE.open() as file:
            assert ProfileConfigFileParser().parse(file)["slurm-status-command"] == "sacct"

    def ask(**programs):
        for name, lines in programs.items():
            answer = f'[ "${{*: -1}}" = run ] && printf "%s\\n" {lines}' if lines else "exit 1"
            (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{answer}")
            (tmp_path / name).chmod(0o755)
        return asyncio.run(query_job_status(query_job_status_sacct("run"), logging.root))[0]

    return ask


def test_cancelled_and_preempted_jobs_have_ended_and_requeued_ones_have_not(states):
    found = states(
        sacct="'1|CANCELLED by 1000' '2|PREEMPTED' '3|COMPLETED' '4|PREEMPTED' '5|RUNNING'",
        squeue="'4|PENDING' '5|PREEMPTED'",
    )
    assert found == dict.fromkeys("125", "CANCELLED") | {"3": "COMPLETED", "4": "PENDING"}


def test_a_cluster_without_accounts_needs_no_flag(states):
    assert states(sacct=None, squeue="'1|TIMEOUT'") == {"1": "TIMEOUT"}


def test_while_the_controller_is_down_no_job_is_given_up(states):
    assert states(sacct="'1|PREEMPTED'", squeue=None) is None


def test_other_questions_reach_the_real_sacct(states):
    states(sacct="node7", squeue=None)
    assert subprocess.check_output(["sacct", "-j", "run"], text=True) == "node7\n"
