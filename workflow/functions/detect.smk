# What the rules of detect.smk read.

CLEAN_MEASURES = RUN / "measures/{detector}/clean/{origin}.parquet"
ATTACK_MEASURES = RUN / "measures/{detector}/attacks/{attack}.parquet"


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


def detection_inputs(wildcards):
    attack = wildcards.attack
    inputs = trial_dumps(wildcards, attack)
    has_text = attack_of(wildcards).source != "perturbation"
    if detector_of(wildcards).costly and (has_text or "text" not in detector_of(wildcards).needs):
        detector, origin = wildcards.detector, origin_of(wildcards, attack)
        inputs["measures"] = [
            *in_run(CLEAN_MEASURES, wildcards, detector=detector, origin=origin),
            *in_run(ATTACK_MEASURES, wildcards, detector=detector, attack=attack),
        ]
    return inputs
