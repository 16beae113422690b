"""What Raina and Gales (NAACL 2022) report, under our names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

DETECTORS = ("residue", "perplexity", "fgws", "mahalanobis", "uncertainty")
TITLES = {name: "FGWS" if name == "fgws" else name.capitalize() for name in DETECTORS}
MAX_TOKENS = 512
STAND_INS = {"nict_jle": "l_bus"}

F1s = tuple[float | None, ...]  # Best F1, for each of DETECTORS.


@dataclass(frozen=True)
class Reported:
    model: str
    sizes: tuple[int, int, int]  # Table 1: training inputs, test inputs, classes.
    performance: float  # Table 2: accuracy or PCC.
    attack: str  # Table 3, with the next two.
    budget: int
    impact: float
    f1s: F1s  # Table 4.
    impact_avoiding: float  # Table 5.
    other_attacks: dict[str, F1s] = field(default_factory=dict)  # Table A.2.
    training: tuple[float, int, int] = (1e-5, 8, 2)  # Table A.1: rate, batch size and epochs.


TASKS = {
    "imdb": Reported(
        model="BERT",
        sizes=(25_000, 25_000, 2),
        performance=0.938,
        attack="saliency",
        budget=25,
        impact=0.70,
        f1s=(0.91, 0.68, 0.87, 0.67, 0.75),
        impact_avoiding=0.19,
        other_attacks={
            "concatenation-3": (0.92, 0.69, 0.85, 0.67, 0.73),
            "textfooler": (0.88, 0.68, 0.88, 0.67, 0.74),
            "bae": (0.81, 0.70, 0.72, 0.69, 0.73),
        },
    ),
    "twitter": Reported(
        model="ELECTRA",
        sizes=(16_000, 2_000, 6),
        performance=0.933,
        attack="saliency",
        budget=6,
        impact=0.77,
        f1s=(0.84, 0.67, 0.76, 0.67, 0.78),
        impact_avoiding=0.23,
        other_attacks={
            "concatenation-3": (0.85, 0.70, 0.81, 0.68, 0.74),
            "textfooler": (0.90, 0.67, 0.87, 0.68, 0.71),
            "bae": (0.84, 0.68, 0.73, 0.67, 0.75),
        },
    ),
    "ag_news": Reported(
        model="BERT",
        sizes=(120_000, 7_600, 4),
        performance=0.945,
        attack="saliency",
        budget=40,
        impact=0.65,
        f1s=(0.95, 0.69, 0.89, 0.68, 0.75),
        impact_avoiding=0.16,
    ),
    "dbpedia": Reported(
        model="ELECTRA",
        sizes=(560_000, 70_000, 14),
        performance=0.992,
        attack="saliency",
        budget=25,
        impact=0.52,
        f1s=(0.80, 0.67, 0.82, 0.68, 0.90),
        impact_avoiding=0.14,
    ),
    "l_bus": Reported(
        model="BERT",
        sizes=(900, 202, 1),
        performance=0.749,
        attack="universal_concatenation",
        budget=3,
        impact=0.51,
        f1s=(0.99, 0.68, 0.91, None, 0.81),
        impact_avoiding=0.23,
        training=(1e-6, 16, 5),
    ),
}

# Table A.3, of which Table 6 is a part. For the main attack, and for embedding_pgd at 0.1.
SIZE_METRICS = ("n_sigma", "l2_error", "l2_error_sd", "linf_error", "linf_error_sd")
SIZES = {
    "imdb": ((0.181, 73.5, 22.5, 4.02, 0.95), (0.111, 6.73, 3.98, 0.09, 0.03)),
    "twitter": ((1.201, 50.2, 19.2, 3.26, 0.86), (0.676, 5.35, 3.95, 0.08, 0.03)),
    "ag_news": ((0.642, 67.9, 28.1, 3.35, 0.95), (0.393, 5.41, 4.10, 0.09, 0.04)),
    "dbpedia": ((1.355, 57.4, 18.6, 3.29, 0.88), (0.991, 6.57, 3.23, 0.09, 0.04)),
    "l_bus": ((0.201, 94.6, 30.1, 5.91, 1.12), (0.135, 8.22, 3.54, 0.07, 0.04)),
}

# Table 7: best F1. Its row for saliency at 6 is Table 4's.
PORTABLE_DETECTORS = ("residue", "uncertainty", "mahalanobis")
PORTABILITY = {
    ("twitter", "saliency-3"): (0.80, 0.74, 0.67),
    ("twitter", "embedding_pgd-0.1"): (0.67, 0.71, 0.68),
    ("twitter", "embedding_pgd-0.3"): (0.67, 0.80, 0.85),
    ("cifar100_quantised", "pixel_substitution-200"): (0.78, 0.67, 0.70),
    ("cifar100_quantised", "pixel_substitution-400"): (0.84, 0.68, 0.72),
    ("cifar100", "pixel_pgd-12"): (0.68, 0.70, 0.72),
    ("cifar100", "pixel_pgd-48"): (0.83, 0.81, 0.87),
}
TOP5_ACCURACY = {"cifar100": 0.901, "cifar100_quantised": 0.782}


def reported(task: str) -> Reported | None:
    return TASKS.get(STAND_INS.get(task, task))


def in_order(tasks: Iterable[str]) -> list[str]:
    """The paper's tasks in the order of its tables, and then the others."""
    order = [*TASKS, "cifar100_quantised", "cifar100"]
    places = {name: place for place, name in enumerate(order)}
    places |= {ours: places[theirs] for ours, theirs in STAND_INS.items()}
    return sorted(tasks, key=lambda task: places.get(task, len(order)))


