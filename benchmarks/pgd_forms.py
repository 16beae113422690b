"""How much `mahalanobis` on PGD depends on the attack's steps, on a study's `dev` texts.

python benchmarks/pgd_forms.py results/base/work/twitter/seed-0 0.3 150
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_auc_score

from residue.attacks.pgd import EmbeddingPGD, EmbeddingPGDSign
from residue.attacks.tensor.perturbing import run_perturbation
from residue.detectors.features import Features
from residue.detectors.mahalanobis import Mahalanobis
from residue.study.datasets.splits import INPUTS
from residue.victims.outputs import Outputs
from residue.victims.text.embedded import EmbeddedVictim
from residue.victims.text.precision import quickest


def main(run: Path, epsilon: float, count: int) -> None:
    dev = INPUTS.read(run.parent / "inputs.parquet").query("split == 'dev'").head(count)
    texts = dev.text.tolist()
    victim = quickest(EmbeddedVictim.load(run / "victim", "cpu", "auto"), texts)
    detector = Mahalanobis.load(next(run.glob("defences/*/mahalanobis/[0-9]*")))
    rates = json.loads((run / "learned/embedding_pgd.json").read_text())
    clean = victim.outputs(texts)
    right = clean.predictions == dev.label.to_numpy()
    forms = {
        "Equation 3, 10 steps": EmbeddingPGD(budgets=[epsilon]),
        "Equation 3, 20 steps": EmbeddingPGD(budgets=[epsilon], steps=20),
        "sign, 10 steps": EmbeddingPGDSign(budgets=[epsilon]),
    }
    for name, attack in forms.items():
        records, outputs = run_perturbation(attack, victim, texts, dev, rates)
        attacked = outputs[pd.Index(records.id).get_indexer(dev.id)]
        scores = detector.score(Features(pd.concat([dev, dev]), Outputs.join([clean, attacked])))
        is_attack = np.repeat([False, True], len(dev))
        precision, recall, _ = precision_recall_curve(is_attack, scores)
        f1 = 2 * precision * recall / (precision + recall).clip(1e-12)
        print(
            f"{name}: fooling rate {np.mean((attacked.predictions != dev.label)[right]):.2f}, "
            f"best F1 {f1.max():.3f}, AUROC {roc_auc_score(is_attack, scores):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
