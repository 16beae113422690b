"""Tables 6, 7 and A.3, on the paper's second hypothesis: discrete against continuous attacks."""

from dataclasses import replace

from residue.study.claims.continuous import SIGN
from residue.study.claims.recorded import RecordedConfig
from residue.study.config.keys import PAPERS_DETECTOR
from residue.study.config.selection import compared_budgets, on_texts
from residue.study.evaluation.estimates import cell_name
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.beside import beside
from residue.study.report.layout import (
    BEST_F1,
    INTERVALS,
    OURS_FIRST,
    Layout,
    PapersShape,
    Rows,
    attack_and_budget,
)
from residue.study.report.results import Results, Value
from residue.study.report.table import values

SIZES = {
    "n_sigma": "N sigma",
    "l2_error": "l2 error",
    "l2_error_aligned": "l2 error, by word",
    "linf_error": "l-infinity error",
    "linf_error_aligned": "l-infinity error, by word",
}
COUNTED = "A discrete attack counts where it succeeds, and a continuous one on all inputs."


def _compared(run: Job) -> list[str]:
    """The main attack, and those on tensors."""
    others = set(on_texts(run.task)) - {run.task.main_attack}
    return [name for name in run.task.plain_attacks if name not in others]


def _compared_cells(results: Results, task: str) -> list[str]:
    """Those attacks, at each budget at which every detector ran."""
    settings, cells = results.settings(task), []
    for attack, headline in results.headline_cells(task).items():
        if attack == settings["main_attack"] or results.kind(task, attack).source == "perturbation":
            budgets = sorted(settings["costly_budgets"].get(attack, []))
            cells += [*(cell_name(attack, budget) for budget in budgets), headline]
    return list(dict.fromkeys(cells))


def _size_rows(results: Results, task: str) -> Rows:
    for cell in _compared_cells(results, task):
        is_continuous = results.kind(task, cell.partition("-")[0]).continuous
        for metric, label in SIZES.items():
            ours, spread = (results.get(task, name, cell) for name in (metric, f"{metric}_sd"))
            if ours.n is not None and not (is_continuous and metric.endswith("_aligned")):
                theirs = [paper.figure(task, name, cell) for name in (metric, f"{metric}_sd")]
                yield [*attack_and_budget(cell), label, ours, theirs[0], spread, theirs[1], ours.n]


def _size_shape(results: Results, task: str) -> Rows:
    """The main attack, and Equation 3's PGD at the paper's epsilon or else at its largest."""
    main, cells = results.main_cell(task), _compared_cells(results, task)
    theirs = [cell for cell in cells if cell != main and paper.figure(task, "n_sigma", cell)]
    others = theirs or [results.headline_cells(task).get("embedding_pgd", main)]
    for cell in dict.fromkeys([main, *others]):
        is_continuous = results.kind(task, cell.partition("-")[0]).continuous
        found = [beside(results, task, one, cell) for one in ("n_sigma", "l2_error", "linf_error")]
        by_word = [
            None if is_continuous else results.get(task, f"{norm}_error_aligned", cell)
            for norm in ("l2", "linf")
        ]
        kind = "Continuous" if is_continuous else "Discrete"
        yield [results.title(task), f"{kind}: {cell}", *found, *by_word, values([found])[0].n]


