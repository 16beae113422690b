"""The tables of the paper's second hypothesis: discrete against continuous attacks."""

from residue.study.config import PAPERS_DETECTOR
from residue.study.report import paper
from residue.study.report.layout import BEST_F1, INTERVALS, Layout, Rows, attack_and_budget
from residue.study.report.results import Results, Value

SIZES = {
    "n_sigma": "N sigma",
    "l2_error": "l2 error",
    "l2_error_aligned": "l2 error, by word",
    "linf_error": "l-infinity error",
    "linf_error_aligned": "l-infinity error, by word",
}
SIZE_COLUMNS = ["Attack", "Budget", "Measure", "Ours", "Paper", "SD", "Paper SD", "Pairs"]
SIZE_CAPTION = (
    "If discrete attacks leave more residue, their N sigma and their errors exceed PGD's. All are "
    "over the successful attacks. N sigma is the mean gap between the residue plot's lines, in "
    "standard deviations. Few pairs tell it poorly. "
    "The errors are means at the embedding layer. They are taken position by "
    "position, as the authors do, which inflates them when a word's pieces shift the rest, and "
    "again by word. The step of embedding_pgd is chosen for an l-infinity error of about 0.8 times "
    f"the budget, so that figure is no test. {INTERVALS}"
)


def _table_a3_rows(results: Results, task: str) -> Rows:
    for cell in results.compared_cells(task):
        continuous = results.kind(task, cell.partition("-")[0]).continuous
        for metric, label in SIZES.items():
            ours, spread = (results.get(task, name, cell) for name in (metric, f"{metric}_sd"))
            if ours.n is not None and not (continuous and metric.endswith("_aligned")):
                theirs = [paper.figure(task, name, cell) for name in (metric, f"{metric}_sd")]
                yield [*attack_and_budget(cell), label, ours, theirs[0], spread, theirs[1], ours.n]


def _table6_rows(results: Results, task: str) -> Rows:
    if task in results.featured:
        yield from _table_a3_rows(results, task)


def _table7_rows(results: Results, task: str) -> Rows:
    cells = results.compared_cells(task)
    kinds = [results.kind(task, cell.partition("-")[0]) for cell in cells]
    has_text_rows = task in results.featured and len(cells) > 1 and not results.is_regression(task)
    if not (results.is_images(task) or has_text_rows):
        return
    for cell, kind in zip(cells, kinds, strict=True):
        row = ["continuous" if kind.continuous else "discrete", *attack_and_budget(cell)]
        fooled = results.get(task, "fooling_rate", cell)
        row += [fooled, paper.figure(task, "fooling_rate", cell), fooled.n]
        row.append(results.get(task, "best_f1", cell, PAPERS_DETECTOR, "paper").n)
        for detector in paper.PORTABLE_DETECTORS:
            ours = results.get(task, "best_f1", cell, detector, "paper")
            row.append(ours if ours != Value() else Value(note="not run in this study"))
            row.append(paper.figure(task, "best_f1", cell, detector))
        yield row


TABLE6 = Layout("Table 6: The size of each attack", SIZE_CAPTION, SIZE_COLUMNS, _table6_rows)
TABLE_A3 = Layout(
    "Table A.3: Attack sizes on every text task", SIZE_CAPTION, SIZE_COLUMNS, _table_a3_rows
)
TABLE7 = Layout(
    "Table 7: Detection of discrete and continuous attacks",
    "Best F1 of each detector. The paper expects residue to lead in the discrete rows, and "
    "mahalanobis in the continuous ones. A stronger attack is easier to detect, so compare rows of "
    "like fooling rate, or see the figure of detection against strength. The fooling rate is over "
    f"n inputs, and F1 over the pairs. {BEST_F1}",
    [
        *("Kind", "Attack", "Budget", "Fooling rate", "Paper fooling rate", "n", "Pairs"),
        *(f"{start}{name}" for name in paper.PORTABLE_DETECTORS for start in ("", "Paper ")),
    ],
    _table7_rows,
)
