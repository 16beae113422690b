# From a dataset and a pretrained model to a victim.


include: "../functions/train.smk"


rule import_files:
    input:
        train=lambda wildcards: task_of(wildcards).dataset.train,
        test=lambda wildcards: task_of(wildcards).dataset.test,
        model=model_with_classes,
    output:
        train=TASK / "files/train.parquet",
        test=TASK / "files/test.parquet",
        source=TASK / "files/source.json",
    log:
        RESULTS / "logs/{task}/import_files.log",
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("import_files"),
        dataset=lambda wildcards: task_of(wildcards).dataset.model_dump(mode="json"),
    script:
        "../scripts/import_files.py"


rule prepare_inputs:
    input:
        unpack(dataset_files),
        pretrained=pretrained_model,
    output:
        inputs=INPUTS,
        description=DESCRIPTION,
        record=TASK / "records/prepare_inputs.json",
    log:
        RESULTS / "logs/{task}/prepare_inputs.log",
    wildcard_constraints:
        task=task_names(images=False),
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("prepare_inputs"),
        splits=lambda wildcards: task_of(wildcards).splits.model_dump(),
        classes=lambda wildcards: task_of(wildcards).dataset.classes,
        grades=lambda wildcards: list(task_of(wildcards).dataset.grades or []),
        victim=lambda wildcards: task_of(wildcards).victim.model_dump(),
    script:
        "../scripts/prepare_inputs.py"


rule train_victim:
    input:
        inputs=INPUTS,
        description=DESCRIPTION,
        pretrained=pretrained_model,
    output:
        victim=directory(VICTIM),
        record=RUN / "records/train_victim.json",
    log:
        LOGS / "train_victim.log",
    wildcard_constraints:
        task=text_task_names(fine_tuned=False),
    conda:
        CORE_ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        code=code("train_victim"),
        training=lambda wildcards: task_of(wildcards).training.model_dump(),
        max_tokens=lambda wildcards: task_of(wildcards).victim.max_tokens,
    script:
        "../scripts/train_victim.py"


use rule train_victim as train_peer with:
    output:
        victim=directory(PEER),
        record=RUN / "records/train_peer/{member}.json",
    log:
        LOGS / "train_peer/{member}.log",


rule adopt_victim:
    input:
        description=DESCRIPTION,
        pretrained=pretrained_model,
    output:
        victim=directory(VICTIM),
    log:
        LOGS / "adopt_victim.log",
    wildcard_constraints:
        task=text_task_names(fine_tuned=True),
    conda:
        CORE_ENV
    resources:
        **CPU_JOB,
    params:
        code=code("adopt_victim"),
        victim=lambda wildcards: task_of(wildcards).victim.model_dump(),
    script:
        "../scripts/adopt_victim.py"
