"""The estimates that each table and figure shows. Building one runs only the jobs behind those."""

from collections.abc import Callable

from residue.study.claims.comparisons import BASELINES, CONSTRAINED, LOW_CONFIDENCE
from residue.study.config import (
    ADAPTIVE,
    AVOIDING,
    CONVERGED,
    HARMLESS,
    MIXED,
    PAPERS_DETECTOR,
    WORD_COUNTS,
    featured_task,
    is_avoiding,
    plain_name,
)
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.needs.selection import compared_budgets, continuous, on_texts
from residue.study.report.paper import DETECTORS, PORTABLE_DETECTORS, TOP5_ACCURACY, reported

# For one task and seed. Every view also has the sizes of the task's splits, and its config.
Shows = Callable[[Job], list[str]]


def _no_estimate(run: Job) -> list[str]:
    return []


def _table3(run: Job) -> list[str]:
    return impacts(run, run.task.plain_attacks)


def _table4(run: Job) -> list[str]:
    """The main attack, and its detectors less the `_mixed` ones."""
    detectors = [name for name in run.config.detectors if not name.endswith(MIXED)]
    return detections(run, [run.task.main_attack], detectors)


def _table5(run: Job) -> list[str]:
    avoiding = list(filter(is_avoiding, run.task.attacks))
    return impacts(run, [*avoiding, *map(plain_name, avoiding)])


def _attack_sizes(run: Job) -> list[str]:
    return impacts(run, _compared(run)) + estimates.sizes(run)


def _table7(run: Job) -> list[str]:
    cells = sum(len(compared_budgets(run.task, attack)) for attack in _compared(run))
    if not (run.task.vgg or (_is_featured(run) and cells > 1 and not run.task.dataset.grades)):
        return []
    return impacts(run, _compared(run)) + detections(run, _compared(run), PORTABLE_DETECTORS)


def _table_a2(run: Job) -> list[str]:
    names = on_texts(run.task)
    return impacts(run, names) + detections(run, names) if len(names) > 1 else []


def _transfer(run: Job) -> list[str]:
    moved = estimates.transfer(run)
    return moved and detections(run, run.task.attacks, [PAPERS_DETECTOR]) + moved


def _leaderboard(run: Job) -> list[str]:
    main = run.task.main_attack
    defended = estimates.evasions(run, [main + ADAPTIVE]) + estimates.harmless(run)
    return detections(run, [main]) + defended + estimates.costs(run)


def _claims(run: Job) -> list[str]:
    main, strong = run.task.main_attack, continuous(run.task)
    files = impacts(run, [main, main + AVOIDING, *strong])
    files += detections(run, [main], [PAPERS_DETECTOR])
    if not run.task.dataset.grades:
        files += detections(run, strong, [PAPERS_DETECTOR, "mahalanobis"])
        files += estimates.matched(run)
    if run.task.victim:
        files += detections(run, [main], [*BASELINES, CONVERGED, WORD_COUNTS])
        files += estimates.windows(run) + estimates.subspaces(run)
        probes = [PAPERS_DETECTOR, CONVERGED, WORD_COUNTS]
        files += detections(run, [CONSTRAINED], [*probes, LOW_CONFIDENCE])
        files += estimates.evasions(run, [main + ADAPTIVE], [PAPERS_DETECTOR])
        files += estimates.harmless(run, probes)
        others = set(run.task.plain_attacks) - {main, HARMLESS, *strong}
        files += _transfer(run) if others else []
    return files


def _validity(run: Job) -> list[str]:
    """The tasks that ask for it, or all if none does."""
    asking = [name for name, task in run.config.task_settings.items() if task.measure_validity]
    if asking and run.name not in asking:
        return []
    return impacts(run, on_texts(run.task)) + estimates.validity(run)


def _figure_a1(run: Job) -> list[str]:
    searches = (name for name in run.task.attacks if run.task.attack(name).source == "engine")
    budgeted = (name for name in searches if None not in run.task.attack(name).all_budgets)
    return impacts(run, [run.task.main_attack, *budgeted])


def _strength(run: Job) -> list[str]:
    if run.task.victim and (run.task.dataset.grades or not continuous(run.task)):
        return []
    names = [run.task.main_attack, *continuous(run.task)]
    return impacts(run, names) + detections(run, names, [PAPERS_DETECTOR]) + estimates.matched(run)


def _reproduction(run: Job) -> list[str]:
    """All that the paper has a number for."""
    if not (reported(run.name) or run.name in TOP5_ACCURACY):
        return []
    names = run.task.plain_attacks
    files = estimates.performance(run) + impacts(run, run.task.attacks) + estimates.sizes(run)
    return files + detections(run, names, DETECTORS) + estimates.transfer(run)


def _curves(shows: Shows, featured: bool | None = None) -> Shows:
    """Of the lowest seed, as each has other components. The impact's note names a variant."""

    def of_lowest_seed(run: Job) -> list[str]:
        if run.seed != min(run.config.seeds) or featured not in (None, _is_featured(run)):
            return []
        return shows(run) + impacts(run, [run.task.main_attack])

    return _on_texts(of_lowest_seed)


def _on_texts(shows: Shows) -> Shows:
    return lambda run: shows(run) if run.task.victim else []


def _is_featured(run: Job) -> bool:
    texts = [name for name in run.config.tasks if run.config.task_settings[name].victim]
    return run.name in featured_task(texts)


def _compared(run: Job) -> list[str]:
    """The attacks of Tables 6 and 7."""
    task = run.task
    return [
        one for one in task.plain_attacks if one == task.main_attack or one not in on_texts(task)
    ]


TABLES: dict[str, Shows] = {
    "claims": _claims,
    "leaderboard": _on_texts(_leaderboard),
    "table1": _no_estimate,
    "table2": estimates.performance,
    "table3": _table3,
    "table4": _on_texts(_table4),
    "table5": _table5,
    "table6": lambda run: _attack_sizes(run) if _is_featured(run) else [],
    "table7": _table7,
    "tableA1": _no_estimate,
    "tableA2": _table_a2,
    "tableA3": _on_texts(_attack_sizes),
    "transfer": _transfer,
    "validity": _validity,
}
FIGURES: dict[str, Shows] = {
    "figure_reproduction": _reproduction,
    "figure1": _curves(estimates.residue_plot, featured=True),
    "figure2": _curves(estimates.windows, featured=True),
    "figureA1": _on_texts(_figure_a1),
    "figureA2": _curves(estimates.residue_plot, featured=False),
    "figure_strength": _strength,
    "figure_learning": _curves(estimates.learning_curves),
}
# These have rows for every task, though they show no estimate.
OF_EVERY_TASK = ("table1", "tableA1")
