# Embedding dumps. A dump holds the victim's sentence embedding and logits for each row of a table of
# inputs. Most later jobs read only dumps, and so load no model.


rule dump_clean:
    """The embeddings of one block of inputs that were not attacked."""
    input:
        inputs=ask(embed.rows),
        victim="<run>/victim",
    output:
        examples="<run>/clean/{origin}/{split}-{block}.parquet",
        features="<run>/clean/{origin}/{split}-{block}.safetensors",
    log:
        "<run_logs>/dump_clean/{origin}-{split}-{block}.log",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(embed.dumping),
        code=code("dump_clean"),
    script:
        "../scripts/dump_clean.py"


rule dump_external:
    """The embeddings of attacks that came from TextAttack or from a log.

    Our own attacks dump theirs as they finish, since they have the victim loaded.
    """
    input:
        examples="<run>/{source}/{attack}/{split}-{block}.parquet",
        victim="<run>/victim",
    output:
        features="<run>/{source}/{attack}/{split}-{block}.safetensors",
    log:
        "<run_logs>/dump_external/{source}-{attack}-{split}-{block}.log",
    wildcard_constraints:
        source="recipes|logged",
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(embed.dumping),
        code=code("dump_external"),
    script:
        "../scripts/dump_external.py"


rule dump_head:
    """The victim's layers above the sentence embedding, which the window sweep classifies with."""
    input:
        victim="<run>/victim",
    output:
        head="<run>/head.safetensors",
    log:
        "<run_logs>/dump_head.log",
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        code=code("dump_head"),
    script:
        "../scripts/dump_head.py"
