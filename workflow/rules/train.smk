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
        task=tasks(lambda task: task.is_text and not (task.victim.fine_tuned or task.victim.rank)),
    conda:
        ENV
    threads: TRAINING_THREADS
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
    wildcard_constraints:
        task=tasks(lambda task: task.is_text),


# The same where the config gives a rank, to which cut_victim then cuts it.
use rule train_victim as train_uncut with:
    output:
        victim=directory("<run>/uncut"),
    log:
        "<run_logs>/train_uncut.log",
    wildcard_constraints:
        task=tasks(lambda task: task.is_text),


rule cut_victim:
    """Cut the difference from the pretrained model to a low rank, so that it can be published."""
    input:
        uncut="<run>/uncut",
        pretrained=ask(data.pretrained),
    output:
        victim=directory("<run>/victim"),
    log:
        "<run_logs>/cut_victim.log",
    wildcard_constraints:
        task=tasks(lambda task: task.is_text and task.victim.rank),
    conda:
        ENV
    resources:
        **CPU_JOB,
    params:
        settings=settings(train.cutting),
        code=code("cut_victim"),
    script:
        "../scripts/cut_victim.py"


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


rule take_victim:
    """Take the victim that the folder `start_from` has, if it gives its stored answers here."""
    input:
        unpack(ask(stored.victim)),
        inputs="<task>/inputs.parquet",
        description="<task>/inputs.json",
    output:
        victim=directory("<run>/victim"),
    log:
        "<run_logs>/take_victim.log",
    wildcard_constraints:
        task=tasks(lambda task: STUDY.start_from),
    conda:
        ENV
    threads: MODEL_THREADS
    resources:
        **MODEL_JOB,
    params:
        settings=settings(stored.taking_victim),
        code=code("take_victim"),
    script:
        "../scripts/take_victim.py"


# Where the stored victim does not exist, take_victim lacks an input, and gives way.
ruleorder: take_victim > cut_victim > adopt_victim > train_victim > train_vgg
