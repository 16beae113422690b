# Fine-tuning. The model that the attacks aim at is called the victim. images.smk trains those that
# read images. A training that is cut off goes on from its last checkpoint.


rule train_victim:
    """Fine-tune a pretrained encoder on the task's training texts."""
    input:
        inputs="<task>/inputs.parquet",
        description="<task>/inputs.json",
        pretrained=ask(data.pretrained),
    output:
        victim=directory("<run>/victim"),
    log:
        "<run_logs>/train_victim.log",
    wildcard_constraints:
        task=tasks(lambda task: task.is_text and not task.victim.fine_tuned),
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(train.training),
        code=code("train_victim"),
    script:
        "../scripts/train_victim.py"


# The same under another seed, for the ensemble that the detector `uncertainty` can use.
use rule train_victim as train_peer with:
    output:
        victim=directory("<run>/peers/{member}"),
    log:
        "<run_logs>/train_peer/{member}.log",


rule adopt_victim:
    """Take a model that the user has already fine-tuned, with its weights unchanged."""
    input:
        description="<task>/inputs.json",
        pretrained=ask(data.pretrained),
    output:
        victim=directory("<run>/victim"),
    log:
        "<run_logs>/adopt_victim.log",
    wildcard_constraints:
        task=tasks(lambda task: task.victim and task.victim.fine_tuned),
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(train.adoption),
        code=code("adopt_victim"),
    script:
        "../scripts/adopt_victim.py"
