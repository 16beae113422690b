# snakemake --profile slurm. The account, the partitions, and each job's memory and time are under
# `cluster` in config.yaml.
executor: slurm
jobs: 100
# Downloads, tables and figures run where Snakemake was started, often on a shared login node.
local-cores: 2
# Each asks for twice the memory and time. A training goes on from its checkpoint.
retries: 2
keep-going: true
# A shared file system can be slow to show another node's files.
latency-wait: 60
# The Snakefile's cap on GPUs counts one machine's cards, and must not hold back the cluster's.
set-resource-scopes: {gpu: local}
# By itself the plugin waits for ever on a job that was cancelled or pre-empted: see wrapper.
slurm-status-command: sacct
# Every Slurm command goes through wrapper, here and in the jobs, which inherit these two variables.
__use_yte__: true
__definitions__:
  - import os
  - from residue.study.home import find_workflow
  - os.environ["PATH"] = f"{find_workflow()}/profiles/slurm/bin:{os.environ['PATH']}"
  - os.environ["RESIDUE_SLURM_CONF"] = os.environ.get("SLURM_CONF", "")
