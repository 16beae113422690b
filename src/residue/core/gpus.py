"""Give each job on a machine with several GPUs one of its own. Snakemake only counts them."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from residue.core.errors import ResidueError

VISIBLE = "CUDA_VISIBLE_DEVICES"
SECONDS_BETWEEN_TRIES = 0.05


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them. The Snakefile asks too, so this imports no PyTorch."""
    if VISIBLE in os.environ:
        # CUDA reads the list up to its first invalid entry, such as the customary -1.
        gpus = map(str.strip, os.environ[VISIBLE].split(","))
        return list(takewhile(re.compile(r"\d+$|GPU-|MIG-").match, gpus))
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True).stdout
    return re.findall(r"UUID: (GPU-[\w-]+)", listing)


def check_precision(precision: str, device: str, on_cluster: bool = False) -> None:
    """Refuse int8 for jobs that will have a GPU. A cluster's have one that cannot be seen here."""
    if precision != "int8" or device == "cpu":
        return
    if device != "auto" or on_cluster or visible_gpus():
        raise ResidueError(
            "search_precision is int8, which runs only on a CPU, and these jobs get a GPU: "
            "set search_precision to auto, or device to cpu"
        )


@contextmanager
def own_gpu(locks: Path) -> Iterator[None]:
    """Wait for a free GPU, and hide the others. This must come before the first use of CUDA.

    The system drops a lock when its process dies, so a killed job keeps no GPU.
    """
    gpus = visible_gpus()
    if len(gpus) < 2:  # Slurm has chosen already, or Snakemake runs one GPU job at a time.
        yield
        return
    for gpu in cycle(gpus):
        lock = FileLock(locks / f"{platform.node()}-{gpu.replace('/', '-')}")
        try:
            held = lock.acquire(timeout=SECONDS_BETWEEN_TRIES)
        except Timeout:
            continue
        with held:
            os.environ[VISIBLE] = gpu
            yield
            return