TABLE6 = Layout(
    "Table 6: The size of each attack",
    "If discrete attacks leave more residue, their N sigma and their errors exceed PGD's. All are "
    "over the successful attacks, for PGD too. N sigma is the mean gap between the residue plot's "
    "lines, in standard deviations. Few pairs tell it poorly. "
    "The errors are means at the embedding layer. They are taken position by "
    "position, as the authors do, which inflates them when a word's pieces shift the rest, and "
    "again by word. The step of embedding_pgd is chosen for an l-infinity error of about 0.8 times "
    f"the budget, so that figure is no test. {INTERVALS}",
    ["Attack", "Budget", "Measure", "Ours", "Paper", "SD", "Paper SD", "Pairs"],
    _size_rows,
    PapersShape(
        "N sigma is the mean gap between the residue plot's lines, in standard deviations. The "
        "errors are the mean change at the embedding layer, position by position, and then over "
        f"the edited words alone. {COUNTED} {OURS_FIRST}",
        [
            *("Dataset", "Attack", "N sigma", "l2 error", "l-infinity error"),
            *("l2 error, by word", "l-infinity error, by word", "n"),
        ],
        _size_shape,
    ),
    shows=lambda run: impacts(run, _compared(run)) + estimates.sizes(run),
    tasks=lambda study: study.featured,
)
TABLE_A3 = replace(
    TABLE6, title="Table A.3: Attack sizes on every text task", tasks=lambda study: study.text_tasks
)


def _table7_tasks(study: RecordedConfig) -> list[str]:
    texts = [task for task in study.featured if not study.is_regression(task)]
    return [task for task in study.tasks if task in texts or not study.is_text(task)]


def _table7_files(run: Job) -> list[str]:
    names = _compared(run)
    if run.task.victim and sum(len(compared_budgets(run.task, name)) for name in names) < 2:
        return []
    return impacts(run, names) + detections(run, names, paper.PORTABLE_DETECTORS)


def _table7_rows(results: Results, task: str) -> Rows:
    cells = _compared_cells(results, task)
    if results.is_text(task) and len(cells) < 2:
        return
    for cell in cells:
        kind = results.kind(task, cell.partition("-")[0])
        row = ["continuous" if kind.continuous else "discrete", *attack_and_budget(cell)]
        fooled = results.get(task, "fooling_rate", cell)
        row += [fooled, paper.figure(task, "fooling_rate", cell), fooled.n]
        row.append(results.get(task, "best_f1", cell, PAPERS_DETECTOR, "paper").n)
        for detector in paper.PORTABLE_DETECTORS:
            ours = results.get(task, "best_f1", cell, detector, "paper")
            row.append(ours if ours != Value() else Value(note="not run in this study"))
            row.append(paper.figure(task, "best_f1", cell, detector))
        yield row


def _table7_shape(results: Results, task: str) -> Rows:
    """The sign form of PGD is left to the full table."""
    for cell in _compared_cells(results, task):
        attack = cell.partition("-")[0]
        if not results.kind_name(task, attack).endswith(SIGN):
            found = [
                beside(results, task, "best_f1", cell, one) for one in paper.PORTABLE_DETECTORS
            ]
            kind = "continuous" if results.kind(task, attack).continuous else "discrete"
            domain = f"{'Text' if results.is_text(task) else 'Images'}, {kind}"
            yield [domain, results.title(task), cell, *found, values([found])[0].n]


TABLE7 = Layout(
    "Table 7: Detection of discrete and continuous attacks",
    "Best F1 of each detector. The paper expects residue to lead in the discrete rows, and "
    "mahalanobis in the continuous ones. A stronger attack is easier to detect, so compare rows of "
    "like fooling rate, or see the figure of detection against strength. The fooling rate is over "
    f"n inputs, and F1 over the successful pairs, for PGD too. {BEST_F1}",
    [
        *("Kind", "Attack", "Budget", "Fooling rate", "Paper fooling rate", "n", "Pairs"),
        *(f"{start}{name}" for name in paper.PORTABLE_DETECTORS for start in ("", "Paper ")),
    ],
    _table7_rows,
    PapersShape(
        f"The best F1 of each detector. Flagging everything gives 0.667. {COUNTED} {OURS_FIRST}",
        [
            "Domain",
            "Dataset",
            "Attack",
            *map(paper.TITLES.__getitem__, paper.PORTABLE_DETECTORS),
            "n",
        ],
        _table7_shape,
    ),
    shows=_table7_files,
    tasks=_table7_tasks,
)
