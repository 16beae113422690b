# The study, from downloads to the report. `residue.study.plan` says which jobs it has and which
# need which: plan/rules.py lists every rule with its files, and plan/views.py what each table shows.
#
# resources/                         downloads, shared by all studies
# results/<study>/
#     work/<task>/                   inputs.parquet, and under seed-<seed>/ the victim, attacks,
#                                    features, detectors, scores and estimates
#     tables/, figures/              each drawn from the estimates that it shows
#     parts/<task>/seed-<seed>/      all of the results of one task and seed
#     metrics.csv, report.html, ...  made from all of the parts
#     logs/, digests/                for each job: its log, and the hashes of what it depends on
# results/published/<study>/         the parts that `publish` copied, and the same views of them

import sys
from pathlib import Path

from residue.core.cards import check_precision
from residue.core.errors import ResidueError
from residue.study.checks import load_config
from residue.study.plan.targets import make_plan


configfile: Path(workflow.basedir) / "config.yaml"


try:
    PLAN = make_plan(STUDY := load_config(config))
    check_precision(STUDY.search_precision, STUDY.device)
except ResidueError as error:
    sys.exit(f"Error: {error}")


include: "workflow/rules/resources.smk"
include: "workflow/rules/lookups.smk"
include: "workflow/rules/jobs.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: True
    input:
        [file.path for file in PLAN.default],


# `residue run` follows the run by the plan that comes with this line.
logger.info(PLAN.describe(), extra={"plan": PLAN})


# Only now is it known whether the jobs go to a cluster.
onstart:
    try:
        check_precision(STUDY.search_precision, STUDY.device, workflow.non_local_exec)
    except ResidueError as error:
        sys.exit(f"Error: {error}")


onsuccess:
    if Path(page := PLAN.targets["report"]["page"].path).exists():
        logger.info(f"The report is {page}")