def _cells() -> dict[tuple[str, ...], float | None]:
    """By task, metric, attack with its budget, detector, and the attack that it was fitted on."""
    cells: dict[tuple[str, ...], float | None] = {
        # Section 5.3.
        ("twitter", "fooling_rate", "concatenation-3", "", ""): 0.59,
        ("twitter", "fooling_rate", "embedding_pgd-0.1", "", ""): 0.73,
        **{(task, "top5_accuracy", "", "", ""): value for task, value in TOP5_ACCURACY.items()},
        ("twitter", "best_f1", "concatenation-3", "residue", "saliency-6"): 0.81,
    }
    for name, task in TASKS.items():
        fit, impact = ("pcc", "score_gain") if task.sizes[2] == 1 else ("accuracy", "fooling_rate")
        plain = zip(("train_size", "test_size", "classes"), task.sizes, strict=True)
        for metric, value in [*plain, (fit, task.performance)]:
            cells[name, metric, "", "", ""] = value
        main = f"{task.attack}-{task.budget}"
        cells[name, impact, main, "", ""] = task.impact
        cells[name, impact, f"{task.attack}_avoiding-{task.budget}", "", ""] = task.impact_avoiding
        for attack, f1s in {main: task.f1s, **task.other_attacks}.items():
            for detector, f1 in zip(DETECTORS, f1s, strict=True):
                cells[name, "best_f1", attack, detector, ""] = f1
                if detector == "residue":
                    cells[name, "best_f1", attack, detector, attack] = f1
        for attack, sizes in zip((main, "embedding_pgd-0.1"), SIZES[name], strict=True):
            for metric, size in zip(SIZE_METRICS, sizes, strict=True):
                cells[name, metric, attack, "", ""] = size
    for (name, attack), f1s in PORTABILITY.items():
        for detector, f1 in zip(PORTABLE_DETECTORS, f1s, strict=True):
            cells[name, "best_f1", attack, detector, ""] = f1
    return cells


_CELLS = _cells()


def numbers(task: str) -> Iterator[tuple[str, str, str, str, float]]:
    """All that it reports on a task: each metric, attack, detector and `fitted_on`, and value."""
    for (name, metric, attack, detector, fitted_on), value in _CELLS.items():
        if name == STAND_INS.get(task, task) and value is not None:
            yield metric, attack, detector, fitted_on, value


def figure(
    task: str, metric: str, attack: str = "", detector: str = "", fitted_on: str = ""
) -> float | None:
    """The paper's number for a cell, if it has one. Attacks are spelled as in `fitted_on`."""
    return _CELLS.get((STAND_INS.get(task, task), metric, attack, detector, fitted_on))
