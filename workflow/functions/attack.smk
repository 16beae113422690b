# What the rules of attack.smk read.

LEARNED = RUN / "attacks/{attack}/learned.json"
PREVIEWS = RUN / "attacks/{attack}/previews.json"
DETECTION = RUN / "detection/{attack}/{detector}"


def avoided_detector(wildcards):
    """Here the DAG loops back: `NAME_avoiding` reads the detector that was fitted on `NAME`."""
    if not is_avoiding(wildcards.attack):
        return []
    attack = plain_name(wildcards.attack)
    return in_run(DETECTION / "fitted", wildcards, attack=attack, detector=PAPERS_DETECTOR)


def avoided_spec(wildcards):
    return STUDY.detector_spec(PAPERS_DETECTOR) if is_avoiding(wildcards.attack) else None


def attack_code(script):
    def fingerprint_of(wildcards):
        specs = [attack_params(wildcards), avoided_spec(wildcards)]
        return code(script, *filter(None, specs))

    return fingerprint_of


def learned_file(wildcards):
    return LEARNED if attack_of(wildcards).learns else []


def perturbing_code(script):
    return lambda wildcards: code(script, attack_params(wildcards), victim_class(wildcards))
