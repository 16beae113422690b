# The study, from downloads to the report.
#
# resources/                         downloads, shared by all studies
# results/<study>/
#     work/<task>/                   inputs.parquet, and under seed-<seed>/ the victim, attacks,
#                                    features, detectors, scores and estimates
#     parts/<task>/seed-<seed>/      all that the tables need from one task and seed
#     metrics.csv, tables/, ...      views of the parts
#     logs/                          one log a job
# results/published/<study>/         the parts that `publish` copied, and the same views of them

from pathlib import Path


configfile: Path(workflow.basedir) / "config.yaml"


include: "workflow/functions/common.smk"
include: "workflow/functions/resources.smk"
include: "workflow/rules/download.smk"
include: "workflow/rules/wordnet.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/images.smk"
include: "workflow/rules/attack.smk"
include: "workflow/rules/perturb.smk"
include: "workflow/rules/textattack.smk"
include: "workflow/rules/dump.smk"
include: "workflow/rules/detect.smk"
include: "workflow/rules/mix.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/leaderboard.smk"
include: "workflow/rules/report.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: True
    input:
        REPORT,
        VIEWS.values(),


onsuccess:
    if Path(REPORT).exists():
        print(f"The report is {REPORT}")
