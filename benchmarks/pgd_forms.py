"""How much `mahalanobis` on PGD depends on the attack's steps, on a study's `dev` texts.

python benchmarks/pgd_forms.py results/base/work/twitter/seed-0 0.3 150
"""

import sys
from pathlib import Path

from residue.attacks.pgd import EmbeddingPGD, EmbeddingPGDSign
from residue.attacks.tensor.perturbing import run_perturbation
from residue.detectors.features import Features, Pairs
from residue.detectors.mahalanobis import Mahalanobis
from residue.stats.roc import Weighted, roc_metrics
from residue.study.datasets.splits import INPUTS
from residue.study.jobs.attacking import LEARNED
from residue.victims.text.embedded import EmbeddedVictim
from residue.victims.text.precision import quickest


def main(run: Path, epsilon: float, count: int) -> None:
    dev = INPUTS.read(run.parent / "inputs.parquet").query("split == 'dev'").head(count)
    texts = dev.text.tolist()
    victim = quickest(EmbeddedVictim.load(run / "victim", "cpu", "auto"), texts)
    detector = Mahalanobis.load(next(run.glob("defences/*/mahalanobis/[0-9]*")))
    rates = LEARNED.read(run / "learned/embedding_pgd.json")
    clean = Features(dev, victim.outputs(texts))
    forms = {
        "Equation 3, 10 steps": EmbeddingPGD(budgets=[epsilon]),
        "Equation 3, 20 steps": EmbeddingPGD(budgets=[epsilon], steps=20),
        "sign, 10 steps": EmbeddingPGDSign(budgets=[epsilon]),
    }
    for name, attack in forms.items():
        pairs = Pairs.match(clean, Features(*run_perturbation(attack, victim, texts, dev, rates)))
        sides = pairs.attacked, pairs.originals
        metrics = roc_metrics(*(Weighted.once(detector.score(side)) for side in sides))
        print(
            f"{name}: fooling rate {pairs.successful[pairs.originals.correct].mean():.2f}, "
            f"best F1 {metrics['best_f1'][0]:.3f}, AUROC {metrics['auroc'][0]:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
