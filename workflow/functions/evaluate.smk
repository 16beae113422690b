# What the rules of evaluate.smk read.

ESTIMATES = RUN / "estimates"


def attack_detectors(wildcards):
    return STUDY.detectors_for(task_of(wildcards), wildcards.attack)


def detection_scores(wildcards):
    detectors = attack_detectors(wildcards)
    return in_run(
        DETECTION / "scores.parquet", wildcards, attack=wildcards.attack, detector=detectors
    )


def main_attack(wildcards):
    task = task_of(wildcards)
    return {"attack": task.main_attack, "budget": task.main_budget}


def variant_note(wildcards, attack):
    variant = task_of(wildcards).attack(attack).variant
    return variant and f"{attack} is a variant: {variant}"


def variant_notes(wildcards, attacks):
    return {attack: variant_note(wildcards, attack) for attack in attacks}


def origins(wildcards):
    return {attack: origin_of(wildcards, attack) for attack in task_of(wildcards).plain_attacks}


def all_budgets(wildcards):
    task = task_of(wildcards)
    return {attack: list(task.attack(attack).all_budgets) for attack in task.plain_attacks}


def transfer_inputs(wildcards):
    inputs = scored_dumps(wildcards, task_of(wildcards).plain_attacks)
    for attack in task_of(wildcards).plain_attacks:
        fitted = in_run(DETECTION / "fitted", wildcards, attack=attack, detector=PAPERS_DETECTOR)
        inputs[f"fitted_{attack}"] = fitted[0]
        origin = origin_of(wildcards, attack)
        inputs[f"texts_{attack}"] = clean_shards(wildcards, "train", origin, "parquet")
    return inputs


def sized_budgets(wildcards):
    task = task_of(wildcards)
    continuous = [attack for attack in task.plain_attacks if task.attack(attack).continuous]
    budgets = {attack: task.compared_budgets(attack) for attack in continuous}
    return {task.main_attack: [task.main_budget], **budgets}


def scored_dumps(wildcards, attacks):
    inputs = {}
    for attack in attacks:
        inputs |= pair_dumps(wildcards, attack, STUDY.score_on, f"scored_{attack}")
    return inputs


def part_curves(wildcards):
    """The paper draws these for texts only."""
    names = ["residue", "windows"] if task_of(wildcards).victim else []
    return in_run(RUN / "curves/{name}.parquet", wildcards, name=names)


def part_estimates(wildcards):
    task = task_of(wildcards)
    names = ["victim", *(f"attacks/{attack}" for attack in task.attacks)]
    names += ["transfer"] if task.transfer else []
    names += ["sizes", "windows", *leaderboard_estimates(wildcards)] if task.victim else []
    return in_run(ESTIMATES / "{name}.parquet", wildcards, name=names)


def run_attacks(wildcards):
    task = task_of(wildcards)
    used = (name for attack in task.attacks for name in STUDY.detectors_for(task, attack))
    return [*task.attacks, *(task.mixed_attacks if any(map(STUDY.fits_on_mix, used)) else [])]


def part_config(wildcards):
    """The resolved config, cut down to one task and seed."""
    own = {"tasks": [wildcards.task], "seeds": [int(wildcards.seed)]}
    task = task_of(wildcards)
    run = run_attacks(wildcards)
    samples = {name: task.sample_of(name) for name in task.attack_samples if name in run}
    own["task_settings"] = {wildcards.task: task.model_copy(update={"attack_samples": samples})}
    # These change no result, and an account's name is not for publishing.
    left_out = {"cluster", "checkpoint_minutes"}
    return STUDY.model_copy(update=own).model_dump(mode="json", exclude=left_out)
