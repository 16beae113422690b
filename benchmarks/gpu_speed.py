"""Time the engine on a GPU, with a BERT-base of random weights: `gpu_speed.py [TOKENIZER]`."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import transformers
from torch.profiler import ProfilerActivity, profile

from residue.attacks.base import Example, Tools
from residue.attacks.search.runner import run_attack
from residue.attacks.search.saliency import Saliency
from residue.core.devices import choose_device
from residue.study.datasets.glosses import make_glosses
from residue.text.wordnet import WordNet
from residue.victims.text import TextVictim
from residue.victims.training import images, optimising, text
from residue.victims.training.settings import ImageSettings, TrainingSettings

TOKENIZER = "google-bert/bert-base-uncased"
CONFIG = transformers.BertConfig()
REPEATS = 3
SHORT_TEXTS, LONG_TEXTS, STEPS = 4000, 600, 60
DEVICE = choose_device()


def seconds(work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    started = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - started


def set_kernels(deterministic: bool, cudnn_attention: bool = False) -> None:
    torch.use_deterministic_algorithms(deterministic)
    torch.backends.cuda.enable_cudnn_sdp(cudnn_attention)


def report(name: str, count: int, work: Callable[[], object]) -> None:
    """The host's share is that of the time in which the card runs nothing."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for deterministic in [False, True] * (1 + REPEATS):
        set_kernels(deterministic)
        times[deterministic].append(seconds(work))
    loose, ours = (statistics.median(times[key][1:]) for key in (False, True))
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        seconds(work)
    events = trace.profiler.kineto_results.events()
    busy = sum(one.duration_ns() for one in events if one.device_type().name == "CUDA") / 1e9
    spread = np.ptp(times[True][1:]) / ours
    row = f"{count / ours:,.0f} | {1 - busy / ours:.0%} | {ours / loose:.2f} | {spread:.0%}"
    print(f"| {name} | {row} | {ours:.2f} s for {count:,} |", flush=True)


def time_cudnn_attention(victim: TextVictim, texts: list[str]) -> None:
    """Small calls, as a search makes them, so that nearly every batch has a new shape."""
    shapes = set()

    def work() -> None:
        for start in range(0, len(texts), 40):
            victim.search(texts[start : start + 40])

    embeddings = victim._search_model.get_input_embeddings()
    with embeddings.register_forward_pre_hook(lambda _, ids: shapes.add(ids[0].shape)):
        work()
    for name, cudnn in (("off", False), ("on", True)):
        set_kernels(deterministic=not cudnn, cudnn_attention=cudnn)
        first, again = seconds(work), seconds(work)
        print(f"cuDNN attention {name}, {len(shapes)} shapes: {first:.2f} s, then {again:.2f} s")


def training_loop(module: object, train: Callable[[], object]) -> Callable[[], None]:
    """The steps alone, without loading and saving."""
    with patch.object(module, "optimise") as optimise:
        train()
    return partial(optimising.optimise, *optimise.call_args.args)


def time_texts(folder: Path, kind: str, texts: list[str], attacked: int) -> None:
    exact, quick = (TextVictim.load(folder, "auto", name) for name in ("float32", "bfloat16"))
    lengths = (exact.count_tokens(texts) + 2).clip(max=exact.max_tokens)
    tokens, labels = int(lengths.sum()), [0] * len(texts)
    print(f"| {len(texts)} {kind} texts, of {lengths.mean():.0f} tokens on average |")
    report("forward, float32", tokens, partial(exact.outputs, texts))
    report("forward, bfloat16", tokens, partial(quick.search, texts))
    report("gradients, bfloat16", tokens, partial(quick.gradients, texts, labels))

    examples = [Example(str(row), one, 0) for row, one in enumerate(texts[:attacked])]
    search = partial(run_attack, Saliency(budgets=[6]), examples, Tools(quick, WordNet()))
    report(f"saliency on {attacked}, bfloat16", int(search().queries @ lengths[:attacked]), search)

    rows = 8 * STEPS
    shape = {"classes": ["no", "yes"], "max_tokens": 512, "out": folder / "tuned"}
    shared = {"settings": TrainingSettings(epochs=1), "seed": 0, "device": DEVICE}
    train = partial(text.fine_tune, folder, texts[:rows], np.arange(rows) % 2, **shape, **shared)
    report(f"training, {STEPS} steps of 8", int(lengths[:rows].sum()), training_loop(text, train))


def time_vgg() -> None:
    pixels = np.random.default_rng(0).integers(256, size=(64 * STEPS, 3, 32, 32), dtype=np.uint8)
    shape = {"classes": 100, "weights": None, "network": ImageSettings()}
    shared = {"settings": TrainingSettings(batch_size=64, epochs=1), "seed": 0, "device": DEVICE}
    train = partial(images.train_vgg, pixels, np.arange(len(pixels)) % 100, **shape, **shared)
    report(f"VGG-16, images in {STEPS} steps of 64", len(pixels), training_loop(images, train))


def main(tokenizer: str = TOKENIZER) -> None:
    print(torch.cuda.get_device_name(), torch.__version__, transformers.__version__)
    print(f"cuDNN {torch.backends.cudnn.version()}, {torch.get_num_threads()} threads")
    short = make_glosses(WordNet())["train"].text.tolist()
    random = np.random.default_rng(0)
    long = [" ".join(random.choice(short, random.integers(3, 33))) for _ in range(LONG_TEXTS)]
    with tempfile.TemporaryDirectory() as folder:
        torch.manual_seed(0)
        transformers.BertForSequenceClassification(CONFIG).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)
        time_cudnn_attention(TextVictim.load(folder, "auto", "bfloat16"), long)
        print("| work | tokens a second | host's share | cost of determinism | spread | run |")
        time_texts(Path(folder), "short", short[:SHORT_TEXTS], SHORT_TEXTS // 8)
        time_texts(Path(folder), "long", long, LONG_TEXTS // 8)
    time_vgg()


if __name__ == "__main__":
    main(*sys.argv[1:])
