# What the rules of leaderboard.smk read.

EVASIONS = RUN / "evasions/{attack}/{detector}.parquet"


def main_detectors(wildcards):
    task = task_of(wildcards)
    return STUDY.detectors_for(task, task.main_attack)


def defended_attack(wildcards):
    """The attack that a job's detector was fitted on."""
    return plain_name(wildcards.get("attack") or task_of(wildcards).main_attack)


def defended_budget(wildcards):
    return task_of(wildcards).headline_budget(defended_attack(wildcards))


def defence(wildcards):
    own = {"attack": defended_attack(wildcards), "detector": wildcards.detector}
    return {
        "fitted": in_run(DETECTION / "fitted", wildcards, **own)[0],
        "scores": in_run(DETECTION / "scores.parquet", wildcards, **own)[0],
    }


def plain_inputs(wildcards):
    attack = plain_name(wildcards.attack)
    learned = in_run(LEARNED, wildcards, attack=attack) if attack_of(wildcards).learns else []
    return {**pair_dumps(wildcards, attack, STUDY.score_on, "scored"), "learned": learned}


def evaded_detectors(wildcards):
    return STUDY.evaded_detectors(task_of(wildcards), wildcards.attack)


def evasions(wildcards):
    detectors = evaded_detectors(wildcards)
    return in_run(EVASIONS, wildcards, attack=wildcards.attack, detector=detectors)


def harmless_inputs(wildcards):
    swaps = pair_dumps(wildcards, HARMLESS, STUDY.score_on, "scored")
    return {**swaps, **measures_of(wildcards, HARMLESS)}


def leaderboard_estimates(wildcards):
    task = task_of(wildcards)
    if HARMLESS not in task.attacks or task.main_attack == HARMLESS:
        return []
    return [f"harmless/{name}" for name in main_detectors(wildcards)]


def detector_timings(wildcards):
    task = task_of(wildcards)
    names = main_detectors(wildcards) if task.time_detectors and task.victim else []
    return in_run(rules.time_detector.output.record, wildcards, detector=names)
