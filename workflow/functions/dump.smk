# What the rules of dump.smk read.

# The origin of clean texts is `task`, or `log-<attack>` for those that came with a log of attacks.
CLEAN = RUN / "clean/{origin}/{split}-{shard}"


def clean_inputs(wildcards):
    if wildcards.origin == "task":
        return INPUTS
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


def origin_of(wildcards, attack):
    return f"log-{attack}" if task_of(wildcards).attack(attack).source == "log" else "task"


def clean_shards(wildcards, split, origin, *suffixes):
    patterns = [f"{CLEAN}.{suffix}" for suffix in suffixes]
    shards = range(task_of(wildcards).sample.shards)
    return in_run(patterns, wildcards, origin=origin, split=split, shard=shards)


def clean_dump(wildcards, split, origin="task"):
    return clean_shards(wildcards, split, origin, "parquet", "safetensors")


def each_shard(pattern, wildcards, attack, split, **others):
    shards = range(task_of(wildcards).sample_of(attack).shards)
    return in_run(pattern, wildcards, attack=attack, split=split, shard=shards, **others)


def pair_dumps(wildcards, attack, split, role):
    """The named inputs from which `dumps.py` makes one split's pairs."""
    return {
        f"{role}_clean": clean_dump(wildcards, split, origin_of(wildcards, attack)),
        f"{role}_examples": each_shard(f"{SHARD}.parquet", wildcards, attack, split),
        f"{role}_features": each_shard(f"{SHARD}.safetensors", wildcards, attack, split),
    }


def trial_dumps(wildcards, attack):
    return {
        **pair_dumps(wildcards, attack, "train", "fitting"),
        **pair_dumps(wildcards, attack, STUDY.score_on, "scored"),
        "clean_train": clean_dump(wildcards, "train"),
    }
