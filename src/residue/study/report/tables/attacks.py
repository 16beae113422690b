"""Tables 3 and 5, and the table of validity: what the attacks achieve, and how they stray."""

from residue.study.analysis.validity import METRICS
from residue.study.config.keys import AVOIDING, PAPERS_DETECTOR, is_avoiding, plain_name
from residue.study.config.selection import on_texts
from residue.study.needs import estimates
from residue.study.needs.estimates import impacts
from residue.study.needs.job import Job
from residue.study.report import paper
from residue.study.report.beside import beside
from residue.study.report.layout import (
    INTERVALS,
    OURS_FIRST,
    Layout,
    PapersShape,
    Rows,
    attack_and_budget,
)
from residue.study.report.results import Results

IMPACT = "Impact is the fooling rate, or for a regression the mean rise in a grade from 0 to 6."


def _table3_rows(results: Results, task: str) -> Rows:
    metric = results.impact_metric(task)
    for attack, cell in results.headline_cells(task).items():
        if not is_avoiding(attack):
            ours, theirs = results.get(task, metric, cell), paper.figure(task, metric, cell)
            yield [*attack_and_budget(cell), metric.replace("_", " "), ours, theirs, ours.n]


def _table3_shape(results: Results, task: str) -> Rows:
    if results.is_text(task):
        cell = results.main_cell(task)
        impact = beside(results, task, results.impact_metric(task), cell)
        yield [results.title(task), *attack_and_budget(cell), impact]


TABLE3 = Layout(
    "Table 3: Impact of the attacks",
    "Look at which attacks do most harm, and whether ours are as strong as the paper's. "
    "The fooling rate is the share of the n inputs that the victim got right which the attack "
    "turned wrong. The score gain is the mean rise in a grade from 0 to 6. A budget is a "
    f"number of edits, or for PGD the largest change to any value. {INTERVALS}",
    ["Attack", "Budget", "Metric", "Ours", "Paper", "n"],
    _table3_rows,
    PapersShape(f"{IMPACT} {OURS_FIRST}", ["Dataset", "Attack", "N", "Impact"], _table3_shape),
    shows=lambda run: impacts(run, run.task.plain_attacks),
)


def _table5_files(run: Job) -> list[str]:
    avoiding = list(filter(is_avoiding, run.task.attacks))
    return impacts(run, [*avoiding, *map(plain_name, avoiding)])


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


def _table5_shape(results: Results, task: str) -> Rows:
    main, cells = results.settings(task)["main_attack"], results.headline_cells(task)
    if main + AVOIDING in cells:
        metric, both = results.impact_metric(task), (cells[main], cells[main + AVOIDING])
        yield [results.title(task), *(beside(results, task, metric, cell) for cell in both)]


TABLE5 = Layout(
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
    PapersShape(
        f"The main attack's impact without and with the residue detector to avoid. {IMPACT} "
        + OURS_FIRST,
        ["Dataset", "Without", "With"],
        _table5_shape,
    ),
    shows=_table5_files,
)


def _validity_files(run: Job) -> list[str]:
    """The tasks that ask for it, or all if none does."""
    asking = [name for name, task in run.config.task_settings.items() if task.measure_validity]
    if asking and run.name not in asking:
        return []
    return impacts(run, on_texts(run.task)) + estimates.validity(run)


def _validity_rows(results: Results, task: str) -> Rows:
    for cell in results.headline_cells(task).values():
        found = [results.get(task, metric, cell) for metric in METRICS]
        if found[0].n is not None:
            impact = results.get(task, results.impact_metric(task), cell)
            changed = results.get(task, "share_words_changed", cell)
            yield [*attack_and_budget(cell), impact, changed, *found, found[0].n]


VALIDITY = Layout(
    "Validity: Whether the attacks keep the meaning",
    "Successful attacks against their originals. Impact is the fooling rate, or a regression's "
    "score gain. Similarity is the cosine of a sentence encoder. Perplexity is how many times "
    "higher a language model's is, as a geometric mean. The last three shares are of the replaced "
    "words: those that keep their part of speech, those that keep their inflection too, and those "
    f"that were stop words. None of these proves that the meaning is kept. {INTERVALS}",
    [
        *("Attack", "Budget", "Impact", "Words changed", "Similarity", "Perplexity"),
        *("Same part of speech", "Same inflection", "Stop words", "Pairs"),
    ],
    _validity_rows,
    shows=_validity_files,
)
