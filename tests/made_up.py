"""Features with no model behind them."""

import numpy as np
import pandas as pd

from residue.detectors.features import Features, Pairs
from residue.detectors.mix import Mix
from residue.victims.outputs import Outputs


def features(embeddings=None, logits=None, labels=None, texts=None, measures=None):
    count = len(next(part for part in (embeddings, logits, texts, measures) if part is not None))
    embeddings = np.zeros((count, 1)) if embeddings is None else embeddings
    logits = np.tile([1, 0], (count, 1)) if logits is None else logits
    rows = pd.DataFrame(
        {
            "id": [f"text-{row}" for row in range(count)],
            "label": np.zeros(count) if labels is None else labels,
            "text": ["word"] * count if texts is None else texts,
            "changed": True,
            "queries": 1,
        }
    )
    if measures is not None:
        rows["measures"] = list(np.asarray(measures, float))
    return Features(
        rows, Outputs(np.asarray(embeddings, np.float32), np.asarray(logits, np.float32))
    )


def shifted_pairs(count, shift, seed=0, spreads=(1, 1, 1, 1)):
    """Every attack succeeds, and moves a normal embedding by `shift` on average."""
    clean, attacked = np.random.default_rng(seed).normal(size=(2, count, len(spreads))) * spreads
    return Pairs(features(clean), features(attacked + shift, logits=np.tile([0, 1], (count, 1))))


def appended_mix(texts, ending):
    """Each text, and as its attack the same with `ending` appended."""
    clean = features(texts=texts).rows.assign(
        original=texts, attacked=False, edits=[[] for _ in texts]
    )
    edits = [[{"start": len(text), "end": len(text), "new": ending}] for text in texts]
    attacked = clean.assign(text=clean.text + ending, attacked=True, edits=edits)
    rows = pd.concat([clean, attacked], ignore_index=True)
    return Mix(Features(rows, features(texts=rows.text).outputs))
