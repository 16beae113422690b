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
from residue.study.plan import estimates
from residue.study.plan.estimates import continuous, detections, impacts
from residue.study.plan.graph import Job, Run
from residue.study.plan.selection import compared_budgets
from residue.study.report.paper import DETECTORS, PORTABLE_DETECTORS, TOP5_ACCURACY, reported

# For one task and seed. Every view also has the sizes of the task's splits, and its config.
Shows = Callable[[Run], list[Job]]


def _no_estimate(run: Run) -> list[Job]:
    return []


def _table3(run: Run) -> list[Job]:
    return impacts(run, run.task.plain_attacks)


def _table4(run: Run) -> list[Job]:
    """The main attack, and its detectors less the `_mixed` ones."""
    detectors = [name for name in run.config.detectors if not name.endswith(MIXED)]
    return detections(run, [run.task.main_attack], detectors)


def _table5(run: Run) -> list[Job]:
    avoiding = list(filter(is_avoiding, run.task.attacks))
    return impacts(run, [*avoiding, *map(plain_name, avoiding)])


def _attack_sizes(run: Run) -> list[Job]:
    return impacts(run, _compared(run)) + estimates.sizes(run)


def _table7(run: Run) -> list[Job]:
    cells = sum(len(compared_budgets(run.task, attack)) for attack in _compared(run))
    if not (run.task.vgg or (_is_featured(run) and cells > 1 and not run.task.dataset.grades)):
        return []
    return impacts(run, _compared(run)) + detections(run, _compared(run), PORTABLE_DETECTORS)


def _table_a2(run: Run) -> list[Job]:
    names = [name for name in run.task.plain_attacks if not _is_on_tensors(run, name)]
    return impacts(run, names) + detections(run, names) if len(names) > 1 else []


def _transfer(run: Run) -> list[Job]:
    moved = estimates.transfer(run)
    return moved and detections(run, run.task.attacks, [PAPERS_DETECTOR]) + moved


def _leaderboard(run: Run) -> list[Job]:
    main = run.task.main_attack
    defended = estimates.evasions(run, [main + ADAPTIVE]) + estimates.harmless(run)
    return detections(run, [main]) + defended + estimates.costs(run)


def _claims(run: Run) -> list[Job]:
    main, strong = run.task.main_attack, continuous(run)
    jobs = impacts(run, [main, main + AVOIDING, *strong])
    jobs += detections(run, [main], [PAPERS_DETECTOR])
    if not run.task.dataset.grades:
        jobs += detections(run, strong, [PAPERS_DETECTOR, "mahalanobis"])
        jobs += estimates.matched(run)
    if run.task.victim:
        jobs += detections(run, [main], [*BASELINES, CONVERGED, WORD_COUNTS])
        jobs += estimates.windows(run) + estimates.subspaces(run)
        probes = [PAPERS_DETECTOR, CONVERGED, WORD_COUNTS]
        jobs += detections(run, [CONSTRAINED], [*probes, LOW_CONFIDENCE])
        jobs += estimates.evasions(run, [main + ADAPTIVE], [PAPERS_DETECTOR])
        jobs += estimates.harmless(run, probes)
        others = set(run.task.plain_attacks) - {main, HARMLESS, *strong}
        jobs += _transfer(run) if others else []
    return jobs


def _validity(run: Run) -> list[Job]:
    """The tasks that ask for it, or all if none does."""
    asking = [name for name, task in run.config.task_settings.items() if task.measure_validity]
    if asking and run.name not in asking:
        return []
    on_texts = [name for name in run.task.plain_attacks if not _is_on_tensors(run, name)]
    return impacts(run, on_texts) + estimates.validity(run)


def _figure_a1(run: Run) -> list[Job]:
    budgeted = (name for name in run.task.attacks if run.task.attack(name).source == "engine")
    return impacts(run, [run.task.main_attack, *budgeted])


def _strength(run: Run) -> list[Job]:
    if run.task.victim and (run.task.dataset.grades or not continuous(run)):
        return []
    names = [run.task.main_attack, *continuous(run)]
    return impacts(run, names) + detections(run, names, [PAPERS_DETECTOR]) + estimates.matched(run)


def _reproduction(run: Run) -> list[Job]:
    """All that the paper has a number for."""
    if not (reported(run.name) or run.name in TOP5_ACCURACY):
        return []
    names = run.task.plain_attacks
    jobs = estimates.performance(run) + impacts(run, run.task.attacks) + estimates.sizes(run)
    return jobs + detections(run, names, DETECTORS) + estimates.transfer(run)


def _curves(shows: Shows, featured: bool | None = None) -> Shows:
    """Of the lowest seed, as each has other components. The impact's note names a variant."""

    def of_lowest_seed(run: Run) -> list[Job]:
        if run.seed != min(run.config.seeds) or featured not in (None, _is_featured(run)):
            return []
        return shows(run) + impacts(run, [run.task.main_attack])

    return _on_texts(of_lowest_seed)


def _on_texts(shows: Shows) -> Shows:
    return lambda run: shows(run) if run.task.victim else []


def _is_featured(run: Run) -> bool:
    texts = [name for name in run.config.tasks if run.config.task_settings[name].victim]
    return run.name in featured_task(texts)


def _is_on_tensors(run: Run, attack: str) -> bool:
    return run.task.attack(attack).source == "perturbation"


def _compared(run: Run) -> list[str]:
    """The attacks of Tables 6 and 7."""
    task = run.task
    return [
        one for one in task.plain_attacks if one == task.main_attack or _is_on_tensors(run, one)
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
