"""A real Slurm of one node, with two make-believe GPUs. It starts only inside `run`."""

import os
import platform
import re
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

PARTITIONS = {
    "plain": "PriorityTier=2",
    "cards": "PriorityTier=2",
    "cancelling": "PriorityTier=1 PreemptMode=CANCEL",
    "requeueing": "PriorityTier=1 PreemptMode=REQUEUE",
}
FLAGS = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", "2"]
FLAGS += ["--seconds-between-status-checks", "1"]


def call(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def settings(folder):
    host = platform.node().partition(".")[0]
    return {
        "ClusterName": "residue",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "spool",
        **{f"{name}PidFile": folder / f"{name}.pid" for name in ("Slurmctld", "Slurmd")},
        **{f"{name}LogFile": folder / f"{name}.log" for name in ("Slurmctld", "Slurmd")},
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory",
        "SchedulerParameters": "batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "ReturnToService": 2,
        "MinJobAge": 7200,  # With no accounting, this is how long `jobs` knows of one.
        "KillWait": 1,
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "TaskProlog": folder / "prolog",
        "GresTypes": "gpu",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:2",
    }


@contextmanager
def cluster(folder):
    assert os.environ.get("RESIDUE_TEST_CLUSTER"), "start this through `make test-slurm`"
    lines = [f"{key}={value}" for key, value in settings(folder).items()]
    lines += [f"PartitionName={name} Nodes=ALL State=UP {own}" for name, own in PARTITIONS.items()]
    # A job that is shown a card which PyTorch cannot use stops.
    (folder / "prolog").write_text("#!/bin/sh\necho unset CUDA_VISIBLE_DEVICES\n")
    (folder / "prolog").chmod(0o755)
    Path("/etc/slurm/slurm.conf").write_text("\n".join([*lines, ""]))
    Path("/etc/slurm/gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
    for card, device in enumerate(["/dev/null", "/dev/zero"]):
        os.mknod(folder / f"gpu{card}", stat.S_IFCHR | 0o600, Path(device).stat().st_rdev)
    for name in ("state", "spool"):
        (folder / name).mkdir()
    call("mungekey", "--create", f"--keyfile={folder}/munge.key")
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]

    with ExitStack() as daemons:

        def start(*command):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            daemon = daemons.enter_context(subprocess.Popen(command, **quiet))
            daemons.callback(daemon.terminate)

        def wait_for(condition):
            deadline = time.monotonic() + 60
            while not condition():
                assert time.monotonic() < deadline, f"Slurm did not start: see {folder}"
                time.sleep(0.2)

        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: b"idle" in subprocess.run(["sinfo"], capture_output=True).stdout)
        yield


def jobs():
    """Every job so far, oldest first, as scontrol's fields and the `rule` that it ran."""
    lines = call("scontrol", "--oneliner", "show", "job").splitlines()
    found = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines if "JobId=" in line]
    for job in found:
        job["rule"] = job.get("Comment", "").removeprefix("rule_").partition("_wildcards")[0]
    return sorted(found, key=lambda job: int(job["JobId"]))
