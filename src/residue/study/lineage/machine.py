"""What a job runs on: the code, the packages, the hardware and its share of the cores."""

import os
import platform
import re
import shutil
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from residue import __version__

PACKAGES = (
    "datasets",
    "huggingface-hub",
    "matplotlib",
    "nltk",
    "numpy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "seaborn",
    "snakemake",
    "tokenizers",
    "torch",
    "transformers",
)
# Set in the environment when jobs are to write to their logs alone.
QUIET = "RESIDUE_QUIET_JOBS"
# The pools that Snakemake does not size: the tokenizer's, joblib's, the hub's and TensorFlow's.
POOLS = (
    *("RAYON_NUM_THREADS", "LOKY_MAX_CPU_COUNT", "TOKIO_WORKER_THREADS"),
    *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
)


def keep_to_threads(threads: int) -> None:
    """Each of these pools reads its variable when it is first used."""
    os.environ.update(dict.fromkeys(POOLS, str(threads)))


@cache
def describe_software() -> dict[str, Any]:
    return {
        "residue": __version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "packages": {name: metadata.version(name) for name in PACKAGES},
    }


def describe_hardware() -> dict[str, Any]:
    torch = sys.modules.get("torch")
    used_gpu = torch is not None and torch.cuda.is_initialized()
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": _cpu_name(),
        "cores": os.cpu_count(),
        "memory_gb": round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30, 1),
        "gpu": torch.cuda.get_device_name() if torch and used_gpu else None,
    }


def _commit() -> str | None:
    """The checkout's commit, with `-dirty` if tracked files differ. None in an installed copy."""
    root = Path(__file__).parents[4]
    if not (root / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip() or None


def _cpu_name() -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.processor()
