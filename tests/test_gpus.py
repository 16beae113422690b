import subprocess
import sys
from contextlib import ExitStack

import pytest

from residue.core.cards import VISIBLE, own_card, visible_cards

JOB = """
import os, sys, pathlib
from residue.core.cards import own_card
print("waiting", flush=True)
with own_card(pathlib.Path(sys.argv[1])):
    print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(
    ("listed", "cards"),
    [("", []), ("-1", []), ("NoDevFiles", []), ("2, 0,-1,3", ["2", "0"]), ("GPU-ab", ["GPU-ab"])],
)
def test_the_users_list_of_cards_is_read_as_cuda_reads_it(monkeypatch, listed, cards):
    monkeypatch.setenv(VISIBLE, listed)
    assert visible_cards() == cards


def test_without_a_list_the_driver_names_the_cards(monkeypatch, tmp_path):
    monkeypatch.delenv(VISIBLE, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert visible_cards() == []
    lines = [f"echo 'GPU {number}: NVIDIA A100 (UUID: GPU-{number}a-b)'" for number in range(2)]
    (tmp_path / "nvidia-smi").write_text("\n".join(["#!/bin/sh", *lines]))
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert visible_cards() == ["GPU-0a-b", "GPU-1a-b"]


def test_jobs_take_a_card_each_and_a_killed_one_frees_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv(VISIBLE, "4,7")
    with ExitStack() as stack:

        def start():
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            job = subprocess.Popen([sys.executable, "-c", JOB, tmp_path], **pipes)
            stack.enter_context(job)
            stack.callback(job.kill)
            assert job.stdout.readline() == "waiting\n"
            return job

        first, second = start(), start()
        cards = [job.stdout.readline() for job in (first, second)]
        assert sorted(cards) == ["4\n", "7\n"]
        third = start()
        second.kill()
        assert third.stdout.readline() == cards[1]


def test_the_one_card_that_slurm_shows_is_not_locked(monkeypatch, tmp_path):
    """Every job on a node may know its own card as number 0."""
    monkeypatch.setenv(VISIBLE, "0")
    with own_card(tmp_path / "locks"), own_card(tmp_path / "locks"):
        assert not (tmp_path / "locks").exists()
