"""Tables 4 and A.2, and the table of transfer: how well attacks on text are detected."""

from residue.core.errors import NOT_APPLICABLE
from residue.study.config.keys import MIXED, PAPERS_DETECTOR, is_avoiding
from residue.study.config.selection import on_texts
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.beside import beside
from residue.study.report.layout import (
    BEST_F1,
    BUT_MIXES,
    OURS_FIRST,
    Layout,
    PapersShape,
    Rows,
    attack_and_budget,
)
from residue.study.report.results import Results
from residue.study.report.table import Beside, Entry

DETECTION = ["Best F1", "Paper", "AUROC", "Pairs"]
PAPERS_COLUMNS = [*(paper.TITLES[name] for name in paper.DETECTORS), "Pairs"]
PAPERS_CAPTION = (
    "The best F1 of each detector, on successful attacks and their originals. Flagging everything "
    f"gives 0.667. {OURS_FIRST}"
)
OTHER_ATTACKS = ("concatenation", "textfooler", "bae")  # Those of the paper's Table A.2.


def _detection_cells(
    results: Results, task: str, cell: str, detector: str, fitted_on: str = ""
) -> list[Entry]:
    f1, auroc = (
        results.get(task, metric, cell, detector, "paper", fitted_on)
        for metric in ("best_f1", "auroc")
    )
    return [f1, paper.figure(task, "best_f1", cell, detector, fitted_on), auroc, f1.n]


def _papers_detectors(results: Results, task: str, cell: str) -> list[Entry]:
    found = [beside(results, task, "best_f1", cell, name) for name in paper.DETECTORS]
    if results.is_regression(task):
        found[paper.DETECTORS.index("mahalanobis")] = Beside(NOT_APPLICABLE, None)
    return [*found, results.get(task, "best_f1", cell, PAPERS_DETECTOR, "paper").n]


def _table4_shape(results: Results, task: str) -> Rows:
    yield [results.title(task), *_papers_detectors(results, task, results.main_cell(task))]


def _table4_files(run: Job) -> list[str]:
    detectors = [name for name in run.config.detectors if not name.endswith(MIXED)]
    return detections(run, [run.task.main_attack], detectors)


def _table4_rows(results: Results, task: str) -> Rows:
    cell = results.main_cell(task)
    for detector in results.detectors(task, cell):
        if detector.endswith(MIXED):
            continue
        every = results.get(task, "best_f1", cell, detector, "all_attacks")
        caught, alarms = (
            results.get(task, metric, cell, detector, "deployed")
            for metric in ("tpr_at_5", "fpr_at_5")
        )
        yield [
            detector,
            *_detection_cells(results, task, cell, detector),
            *(every, every.n, caught, alarms, alarms.n),
        ]
    f1, auroc = (
        results.get(task, metric, cell, PAPERS_DETECTOR, "in_sample")
        for metric in ("best_f1", "auroc")
    )
    yield [f"{PAPERS_DETECTOR}, in sample", f1, None, auroc, f1.n, *[None] * 5]


TABLE4 = Layout(
    "Table 4: Detection",
    "Look at whether residue leads the paper's other detectors, and the controls too. "
    "Successful attacks against their originals, for each text task's first attack in Table 3. "
    "All attacks counts the failed ones too. Caught and False alarms are at a threshold set "
    "for 5% false alarms on other clean inputs. In sample means fitted on the scored pairs "
    f"themselves, which flatters. {BEST_F1}",
    [
        *("Detector", *DETECTION, "Best F1, all attacks", "All pairs"),
        *("Caught", "False alarms", "Clean inputs"),
    ],
    _table4_rows,
    PapersShape(PAPERS_CAPTION, ["Dataset", *PAPERS_COLUMNS], _table4_shape),
    shows=_table4_files,
    tasks=lambda study: study.text_tasks,
)


def _table_a2_files(run: Job) -> list[str]:
    names = on_texts(run.task)
    return impacts(run, names) + detections(run, names) if len(names) > 1 else []


def _table_a2_rows(results: Results, task: str) -> Rows:
    """Those on tensors are in Table 7. A task with one attack would only repeat Table 4."""
    cells = [
        cell
        for attack, cell in results.headline_cells(task).items()
        if not is_avoiding(attack) and results.kind(task, attack).source != "perturbation"
    ]
    for cell in cells if len(cells) > 1 else []:
        for detector in results.detectors(task, cell):
            yield [
                *attack_and_budget(cell),
                detector,
                *_detection_cells(results, task, cell, detector),
            ]


def _table_a2_shape(results: Results, task: str) -> Rows:
    cells = results.headline_cells(task)
    others = [cells[name] for name in OTHER_ATTACKS if name in cells]
    for cell in dict.fromkeys([results.main_cell(task), *others] if others else []):
        yield [results.title(task), cell, *_papers_detectors(results, task, cell)]


TABLE_A2 = Layout(
    "Table A.2: Detection of each attack",
    "Look at whether the detectors keep their order from one attack to the next. Each is "
    f"fitted on the kind of attack that it is scored on, {BUT_MIXES} {BEST_F1}",
    ["Attack", "N", "Detector", *DETECTION],
    _table_a2_rows,
    PapersShape(PAPERS_CAPTION, ["Dataset", "Attack", *PAPERS_COLUMNS], _table_a2_shape),
    shows=_table_a2_files,
)


def _transfer_files(run: Job) -> list[str]:
    moved = estimates.transfer(run)
    return moved and detections(run, run.task.attacks, [PAPERS_DETECTOR]) + moved


def _transfer_rows(results: Results, task: str) -> Rows:
    found = results.select(task=task, metric="best_f1")
    for fitted_on, cell in zip(found.fitted_on, found.cell, strict=True):
        if fitted_on:
            own = results.get(task, "auroc", cell, PAPERS_DETECTOR, "paper")
            yield [
                fitted_on,
                cell,
                *_detection_cells(results, task, cell, PAPERS_DETECTOR, fitted_on),
                *(own, own.n),
            ]


TRANSFER = Layout(
    "Transfer: The residue detector on other attacks and budgets",
    "The detector transfers where its AUROC is close to Own AUROC, that of a detector fitted "
    f"on the scored attack and budget. {BEST_F1}",
    ["Fitted on", "Scored on", *DETECTION, "Own AUROC", "Own pairs"],
    _transfer_rows,
    shows=_transfer_files,
)
