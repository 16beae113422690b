# From a dataset to a task's inputs: one table, in which each text has an id, a split and a place in
# a fixed random order. Every sample is a prefix of that order. Images are prepared in images.smk.


rule prepare_inputs:
    """Shuffle the dataset, set `dev` aside, and cut each text to what the victim reads."""
    input:
        unpack(ask(data.dataset)),
        pretrained=ask(data.pretrained),
        stored=ask(stored.keys),
    output:
        inputs="<task>/inputs.parquet",
        texts="<task>/texts.parquet",
        description="<task>/inputs.json",
    log:
        "<task_logs>/prepare_inputs.log",
    wildcard_constraints:
        task=tasks(lambda task: task.is_text),
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(data.preparation),
        code=code("prepare_inputs"),
    script:
        "../scripts/prepare_inputs.py"


rule import_files:
    """A dataset from the user's own files, as they were saved."""
    input:
        unpack(ask(data.own_files)),
    output:
        train="<task>/files/train.parquet",
        test="<task>/files/test.parquet",
        source="<task>/files/source.json",
    log:
        "<task_logs>/import_files.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(data.file_options),
        code=code("import_files"),
    script:
        "../scripts/import_files.py"


rule import_log:
    """The originals and the attacks in a log that TextAttack wrote elsewhere."""
    input:
        logs=ask(data.logs),
        description="<task>/inputs.json",
    output:
        inputs="<task>/imported/{attack}/inputs.parquet",
        examples="<task>/imported/{attack}/examples.parquet",
    log:
        "<task_logs>/import_log/{attack}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(data.log_encoding),
        code=code("import_log"),
    script:
        "../scripts/import_log.py"


rule prepare_wordnet:
    """WordNet, which gives the attacks their synonyms: the installed copy, or the user's."""
    input:
        source=ask(data.own_wordnet),
    output:
        wordnet=directory("<resources>/wordnet/{key}"),
    log:
        "<resources>/logs/prepare_wordnet/{key}.log",
    localrule: True
    conda:
        ENV
    params:
        code=code("prepare_wordnet"),
    script:
        "../scripts/prepare_wordnet.py"


rule make_glosses:
    """The quickstart's dataset: WordNet's definitions of nouns, by their kind."""
    input:
        wordnet="<resources>/wordnet/{key}",
    output:
        train="<resources>/glosses/{key}/train.parquet",
        test="<resources>/glosses/{key}/test.parquet",
    log:
        "<resources>/logs/make_glosses/{key}.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        code=code("make_glosses"),
    script:
        "../scripts/make_glosses.py"
