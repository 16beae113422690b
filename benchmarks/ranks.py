"""What cutting a victim to each rank costs, on the `dev` texts of a study that has trained it.

python benchmarks/ranks.py results/base/work/twitter/seed-0/uncut resources/models/NAME 8 16 32
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from residue.study.datasets.splits import INPUTS
from residue.victims.text.victim import TextVictim
from residue.victims.training.low_rank import ADAPTER, WEIGHTS, cut


def main(uncut: Path, pretrained: Path, ranks: list[int]) -> None:
    dev = INPUTS.read(uncut.parents[1] / "inputs.parquet").query("split == 'dev'")
    whole = TextVictim.load(uncut, "cpu", "float32").outputs(dev.text.tolist())
    print(f"{len(dev)} texts. Uncut, the accuracy is {np.mean(whole.predictions == dev.label):.3f}")
    for rank in ranks:
        with tempfile.TemporaryDirectory() as folder:
            cut(uncut, pretrained, "", rank, victim := Path(folder, "victim"))
            size = (victim / ADAPTER / WEIGHTS).stat().st_size / 1e6
            own = TextVictim.load(victim, "cpu", "float32").outputs(dev.text.tolist())
        before, after = (np.asarray(one.embeddings) for one in (whole, own))
        lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
        print(
            f"rank {rank}: {size:.1f} MB, accuracy {np.mean(own.predictions == dev.label):.3f}, "
            f"same answer {np.mean(own.predictions == whole.predictions):.3f}, "
            f"cosine {np.mean((before * after).sum(1) / lengths):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), list(map(int, sys.argv[3:])))
