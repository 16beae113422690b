# What the rules of detect.smk read.

CLEAN_MEASURES = RUN / "measures/{detector}/clean/{origin}.parquet"
ATTACK_MEASURES = RUN / "measures/{detector}/attacks/{attack}.parquet"
MIX = RUN / "mix/examples"
MIX_FIT = RUN / "mix/fitted/{detector}"


def detector_of(wildcards):
    return STUDY.detector(wildcards.detector)


def detector_params(wildcards):
    return STUDY.detector_spec(wildcards.detector)


def detected_budgets(wildcards):
    return list(task_of(wildcards).detected_budgets(wildcards.attack, detector_of(wildcards)))


def instruments(wildcards):
    detector = detector_of(wildcards)
    return {
        "victim": in_run(VICTIM, wildcards)[0],
        "inputs": in_run(INPUTS, wildcards)[0],
        "wordnet": WORDNET,
        "peers": in_run(PEER, wildcards, member=range(1, detector.peers + 1)),
        "models": [model_folder(model) for model in detector.models.values()],
    }


def measuring_code(script):
    return lambda wildcards: code(script, detector_params(wildcards), victim_class(wildcards))


def measured_originals(wildcards):
    origin = wildcards.get("origin") or origin_of(wildcards, wildcards.attack)
    return {
        "fitting": clean_shards(wildcards, "train", origin, "parquet"),
        "scored": clean_shards(wildcards, STUDY.score_on, origin, "parquet"),
    }


def measured_attacks(wildcards):
    splits = ["train", STUDY.score_on]
    return each_shard(f"{SHARD}.parquet", wildcards, wildcards.attack, splits)


def tuning_size(wildcards):
    """A costly detector is tuned on the first few attacked training inputs."""
    sample = task_of(wildcards).sample
    return min(filter(None, [sample.train, sample.tuning]), default=None)


def mix_fit(wildcards):
    if not STUDY.fits_on_mix(wildcards.detector):
        return {}
    return {"mix_fit": in_run(MIX_FIT, wildcards, detector=wildcards.detector)[0]}


def mix_budgets(wildcards):
    task = task_of(wildcards)
    return {attack: list(task.attack(attack).all_budgets) for attack in task.mixed_attacks}


def mix_inputs(wildcards):
    inputs = {"clean_train": clean_dump(wildcards, "train")}
    for attack in task_of(wildcards).mixed_attacks:
        inputs |= pair_dumps(wildcards, attack, "train", attack)
    return inputs


def measures_of(wildcards, attack):
    """`NAME_mixed` shares those of `NAME`."""
    task = task_of(wildcards)
    lacking = {"text": task.attack(attack).source == "perturbation", "classes": task.dataset.grades}
    detector, name = detector_of(wildcards), wildcards.detector.removesuffix(MIXED)
    if not detector.costly or any(map(lacking.get, detector.needs)):
        return {}
    of_clean = in_run(CLEAN_MEASURES, wildcards, detector=name, origin=origin_of(wildcards, attack))
    return {
        "measures": [*of_clean, *in_run(ATTACK_MEASURES, wildcards, detector=name, attack=attack)]
    }


def detection_inputs(wildcards):
    attack = wildcards.attack
    return {
        **trial_dumps(wildcards, attack),
        **measures_of(wildcards, attack),
        **mix_fit(wildcards),
    }
