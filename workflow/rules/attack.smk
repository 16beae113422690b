# Attack a sample of each split, in shards. One job covers every budget.


include: "../functions/attack.smk"


rule learn_attack:
    input:
        inputs=INPUTS,
        victim=VICTIM,
        wordnet=WORDNET,
        avoided=avoided_detector,
    output:
        learned=LEARNED,
        record=RUN / "records/learn_attack/{attack}.json",
    log:
        LOGS / "learn_attack/{attack}.log",
    wildcard_constraints:
        attack=attack_names("engine"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=attack_code("learn_attack"),
        attack=attack_params,
        avoided=avoided_spec,
        precision=STUDY.search_precision,
    script:
        "../scripts/learn_attack.py"


rule attack_shard:
    input:
        inputs=INPUTS,
        victim=VICTIM,
        wordnet=WORDNET,
        avoided=avoided_detector,
        learned=learned_file,
    output:
        examples=f"{SHARD}.parquet",
        record=RUN / "records/attack_shard/{attack}-{split}-{shard}.json",
    log:
        LOGS / "attack_shard/{attack}-{split}-{shard}.log",
    wildcard_constraints:
        attack=attack_names("engine"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=attack_code("attack_shard"),
        attack=attack_params,
        avoided=avoided_spec,
        size=sample_size,
        shards=shard_count,
        precision=STUDY.search_precision,
    script:
        "../scripts/attack_shard.py"
