"""A real Slurm of two nodes, each with two make-believe GPUs. It starts only inside `run`.

Each node has its own network, host name and processes. There is no /etc/slurm/slurm.conf: as at
many sites, only SLURM_CONF says where the settings are.
"""

import os
import platform
import re
import shutil
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

CONTROLLER = "192.0.2.1"
NODES = {"node1": "192.0.2.11", "node2": "192.0.2.12"}
HARDWARE = "CPUs=4 RealMemory=16000 Gres=gpu:small:1,gpu:large:1 Features=fast"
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
        "SlurmctldHost": f"{host}({CONTROLLER})",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge.socket",
        "StateSaveLocation": folder / "state",
        "SlurmdSpoolDir": folder / "%n",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmctldLogFile": folder / "controller.log",
        "SlurmdPidFile": folder / "%n.pid",
        "SlurmdLogFile": folder / "%n.log",
        "SlurmdTimeout": 30,  # A node that is silent for this long is down.
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_Core_Memory,CR_LLN",  # A job goes to the emptier node.
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=2",
        "SlurmdParameters": "config_overrides",
        "ReturnToService": 2,
        "MinJobAge": 7200,  # With no accounting, this is how long `jobs` knows of one.
        "KillWait": 1,
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "TaskProlog": folder / "prolog",
        "GresTypes": "gpu",
    }


def configure(folder):
    lines = [f"{key}={value}" for key, value in settings(folder).items()]
    lines += [f"NodeName={name} NodeAddr={address} {HARDWARE}" for name, address in NODES.items()]
    lines += [f"PartitionName={name} Nodes=ALL State=UP {own}" for name, own in PARTITIONS.items()]
    (folder / "slurm.conf").write_text("\n".join([*lines, ""]))
    cards = {"small": "/dev/null", "large": "/dev/zero"}
    for card, device in cards.items():
        os.mknod(folder / card, stat.S_IFCHR | 0o600, Path(device).stat().st_rdev)
    lines = [f"Name=gpu Type={card} File={folder / card}\n" for card in cards]
    (folder / "gres.conf").write_text("".join(lines))
    for name in ("state", "bin", *NODES):
        (folder / name).mkdir()
    scripts = {
        # A job that is shown a card which PyTorch cannot use stops.
        "prolog": "echo unset CUDA_VISIBLE_DEVICES",
        # With no accounting database Slurm forgets a job's QOS, so note what it was asked for.
        "bin/sbatch": f'echo "$*" >> {folder}/submitted; exec {shutil.which("sbatch")} "$@"',
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    call("mungekey", "--create", f"--keyfile={folder}/munge.key")


@contextmanager
def network():
    """A bridge, which has the controller's address, and a cable from it to each node."""

    def ip(*commands):
        for command in commands:
            call("ip", *command.split())

    ip("link add switch up type bridge", f"address add {CONTROLLER}/24 dev switch")
    for name, address in NODES.items():
        ip(
            f"netns add {name}",
            f"link add {name} up master switch type veth peer name eth0 netns {name}",
            f"-netns {name} address add {address}/24 dev eth0",
            f"-netns {name} link set eth0 up",
            f"-netns {name} link set lo up",
        )
    try:
        yield
    finally:
        for name in NODES:
            ip(f"link delete {name}", f"netns delete {name}")
        ip("link delete switch")


@contextmanager
def cluster(folder):
    """Yields a function that kills a node, as a power cut would."""
    assert os.environ.get("RESIDUE_TEST_CLUSTER"), "start this through `make test-slurm`"
    configure(folder)
    site = {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{folder}/bin:{os.environ['PATH']}"}
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]

    with patch.dict(os.environ, site), network(), ExitStack() as daemons:

        def start(*command):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            daemon = daemons.enter_context(subprocess.Popen(command, **quiet))
            daemons.callback(daemon.kill)
            return daemon

        def start_node(name):
            # Every process of the node dies with this one.
            alone = ["unshare", "--uts", "--pid", "--kill-child", "--mount-proc"]
            boot = f"hostname {name}; slurmd -D; exit"
            return start("nsenter", f"--net=/run/netns/{name}", *alone, "bash", "-c", boot)

        def kill_node(name):
            call("ip", "link", "set", name, "down")
            nodes[name].kill()

        def idle():
            listed = subprocess.run(["sinfo", "-hN", "-pplain", "-o%T"], capture_output=True)
            return listed.stdout.split() == [b"idle"] * len(NODES)

        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        nodes = {name: start_node(name) for name in NODES}
        wait_for(idle)
        yield kill_node


def wait_for(condition, run=None, seconds=300):
    """What `condition` returns once that is true. The process `run` must last until then."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert run is None or run.poll() is None, "Snakemake has ended"
        assert time.monotonic() < deadline, call("squeue", "--states=all", "--long")
        time.sleep(0.3)
    return found


def hurry_requeued():
    """Slurm would hold a requeued job for two minutes."""
    for job in jobs():
        if job["JobState"] == "PENDING" and job["Reason"] == "BeginTime":
            update = ["scontrol", "update", f"JobId={job['JobId']}", "StartTime=now"]
            subprocess.run(update, capture_output=True)  # It may have started meanwhile.


def finish(run, seconds=300):
    wait_for(lambda: hurry_requeued() or run.poll() is not None, seconds=seconds)
    assert run.returncode == 0


def jobs():
    """Every job so far, oldest first, as scontrol's fields and the `rule` that it ran."""
    lines = call("scontrol", "--oneliner", "show", "job").splitlines()
    found = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines if "JobId=" in line]
    for job in found:
        job["rule"] = job.get("Comment", "").removeprefix("rule_").partition("_wildcards")[0]
    return sorted(found, key=lambda job: int(job["JobId"]))
