"""Every detector on each text task's main attack: what it catches, costs and withstands."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from residue.study.config.keys import ADAPTIVE, PAPERS_DETECTOR
from residue.study.evaluation.estimates import cell_name
from residue.study.needs import estimates
from residue.study.needs.estimates import detections
from residue.study.needs.job import Job
from residue.study.report.layout import BUT_MIXES, INTERVALS, Layout, Rows
from residue.study.report.parts import COSTS
from residue.study.report.results import Results
from residue.study.report.table import Table

LEAD = "auroc_minus_"


def _files(run: Job) -> list[str]:
    main = run.task.main_attack
    defended = estimates.evasions(run, [main + ADAPTIVE]) + estimates.harmless(run)
    return detections(run, [main]) + defended + estimates.costs(run)


def _ranked(results: Results, task: str, newcomers: Sequence[str] = ()) -> Rows:
    settings, cell = results.settings(task), results.main_cell(task)
    adaptive_cell = cell_name(settings["main_attack"] + ADAPTIVE, settings["main_budget"])
    ranked = results.like_for_like(task, cell)
    aurocs = {
        detector: ranked.get(task, "auroc", cell, detector, "paper")
        for detector in results.detectors(task, cell)
    }
    order = sorted(
        aurocs, key=lambda name: (aurocs[name].value is None, -(aurocs[name].value or 0))
    )
    timed = results.summary.timings.query("task == @task and stage == 'time_detector'")
    for detector in order:
        strict, usual = (
            ranked.get(task, metric, cell, detector, "deployed")
            for metric in ("tpr_at_1", "tpr_at_5")
        )
        harmless = results.get(task, "harmless_flagged", cell, detector, "deployed")
        plain, adaptive = (
            results.get(task, metric, adaptive_cell, detector)
            for metric in ("fooling_rate_plain", "fooling_rate")
        )
        costs = timed.loc[timed.detector == detector, COSTS].median()  # Of the seeds.
        yield [
            *(detector, aurocs[detector], aurocs[detector].n),
            *(ranked.get(task, LEAD + one, cell, detector, "paper") for one in newcomers),
            *(strict, usual, usual.n),
            *(None if math.isnan(cost) else round(cost, 2) for cost in costs),
            *(harmless, harmless.n),
            *(plain, adaptive, adaptive.n),
        ]


class _Leaderboard(Layout):
    """With a further column for each detector that is new beside stored ones."""

    def fill(self, results: Results) -> Table:
        metrics = set(results.metrics.metric) - {LEAD + PAPERS_DETECTOR}
        new = [name for name in results.config["detectors"] if LEAD + name in metrics]
        columns = [*self.columns[:3], *(f"AUROC minus {name}" for name in new), *self.columns[3:]]
        caption = self.caption + " Each difference is taken within the same resamples." * bool(new)
        widened = replace(
            self, caption=caption, columns=columns, rows=partial(_ranked, newcomers=new)
        )
        return Layout.fill(widened, results)


LEADERBOARD = _Leaderboard(
    "Leaderboard: Every detector on the main attack",
    "Best AUROC first. Look for a detector that also catches much at few false alarms, costs "
    "little, leaves harmless swaps alone and keeps the adaptive attacker's success low. Caught is "
    "the share of the pairs' attacks flagged at that share of false alarms on the clean texts. "
    "Relative cost is the time to predict and score, over that to predict alone. Harmless swaps "
    "are random synonyms that leave the prediction as it was. Success is the share of the n texts "
    "that the victim got right which then fool it and are not flagged: the adaptive attacker knows "
    "that row's detector, and the plain one does not. Those three are at 5% false alarms. Each "
    f"detector is fitted on the scored attack, {BUT_MIXES} The last columns are filled where a "
    f"task sets time_detectors, and runs random_synonyms and an adaptive attack. {INTERVALS}",
    [
        *("Detector", "AUROC", "Pairs", "Caught at 1%", "Caught at 5%", "Clean texts"),
        *("ms a text", "Relative cost", "Harmless flagged", "Harmless texts"),
        *("Plain success", "Adaptive success", "n"),
    ],
    _ranked,
    shows=_files,
    tasks=lambda study: study.text_tasks,
)
