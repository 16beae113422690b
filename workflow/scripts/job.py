"""What every script shares: its log, its share of the machine, its record, and short errors."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from errno import EDQUOT, ENOSPC
from pathlib import Path
from typing import Any

from residue.core.errors import ResidueError
from residue.core.gpus import own_gpu
from residue.core.scratch import unwinding_on_signals
from residue.study.jobs.context import Context
from residue.study.jobs.recording import recorded
from residue.study.lineage.machine import QUIET, keep_to_threads

# Most jobs are short, and would spend seconds sweeping the objects that imports leave.
gc.set_threshold(200_000)


@contextmanager
def running(snakemake: Any) -> Iterator[Context]:
    logger = _start_log(" ".join([snakemake.rule, *snakemake.wildcards]), snakemake.log[0])
    keep_to_threads(snakemake.threads)
    try:
        card = own_gpu(Path("resources/gpus")) if snakemake.resources.get("gpu") else nullcontext()
        with unwinding_on_signals(), card, recorded(snakemake) as job:
            yield job
    except ResidueError as error:
        logger.error("Error: %s", error)
        sys.exit(1)
    except Exception as error:
        logger.exception("failed")
        # Libraries that write files wrap the system's error in their own.
        for cause in filter(str(error).__contains__, map(os.strerror, (ENOSPC, EDQUOT))):
            logger.error("Error: %s", cause)
        sys.exit(1)
    gc.freeze()  # Spares the last sweep, at exit.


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
