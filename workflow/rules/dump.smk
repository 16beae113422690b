# Run the victim on the saved texts, once. Only costly detectors load it again.


include: "../functions/dump.smk"


wildcard_constraints:
    origin=r"task|log-\w+",


rule dump_clean:
    input:
        inputs=clean_inputs,
        victim=VICTIM,
    output:
        examples=f"{CLEAN}.parquet",
        features=f"{CLEAN}.safetensors",
        record=RUN / "records/dump_clean/{origin}-{split}-{shard}.json",
    log:
        LOGS / "dump_clean/{origin}-{split}-{shard}.log",
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=lambda wildcards: code("dump_clean", victim_class(wildcards)),
        victim=victim_class,
        split=clean_split,
        size=clean_size,
        shards=lambda wildcards: task_of(wildcards).sample.shards,
    script:
        "../scripts/dump_clean.py"


rule dump_attacked:
    input:
        examples=f"{SHARD}.parquet",
        victim=VICTIM,
    output:
        features=f"{SHARD}.safetensors",
        record=RUN / "records/dump_attacked/{attack}-{split}-{shard}.json",
    log:
        LOGS / "dump_attacked/{attack}-{split}-{shard}.log",
    wildcard_constraints:
        attack=attack_names("engine", "textattack", "log"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=code("dump_attacked"),
    script:
        "../scripts/dump_attacked.py"


rule dump_head:
    input:
        victim=VICTIM,
    output:
        head=RUN / "head.safetensors",
    log:
        LOGS / "dump_head.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("dump_head"),
    script:
        "../scripts/dump_head.py"
