"""What we add to Snakemake's planning: our records, and the checks that need to know the jobs."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from snakemake.dag import DAG
from snakemake.settings.enums import RerunTrigger

from residue.core.errors import ResidueError
from residue.study.datasets.splits import describe_files
from residue.study.lineage.conflicts import check_publishing, published_folder
from residue.study.lineage.records import Records, stage_of
from residue.study.stored.inheritance import with_inherited

_update_needrun = DAG.update_needrun


def check_every_plan() -> None:
    """Snakemake has no hook between finding the jobs and choosing among them, so this makes one."""
    DAG.update_needrun = _checked


def lift_default_rate_limit(scheduler: Any) -> None:
    """Under any limit, each finished job adds a timer that makes Snakemake weigh all waiting jobs
    again every second. Its default is one that our jobs never need. A user's own limit stays."""
    if (limit := scheduler.job_rate_limiter) and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduler.job_rate_limiter = None


async def _checked(dag: Any, create_inventory: bool = False) -> None:
    if not (create_inventory and dag.workflow.is_main_process):  # Only the first of its calls.
        return await _update_needrun(dag, create_inventory)
    ours = [job for job in dag.jobs if job.rule.params.get("code")]
    try:
        for folder in {Records.beside(job.log[0]).root for job in ours}:
            _check_layout(Path(folder))
        for job in ours:
            if job.output and Path(job.output[0]).exists():
                _give_reasons(dag, job)
        await _update_needrun(dag, create_inventory)
        if any(str(job.rule.script).endswith("/publish.py") for job in dag.needrun_jobs()):
            _check_publishing(dag, ours)
    except ResidueError as error:
        sys.exit(f"Error: {error}")


def _check_layout(folder: Path) -> None:
    """An earlier release kept its records among the work, and a run would write over that work."""
    if any(folder.glob("work/*/seed-*/records")):
        raise ResidueError(
            f"{folder} was made by an earlier release. To keep its victims and attacks, rename it "
            f"to {folder}-old, and add start_from: {folder}-old to its config. Or else delete it"
        )


def _give_reasons(dag: Any, job: Any) -> None:
    """To run a finished job again. Under `--rerun-triggers mtime`, only the user's files count."""
    records, reason = Records.beside(job.log[0]), dag.reason(job)
    has_notes = dag.workflow.persistence.has_metadata(job)
    by_definition = RerunTrigger.PARAMS in dag.workflow.rerun_triggers
    if not (record := records.read(job.output[0])):
        reason.forced = by_definition and not has_notes
        return
    before, now = record["definition"], _definition(job)
    changed = {key for key in now if before[key] != now[key]}
    reason.input_changed = "contents" in changed or (by_definition and "inputs" in changed)
    if by_definition and not has_notes:
        reason.code_changed, reason.params_changed = "code" in changed, "settings" in changed


def _definition(job: Any) -> dict[str, Any]:
    return Records.beside(job.log[0]).definition(job.input, dict(job.params.items()))


def _check_publishing(dag: Any, jobs: list[Any]) -> None:
    """With what is known already of the provenance that each part will have."""
    parts, made, data = [], defaultdict(list), {}
    for job in jobs:
        own, records = dict(job.wildcards.items()), Records.beside(job.log[0])
        record = None if dag.needrun(job) else records.read(job.output[0])
        code = (record["definition"] if record else _definition(job))["code"]
        made[own.get("task"), own.get("seed")].append(
            {**own, "stage": (stage := stage_of(job.params.code)), "code": code}
        )
        if stage == "gather_part":
            parts.append({**own, **job.params.settings})
            published = published_folder(Path(records.root))
        if stage.startswith("prepare_") and "task" in own:
            files = {split: job.input[split] for split in ("train", "test")}
            if not any(map(dag.needrun, dag.dependencies[job])):
                data[own["task"]] = describe_files({key: Path(one) for key, one in files.items()})
    for part in parts:
        task, seed = part["task"], part["seed"]
        own_jobs = [*made[task, None], *made[task, seed]]
        part |= {"seed": int(seed), "data": data.get(task), "jobs": own_jobs}
        part |= with_inherited(part, part["taken"])
    if parts:
        check_publishing(parts, published)
