"""The table of how far each attack's successes stray from their originals."""

from residue.study.analysis.validity import METRICS
from residue.study.report.layout import INTERVALS, Layout, Rows, attack_and_budget
from residue.study.report.results import Results


def _rows(results: Results, task: str) -> Rows:
    for cell in results.headline_cells(task).values():
        found = [results.get(task, metric, cell) for metric in METRICS]
        if found[0].n is not None:
            impact = results.get(task, results.impact_metric(task), cell)
            yield [*attack_and_budget(cell), impact, *found, found[0].n]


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
    _rows,
)
