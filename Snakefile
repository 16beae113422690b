# The study, from downloads to the report. Each file of workflow/rules/ is one stage, and common.smk
# explains what they share. These files lead from one stage to the next:
#
#   download.smk  <resources>/datasets/ and models/          read by prepare_inputs
#   data.smk      <task>/inputs.parquet                      read by training and by every attack
#   train.smk     <run>/victim                               read by every attack and dump
#   attack.smk    <run>/attacks/ and perturbations/          the attacked side of each pair
#   embed.smk     <run>/clean/                               the other side, and the PCA's inputs
#   detect.smk    <run>/fits/, then estimates/detection/     from pairs of train, then of test
#   pca.smk       <run>/curves/ and analyses/                from the same pairs
#   images.smk    the same files as data.smk and train.smk, for two tasks on images
#   evaluate.smk  <run>/estimates/ and analyses/
#   report.smk    <study>/tables/, figures/ and metrics.csv  from estimates, analyses and curves
#
# The data flows down that list, except to the attacks that know of a fitted detector.

import sys
from pathlib import Path

from snakemake.common.configfile import load_configfile
from snakemake.utils import min_version, update_config

from residue.core.gpus import check_precision
from residue.core.errors import ResidueError
from residue.core.threads import wait_without_spinning
from residue.study.config.checks import load_config
from residue.study.planning import check_every_plan, lift_default_rate_limit

min_version("9.27")
wait_without_spinning()  # Every job inherits it.

# config.yaml has the defaults. `configfile:` would not load them when this is imported as a module.
ROOT = Path(workflow.snakefile).parent
update_config(DEFAULTS := load_configfile(ROOT / "config.yaml"), config)
config.update(DEFAULTS)
try:
    STUDY = load_config(config)
    check_precision(STUDY.search_precision, STUDY.device)
except ResidueError as error:
    sys.exit(f"Error: {error}")
check_every_plan()


# The folders that the rules name in angle brackets. <resources> has what all studies share.
pathvars:
    study=f"<results>/{STUDY.study}",
    task="<study>/work/{task}",
    run="<task>/seed-{seed}",
    task_logs="<study>/logs/{task}",
    run_logs="<task_logs>/seed-{seed}",


include: "workflow/rules/common.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/attack.smk"
include: "workflow/rules/embed.smk"
include: "workflow/rules/detect.smk"
include: "workflow/rules/pca.smk"
include: "workflow/rules/images.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


# After the rules: only then does Snakemake constrain the wildcards that are inside pathvars.
wildcard_constraints:
    task=tasks(lambda task: True),
    seed=r"\d+",
    member=r"\d+",
    attack=r"\w+",
    detector=r"\w+",
    view=r"\w+",
    split="train|dev|test",
    block=r"\d+-(\d+|end)",
    origin=r"task|log-\w+",
    key=r"[^/]+",


report: "workflow/report/workflow.rst"


rule all:
    """Every table and figure, and the report."""
    default_target: True
    input:
        default_files,


try:
    if workflow.is_main_process:  # Each job of a cluster reads this file again.
        stored.check(STUDY, FOLDER)
except ResidueError as error:
    sys.exit(f"Error: {error}")

# `residue run` follows the run by what comes with this line.
logger.info(describe(STUDY), extra={"folder": FOLDER, "rules": list(workflow.rules)})


onstart:
    lift_default_rate_limit(workflow.scheduler)
    try:
        # Only now is it known whether the jobs go to a cluster.
        check_precision(STUDY.search_precision, STUDY.device, workflow.non_local_exec)
    except ResidueError as error:
        sys.exit(f"Error: {error}")


onsuccess:
    if (page := FOLDER / "report.html").exists():
        logger.info(f"The report is {page}")
