"""The files of results that a table or a figure can show.

Each function gives those that the config has for one task and seed, which may be none.
"""

from collections.abc import Collection, Iterable

from residue.study.config.keys import (
    CONVERGED,
    HARMLESS,
    PAPERS_DETECTOR,
    PIECES,
    WORD_COUNTS,
    is_adaptive,
    is_matched,
)
from residue.study.config.selection import detectors_for, discrete_task, evaded_detectors, on_texts
from residue.study.needs.job import Job

Names = Collection[str] | None  # Of detectors. None is all.


def inputs(run: Job) -> list[str]:
    """They give the sizes of the task's splits."""
    return [f"{run.task_folder}/inputs.parquet", f"{run.task_folder}/inputs.json"]


def performance(run: Job) -> list[str]:
    return [f"{run.run}/estimates/victim.parquet"]


def impacts(run: Job, attacks: Iterable[str]) -> list[str]:
    """What each attack does to the victim."""
    own = (name for name in _among(run, attacks) if not (is_adaptive(name) or is_matched(name)))
    return [f"{run.run}/estimates/impact/{name}.parquet" for name in own]


def detections(run: Job, attacks: Iterable[str], detectors: Names = None) -> list[str]:
    """How well each detector does on each plain attack."""
    return [
        f"{run.run}/estimates/detection/{attack}/{detector}.parquet"
        for attack in _among(run, attacks)
        if attack in run.task.plain_attacks
        for detector in _chosen(detectors_for(run.config, run.task, attack), detectors)
    ]


def evasions(run: Job, attacks: Iterable[str], detectors: Names = None) -> list[str]:
    """How often each adaptive attack gets past each detector."""
    return [
        f"{run.run}/estimates/evasion/{attack}/{detector}.parquet"
        for attack in filter(is_adaptive, _among(run, attacks))
        for detector in _chosen(evaded_detectors(run.config, run.task, attack), detectors)
    ]


def harmless(run: Job, detectors: Names = None) -> list[str]:
    """How many harmless swaps each detector of the main attack flags."""
    if HARMLESS not in run.task.attacks or run.task.main_attack == HARMLESS:
        return []
    return [f"{run.run}/analyses/harmless/{name}.parquet" for name in _of_main(run, detectors)]


def costs(run: Job) -> list[str]:
    timed = run.task.time_detectors and run.task.victim
    return [f"{run.run}/costs/{name}.json" for name in _of_main(run) if timed]


def transfer(run: Job) -> list[str]:
    return _if(run.task.transfer, run, "analyses/transfer")


def sizes(run: Job) -> list[str]:
    return _if(run.task.victim, run, "analyses/sizes")


def residue_plot(run: Job) -> list[str]:
    return _if(run.task.victim, run, "curves/residue")


def windows(run: Job) -> list[str]:
    return _if(run.task.victim, run, "analyses/windows", "curves/windows")


def subspaces(run: Job) -> list[str]:
    return _if(run.task.victim, run, "analyses/subspaces")


def learning_curves(run: Job) -> list[str]:
    """Of the two probes and of word counts, on the main attack."""
    names = _of_main(run, [PAPERS_DETECTOR, CONVERGED, WORD_COUNTS])
    return _if(run.task.victim, run, *(f"curves/learning/{name}" for name in names))


def matched(run: Job) -> list[str]:
    """The residue detector on PGD, at the fooling rates of a discrete attack if there is one."""
    names = (f"analyses/matched/{name}" for name in filter(is_matched, run.task.attacks))
    return _if(discrete_task(run.config, run.name), run, *names)


def reduced(run: Job) -> list[str]:
    """The ladder's attackers, each by the split on which the probe that it avoids is fitted."""
    main, scored = run.task.main_attack, run.config.score_on
    names = (f"{PIECES}/{scored}", f"{main}/{scored}", f"{main}/train")
    return _if(PIECES in run.task.attacks, run, *(f"analyses/reduced/{name}" for name in names))


def validity(run: Job) -> list[str]:
    return _if(on_texts(run.task), run, "analyses/validity")


def everything(run: Job) -> list[str]:
    """In the order of `metrics.csv`."""
    files = performance(run)
    for attack in run.task.attacks:
        files += impacts(run, [attack]) + detections(run, [attack]) + evasions(run, [attack])
    files += transfer(run) + sizes(run) + residue_plot(run) + windows(run)
    files += subspaces(run) + learning_curves(run) + matched(run) + reduced(run)
    files += validity(run) if run.task.measure_validity else []
    return files + harmless(run) + costs(run)


def _if(condition: object, run: Job, *names: str) -> list[str]:
    return [f"{run.run}/{name}.parquet" for name in names if condition]


def _among(run: Job, attacks: Iterable[str]) -> list[str]:
    wanted = set(attacks)
    return [attack for attack in run.task.attacks if attack in wanted]


def _of_main(run: Job, wanted: Names = None) -> list[str]:
    return _chosen(detectors_for(run.config, run.task, run.task.main_attack), wanted)


def _chosen(names: list[str], wanted: Names) -> list[str]:
    return [name for name in names if wanted is None or name in wanted]
