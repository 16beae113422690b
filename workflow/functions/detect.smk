# What the rules of detect.smk read.

CLEAN_MEASURES = RUN / "measures/{detector}/clean/{origin}/{split}.parquet"
SHARD_MEASURES = RUN / "measures/{detector}/attacks/{attack}/{split}-{shard}.parquet"


def detector_of(wildcards):
    return STUDY.detector(wildcards.detector)


def detector_params(wildcards):
    return STUDY.detector_spec(wildcards.detector)


def detected_budgets(wildcards):
    return list(task_of(wildcards).detected_budgets(wildcards.attack, detector_of(wildcards)))


def instruments(wildcards):
    detector = detector_of(wildcards)
    return {
        "victim": in_run(RUN / "victim", wildcards)[0],
        "inputs": in_run(TASK / "inputs.parquet", wildcards)[0],
        "wordnet": WORDNET,
        "peers": in_run(PEER, wildcards, member=range(1, detector.peers + 1)),
        "models": [model_folder(*model) for model in detector.models.values()],
    }


def measured_size(wildcards):
    """A costly detector is tuned on the first few attacked training inputs."""
    sample = task_of(wildcards).sample
    sizes = filter(None, [sample.train, sample.tuning])
    return min(sizes, default=None) if wildcards.split == "train" else None


def detection_inputs(wildcards):
    attack, detector = wildcards.attack, wildcards.detector
    inputs = trial_dumps(wildcards, attack)
    if detector_of(wildcards).costly:
        origin = origin_of(wildcards, attack)
        for role, split in (("fitting", "train"), ("scored", STUDY.score_on)):
            inputs[f"{role}_measures"] = [
                *in_run(CLEAN_MEASURES, wildcards, detector=detector, origin=origin, split=split),
                *each_shard(SHARD_MEASURES, wildcards, attack, split, detector=detector),
            ]
    return inputs
