"""Which detectors meet which attacks, and at which budgets."""

from residue.detectors.base import MeasuredDetector, TokenDetector
from residue.study.config.keys import MIXED, PAPERS_DETECTOR, Config, Task, is_matched, plain_name


def runs_a_model(config: Config, detector: str) -> bool:
    return isinstance(config.detector(detector), MeasuredDetector)


def reads_tokens(config: Config, detector: str) -> bool:
    return isinstance(config.detector(detector), TokenDetector)


def fits_on_mix(config: Config, detector: str) -> bool:
    return detector.endswith(MIXED) or reads_tokens(config, detector)


def detectors_for(config: Config, task: Task, attack: str) -> list[str]:
    """Those that are judged on a plain attack."""
    chosen = task.attack_detectors.get(attack) or task.detectors or config.detectors
    return [
        name
        for name in config.detectors
        if (name in chosen or name == PAPERS_DETECTOR)
        and not (attack in task.skip_costly and runs_a_model(config, name))
        and not (task.vgg and fits_on_mix(config, name))
    ]


def idle_detectors(config: Config) -> list[str]:
    """Those of the study's that are judged on no attack of these tasks."""
    judged = {
        name
        for task in config.task_settings.values()
        for attack in task.plain_attacks
        for name in detectors_for(config, task, attack)
    }
    return [name for name in config.detectors if name not in judged]


def evaded_detectors(config: Config, task: Task, attack: str) -> list[str]:
    """Those that `NAME_adaptive` is run against: by default, all that cost one pass."""
    fitted = detectors_for(config, task, plain_name(attack))
    cheap = [
        name for name in fitted if reads_tokens(config, name) or not runs_a_model(config, name)
    ]
    return [name for name in fitted if name in (task.adaptive.detectors or cheap)]


def discrete_task(config: Config, name: str) -> str | None:
    """The task whose main attack a task's PGD is set against: itself, or its quantised twin."""
    tasks, own = config.task_settings, config.task_settings[name]
    twins = (
        other
        for other, task in tasks.items()
        if own.vgg and task.vgg and task.vgg.levels and task.dataset.name == own.dataset.name
    )
    discrete = (
        one for one in (name, *twins) if not tasks[one].attack(tasks[one].main_attack).continuous
    )
    return next(discrete, None)


def compared_budgets(task: Task, attack: str) -> list[float | None]:
    """Those at which every detector runs, and which Tables 6 and 7 show."""
    chosen = [task.headline_budget(attack), *task.costly_budgets.get(attack, [])]
    return [budget for budget in task.attack(attack).all_budgets if budget in chosen]


def detected_budgets(config: Config, task: Task, attack: str, detector: str) -> list[float | None]:
    if runs_a_model(config, detector):
        return compared_budgets(task, attack)
    return list(task.attack(attack).all_budgets)


def continuous(task: Task) -> list[str]:
    return [attack for attack in task.plain_attacks if task.attack(attack).continuous]


def on_texts(task: Task) -> list[str]:
    """The plain attacks that edit texts."""
    return [name for name in task.plain_attacks if task.attack(name).source != "perturbation"]


def attacks_run(config: Config, name: str) -> set[str]:
    """All that a whole study runs on a task, those of the mix included."""
    task = config.task_settings[name]
    judged = (one for attack in task.plain_attacks for one in detectors_for(config, task, attack))
    mixed = task.mixed_attacks if any(fits_on_mix(config, one) for one in judged) else []
    listed = [one for one in task.attacks if not is_matched(one) or discrete_task(config, name)]
    return {*listed, *mixed}
