# What all rules share.
#
# A rule says how a file is made. Where the config decides which files it reads, the rule asks a
# function of residue.study.needs, in the module that has the name of the rule's own file:
#
#     ask(need)         input files. unpack(ask(need)) gives several, each under its own name.
#     settings(need)    the config's values that the job reads. It runs again when one changes.
#     code("script")    a hash of the script and of all that it imports, for the same purpose.
#
# The wildcards:
#
#     task, seed        a dataset with its victim's settings, such as twitter, and one run of it
#     attack, detector  their names in the config, such as saliency and residue
#     split             train, on which detectors are fitted, or the scored one: test or dev
#     block             a range of a split's inputs, such as 250-500. A larger sample adds blocks.
#     origin            of clean inputs: task, or log-<attack> for those of a log of attacks
#     member            the number of a victim's peer in an ensemble
#     key               a download's name, with a hash of its source and revision
#
# An attack's budget, N or epsilon, is no wildcard. It is the column `budget` of the attack's files.
#
# The words in the names of needs:
#
#     pairs    inputs and their attacks: the blocks of <run>/clean/, and those of the attack. They
#              include failed attacks, and each protocol then keeps its own (docs/method.md).
#              `fitting` pairs are of the split train, and `scored` pairs of the scored one.
#     set      pairs, with the files of <run>/measures/ if the detector runs a model
#     main     the task's `main_attack`. At its `main_budget`, it is the `cell` that Table 4 and
#              Figures 1 and 2 show. Any other attack's headline budget is its largest.

import re

from residue.core.gpus import visible_gpus
from residue.study import needs
from residue.study.needs import (
    attack,
    data,
    detect,
    download,
    embed,
    evaluate,
    images,
    pca,
    stored,
    train,
)
from residue.study.lineage.fingerprint import script_code, with_code
from residue.study.needs.job import Job, Timeless
from residue.study.needs.report import describe
from residue.study.report import targets

FOLDER = Path(workflow.pathvars.apply("<study>"))
ENV = str(ROOT / "envs/core.yaml")


def ask(need):
    return lambda wildcards: timeless(need(Job.of(STUDY, dict(wildcards.items()))))


def timeless(files):
    """Mark those whose time says nothing: pinned downloads, and the files of the user's."""
    if isinstance(files, dict):
        return {name: timeless(own) for name, own in files.items()}
    if isinstance(files, list):
        return list(map(timeless, files))
    return ancient(str(files)) if isinstance(files, Timeless) else files


def settings(need):
    return lambda wildcards: with_code(need(Job.of(STUDY, dict(wildcards.items()))))


def code(script):
    return lambda wildcards: script_code(script)


def tasks(condition):
    """A pattern for the tasks that meet it, where several rules make the same kind of file."""
    names = [name for name, task in STUDY.task_settings.items() if condition(task)]
    return "|".join(map(re.escape, names)) or "(?!)"


def table(name):
    return multiext(f"<study>/tables/{name}", ".md", ".csv", ".tex")


def figure(name):
    return multiext(f"<study>/figures/{name}", ".pdf", ".png")


def default_files(wildcards):
    """Snakemake's own report can show only what has been built, so it asks for no more."""
    files = targets.default_files(Job(STUDY))
    if any(argument.partition("=")[0] == "--report" for argument in sys.argv):
        return [one for one in files if Path(one.replace("<study>", str(FOLDER))).exists()]
    return files


def request(size, **others):
    """What a job asks of a cluster. Each retry doubles the memory and the time."""
    names = {"slurm_account": STUDY.cluster.account, "slurm_partition": size.partition}
    names |= {"constraint": size.constraint, "qos": size.qos, **others}
    return {
        "mem_mb": lambda wildcards, attempt: round(1000 * size.memory_gb) * 2 ** (attempt - 1),
        "runtime": lambda wildcards, attempt: size.minutes * 2 ** (attempt - 1),
        **{key: name for key, name in names.items() if name},
    }


# A job that runs a model takes a GPU and several cores. Any other takes one core.
CPU_JOB = MODEL_JOB = request(STUDY.cluster.cpu)
if STUDY.device != "cpu":
    MODEL_JOB = request(STUDY.cluster.gpu, gpu=1, gpu_model=STUDY.cluster.gpu.type)

# On a workstation, Snakemake would otherwise start any number of GPU jobs on one card.
if (CARDS := visible_gpus()) and "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", len(CARDS))


def share_of_cores(jobs_without_cards):
    """On one machine, so that each card has a job. With no card, so that this many jobs run."""

    def threads(wildcards):
        if not workflow.is_main_process or workflow.non_local_exec:
            return STUDY.threads
        jobs = len(CARDS) if CARDS and STUDY.device != "cpu" else jobs_without_cards
        return min(STUDY.threads, max(1, workflow.cores // jobs))

    return threads


# Much of an attack or a dump uses only one core. A training uses all, and everything waits for it.
MODEL_THREADS, TRAINING_THREADS = share_of_cores(2), share_of_cores(1)
