"""What every script shares: its log, its share of the machine, its record, and short errors."""

import gc
import logging
import os
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from residue.core.cards import own_card
from residue.core.errors import ResidueError
from residue.core.scratch import unwinding_on_signals
from residue.study.jobs.context import RECORD, Context
from residue.study.machine import QUIET, describe_hardware, describe_software, keep_to_threads

# Most jobs are short, and would spend seconds sweeping the objects that imports leave.
gc.set_threshold(200_000)


@contextmanager
def running(snakemake: Any) -> Iterator[Context]:
    job = Context(
        {name: _plain(own) for name, own in snakemake.input.items() if name != "digest"},
        {name: Path(own) for name, own in snakemake.output.items()},
        dict(snakemake.wildcards.items()),
        {**snakemake.params.settings, "code": snakemake.params.code},
        snakemake.config,
    )
    logger = _start_log(" ".join([snakemake.rule, *job.wildcards.values()]), snakemake.log[0])
    keep_to_threads(snakemake.threads)
    software, started = describe_software(), time.monotonic()
    try:
        card = own_card(Path("resources/gpus")) if snakemake.resources.get("gpu") else nullcontext()
        with unwinding_on_signals(), card:
            yield job
    except ResidueError as error:
        logger.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        logger.exception("failed")
        sys.exit(1)
    seconds = round(time.monotonic() - started, 2)
    logger.info("done in %.1f s", seconds)

    if path := job.output.get("record"):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        record = {
            "stage": snakemake.rule,
            **job.wildcards,
            "seconds": seconds,
            "threads": snakemake.threads,
            "peak_memory_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
            **job.record,
        }
        RECORD.write(path, {"job": record, "software": software, "hardware": describe_hardware()})
    gc.freeze()  # Spares the last sweep, at exit.


def _plain(paths: Any) -> str | list[str]:
    return str(paths) if isinstance(paths, str) else list(map(str, paths))


def _start_log(title: str, path: str) -> logging.Logger:
    handlers: list[logging.StreamHandler] = [logging.FileHandler(path, "w", "utf-8")]
    if os.environ.get(QUIET):
        for stream in (sys.stdout, sys.stderr):
            os.dup2(handlers[0].stream.fileno(), stream.fileno())
    else:
        handlers.append(logging.StreamHandler())
    form = f"%(asctime)s [{title.replace('%', '%%')}] %(message)s"
    logging.basicConfig(format=form, datefmt="%H:%M:%S", handlers=handlers, force=True)
    logging.captureWarnings(True)
    logger = logging.getLogger("residue")
    logger.setLevel(logging.INFO)
    return logger
