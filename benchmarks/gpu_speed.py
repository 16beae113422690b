"""Time the engine on a GPU, with a BERT-base of random weights.

The host's time is that of the same work on a BERT as deep, but too narrow to occupy the card.
"""

import argparse
import gc
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import transformers
from torch.profiler import ProfilerActivity, profile

from residue.attacks.base import Example, Tools
from residue.attacks.own_texts import choose_attack
from residue.attacks.search.runner import run_attack
from residue.core.devices import choose_device
from residue.study.datasets.glosses import make_glosses
from residue.text.wordnet import WordNet
from residue.victims.text.victim import TextVictim
from residue.victims.training import images, optimising, text
from residue.victims.training.settings import ImageSettings, TrainingSettings

TOKENIZER = "google-bert/bert-base-uncased"
BASE = transformers.BertConfig()
NARROW = transformers.BertConfig(hidden_size=32, intermediate_size=32, num_attention_heads=1)
TEXTS = {"short": 8000, "long": 1000}
# How many of them each search attacks, with a budget of `EDITS`.
ATTACKED = {
    ("saliency", "exact"): {"short": 1024, "long": 256},
    ("saliency", "screened"): {"short": 1024, "long": 256},
    ("pwws", "exact"): {"short": 1024, "long": 16},
    ("pwws", "screened"): {"short": 1024, "long": 128},
}
EDITS, STEPS = 6, 60
DEVICE, WORDNET = choose_device(), WordNet()
COLUMNS = ["work", "inputs a second", "tokens an input", "tokens a second"]
COLUMNS += ["seconds for a million tokens", "the card's", "the host's"]
COLUMNS += ["cost of determinism", "spread"]

Work = Callable[[], tuple[int, int]]  # It gives its number of inputs, and of tokens run.


@dataclass(frozen=True)
class Model:
    folder: Path

    @cached_property
    def victim(self) -> TextVictim:
        return TextVictim.load(self.folder, "auto", "bfloat16")

    def lengths(self, texts: list[str]) -> np.ndarray:
        return (self.victim.count_tokens(texts) + 2).clip(max=self.victim.max_tokens)

    def passing(self, texts: list[str], run: Callable[[TextVictim, list[str]], object]) -> Work:
        return counted(partial(run, self.victim, texts), len(texts), self.lengths(texts).sum())

    def searching(self, texts: list[str], name: str, search: str) -> Work:
        """Only the tokens of exact calls count, and not the screen's."""
        labels, lengths = self.victim.outputs(texts).predictions.tolist(), self.lengths(texts)
        examples = [Example(str(row), texts[row], label) for row, label in enumerate(labels)]
        attack, tools = choose_attack(name, EDITS), Tools(self.victim, WORDNET, search=search)
        return lambda: (len(texts), run_attack(attack, examples, tools).queries @ lengths)

    def training(self, texts: list[str]) -> Work:
        shape = {"classes": ["no", "yes"], "max_tokens": 512, "out": self.folder / "tuned"}
        shared = {"settings": TrainingSettings(epochs=1), "seed": 0, "device": DEVICE}
        labels = np.arange(len(texts)) % 2
        train = partial(text.fine_tune, self.folder, texts, labels, **shape, **shared)
        return counted(training_loop(text, train), len(texts), self.lengths(texts).sum())


PASSES = {
    "forward, float32": lambda victim, texts: victim.outputs(texts),
    "forward": lambda victim, texts: victim.search(texts).logits,
    "gradients": lambda victim, texts: victim.gradients(texts, [0] * len(texts)),
}


def counted(run: Callable[[], object], inputs: int, tokens: int) -> Work:
    def work() -> tuple[int, int]:
        run()
        return inputs, tokens

    return work


