"""From a dataset and a pretrained model to a victim."""


rule prepare_inputs:
    input:
        unpack(dataset_files),
        pretrained=pretrained_model,
    output:
        inputs=TASK + "/inputs.parquet",
        description=TASK + "/inputs.json",
        record=TASK + "/records/prepare_inputs.json",
    log:
        RESULTS + "/logs/{task}/prepare_inputs.log",
    conda:
        CORE_ENV
    params:
        code=code("prepare_inputs"),
        splits=lambda wildcards: task_of(wildcards).splits.model_dump(),
        classes=lambda wildcards: task_of(wildcards).dataset.classes,
        max_tokens=lambda wildcards: task_of(wildcards).victim.max_tokens,
    script:
        "../scripts/prepare_inputs.py"


rule train_victim:
    input:
        inputs=rules.prepare_inputs.output.inputs,
        description=rules.prepare_inputs.output.description,
        pretrained=pretrained_model,
    output:
        victim=directory(RUN + "/victim"),
        record=RUN + "/records/train_victim.json",
    log:
        LOGS + "/train_victim.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=code("train_victim"),
        training=lambda wildcards: task_of(wildcards).training.model_dump(),
        max_tokens=lambda wildcards: task_of(wildcards).victim.max_tokens,
    script:
        "../scripts/train_victim.py"
