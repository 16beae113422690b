"""The ladder: from our reading of the authors' code to our protocol, one change a row."""

from functools import partial

from residue.study.config.keys import AVOIDING, PAPERS_DETECTOR, PIECES, UNTUNED_FGWS
from residue.study.evaluation.estimates import cell_name
from residue.study.needs import estimates
from residue.study.needs.estimates import detections, impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.layout import BEST_F1, Layout, Rows
from residue.study.report.results import Results
from residue.study.report.table import Entry

PGD, EPSILON = "embedding_pgd", 0.1
FOOLING, AVOIDED, ALARMS, ON_PGD = "Fooling rate", "Avoiding", "False alarms", "Residue on PGD"
COLUMNS = [FOOLING, *paper.TITLES.values(), AVOIDED, ALARMS, ON_PGD]


def _files(run: Job) -> list[str]:
    if not (reduced := estimates.reduced(run)):
        return []
    both = [PIECES, run.task.main_attack]
    files = impacts(run, [*both, run.task.main_attack + AVOIDING]) + reduced
    files += detections(run, both, [*paper.DETECTORS, UNTUNED_FGWS])
    return files + detections(run, [PGD], [PAPERS_DETECTOR])


def _rows(results: Results, task: str) -> Rows:
    """All on the first victim that has met the attack on pieces."""
    ran = results.summary.metrics.query("task == @task and attack == @PIECES").seed.dropna()
    if ran.empty:
        return
    get, own = partial(Results(results.summary, int(ran.min())).get, task), results.settings(task)
    words, pieces, avoiding = (
        cell_name(attack, own["main_budget"])
        for attack in (own["main_attack"], PIECES, own["main_attack"] + AVOIDING)
    )
    pgd = cell_name(PGD, EPSILON)

    def fitted(cell: str, protocol: str) -> dict[str, Entry]:
        return {
            paper.TITLES[PAPERS_DETECTOR]: get("best_f1", cell, PAPERS_DETECTOR, protocol),
            AVOIDED: get("fooling_rate_reduced", cell, "", protocol),
            ALARMS: get("reduced_flagged", cell, "", protocol),
        }

    def as_theirs(cell: str) -> dict[str, Entry]:
        names = {title: name for name, title in paper.TITLES.items()} | {"FGWS": UNTUNED_FGWS}
        f1s = {title: get("best_f1", cell, name, "paper") for title, name in names.items()}
        return {FOOLING: get("fooling_rate", cell), **f1s, **fitted(cell, "in_sample")}

    reported = partial(paper.figure, task)
    steps: dict[str, dict[str, Entry]] = {
        "The paper reports": {
            FOOLING: reported("fooling_rate", words),
            **{title: reported("best_f1", words, name) for name, title in paper.TITLES.items()},
            AVOIDED: reported("fooling_rate", avoiding),
            ON_PGD: reported("best_f1", pgd, PAPERS_DETECTOR),
        },
        "Our reading of the authors' code": {
            **as_theirs(pieces),
            ON_PGD: get("best_f1", pgd, PAPERS_DETECTOR, "all_attacks"),
        },
        "Take our attack, which swaps whole words": as_theirs(words),
        "Fit the probes on training texts": fitted(words, "paper"),
        "Tune FGWS": {"FGWS": get("best_f1", words, "fgws", "paper")},
        "Avoid the full probe at its best F1, with all synonyms": {
            AVOIDED: get("fooling_rate", avoiding),
            ALARMS: get("originals_flagged", avoiding, PAPERS_DETECTOR),
        },
        "Count only PGD's successes": {ON_PGD: get("best_f1", pgd, PAPERS_DETECTOR, "paper")},
    }
    for step, cells in steps.items():
        yield [step, *map(cells.get, COLUMNS)]


LADDER = Layout(
    "Ladder: Which number rests on which choice",
    "Each row after the second changes one choice, and shows only the numbers that this moves. "
    "Each detector has its best F1. Avoiding is the fooling rate of an attacker who discards what "
    "a probe flags, with 5 synonyms a word until its own step. False alarms is the share of clean "
    f"texts that this probe flags. PGD is at an epsilon of {EPSILON}. Within a column, every row "
    "rests on the same texts. The table shows what each choice does to our victim, and not what "
    f"the authors ran. {BEST_F1}",
    ["Step", *COLUMNS],
    _rows,
    shows=_files,
    tasks=lambda study: study.text_tasks,
)
