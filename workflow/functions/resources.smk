# What a job asks of a cluster, or of a workstation's GPUs.

from residue.core.cards import visible_cards

MODEL_THREADS = STUDY.threads
# Without a cap, Snakemake would start any number of GPU jobs on one card.
if "gpu" not in workflow.global_resources and (cards := visible_cards()):
    workflow.register_resource("gpu", len(cards))
    # A card would stand idle for want of cores.
    if STUDY.device != "cpu" and (cores := workflow.resource_settings.cores):
        MODEL_THREADS = min(STUDY.threads, max(1, cores // len(cards)))


def request(size, **others):
    """Each retry doubles the memory and the time."""
    names = {"slurm_account": STUDY.cluster.account, "slurm_partition": size.partition}
    return {
        "mem_mb": lambda wildcards, attempt: round(1000 * size.memory_gb) * 2 ** (attempt - 1),
        "runtime": lambda wildcards, attempt: size.minutes * 2 ** (attempt - 1),
        **{key: name for key, name in names.items() if name},
        **others,
    }


CPU_JOB = request(STUDY.cluster.cpu)
# For a rule that trains or runs a model.
MODEL_JOB = CPU_JOB if STUDY.device == "cpu" else request(STUDY.cluster.gpu, gpu=1)
