"""Our engine beside TextAttack, on the same models and texts. `make bench` trains the victims."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from matrix_rate import matrix_rate, operations

from residue.attacks.textattack.environment import (
    build_environment,
    environment_name,
    pinned_lists,
    python_of,
)
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.launch import variables
from residue.core.devices import choose_device, gradient_precision
from residue.core.hub import download_model
from residue.study.datasets.samples import sample_inputs
from residue.study.datasets.splits import INPUTS
from residue.study.machine import describe_hardware
from residue.text.wordnet import prepare_wordnet
from residue.text.words import FUNCTION_WORDS
from residue.victims.text import TextVictim

HERE = Path(__file__).parent
TWITTER, IMDB = Path("results/bench/work/twitter"), Path("results/bench/work/imdb")
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDNET, NLTK_DATA = Path("resources/wordnet/3.0"), Path("results/bench/nltk_data")
NO_LIMIT = 1000  # TextAttack's PWWS has no budget.
DEVICE = choose_device()
FLOATS = gradient_precision("auto", DEVICE)  # The quickest that this machine has instructions for.
PRECISIONS = [FLOATS, "int8"] if DEVICE.type == "cpu" else [FLOATS]
COLUMNS = ["case", "texts", "run", "texts a second", "model calls a text", "fooling rate"]
COLUMNS += ["peak memory, MB", "share of the matrix rate"]


@dataclass(frozen=True)
class Case:
    """Texts that the victim gets right, so that every one of them is attacked."""

    name: str
    folder: Path
    texts: list[str]
    labels: list[int] | None  # None takes the victim's own word.
    count: int

    @cached_property
    def victim(self) -> TextVictim:
        return TextVictim.load(self.folder)

    @cached_property
    def examples(self) -> list[tuple[str, int]]:
        texts = self.texts[: 2 * self.count + 10 if self.labels else self.count]
        found = self.victim.outputs(texts).predictions.tolist()
        rows = zip(texts, self.labels or found, found, strict=False)
        return [(text, seen) for text, label, seen in rows if seen == label][: self.count]


def dev_texts(name: str, task: Path, count: int) -> Case:
    rows = sample_inputs(INPUTS.read(task / "inputs.parquet"), "dev")
    return Case(name, task / "seed-0/victim", rows.text.tolist(), rows.label.tolist(), count)


def short_sentences(count: int) -> Case:
    """The first sentence of 5 to 20 words in each of IMDB's reviews."""
    if not (folder := Path("results/bench/sst2")).exists():
        download_model(SST2, "main", folder)
    pattern = re.compile(r"(?:^|(?<=[.!?] ))[A-Z][\w',]*(?: [\w',]+){4,19}[.!?]")
    found = filter(None, map(pattern.search, INPUTS.read(IMDB / "inputs.parquet").text))
    return Case("Sentences, DistilBERT", folder, [match[0] for match in found], None, count)


def run(case: Case, python: Path, script: str, env: dict[str, str], **asked: object) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        question, answer, log = (Path(scratch, name) for name in ("asked", "answered", "log"))
        asked |= {"victim": str(case.folder), "wordnet": str(WORDNET), "examples": case.examples}
        question.write_text(json.dumps(asked))
        # Started from here, a process would count this one's memory as its own first peak.
        command = [sys.executable, HERE / "peak_memory.py", python, HERE / script, question, answer]
        with log.open("w") as errors:
            done = subprocess.run(
                command, env=env, stdout=subprocess.PIPE, stderr=errors, text=True
            )
        if done.returncode:
            sys.exit(log.read_text())
        found = json.loads(answer.read_text())
    texts, labels = zip(*case.examples, strict=True)
    row = [case.name, len(texts), asked["title"], f"{len(texts) / found['seconds']:.3g}"]
    row.append(f"{found['queries'] / len(texts):.0f}")
    row.append(f"{np.mean(case.victim.outputs(found['texts']).predictions != labels):.3f}")
    row += [done.stdout.split()[-1], ""]
    if searched := found.get("searched"):
        work = operations(case.victim, searched, texts if asked["attack"] == "saliency" else [])
        row[-1] = f"{work / found['seconds'] / MATRIX_RATE:.0%}"
    print("|", " | ".join(map(str, row)), "|", flush=True)
    return found


def ours(case: Case, precision: str, attack: str = "pwws", command: bool = False) -> float:
    """The seconds that it took."""
    title = f"`{'residue attack --attack ' * command}{attack}`, {precision}"
    asked = {"attack": attack, "precision": precision, "command": command, "title": title}
    asked["budget"] = NO_LIMIT if attack == "pwws" else 6
    return run(case, Path(sys.executable), "ours.py", dict(os.environ), **asked)["seconds"]


def peer(case: Case, tuned: bool = True) -> float:
    lists = pinned_lists(HERE.parent / "envs")
    python = python_of(
        build_environment(Path("resources/environments", environment_name(lists)), lists)
    )
    title = f"TextAttack, {'tuned' if tuned else 'as shipped'}"
    (stop_words := NLTK_DATA / "corpora/stopwords").mkdir(parents=True, exist_ok=True)
    (stop_words / "english").write_text("\n".join(FUNCTION_WORDS))  # Both leave the same words.
    with variables(Files(wordnet=WORDNET, nltk_data=NLTK_DATA)) as env:
        return run(case, python, "peer.py", env, tuned=tuned, title=title)["seconds"]


def compare(case: Case, tuned: bool = True, command: bool = False) -> Iterator[str]:
    theirs, rival = peer(case, tuned), "tuned" if tuned else "as shipped"
    for precision in [FLOATS, "auto"] if command else PRECISIONS:
        ratio = theirs / ours(case, precision, command=command)
        yield f"{case.name}, {precision}: {ratio:.1f} times as fast as TextAttack, {rival}"


def twitter() -> Iterator[str]:
    return compare(dev_texts("Twitter, BERT-base", TWITTER, 100))


def shipped() -> Iterator[str]:
    return compare(dev_texts("Twitter, BERT-base", TWITTER, 3), tuned=False)


def imdb() -> Iterator[str]:
    return compare(dev_texts("IMDB, MiniLM", IMDB, 16))


def command() -> Iterator[str]:
    return compare(short_sentences(100), command=True)


def scale() -> Iterator[str]:
    few, many = (
        ours(short_sentences(count), PRECISIONS[-1], command=True) for count in (100, 1000)
    )
    yield f"Ten times the texts: {many / few:.1f} times the time"


def saliency() -> Iterator[str]:
    case = dev_texts("Twitter, BERT-base", TWITTER, 100)
    seconds = ours(case, FLOATS, "saliency")
    for precision in PRECISIONS[1:]:
        ratio = seconds / ours(case, precision, "saliency")
        yield f"`saliency`, {precision}: {ratio:.2f} times as fast as in {FLOATS}"


CASES = {case.__name__: case for case in (twitter, shipped, imdb, command, scale, saliency)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", nargs="*", help=f"by default all of: {', '.join(CASES)}")
chosen = parser.parse_args().cases or CASES
if unknown := set(chosen) - set(CASES):
    parser.error(f"there is no case {min(unknown)}")
if not WORDNET.exists():
    prepare_wordnet(WORDNET)
MATRIX_RATE = matrix_rate(DEVICE, FLOATS)
print(f"{describe_hardware()}, {torch.get_num_threads()} threads")
print(f"{FLOATS} matrix rate: {MATRIX_RATE / 1e9:.0f} G operations a second\n")
print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|", flush=True)
print("", *[finding for name in chosen for finding in CASES[name]()], sep="\n")
