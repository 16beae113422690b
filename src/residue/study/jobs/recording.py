"""From the `snakemake` object that a script is given to its `Context`, and then to its record."""

import logging
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from residue.study.jobs.context import Context
from residue.study.lineage.machine import describe_hardware, describe_software
from residue.study.lineage.records import RECORD, Records, stage_of


@contextmanager
def recorded(snakemake: Any) -> Iterator[Context]:
    params, records = dict(snakemake.params.items()), Records.beside(snakemake.log[0])
    definition, started = records.definition(snakemake.input, params), time.monotonic()
    job = Context(
        {name: _plain(own) for name, own in snakemake.input.items() if own},
        {name: Path(own) for name, own in snakemake.output.items()},
        dict(snakemake.wildcards.items()),
        {**params.get("settings", {}), "code": definition["code"]},
        snakemake.config,
        records,
    )
    for output in job.output.values():
        records.path(output).unlink(missing_ok=True)
    software = describe_software()
    yield job
    seconds = round(time.monotonic() - started, 2)
    logging.getLogger("residue").info("done in %.1f s", seconds)

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    cost = {
        "stage": stage_of(params.get("code", snakemake.rule)),
        **job.wildcards,
        **({"shard": job.rows.start} if "block" in job.wildcards else {}),
        "output": next((str(one.relative_to(records.root)) for one in job.output.values()), None),
        "code": definition["code"],
        "seconds": seconds,
        "threads": snakemake.threads,
        "peak_memory_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        **job.record,
    }
    record = {"job": cost, "definition": definition, "finished": time.time(), "software": software}
    for output in job.output.values():
        RECORD.write(records.path(output), record | {"hardware": describe_hardware()})


def _plain(paths: Any) -> str | list[str]:
    return str(paths) if isinstance(paths, str) else list(map(str, paths))
