# Attacks that TextAttack runs, in an environment of its own, and those read from its logs.


include: "../functions/textattack.smk"


rule build_environment:
    output:
        environment=directory("resources/environments/{name}"),
    log:
        "resources/logs/environments/{name}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("build_environment"),
        lists=lambda wildcards: [str(file) for file in ENVIRONMENTS[wildcards.name]],
    script:
        "../scripts/build_environment.py"


rule download_neighbours:
    output:
        neighbours=f"resources/{NEIGHBOURS_FILE}",
    log:
        "resources/logs/download_neighbours.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("download_neighbours"),
    script:
        "../scripts/download_neighbours.py"


rule download_nltk_data:
    output:
        nltk_data=directory(f"resources/{NLTK_FOLDER}"),
    log:
        "resources/logs/download_nltk_data.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("download_nltk_data"),
    script:
        "../scripts/download_nltk_data.py"


rule fill_recipe_cache:
    input:
        unpack(lambda wildcards: recipe_inputs(CACHES[wildcards.key]["attack"])),
    output:
        cache=directory("resources/textattack/{key}"),
    log:
        "resources/logs/textattack/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        # Without the worker's code, whose every change would download gigabytes again.
        code=code("fill_recipe_cache"),
        attack=lambda wildcards: CACHES[wildcards.key]["spec"],
    script:
        "../scripts/fill_recipe_cache.py"


rule run_recipe:
    input:
        unpack(lambda wildcards: recipe_inputs(attack_of(wildcards))),
        cache=recipe_cache,
        inputs=INPUTS,
        victim=VICTIM,
    output:
        examples=f"{SHARD}.parquet",
        record=f"{RUN}/records/run_recipe/{{attack}}-{{split}}-{{shard}}.json",
    log:
        f"{LOGS}/run_recipe/{{attack}}-{{split}}-{{shard}}.log",
    wildcard_constraints:
        attack=attack_names("textattack"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=lambda wildcards: code("run_recipe", WORKER, attack_params(wildcards)),
        attack=attack_params,
        size=sample_size,
        shards=shard_count,
        precision=STUDY.search_precision,
    script:
        "../scripts/run_recipe.py"


rule import_log:
    input:
        unpack(log_files),
        description=DESCRIPTION,
    output:
        inputs=f"{IMPORTED}/inputs.parquet",
        examples=f"{IMPORTED}/examples.parquet",
        record=f"{TASK}/records/import_log/{{attack}}.json",
    log:
        f"{RESULTS}/logs/{{task}}/import_log/{{attack}}.log",
    wildcard_constraints:
        attack=attack_names("log"),
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("import_log"),
        encoding=lambda wildcards: attack_of(wildcards).encoding,
    script:
        "../scripts/import_log.py"


rule shard_log:
    input:
        inputs=rules.import_log.output.inputs,
        examples=rules.import_log.output.examples,
    output:
        examples=f"{SHARD}.parquet",
        record=f"{RUN}/records/shard_log/{{attack}}-{{split}}-{{shard}}.json",
    log:
        f"{LOGS}/shard_log/{{attack}}-{{split}}-{{shard}}.log",
    wildcard_constraints:
        attack=attack_names("log"),
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("shard_log"),
        size=sample_size,
        shards=shard_count,
    script:
        "../scripts/shard_log.py"
