"""The time left, the cause of a failure, and a job's share of the cores."""

import os
import re
import subprocess
import sys

import pytest
from test_cut_short import full_disk

from residue.cli.running import time_left
from residue.cli.running.following import cause_in
from residue.cli.running.time_left import Rule, TimeLeft, spoken


def test_the_time_left_follows_each_rules_own_jobs_and_how_many_run_at_once(monkeypatch):
    now = [0]
    monkeypatch.setattr(time_left.time, "monotonic", lambda: now[0])
    training, dump = Rule("train_victim", "Training", True), Rule("dump_clean", "Embeddings", True)
    clock = TimeLeft({training: 2, dump: 2, Rule("draw_table", "Report", False): 11})
    now[0] = 2
    clock.finish("draw_table", 2)
    assert clock.estimate() is None  # A table says nothing of a training.
    now[0] = 51
    clock.finish("train_victim", 100)
    # One training, two dumps at a quarter of that, and ten tables, two at a time.
    assert clock.estimate() == (100 + 2 * 25 + 10 * 2) / 2
    assert clock.describe() == "51 s so far, about 85 s left"


@pytest.mark.parametrize(("seconds", "words"), [(5, "5 s"), (150, "2 min"), (7290, "2 h 2 min")])
def test_times_are_spoken_roundly(seconds, words):
    assert spoken(seconds) == words


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("10:00 [a 0] half done\n10:01 [a 0] Error: no [such] file", "Error: no [such] file"),
        ("10:01 [a 0] failed\nTraceback (most recent call last):\nKeyError: 'x'", "KeyError: 'x'"),
        ("10:00 [a 0] half done", "run out of memory or time."),
    ],
)
def test_a_failures_cause_comes_from_its_log(tmp_path, log, cause):
    (tmp_path / "log").write_text(log)
    assert cause_in(tmp_path / "log").endswith(cause)


def test_a_disk_too_full_for_the_log_is_named_as_the_cause(tmp_path):
    (tmp_path / "log").touch()
    with full_disk():
        assert cause_in(tmp_path / "log").endswith(f"written to {tmp_path}: File too large")


@pytest.mark.parametrize("threads", [1, 3])
def test_the_tokenizers_pool_keeps_to_the_jobs_threads(threads, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)  # A pipeline in any test sets it.
    code = f"""
import psutil, tokenizers
from residue.study.lineage.machine import keep_to_threads
keep_to_threads({threads})
before = psutil.Process().num_threads()
tokenizers.Tokenizer(tokenizers.models.WordLevel({{"a": 0}}, "a")).encode_batch(["a"] * 100)
print(psutil.Process().num_threads() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) == threads


@pytest.mark.skipif(sys.platform != "linux", reason="only GNU's OpenMP shows how long it spins")
@pytest.mark.parametrize(("own", "spins"), [({}, False), ({"OMP_WAIT_POLICY": "ACTIVE"}, True)])
def test_a_commands_threads_spin_only_if_the_user_asks(own, spins):
    code = """
from residue.cli.app import main
try:
    main(["--version"])
finally:
    import torch
"""
    env = {key: value for key, value in os.environ.items() if "OMP_" not in key}
    env |= {"OMP_DISPLAY_ENV": "VERBOSE", **own}
    shown = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert (int(re.search(r"GOMP_SPINCOUNT = '(\d+)'", shown.stderr)[1]) > 0) == spins
