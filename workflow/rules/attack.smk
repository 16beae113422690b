"""Attack a sample of each split, in shards. One job covers every budget."""

LEARNED = RUN + "/attacks/{attack}/learned.json"
DETECTION = RUN + "/detection/{attack}/{detector}"


def avoided_detector(wildcards):
    """Here the DAG loops back: `NAME_avoiding` reads the detector that was fitted on `NAME`."""
    if not is_avoiding(wildcards.attack):
        return []
    attack = plain_name(wildcards.attack)
    return in_run(DETECTION + "/fitted", wildcards, attack=attack, detector=PAPERS_DETECTOR)


def avoided_spec(wildcards):
    return STUDY.detector_spec(PAPERS_DETECTOR) if is_avoiding(wildcards.attack) else None


def attack_code(script):
    def fingerprint_of(wildcards):
        specs = [attack_params(wildcards), avoided_spec(wildcards)]
        return code(script, *filter(None, specs))

    return fingerprint_of


rule learn_attack:
    input:
        inputs=rules.prepare_inputs.output.inputs,
        victim=rules.train_victim.output.victim,
        wordnet=WORDNET,
        avoided=avoided_detector,
    output:
        learned=LEARNED,
        record=RUN + "/records/learn_attack/{attack}.json",
    log:
        LOGS + "/learn_attack/{attack}.log",
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=attack_code("learn_attack"),
        attack=attack_params,
        avoided=avoided_spec,
        precision=STUDY.search_precision,
    script:
        "../scripts/learn_attack.py"


rule attack_shard:
    input:
        inputs=rules.prepare_inputs.output.inputs,
        victim=rules.train_victim.output.victim,
        wordnet=WORDNET,
        avoided=avoided_detector,
        learned=lambda wildcards: LEARNED if attack_of(wildcards).learns else [],
    output:
        examples=SHARD + ".parquet",
        record=RUN + "/records/attack_shard/{attack}-{split}-{shard}.json",
    log:
        LOGS + "/attack_shard/{attack}-{split}-{shard}.log",
    wildcard_constraints:
        attack=attack_names("engine"),
    conda:
        CORE_ENV
    threads: STUDY.threads
    params:
        code=attack_code("attack_shard"),
        attack=attack_params,
        avoided=avoided_spec,
        size=sample_size,
        shards=shard_count,
        precision=STUDY.search_precision,
    script:
        "../scripts/attack_shard.py"
