# Only these rules use the network. They are local, since compute nodes are often offline.


include: "../functions/download.smk"


rule download_model:
    output:
        model=directory("resources/models/{key}"),
    log:
        "resources/logs/models/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        name=lambda wildcards: MODELS[wildcards.key]["name"],
        revision=lambda wildcards: MODELS[wildcards.key]["revision"],
    script:
        "../scripts/download_model.py"


# Snakemake would not see a change to the files inside a folder.
rule copy_model:
    input:
        own_model_files,
    output:
        model=directory("resources/own_models/{key}"),
    log:
        "resources/logs/own_models/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    script:
        "../scripts/copy_model.py"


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
        dataset=lambda wildcards: DATASETS[wildcards.key],
    script:
        "../scripts/download_dataset.py"


rule download_nict_jle:
    output:
        train="resources/nict_jle/{key}/train.parquet",
        test="resources/nict_jle/{key}/test.parquet",
        source="resources/nict_jle/{key}/source.json",
    log:
        "resources/logs/nict_jle/{key}.log",
    localrule: True
    conda:
        CORE_ENV
    params:
        code=code("download_nict_jle"),
        url=lambda wildcards: DATASETS[wildcards.key]["url"],
    script:
        "../scripts/download_nict_jle.py"
