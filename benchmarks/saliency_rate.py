"""Texts a second of `saliency` at N=6 on a study's victim, after loading, at each precision.

python benchmarks/saliency_rate.py results/twitter/work/twitter --texts 256
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from residue.attacks.base import Tools, make_examples
from residue.attacks.runner import run_attack
from residue.attacks.saliency import Saliency
from residue.data.samples import sample_inputs
from residue.data.wordnet import WordNet
from residue.machine import describe_hardware
from residue.storage import read_table
from residue.victims.text import TextVictim

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("task", type=Path, help="a task's folder under results/<study>/work")
parser.add_argument("--texts", type=int, default=256, help="how many dev texts to attack")
parser.add_argument("--precisions", nargs="+", default=["bfloat16", "int8", "float32"])
arguments = parser.parse_args()

sample = sample_inputs(read_table(arguments.task / "inputs.parquet"), "dev", arguments.texts)
examples = make_examples(sample)
labels = sample.label.to_numpy()
print(describe_hardware(), f"{torch.get_num_threads()} threads")

with WordNet.temporary() as wordnet:
    for precision in arguments.precisions:
        victim = TextVictim.load(arguments.task / "seed-0/victim", search_precision=precision)
        tools = Tools(victim, wordnet)
        run_attack(Saliency(budgets=[1]), examples[:1], tools)  # Some loading waits for first use.
        started = time.perf_counter()
        records = run_attack(Saliency(budgets=[6]), examples, tools)
        seconds = time.perf_counter() - started
        right = victim.outputs(sample.text.tolist()).predictions == labels
        fooled = victim.outputs(records.text.tolist()).predictions != labels
        print(
            f"{precision}: {len(examples) / seconds:.2f} texts a second, "
            f"{records.queries.mean():.1f} queries a text, "
            f"fooling rate {np.mean(fooled[right]):.3f} of {right.sum()}",
            flush=True,
        )
