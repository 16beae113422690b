# From a dataset of images to a victim, in the same files as for texts.


rule make_digits:
    output:
        train=DIGITS / "train.parquet",
        test=DIGITS / "test.parquet",
    log:
        "resources/logs/make_digits.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("make_digits"),
    script:
        "../scripts/make_digits.py"


rule download_vgg:
    output:
        weights=VGG_WEIGHTS,
    log:
        "resources/logs/download_vgg.log",
    localrule: True
    conda:
        CORE_ENV
    script:
        "../scripts/download_vgg.py"


rule prepare_images:
    input:
        unpack(dataset_files),
    output:
        inputs=INPUTS,
        description=DESCRIPTION,
        record=TASK / "records/prepare_images.json",
    log:
        RESULTS / "logs/{task}/prepare_images.log",
    wildcard_constraints:
        task=task_names(images=True),
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("prepare_images"),
        splits=lambda wildcards: task_of(wildcards).splits.model_dump(),
        dataset=lambda wildcards: task_of(wildcards).dataset.model_dump(mode="json"),
        levels=lambda wildcards: task_of(wildcards).vgg.levels,
    script:
        "../scripts/prepare_images.py"


rule train_vgg:
    input:
        inputs=INPUTS,
        description=DESCRIPTION,
        weights=vgg_weights,
    output:
        victim=directory(VICTIM),
        record=RUN / "records/train_vgg.json",
    log:
        LOGS / "train_vgg.log",
    wildcard_constraints:
        task=task_names(images=True),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=code("train_vgg"),
        training=lambda wildcards: task_of(wildcards).training.model_dump(),
        vgg=lambda wildcards: task_of(wildcards).vgg.model_dump(),
    script:
        "../scripts/train_vgg.py"


use rule train_vgg as train_vgg_peer with:
    output:
        victim=directory(PEER),
        record=RUN / "records/train_vgg_peer/{member}.json",
    log:
        LOGS / "train_vgg_peer/{member}.log",
