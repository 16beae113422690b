"""One figure for the whole reproduction: each of the paper's numbers against ours."""

from typing import Any, NamedTuple

from residue.study.config.keys import is_avoiding
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.beside import ONLY_SUCCESSES, beside
from residue.study.report.drawing import CLEAN, CONTINUOUS, DISCRETE, Figure, group
from residue.study.report.results import Results, Value

VICTIMS = group("Table 2: accuracy or correlation")
IMPACT = group("Tables 3 and 5: fooling rate or score gain")
MAIN = group("Table 4: best F1")
DOMAINS = group("Table 7: best F1")
OTHERS = group("Table A.2 and transfer: best F1")
SIZES = {
    "n_sigma": group("Table A.3: N sigma"),
    "l2_error": group("Table A.3: l2 error, by position"),
    "linf_error": group("Table A.3: l-infinity error, by position"),
}
PANELS = {
    **dict.fromkeys(("accuracy", "top5_accuracy", "pcc"), VICTIMS),
    **dict.fromkeys(("fooling_rate", "score_gain"), IMPACT),
    "best_f1": MAIN,
    **SIZES,
}
# On the scale of word swaps, a large gap in PGD's errors would not show.
OF_PGD = {
    "l2_error": group("Table A.3: l2 error of PGD"),
    "linf_error": group("Table A.3: l-infinity error of PGD"),
}
ORDER = [VICTIMS, IMPACT, MAIN, DOMAINS, OTHERS, *SIZES.values(), *OF_PGD.values()]
ROW_INCHES, FRAME_INCHES = 0.17, 0.65


class Row(NamedTuple):
    panel: str
    label: str
    ours: Value
    theirs: float
    colour: str


def _files(run: Job) -> list[str]:
    """All that the paper has a number for."""
    if not (paper.reported(run.name) or run.name in paper.TOP5_ACCURACY):
        return []
    files = estimates.performance(run) + impacts(run, run.task.attacks) + estimates.sizes(run)
    return files + detections(run, run.task.attacks, paper.DETECTORS) + estimates.transfer(run)


def beside_the_paper(results: Results) -> list[Row]:
    """Each of the paper's numbers that the study has measured."""
    rows = []
    for task in paper.in_order(results.tasks):
        for metric, cell, detector, fitted_on, theirs in paper.numbers(task):
            if metric not in PANELS or (fitted_on and fitted_on == cell):  # That is Table 4's.
                continue
            ours = beside(results, task, metric, cell, detector, fitted_on).ours
            if isinstance(ours, Value) and ours.value is not None:
                colour = _colour(results, task, cell)
                panel = (PANELS | OF_PGD if colour == CONTINUOUS[0] else PANELS)[metric]
                if panel == MAIN and (task, cell) in paper.PORTABILITY:
                    panel = DOMAINS
                elif panel == MAIN and cell != results.main_cell(task):
                    panel = OTHERS
                names = [results.title(task).partition(" (")[0], _attack(cell) * (panel != MAIN)]
                names += [detector, f"fitted on {fitted_on}" * bool(fitted_on)]
                label = ", ".join(filter(None, names)) + " (top 5)" * (metric == "top5_accuracy")
                label += " (successes)" * (ONLY_SUCCESSES in ours.note)
                rows.append(Row(panel, label, ours, theirs, colour))
    return rows


def _attack(cell: str) -> str:
    return "avoiding the probe" if is_avoiding(cell.partition("-")[0]) else cell


def _colour(results: Results, task: str, cell: str) -> str:
    if not cell:
        return CLEAN
    return (CONTINUOUS if results.kind(task, cell.partition("-")[0]).continuous else DISCRETE)[0]


def _rows(results: Results, panel: str) -> list[Row]:
    return [row for row in beside_the_paper(results) if row.panel == panel]


def _panel(axes: Any, results: Results, panel: str) -> None:
    rows = _rows(results, panel)
    for place, row in enumerate(rows):
        axes.hlines(place, row.ours.low, row.ours.high, color=row.colour, linewidth=1.5)
        axes.plot(row.ours.value, place, "o", color=row.colour, markersize=4)
        axes.plot(row.theirs, place, "kx", markersize=5)
    axes.set_yticks(range(len(rows)), [row.label for row in rows], fontsize=8)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(axis="y", linewidth=0.4)
    axes.set_title(axes.get_title(), loc="right")
    axes.set_title("")
    if panel in (MAIN, DOMAINS, OTHERS):
        axes.set_xlim(0.65, 1.01)
    elif panel != VICTIMS:
        axes.set_xlim(left=-0.02 * axes.get_xlim()[1])


def _panels(results: Results) -> list[str]:
    found = {row.panel for row in beside_the_paper(results)}
    return [panel for panel in ORDER if panel in found]


REPRODUCTION = Figure(
    "Reproduction: The paper's numbers against ours",
    "Each row is one number of the paper's tables. The cross is the paper's value, and the dot is "
    "ours. Blue is a discrete attack, and orange a continuous one.",
    _panel,
    shows=_files,
    groups=_panels,
    height=lambda results, panel: FRAME_INCHES + ROW_INCHES * len(_rows(results, panel)),
    key="×  the paper's value        ●  ours, with its 95% interval",  # noqa: RUF001
)
