"""Run the victim on the saved texts, once. Only costly detectors load it again."""

# The origin of clean texts is `task`, or `log-<attack>` for those that came with a log of attacks.
CLEAN = RUN + "/clean/{origin}/{split}"


wildcard_constraints:
    origin=r"task|log-\w+",


def clean_inputs(wildcards):
    if wildcards.origin == "task":
        return TASK + "/inputs.parquet"
    return f"{TASK}/imported/{wildcards.origin.removeprefix('log-')}/inputs.parquet"


def clean_split(wildcards):
    """A log has no `dev` part."""
    return "test" if wildcards.origin != "task" and wildcards.split == "dev" else wildcards.split


def clean_size(wildcards):
    """All of a scored split. Of `train`, the clean sample or the attacked one, if that is larger."""
    sample = task_of(wildcards).sample
    if wildcards.split != "train" or None in (sample.train, sample.clean_train):
        return None
    return max(sample.train, sample.clean_train)


rule dump_clean:
    input:
        inputs=clean_inputs,
        victim=rules.train_victim.output.victim,
    output:
        examples=CLEAN + ".parquet",
        features=CLEAN + ".safetensors",
        record=RUN + "/records/dump_clean/{origin}-{split}.json",
    log:
        LOGS + "/dump_clean/{origin}-{split}.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=code("dump_clean"),
        split=clean_split,
        size=clean_size,
    script:
        "../scripts/dump_clean.py"


rule dump_attacked:
    input:
        examples=SHARD + ".parquet",
        victim=rules.train_victim.output.victim,
    output:
        features=SHARD + ".safetensors",
        record=RUN + "/records/dump_attacked/{attack}-{split}-{shard}.json",
    log:
        LOGS + "/dump_attacked/{attack}-{split}-{shard}.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=code("dump_attacked"),
    script:
        "../scripts/dump_attacked.py"


rule dump_head:
    input:
        victim=rules.train_victim.output.victim,
    output:
        head=RUN + "/head.safetensors",
    log:
        LOGS + "/dump_head.log",
    conda:
        CORE_ENV
    params:
        code=code("dump_head"),
    script:
        "../scripts/dump_head.py"


def origin_of(wildcards, attack):
    return f"log-{attack}" if task_of(wildcards).attack(attack).source == "log" else "task"


def clean_dump(wildcards, split, origin="task"):
    return in_run([CLEAN + ".parquet", CLEAN + ".safetensors"], wildcards, origin=origin, split=split)


def each_shard(pattern, wildcards, attack, split, **others):
    shards = range(task_of(wildcards).sample_of(attack).shards)
    return in_run(pattern, wildcards, attack=attack, split=split, shard=shards, **others)


def pair_dumps(wildcards, attack, split, role):
    """The named inputs from which `dumps.py` makes one split's pairs."""
    return {
        f"{role}_clean": clean_dump(wildcards, split, origin_of(wildcards, attack)),
        f"{role}_examples": each_shard(SHARD + ".parquet", wildcards, attack, split),
        f"{role}_features": each_shard(SHARD + ".safetensors", wildcards, attack, split),
    }


def trial_dumps(wildcards, attack):
    return {
        **pair_dumps(wildcards, attack, "train", "fitting"),
        **pair_dumps(wildcards, attack, STUDY.score_on, "scored"),
        "clean_train": clean_dump(wildcards, "train"),
    }
