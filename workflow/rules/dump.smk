"""Run the victim on the saved texts. No rule after these loads it again."""


def clean_size(wildcards):
    """All of a scored split. Of `train`, the clean sample or the attacked one, if that is larger."""
    sample = task_of(wildcards).sample
    if wildcards.split != "train" or None in (sample.train, sample.clean_train):
        return None
    return max(sample.train, sample.clean_train)


rule dump_clean:
    input:
        inputs=rules.prepare_inputs.output.inputs,
        victim=rules.train_victim.output.victim,
    output:
        examples=RUN + "/clean/{split}.parquet",
        features=RUN + "/clean/{split}.safetensors",
        record=RUN + "/records/dump_clean/{split}.json",
    log:
        LOGS + "/dump_clean/{split}.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=code("dump_clean"),
        size=clean_size,
    script:
        "../scripts/dump_clean.py"


rule dump_attacked:
    input:
        examples=SHARD + ".parquet",
        victim=rules.train_victim.output.victim,
    output:
        features=SHARD + ".safetensors",
        record=RUN + "/records/dump_attacked/{attack}-{split}-{shard}.json",
    log:
        LOGS + "/dump_attacked/{attack}-{split}-{shard}.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=code("dump_attacked"),
    script:
        "../scripts/dump_attacked.py"


def shards(wildcards, attack, split):
    """The wildcards of each shard of an attack."""
    return dict(
        task=wildcards.task,
        seed=wildcards.seed,
        attack=attack,
        split=split,
        shard=range(task_of(wildcards).sample.shards),
    )


def dumps(wildcards, attack, split, role):
    """The named inputs from which a script makes one split's pairs."""
    clean = RUN.format(task=wildcards.task, seed=wildcards.seed) + f"/clean/{split}"
    return {
        f"{role}_clean": [f"{clean}.parquet", f"{clean}.safetensors"],
        f"{role}_examples": expand(SHARD + ".parquet", **shards(wildcards, attack, split)),
        f"{role}_features": expand(SHARD + ".safetensors", **shards(wildcards, attack, split)),
    }
