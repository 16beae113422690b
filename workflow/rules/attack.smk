"""Attack a sample of each split, in shards. One job covers every budget."""

SHARD = RUN + "/attacks/{attack}/{split}-{shard}"


def sample_size(task, split):
    return task.sample.train if split == "train" else task.sample.test


rule attack_shard:
    input:
        inputs=rules.prepare_inputs.output.inputs,
        victim=rules.train_victim.output.victim,
        wordnet=WORDNET,
    output:
        examples=SHARD + ".parquet",
        record=RUN + "/records/attack_shard/{attack}-{split}-{shard}.json",
    log:
        LOGS + "/attack_shard/{attack}-{split}-{shard}.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=lambda wildcards: code("attack_shard", ATTACKS.module(wildcards.attack)),
        attack=lambda wildcards: ATTACKS.entry(wildcards.attack),
        settings=lambda wildcards: task_of(wildcards).attack_settings[wildcards.attack],
        size=lambda wildcards: sample_size(task_of(wildcards), wildcards.split),
        shards=lambda wildcards: task_of(wildcards).sample.shards,
        precision=STUDY.search_precision,
    script:
        "../scripts/attack_shard.py"
