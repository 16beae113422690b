"""Our engine with its default settings beside a rival, on the same models and texts."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cases
import numpy as np
import pandas as pd
import torch
from cases import Case

from residue.attacks.pgd import EmbeddingPGD
from residue.attacks.registry import ATTACKS
from residue.attacks.tensor.perturbing import run_perturbation
from residue.attacks.textattack.environment import (
    build_environment,
    environment_name,
    pinned_lists,
    python_of,
)
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import variables
from residue.study.lineage.machine import describe_hardware
from residue.text.diffs import make_record
from residue.text.words import FUNCTION_WORDS
from residue.victims.text.embedded import EmbeddedVictim
from residue.victims.text.precision import quickest

HERE = Path(__file__).parent
NO_LIMIT = 1000  # TextAttack's PWWS has no budget.
COLUMNS = ["case", "run", "texts a second", "times as fast", "exact calls a text", "fooling rate"]
COLUMNS += ["edits in a success", "peak memory, MB"]


@dataclass(frozen=True)
class Trial:
    """One attack on one case. Each run has a process of its own, and prints its row."""

    case: Case
    attack: str
    budget: int = NO_LIMIT

    @property
    def files(self) -> dict[str, str]:
        models = {
            role: str(cases.model(name)) for role, name in ATTACKS[self.attack]().models.items()
        }
        return cases.word_lists(ASKED.data_dir) | models

    def ours(self, rival: float = 0, search: str = "screened", command: bool = False) -> float:
        """Its texts a second. `rival` is that of the run to compare with."""
        title = f"{'`residue attack`' if command else 'ours'}, {search}"
        asked = {"search": search, "command": command, "precision": ASKED.precision}
        return self._run([sys.executable, HERE / "ours.py"], dict(os.environ), title, rival, asked)

    def peer(self) -> float:
        lists, files = pinned_lists(HERE.parent / "envs"), Files.among(self.files)
        folder = build_environment(Path("resources/environments", environment_name(lists)), lists)
        if self.attack == "pwws":  # Both sides leave the same words alone.
            files = files.model_copy(update={"nltk_data": cases.BENCH / "our_stop_words"})
            (listed := files.nltk_data / "corpora/stopwords").mkdir(parents=True, exist_ok=True)
            # Unlike ours, its list holds only for the case in which it is written.
            forms = (str.lower, str.capitalize, str.upper)
            words = (form(word) for word in FUNCTION_WORDS for form in forms)
            (listed / "english").write_text("\n".join(words))
        with variables(files) as env:
            return self._run([python_of(folder), HERE / "peer.py"], env, "TextAttack", 0, {})

    def _run(self, script: list, env: dict, title: str, rival: float, asked: dict) -> float:
        case, files = self.case, self.files
        asked |= {"victim": str(case.folder), "files": files, "examples": case.examples}
        with tempfile.TemporaryDirectory() as scratch:
            question, answer = Path(scratch, "asked"), Path(scratch, "answered")
            question.write_text(json.dumps({**asked, "attack": self.attack, "budget": self.budget}))
            # Started from here, a process would count this one's memory as its own first peak.
            command = [sys.executable, HERE / "peak_memory.py", *script, question, answer]
            done = subprocess.run(command, env=env, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr)
            found = json.loads(answer.read_text())
        texts, labels = zip(*case.examples, strict=True)
        fooled = case.victim.outputs(found["texts"]).predictions != labels
        pairs = zip(texts, found["texts"], strict=True)
        edits = np.array([len(make_record("", *pair, 0)["edits"]) for pair in pairs])
        rate = len(texts) / found["seconds"]
        print_row(
            f"`{self.attack}`, {len(texts)} {case.name}",
            f"{title}, {found['precision']}",
            f"{rate:.3g}",
            f"{rate / rival:.1f}" if rival else "",
            f"{found['queries'] / len(texts):.0f}",
            f"{fooled.mean():.2f}",
            f"{edits[fooled].mean():.2f}",
            done.stdout.split()[-1],
        )
        return rate


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def beside_textattack(trial: Trial, command: bool = False) -> None:
    trial.ours(trial.peer(), command=command)


def saliency() -> None:
    trial = Trial(cases.reviews(8), "saliency", 25)
    trial.ours(trial.ours(search="exact"))


def pgd() -> None:
    """The usual rival would be the same passes in float32. The step is chosen once, for both."""
    case, attack, rival = cases.tweets(64), EmbeddingPGD(budgets=[0.1], calibration_inputs=16), 0.0
    rows = pd.DataFrame(case.examples, columns=["text", "label"]).assign(id=lambda own: own.index)
    texts, exact = rows.text.tolist(), EmbeddedVictim.load(case.folder, search_precision="float32")
    learned = attack.learn(quick := quickest(exact, texts), texts, rows.label.to_numpy())
    for victim in (exact, quick):
        run_perturbation(attack, victim, texts[:1], rows[:1], learned)
        started = time.perf_counter()
        records, outputs = run_perturbation(attack, victim, texts, rows, learned)
        rate = len(texts) / (time.perf_counter() - started)
        fooled = outputs.predictions != rows.label[records.id]
        title = f"`embedding_pgd`, {len(texts)} {case.name}", f"ours, {victim.search_precision}"
        speed = f"{rate:.3g}", f"{rate / rival:.1f}" if rival else ""
        print_row(*title, *speed, str(attack.queries), f"{fooled.mean():.2f}", "", "")
        rival = rate


CASES = {
    "reviews": lambda: beside_textattack(Trial(cases.reviews(8), "pwws")),
    "tweets": lambda: beside_textattack(Trial(cases.tweets(100), "pwws")),
    "command": lambda: beside_textattack(
        Trial(cases.sentences(ASKED.sentences, 100), "pwws"), command=True
    ),
    "textfooler": lambda: beside_textattack(Trial(cases.tweets(40), "textfooler")),
    "bae": lambda: beside_textattack(Trial(cases.tweets(40), "bae")),
    "textfooler_reviews": lambda: beside_textattack(Trial(cases.reviews(8), "textfooler")),
    "saliency": saliency,
    "pgd": pgd,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", help=f"by default all of: {', '.join(CASES)}")
parser.add_argument("--data-dir", type=Path, help="a folder with the recipes' word lists")
parser.add_argument("--sentences", type=Path, help="labelled sentences, in place of IMDB's")
parser.add_argument("--precision", default="auto", help="of our searches")
ASKED = parser.parse_args()
if unknown := set(ASKED.cases) - set(CASES):
    parser.error(f"there is no case {min(unknown)}")
print(f"{describe_hardware()}, {torch.get_num_threads()} threads\n")
print_row(*COLUMNS)
print_row(*["---"] * len(COLUMNS))
for name in ASKED.cases or CASES:
    CASES[name]()
