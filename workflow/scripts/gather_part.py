from pathlib import Path

import pandas as pd
from job import running

from residue.core.storage import read_json, read_table, write_json, write_table
from residue.study.evaluation.estimates import CURVE_SCHEMA, SCHEMA
from residue.study.provenance import describe_part

with running(snakemake):
    given, made, params = snakemake.input, snakemake.output, snakemake.params
    write_table(made.estimates, pd.concat(map(read_table, given.estimates)), SCHEMA)
    curves = [CURVE_SCHEMA.empty_table().to_pandas(), *map(read_table, given.curves)]
    write_table(made.curves, pd.concat(curves), CURVE_SCHEMA)

    clean_shards = params.config["task_settings"][snakemake.wildcards.task]["sample"]["shards"]

    def is_current(job: dict) -> bool:
        """The folders also hold the records of jobs that only an earlier config asked for."""
        attack = job.get("attack") or job.get("origin", "task").removeprefix("log-")
        return (
            attack in ("task", *params.shards)
            and int(job.get("shard", 0)) < params.shards.get(job.get("attack"), clean_shards)
            and job.get("detector") in (None, *params.config["detectors"])
            and job.get("split") in (None, "train", params.config["score_on"])
        )

    files = sorted(file for folder in params.records for file in Path(folder).rglob("[!.]*.json"))
    records = [record for record in map(read_json, files) if is_current(record["job"])]
    write_json(made.provenance, describe_part(params.config, read_json(given.description), records))
