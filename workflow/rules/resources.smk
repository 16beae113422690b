# What a job asks of a cluster, or of a workstation's GPUs, by the place where its rule runs.

from residue.core.cards import visible_cards

CARDS = visible_cards()
THREADS = {"local": 1, "cpu": 1, "model": STUDY.threads}
# Without a cap, Snakemake would start any number of GPU jobs on one card.
if CARDS and "gpu" not in workflow.global_resources:
    workflow.register_resource("gpu", len(CARDS))
    # A card would stand idle for want of cores.
    if STUDY.device != "cpu" and (cores := workflow.resource_settings.cores):
        THREADS["model"] = min(STUDY.threads, max(1, cores // len(CARDS)))


def request(size, **others):
    """Each retry doubles the memory and the time."""
    names = {"slurm_account": STUDY.cluster.account, "slurm_partition": size.partition}
    return {
        "mem_mb": lambda wildcards, attempt: round(1000 * size.memory_gb) * 2 ** (attempt - 1),
        "runtime": lambda wildcards, attempt: size.minutes * 2 ** (attempt - 1),
        **{key: name for key, name in names.items() if name},
        **others,
    }


REQUESTS = {"local": {}, "cpu": request(STUDY.cluster.cpu)}
REQUESTS["model"] = REQUESTS["cpu"] if STUDY.device == "cpu" else request(STUDY.cluster.gpu, gpu=1)
