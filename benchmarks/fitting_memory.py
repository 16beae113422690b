"""The memory that detectors and PCA take on made-up dumps of DBpedia's size, in 64 shards.

python benchmarks/peak_memory.py python benchmarks/fitting_memory.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from residue.detectors.features import Features, Pairs
from residue.detectors.mahalanobis import MahalanobisEmbedding
from residue.detectors.residue import Residue
from residue.study.analysis.pca import Components
from residue.study.evaluation.fitting import Fit
from residue.study.evaluation.scoring import Trial, fit_and_score
from residue.study.jobs.dumping import read_dump, write_dump
from residue.victims.outputs import Outputs

SHARDS, WIDTH, CLASSES, CHARACTERS = 64, 768, 14, 300
SIZES = {"train": 560_000, "test": 70_000}


def dump(folder: Path, split: str, attacked: bool) -> Features:
    random, shards = np.random.default_rng(int(attacked)), []
    for shard in range(SHARDS):
        numbers = np.arange(shard, SIZES[split], SHARDS)
        rows = pd.DataFrame({"id": [f"{split}-{number}" for number in numbers]})
        rows = rows.assign(label=numbers % CLASSES, text="x" * CHARACTERS, changed=attacked)
        file = folder / f"{split}-{attacked}-{shard}.dump"
        embeddings = random.random((len(rows), WIDTH), np.float32) + np.float32(0.01 * attacked)
        logits = np.eye(CLASSES, dtype=np.float32)[(numbers + attacked) % CLASSES]
        write_dump(file, Outputs(embeddings, logits))
        shards.append(Features(rows, read_dump(file)))
    return Features.join(shards)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    train, test = (Pairs.match(*(dump(folder, s, a) for a in (False, True))) for s in SIZES)
    print(f"dumps: {sum(file.stat().st_size for file in folder.glob('*.dump')) // 2**20} MB")
    trial = Trial(train, test, train.originals, test.originals, seed=0)
    for detector in (Residue(epochs=1), MahalanobisEmbedding()):
        started = time.perf_counter()
        list(fit_and_score(Fit(detector), trial, folder / "fitted"))
        print(f"{detector!r}: {time.perf_counter() - started:.0f} s", flush=True)
    Components.fit(trial.clean_train.outputs.embeddings)
