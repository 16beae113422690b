"""The paper's tables, with our estimates and the paper's numbers side by side."""

from residue.study.config import MIXED, PAPERS_DETECTOR, is_avoiding, plain_name
from residue.study.report import paper
from residue.study.report.claim_tables import COMPARISONS
from residue.study.report.domain_tables import TABLE6, TABLE7, TABLE_A3
from residue.study.report.layout import (
    BEST_F1,
    BUT_MIXES,
    INTERVALS,
    Layout,
    Rows,
    StudyLayout,
    attack_and_budget,
)
from residue.study.report.leaderboard import LEADERBOARD
from residue.study.report.results import Results
from residue.study.report.table import Entry
from residue.study.report.validity import VALIDITY

DETECTION = ["Best F1", "Paper", "AUROC", "Pairs"]


def _table1_rows(results: Results, task: str) -> Rows:
    row: list[Entry] = []
    for metric in ("train_size", "test_size", "classes"):
        row += [int(results.get(task, metric).value or 0), paper.figure(task, metric)]
    yield [*row, int(results.get(task, "dev_size").value or 0)]


def _table2_rows(results: Results, task: str) -> Rows:
    theirs = paper.reported(task)
    their_model = theirs.model if theirs else "VGG-16" if task in paper.TOP5_ACCURACY else None
    labels = {"accuracy": "accuracy", "top5_accuracy": "top-5 accuracy", "pcc": "PCC"}
    for metric, label in labels.items():
        if (ours := results.get(task, metric)).n is not None:
            yield [
                results.model_name(task),
                label,
                ours,
                ours.n,
                paper.figure(task, metric),
                their_model,
            ]


def _table_a1_rows(results: Results, task: str) -> Rows:
    if results.is_fine_tuned(task):
        return
    ours = results.settings(task)["training"]
    rate, size, epochs = paper.training(task) or (None, None, None)
    yield [
        results.model_name(task),
        *(f"{ours['learning_rate']:g}", f"{rate:g}" if rate else None),
        *(ours["batch_size"], size, ours["epochs"], epochs, ours["schedule"]),
    ]


def _table3_rows(results: Results, task: str) -> Rows:
    metric = results.impact_metric(task)
    for attack, cell in results.headline_cells(task).items():
        if not is_avoiding(attack):
            ours, theirs = results.get(task, metric, cell), paper.figure(task, metric, cell)
            yield [*attack_and_budget(cell), metric.replace("_", " "), ours, theirs, ours.n]


def _table4_rows(results: Results, task: str) -> Rows:
    """Those on images are in Table 7."""
    if results.is_images(task):
        return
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


def _table5_rows(results: Results, task: str) -> Rows:
    metric, cells = results.impact_metric(task), results.headline_cells(task)
    for attack in filter(is_avoiding, cells):
        plain, avoiding = cells[plain_name(attack)], cells[attack]
        row = [*attack_and_budget(plain), metric.replace("_", " ")]
        for cell in (plain, avoiding):
            ours = results.get(task, metric, cell)
            row += [ours, paper.figure(task, metric, cell), ours.n]
        flagged = results.get(task, "originals_flagged", avoiding, PAPERS_DETECTOR)
        yield [*row, flagged, flagged.n]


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


def _detection_cells(
    results: Results, task: str, cell: str, detector: str, fitted_on: str = ""
) -> list[Entry]:
    f1, auroc = (
        results.get(task, metric, cell, detector, "paper", fitted_on)
        for metric in ("best_f1", "auroc")
    )
    return [f1, paper.figure(task, "best_f1", cell, detector, fitted_on), auroc, f1.n]


TABLES: dict[str, Layout | StudyLayout] = {
    "claims": COMPARISONS,
    "leaderboard": LEADERBOARD,
    "table1": Layout(
        "Table 1: Datasets",
        "Set our sizes against the paper's to see where this study takes a sample. The victim is "
        "trained on Train, and never sees Dev or Test. One class means a regression.",
        ["Train", "Paper train", "Test", "Paper test", "Classes", "Paper classes", "Dev"],
        _table1_rows,
    ),
    "table2": Layout(
        "Table 2: Victims",
        "How well each victim does on clean inputs. The nearer it is to the paper's, the more "
        f"fairly the later tables can be compared. {INTERVALS}",
        ["Model", "Metric", "Ours", "n", "Paper", "Paper model"],
        _table2_rows,
    ),
    "table3": Layout(
        "Table 3: Impact of the attacks",
        "Look at which attacks do most harm, and whether ours are as strong as the paper's. "
        "The fooling rate is the share of the n inputs that the victim got right which the attack "
        "turned wrong. The score gain is the mean rise in a grade from 0 to 6. A budget is a "
        f"number of edits, or for PGD the largest change to any value. {INTERVALS}",
        ["Attack", "Budget", "Metric", "Ours", "Paper", "n"],
        _table3_rows,
    ),
    "table4": Layout(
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
    ),
    "table5": Layout(
        "Table 5: Attacks that avoid the detector",
        "The impact when the attacker rejects each candidate that the residue detector flags. "
        "The further Avoiding falls below Plain, the more the detector costs the attacker. "
        "Flagging more always looks like a better defence, so read it with the share of clean "
        f"originals flagged. {INTERVALS}",
        [
            *("Attack", "N", "Metric", "Plain", "Paper plain", "n plain"),
            *("Avoiding", "Paper avoiding", "n", "Originals flagged", "Originals"),
        ],
        _table5_rows,
    ),
    "table6": TABLE6,
    "table7": TABLE7,
    "tableA1": Layout(
        "Table A.1: Training",
        "Look for the settings that differ from the paper's. Each victim is trained with AdamW.",
        [
            "Model",
            "Rate",
            "Paper rate",
            "Batch",
            "Paper batch",
            "Epochs",
            "Paper epochs",
            "Schedule",
        ],
        _table_a1_rows,
    ),
    "tableA2": Layout(
        "Table A.2: Detection of each attack",
        "Look at whether the detectors keep their order from one attack to the next. Each is "
        f"fitted on the kind of attack that it is scored on, {BUT_MIXES} {BEST_F1}",
        ["Attack", "N", "Detector", *DETECTION],
        _table_a2_rows,
    ),
    "tableA3": TABLE_A3,
    "transfer": Layout(
        "Transfer: The residue detector on other attacks and budgets",
        "The detector transfers where its AUROC is close to Own AUROC, that of a detector fitted "
        f"on the scored attack and budget. {BEST_F1}",
        ["Fitted on", "Scored on", *DETECTION, "Own AUROC", "Own pairs"],
        _transfer_rows,
    ),
    "validity": VALIDITY,
}
