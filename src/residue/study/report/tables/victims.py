"""Tables 1, 2 and A.1: the datasets, and the victims that are trained on them."""

from residue.study.needs import estimates
from residue.study.report import paper
from residue.study.report.beside import beside
from residue.study.report.layout import INTERVALS, OURS_FIRST, Layout, PapersShape, Rows
from residue.study.report.results import Results
from residue.study.report.table import Beside, Entry


def _table1_rows(results: Results, task: str) -> Rows:
    row: list[Entry] = []
    for metric in ("train_size", "test_size", "classes"):
        row += [int(results.get(task, metric).value or 0), paper.figure(task, metric)]
    yield [*row, int(results.get(task, "dev_size").value or 0)]


def _table1_shape(results: Results, task: str) -> Rows:
    counts = (
        Beside(int(results.get(task, metric).value or 0), paper.figure(task, metric))
        for metric in ("train_size", "test_size", "classes")
    )
    yield [results.title(task), *counts]


TABLE1 = Layout(
    "Table 1: Datasets",
    "Set our sizes against the paper's to see where this study takes a sample. The victim is "
    "trained on Train, and never sees Dev or Test. One class means a regression.",
    ["Train", "Paper train", "Test", "Paper test", "Classes", "Paper classes", "Dev"],
    _table1_rows,
    PapersShape(
        "Each cell has our count, and below it the paper's. One class means a regression.",
        ["Dataset", "Train", "Test", "Classes"],
        _table1_shape,
    ),
    shows=estimates.inputs,
)


def _table2_rows(results: Results, task: str) -> Rows:
    theirs = paper.reported(task)
    model = theirs.model if theirs else "VGG-16" if task in paper.TOP5_ACCURACY else None
    labels = {"accuracy": "accuracy", "top5_accuracy": "top-5 accuracy", "pcc": "PCC"}
    for metric, label in labels.items():
        if (ours := results.get(task, metric)).n is not None:
            yield [results.model_name(task), label, ours, ours.n, paper.figure(task, metric), model]


def _table2_shape(results: Results, task: str) -> Rows:
    if results.is_text(task):
        metric, theirs = "pcc" if results.is_regression(task) else "accuracy", paper.reported(task)
        model = Beside(results.model_name(task), theirs.model if theirs else None)
        yield [results.title(task), model, beside(results, task, metric)]


TABLE2 = Layout(
    "Table 2: Victims",
    "How well each victim does on clean inputs. The nearer it is to the paper's, the more "
    f"fairly the later tables can be compared. {INTERVALS}",
    ["Model", "Metric", "Ours", "n", "Paper", "Paper model"],
    _table2_rows,
    PapersShape(
        f"Performance is the accuracy, or for a regression Pearson's correlation. {OURS_FIRST}",
        ["Dataset", "Transformer", "Performance"],
        _table2_shape,
    ),
    shows=estimates.performance,
)


def _table_a1_rows(results: Results, task: str) -> Rows:
    if results.is_fine_tuned(task):
        return
    ours, theirs = results.settings(task)["training"], paper.reported(task)
    rate, size, epochs = theirs.training if theirs else (None, None, None)
    yield [
        results.model_name(task),
        *(f"{ours['learning_rate']:g}", f"{rate:g}" if rate else None),
        *(ours["batch_size"], size, ours["epochs"], epochs, ours["schedule"]),
    ]


def _table_a1_shape(results: Results, task: str) -> Rows:
    if results.is_text(task):
        ours, theirs = results.settings(task)["training"], paper.reported(task)
        rate, size, epochs = theirs.training if theirs else (None, None, None)
        yield [
            results.title(task),
            Beside(results.model_name(task), theirs.model if theirs else None),
            Beside(f"{ours['learning_rate']:g}", f"{rate:g}" if rate else None),
            *(Beside(ours["batch_size"], size), Beside(ours["epochs"], epochs)),
        ]


TABLE_A1 = Layout(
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
    PapersShape(
        "Each cell has our setting, and below it the paper's.",
        ["Dataset", "Model", "Learning rate", "Batch size", "Epochs"],
        _table_a1_shape,
    ),
    shows=estimates.inputs,
)
