"""The CPU time and memory of the study `paper`'s fitting jobs, on made-up dumps of their real size.

python benchmarks/fitting.py FOLDER TASK JOB [--epochs 1] [--refits 2] [--share 0.25]

JOB is a detector, or `windows`. FOLDER keeps the dumps between calls. Each call is one fit at one
budget, at which every attack succeeds: that is the most work. A job of the study makes two fits at
each budget, or one in all for a density. The times are as measured, so multiply those of a run with
fewer epochs, refits or texts.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from residue.detectors.base import FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.registry import DETECTORS
from residue.stats.bootstrap import Bootstrap
from residue.study.analysis.settings import WindowSettings
from residue.study.analysis.windows import sweep_windows
from residue.study.evaluation.fitting import SHARED, Fit, Fitted, Trial
from residue.study.evaluation.scoring import Scorer
from residue.study.jobs.dumps import read_dump, write_dump
from residue.victims.head import Head
from residue.victims.outputs import Outputs

# Training inputs, test inputs, width, classes, shards.
TASKS = {
    "dbpedia": (560_000, 70_000, 768, 14, 64),
    "ag_news": (120_000, 7_600, 768, 4, 16),
    "cifar100": (50_000, 10_000, 4096, 100, 8),
}
WORDS, VOCABULARY, MEASURES = 47, 700_000, 32


def dump(folder: Path, task: str, split: int, attacked: bool, share: float, job: str) -> Features:
    """As in real embeddings, the variance falls with the rank, and the attack is in the tail."""
    *sizes, width, classes, shards = TASKS[task]
    spreads = (np.arange(1, width + 1) ** -0.8).astype(np.float32) * 8
    turn, parts = None, []
    for shard in range(round(shards * share)):
        numbers = np.arange(shard, sizes[split], shards)
        random = np.random.default_rng([split, attacked, shard])
        rows = pd.DataFrame({"id": [f"{split}-{number}" for number in numbers]})
        rows = rows.assign(label=numbers % classes, text="x" * 300, changed=attacked)
        if not (file := folder / f"{task}-{split}-{attacked}-{shard}.dump").exists():
            if turn is None:
                turn = np.random.default_rng(0).standard_normal((width, width), np.float32)
            points = random.standard_normal((len(rows), width), np.float32)
            points += np.float32(attacked * 3 / width**0.5)
            logits = np.eye(classes, dtype=np.float32)[(numbers + attacked) % classes]
            write_dump(file, Outputs(points * spreads @ turn / width**0.5, logits))
        if job == "bag_of_words":
            words = VOCABULARY ** random.random((len(rows), WORDS)) + attacked
            rows["text"] = [" ".join(map(str, own)) for own in words.astype(int).tolist()]
        if job == "wdr":
            rows["measures"] = list(np.sort(random.normal(-attacked / 2, 1, (len(rows), MEASURES))))
        parts.append(Features(rows, read_dump(file)))
    return Features.join(parts)


@contextmanager
def timed(work: str) -> Iterator[None]:
    started = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{work}: {time.process_time() - started:.1f} CPU-s, peak {peak:.1f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("job")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--refits", type=int, help="by default 20, or a linear probe's 200")
    parser.add_argument("--share", type=float, default=1, help="of the shards")
    parser.add_argument("--step", type=int, default=5, help="between windows")
    own = parser.parse_args()
    kind = DETECTORS["residue" if own.job == "windows" else own.job]
    detector = kind(**({"epochs": own.epochs} if "epochs" in kind.model_fields else {}))
    with timed("dumps"):
        train, test = (
            Pairs.match(
                *(
                    dump(own.folder, own.task, split, one, own.share, own.job)
                    for one in (False, True)
                )
            )
            for split in (0, 1)
        )
    if own.job == "windows":
        width, classes = TASKS[own.task][2:4]
        eye, zeros = np.eye(width, dtype=np.float32), np.zeros(width, np.float32)
        head = Head(eye, zeros, "gelu", eye[:classes], zeros[:classes])
        trial = Trial(train, test, train.originals, test.originals, 0)
        with timed("sweep, without refits"):
            sweep_windows(detector, head, trial, WindowSettings(step=own.step), Bootstrap(1000))
        return
    data = FittingData(train, train.originals, 0)
    with timed("fit"):
        fitted = Fit(detector)(data)
    boot = Bootstrap(own.refits or max(20, detector.fewest_refits), "refit")
    with timed("weights of the resamples, once a job"):
        boot.weights(train.originals.ids)
    with timed(f"{boot.resamples} refits"):
        refits = list(fitted.fit_again(data, boot))
    folder = own.folder / f"{own.task}-{own.job}"
    Fitted(fitted, refits).save(folder / SHARED)
    scorer = Scorer(own.job, detector, folder, test.originals, 0, Bootstrap(1000))
    with timed("scoring with that fit and its refits, and three protocols"):
        scorer.score_budgets(lambda _: test, [None])


if __name__ == "__main__":
    main()