def seconds(work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    started = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - started


def set_kernels(deterministic: bool, cudnn_attention: bool = False) -> None:
    torch.use_deterministic_algorithms(deterministic)
    torch.backends.cuda.enable_cudnn_sdp(cudnn_attention)


def card_seconds(work: Work) -> tuple[float, int, int]:
    """The time in which the card runs something, and the work's counts."""
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        counts = work()
        torch.cuda.synchronize()
    events = trace.profiler.kineto_results.events()
    busy = sum(one.duration_ns() for one in events if one.device_type().name == "CUDA")
    return busy / 1e9, *counts


def report(name: str, work: Work, narrow: Work, repeats: int, loosely: bool) -> None:
    """The first run of each work is not timed, and warms it up."""
    card, inputs, tokens = card_seconds(work)
    times = [seconds(work) for _ in range(repeats)]
    whole, narrow_tokens = statistics.median(times), narrow()[1]
    host = statistics.median(seconds(narrow) for _ in range(repeats)) / narrow_tokens
    cost = f"{whole / loose_seconds(work, repeats):.2f}" if loosely else ""
    rates = (f"{rate:,.0f}" for rate in (tokens / inputs, tokens / whole))
    each = (f"{1e6 * share:.2f}" for share in (whole / tokens, card / tokens, host))
    print_row(name, f"{inputs / whole:,.1f}", *rates, *each, cost, f"{np.ptp(times) / whole:.0%}")


def loose_seconds(work: Callable[[], object], repeats: int) -> float:
    set_kernels(deterministic=False)
    times = [seconds(work) for _ in range(1 + repeats)]
    set_kernels(deterministic=True)
    return statistics.median(times[1:])


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def time_cudnn_attention(victim: TextVictim, texts: list[str]) -> None:
    """Small calls, as a search makes them, so that nearly every batch has a new shape."""
    shapes = set()

    def work() -> None:
        for start in range(0, len(texts), 40):
            victim.search(texts[start : start + 40])

    embeddings = victim.model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: shapes.add(ids[0].shape)):
        work()
    for name, cudnn in (("off", False), ("on", True)):
        set_kernels(deterministic=not cudnn, cudnn_attention=cudnn)
        first, again = seconds(work), seconds(work)
        print(f"cuDNN attention {name}, {len(shapes)} shapes: {first:.2f} s, then {again:.2f} s")
    set_kernels(deterministic=True)


def training_loop(module: object, train: Callable[[], object]) -> Callable[[], None]:
    """The steps alone, without loading and saving."""
    with patch.object(module, "optimise") as optimise:
        train()
    return partial(optimising.optimise, *optimise.call_args.args)


def time_vgg(repeats: int) -> None:
    pixels = np.random.default_rng(0).integers(256, size=(64 * STEPS, 3, 32, 32), dtype=np.uint8)
    shape = {"classes": 100, "weights": None, "network": ImageSettings()}
    shared = {"settings": TrainingSettings(batch_size=64, epochs=1), "seed": 0, "device": DEVICE}
    train = partial(images.train_vgg, pixels, np.arange(len(pixels)) % 100, **shape, **shared)
    loose = loose_seconds(work := training_loop(images, train), repeats)
    whole = statistics.median([seconds(work) for _ in range(1 + repeats)][1:])
    print(f"VGG-16 trains on {len(pixels) / whole:,.0f} images a second, in steps of 64,", end=" ")
    print(f"and determinism costs {whole / loose:.2f} times the time")


def make_texts() -> dict[str, list[str]]:
    short, random = make_glosses(WORDNET)["train"].text.tolist(), np.random.default_rng(0)
    long = [" ".join(random.choice(short, random.integers(3, 33))) for _ in range(TEXTS["long"])]
    return {"short": short[: TEXTS["short"]], "long": long}


def make_model(folder: Path, config: transformers.BertConfig, tokenizer: str) -> Model:
    torch.manual_seed(0)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)
    return Model(folder)


def works(texts: dict[str, list[str]]) -> dict[str, Callable[[Model], Work]]:
    found = {}
    for kind, own in texts.items():
        for name, run in PASSES.items():
            found[f"{kind} texts, {name}"] = partial(Model.passing, texts=own, run=run)
        for (name, search), counts in ATTACKED.items():
            asked = {"texts": own[: counts[kind]], "name": name, "search": search}
            found[f"{kind} texts, {name}, {search} search"] = partial(Model.searching, **asked)
        found[f"{kind} texts, training"] = partial(Model.training, texts=own[: 8 * STEPS])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the names of the works to time")
    parser.add_argument("--tokenizer", default=TOKENIZER)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    gc.freeze()  # As jobs and commands do, once they have imported transformers.
    is_wanted, texts = re.compile(asked.pattern).search, make_texts()

    print(torch.cuda.get_device_name(), torch.__version__, transformers.__version__)
    print(f"cuDNN {torch.backends.cudnn.version()}, {torch.get_num_threads()} threads\n")
    with tempfile.TemporaryDirectory() as folder:
        base = make_model(Path(folder, "base"), BASE, asked.tokenizer)
        narrow = make_model(Path(folder, "narrow"), NARROW, asked.tokenizer)
        print_row(*COLUMNS)
        print_row(*["---"] * len(COLUMNS))
        for name, prepare in works(texts).items():
            if is_wanted(name):
                report(name, prepare(base), prepare(narrow), asked.repeats, "search" not in name)
        if is_wanted("VGG-16"):
            time_vgg(asked.repeats)
        if is_wanted("cuDNN attention"):
            time_cudnn_attention(base.victim, texts["long"][:400])


if __name__ == "__main__":
    main()
