"""What every script shares: its log, its record of time and machine, and short errors."""

import gc
import logging
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from residue.core.cards import own_card
from residue.core.errors import ResidueError
from residue.core.registry import resolve
from residue.core.storage import write_json
from residue.study.machine import describe_hardware, describe_software

# Most jobs are short, and would spend seconds sweeping the objects that imports leave.
gc.set_threshold(20_000)


def build(spec: dict[str, Any]) -> Any:
    """The attack or detector that a rule's param describes."""
    return resolve(spec["entry"])(**spec["settings"])


@contextmanager
def running(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Run a script's work. What it puts in the yielded dict joins the job's record."""
    wildcards = dict(snakemake.wildcards.items())
    title = " ".join([snakemake.rule, *wildcards.values()]).replace("%", "%%")
    logging.basicConfig(
        format=f"%(asctime)s [{title}] %(message)s",
        datefmt="%H:%M:%S",
        handlers=[logging.StreamHandler(), logging.FileHandler(snakemake.log[0], "w", "utf-8")],
        force=True,
    )
    logging.captureWarnings(True)
    logger = logging.getLogger("residue")
    logger.setLevel(logging.INFO)

    details: dict[str, Any] = {}
    software = describe_software()
    started = time.monotonic()
    try:
        with own_card(Path("resources/gpus")) if snakemake.resources.get("gpu") else nullcontext():
            yield details
    except ResidueError as error:
        logger.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        logger.exception("failed")
        sys.exit(1)
    seconds = round(time.monotonic() - started, 2)
    logger.info("done in %.1f s", seconds)

    if path := snakemake.output.get("record"):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        record = {
            "stage": snakemake.rule,
            **wildcards,
            "seconds": seconds,
            "threads": snakemake.threads,
            "peak_memory_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
            **details,
        }
        write_json(path, {"job": record, "software": software, "hardware": describe_hardware()})
    gc.freeze()  # Spares the last sweep, at exit.
