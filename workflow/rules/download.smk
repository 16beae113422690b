"""Only these rules use the network. They are local, since compute nodes are often offline."""


rule download_model:
    output:
        model=directory("resources/models/{key}"),
    log:
        "resources/logs/models/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        name=lambda wildcards: MODELS[wildcards.key].model,
        revision=lambda wildcards: MODELS[wildcards.key].revision,
    script:
        "../scripts/download_model.py"


rule download_dataset:
    output:
        train="resources/datasets/{key}/train.parquet",
        test="resources/datasets/{key}/test.parquet",
        source="resources/datasets/{key}/source.json",
    log:
        "resources/logs/datasets/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        dataset=lambda wildcards: DATASETS[wildcards.key].model_dump(exclude={"classes"}),
    script:
        "../scripts/download_dataset.py"
