"""Whether the screened search finds attacks as good as the exact one's, and as easy to detect.

    parity.py VICTIM INPUTS.parquet RESULTS --count 300 pwws saliency:6 neighbours:6

A run that is in RESULTS already is not made again: name its search in `--again` to replace it.
"""

import argparse
import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from residue.attacks.base import Example, Tools, make_examples
from residue.attacks.own_texts import choose_attack
from residue.attacks.records import RECORDS
from residue.attacks.search.runner import run_attack
from residue.core.atomic import write_text
from residue.stats.bootstrap import Bootstrap
from residue.stats.intervals import interval
from residue.stats.roc import Weighted, roc_metrics
from residue.study.datasets.splits import INPUTS
from residue.text.wordnet import WordNet
from residue.victims.text.victim import TextVictim

SEARCHES = ("exact", "screened")
NO_LIMIT = 1000
FOLDS, SHUFFLES, RESAMPLES = 5, 10, 2000
COLUMNS = ["attack", "search", "seconds", "exact calls a text", "fooling rate"]
COLUMNS += ["edits in a success", "same edits", "AUROC", "AUROC less exact's (95% interval)"]


@dataclass(frozen=True)
class Run:
    records: pd.DataFrame
    seconds: float


def right_examples(victim: TextVictim, inputs: Path, count: int) -> list[Example]:
    dev = INPUTS.read(inputs).query("split == 'dev'")
    right = dev[victim.outputs(dev.text.tolist()).predictions == dev.label]
    if len(right) < count:
        raise SystemExit(f"the victim gets only {len(right)} of the dev texts right")
    return make_examples(right[:count])


def run_folder(results: Path, victim: Path, examples: list[Example]) -> Path:
    """Named after the weights and the texts, so that no others' runs are taken for theirs."""
    digest = hashlib.sha256(repr(examples).encode())
    for file in sorted(victim.glob("*.safetensors")):
        digest.update(file.read_bytes())
    return results / digest.hexdigest()[:12]


def cached_run(case: str, examples: list[Example], tools: Tools, folder: Path, again: bool) -> Run:
    name, _, budget = case.partition(":")
    stem = f"{name}-{budget or 'any'}-{tools.search}-{tools.victim.search_precision}"
    records, seconds = folder / f"{stem}.parquet", folder / f"{stem}.seconds"
    if again or not seconds.exists():
        attack = choose_attack(name, int(budget or NO_LIMIT))
        run_attack(attack, [Example("", "a fine day to begin", 0)], tools)  # To warm up.
        started = time.perf_counter()
        found = run_attack(attack, examples, tools)
        taken = time.perf_counter() - started
        RECORDS.write(records, found)
        write_text(seconds, f"{taken}\n")
    return Run(RECORDS.read(records), float(seconds.read_text()))


def probe_auroc(
    clean: np.ndarray, attacked: np.ndarray, fooled: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The bootstrap's draws for successes against their originals, averaged over the shuffles.

    A text's fold depends only on its row, so both searches have the same folds. The resamples
    weigh the held-out scores anew, and do not refit the probe.
    """
    pairs, weights = np.stack([clean[fooled], attacked[fooled]]), weights[:, fooled]
    draws = []
    for shuffle in range(SHUFFLES):
        folds = np.random.default_rng(shuffle).permutation(len(clean))[fooled] % FOLDS
        scores = np.empty(pairs.shape[:2])
        for held in (folds == fold for fold in np.unique(folds)):
            probe = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky"))
            probe.fit(np.concatenate(pairs[:, ~held]), np.repeat([0, 1], (~held).sum()))
            scores[:, held] = [probe.decision_function(side[held]) for side in pairs]
        originals, attacks = (Weighted(side, weights) for side in scores)
        draws.append(roc_metrics(attacks, originals)["auroc"])
    return np.mean(draws, 0)


def same_edits(run: Run, exact: Run) -> float:
    """The share of the run's edits that the exact search makes too: the same word, in place."""
    own, others = (
        {(one.id, *edit.values()) for one in side.records.itertuples() for edit in one.edits}
        for side in (run, exact)
    )
    return len(own & others) / len(own)


def compare(case: str, runs: dict[str, Run], victim: TextVictim, examples: list[Example]) -> None:
    clean = victim.outputs([one.text for one in examples]).embeddings.astype(np.float64)
    weights = Bootstrap(RESAMPLES).weights([one.id for one in examples])
    aurocs = {}
    for search, run in runs.items():
        found = victim.outputs(run.records.text.tolist())
        fooled = found.predictions != [one.label for one in examples]
        aurocs[search] = probe_auroc(clean, found.embeddings, fooled, weights)
        same = gap = ""
        if search != "exact" and "exact" in runs:
            same, draws = f"{same_edits(run, runs['exact']):.0%}", aurocs[search] - aurocs["exact"]
            gap = "{:+.3f} ({:+.3f} to {:+.3f})".format(draws[0], *interval(draws))
        cost = f"{run.seconds:.1f}", f"{run.records.queries.mean():.1f}"
        strength = f"{fooled.mean():.3f}", f"{run.records.edits[fooled].map(len).mean():.2f}"
        print_row(case, search, *cost, *strength, same, f"{aurocs[search][0]:.3f}", gap)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("victim", type=Path, help="a trained classifier's folder")
    parser.add_argument("inputs", type=Path, help="a task's inputs.parquet")
    parser.add_argument("results", type=Path, help="the folder that keeps each run's records")
    parser.add_argument("attacks", nargs="+", help="NAME:BUDGET, or NAME for no budget")
    parser.add_argument("--count", type=int, required=True, help="of the dev texts to attack")
    parser.add_argument("--precision", default="auto", help="of the searches")
    parser.add_argument("--only", choices=SEARCHES, help="leave out the other search")
    parser.add_argument("--again", choices=SEARCHES, action="append", default=[])
    asked = parser.parse_args()

    victim = TextVictim.load(asked.victim, search_precision=asked.precision)
    examples = right_examples(victim, asked.inputs, asked.count)
    folder = run_folder(asked.results, asked.victim, examples)
    print(f"{asked.count} texts, searched in {victim.search_precision} on {victim.device}\n")
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    for case in asked.attacks:
        runs = {}
        for search in [asked.only] if asked.only else SEARCHES:
            tools = Tools(victim, WordNet(), search=search)
            runs[search] = cached_run(case, examples, tools, folder, search in asked.again)
        compare(case, runs, victim, examples)


if __name__ == "__main__":
    main()
