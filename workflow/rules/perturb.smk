# Attacks on embeddings and pixels. They are too big to store, so each job dumps its own features.


rule learn_perturbation:
    input:
        inputs=INPUTS,
        victim=VICTIM,
    output:
        learned=LEARNED,
        record=RUN / "records/learn_perturbation/{attack}.json",
    log:
        LOGS / "learn_perturbation/{attack}.log",
    wildcard_constraints:
        attack=attack_names("perturbation"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=perturbing_code("learn_perturbation"),
        attack=attack_params,
        victim=victim_class,
        precision=STUDY.search_precision,
    script:
        "../scripts/learn_perturbation.py"


rule perturb_shard:
    input:
        inputs=INPUTS,
        victim=VICTIM,
        learned=learned_file,
    output:
        examples=f"{SHARD}.parquet",
        features=f"{SHARD}.safetensors",
        record=RUN / "records/perturb_shard/{attack}-{split}-{shard}.json",
    log:
        LOGS / "perturb_shard/{attack}-{split}-{shard}.log",
    wildcard_constraints:
        attack=attack_names("perturbation"),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=perturbing_code("perturb_shard"),
        attack=attack_params,
        victim=victim_class,
        size=sample_size,
        shards=shard_count,
        precision=STUDY.search_precision,
    script:
        "../scripts/perturb_shard.py"


rule preview_images:
    input:
        inputs=INPUTS,
        description=DESCRIPTION,
        victim=VICTIM,
        learned=learned_file,
    output:
        previews=PREVIEWS,
    log:
        LOGS / "preview_images/{attack}.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=perturbing_code("preview_images"),
        attack=attack_params,
        victim=victim_class,
        split=STUDY.score_on,
        budgets=lambda wildcards: task_of(wildcards).compared_budgets(wildcards.attack),
        precision=STUDY.search_precision,
    script:
        "../scripts/preview_images.py"
