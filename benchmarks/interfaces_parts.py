"""What `interfaces.py` runs in a process of its own: `interfaces_parts.py PART ARGUMENT ...`.

Each part imports only what it needs, since imports are much of what is timed.
"""

import csv
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BATCH = 16
# So that the guard has built all that a second look and its checks need.
WARM_UP = ["A tepid and rummy celluloid, with a w0nderful cast and terible jokes.", "A fine film."]


def read_csv(file: str) -> None:
    import pandas as pd

    print(pd.read_csv(file).label.value_counts())


def command(*arguments: str) -> None:
    """A command of ours, and then its seconds in batches, by which all of its models are run."""
    from residue.core.threads import wait_without_spinning

    wait_without_spinning()  # The command would do so too late, after the next import.
    from residue.cli.app import main
    from residue.victims.batch_parts import BatchParts

    seconds, untimed = [], BatchParts.map

    def timed(*given: Any) -> Any:
        started = time.perf_counter()
        found = untimed(*given)
        seconds.append(time.perf_counter() - started)
        return found

    BatchParts.map = timed
    try:
        main(arguments)
    finally:
        print(sum(seconds))


def classify(model: str, file: str) -> None:
    from transformers import pipeline

    print(_predict(pipeline("text-classification", model), _texts(file)))


def serve(model: str, folder: str, file: str, together: str) -> None:
    """The seconds of a guard and of the pipeline whose model it shares, once both are warm."""
    from transformers import pipeline

    from residue import Guard

    classifier, texts, size = pipeline("text-classification", model), _texts(file), int(together)

    def timed(call: Callable[[list[str]], object]) -> float:
        call(WARM_UP)
        started = time.perf_counter()
        for start in range(0, len(texts), size):
            call(texts[start : start + size])
        return time.perf_counter() - started

    print(
        [timed(Guard.load(folder, classifier).scan), timed(lambda own: _predict(classifier, own))]
    )


def _predict(classifier: Any, texts: list[str]) -> list[dict]:
    """Sorted, so that the rival too pads little."""
    return classifier(sorted(texts, key=len), batch_size=BATCH, truncation=True)


def _texts(file: str) -> list[str]:
    with Path(file).open(encoding="utf-8", newline="") as opened:
        return [row["text"] for row in csv.DictReader(opened)]


PARTS = {part.__name__: part for part in (read_csv, command, classify, serve)}
PARTS[sys.argv[1]](*sys.argv[2:])
