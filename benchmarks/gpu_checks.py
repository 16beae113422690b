"""Whether a GPU repeats itself and agrees with the CPU: `gpu_checks.py FOLDER [TOKENIZER]`.

Each run trains small victims on WordNet's definitions and on digits, and attacks and guards them.
"""

import json
import subprocess
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from scipy.ndimage import zoom
from sklearn.datasets import load_digits

from residue import Guard
from residue.attacks.base import words_to_edit
from residue.attacks.pgd import EmbeddingPGD, PixelPGDSign
from residue.attacks.tensor.perturbing import run_perturbation
from residue.cli.app import app
from residue.core.devices import choose_device
from residue.study.datasets.glosses import CLASSES, make_glosses
from residue.text.edits import Question, substitute
from residue.text.wordnet import WordNet
from residue.victims.image.vgg import Vgg
from residue.victims.image.victim import ImageVictim
from residue.victims.text.embedded import EmbeddedVictim
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.images import train_vgg
from residue.victims.training.settings import ImageSettings, TrainingSettings
from residue.victims.training.text import fine_tune

TOKENIZER = "google-bert/bert-base-uncased"
ATTACKS = list(product(("saliency", "pwws", "neighbours"), ("exact", "screened")))
VGGS = ("vgg", "vgg_pretrained_layout")
# The precisions to fit at. On a CPU, the default guard runs its language model in int8.
GUARDS = {"default guard": "auto", "float32 guard": "float32"}
GLOSSES = make_glosses(WordNet())
TRAIN, TEST = GLOSSES["train"], GLOSSES["test"]
# Attention's gradient is summed in a varying order only over long texts.
LONG = [" ".join(TEST.text[start : start + 30]) for start in range(64)]
DIGITS = load_digits()
IMAGES = zoom(DIGITS.images * 255 / 16, (1, 4, 4), order=1).astype(np.uint8)[:, None].repeat(3, 1)


class Interrupted(Checkpoint):
    def save_if_due(self, model: torch.nn.Module, optimizer: torch.optim.AdamW, steps: int) -> None:
        if steps == 20:
            super().save_if_due(model, optimizer, steps)
            raise InterruptedError


def prepare(folder: Path, tokenizer: str) -> None:
    """Random weights to start from, and the files for the commands."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 256, "intermediate_size": 1024, "num_attention_heads": 4}
    config = transformers.BertConfig(num_hidden_layers=4, **sizes)
    models = {"bert": transformers.BertModel, "language": transformers.BertForMaskedLM}
    for name, model in models.items():
        model(config).save_pretrained(folder / name)
        transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder / name)
    torch.save(Vgg(10, 0.25, True, None).apply(keep_signal).state_dict(), folder / "vgg.pt")
    TEST.to_csv(folder / "fit.csv", index=False)
    TEST[:300].to_csv(folder / "attack.csv", index=False)


def keep_signal(layer: torch.nn.Module) -> None:
    """Without batch norm, the usual start leaves a network this deep nothing to learn from."""
    if isinstance(layer, torch.nn.Conv2d):
        torch.nn.init.kaiming_normal_(layer.weight)


def train(folder: Path, out: Path, device: str, interrupt: bool) -> None:
    def text(**shared: object) -> None:
        texts, labels = [*TRAIN.text, *LONG], [*TRAIN.label, *TEST.label[: len(LONG)]]
        shape = {"classes": CLASSES, "max_tokens": 512, "out": out / "text"}
        fine_tune(folder / "bert", texts, labels, **shape, **shared)

    def image(name: str, weights: Path | None, **shared: object) -> None:
        shape = {"classes": 10, "network": ImageSettings(width=0.25, flip=False)}
        model = train_vgg(IMAGES[300:], DIGITS.target[300:], weights=weights, **shape, **shared)
        model.save(out / name)

    settings = TrainingSettings(learning_rate=5e-4, batch_size=32, epochs=4, schedule="linear")
    shared = {"settings": settings, "seed": 0, "device": choose_device(device)}
    trainings = [(text,), (image, VGGS[0], None), (image, VGGS[1], folder / "vgg.pt")]
    for run, *arguments in trainings:
        if interrupt:
            with suppress(InterruptedError):
                run(*arguments, **shared, checkpoint=Interrupted(out / "saved", [], None, 0))
        run(*arguments, **shared, checkpoint=(saved := Checkpoint(out / "saved", [], None, 60)))
        saved.clear()


def screened_gains(victim: EmbeddedVictim, texts: list[str], labels: np.ndarray) -> np.ndarray:
    """The screen's estimate of what each synonym of each word adds to the loss."""
    synonyms, questions = WordNet().synonyms, []
    for text, label, words in zip(texts, labels, words_to_edit(victim, texts), strict=True):
        edits = [substitute(word, new) for word in words for new in synonyms(word.text)]
        questions.append(Question(text, int(label), edits))
    return np.concatenate([own[1:, 0] - own[0, 0] for own in victim.screener.losses(questions)])


def pixel_gradients(victim: ImageVictim, labels: np.ndarray) -> np.ndarray:
    """At noisy images, since pooling finds ties in a flat region, and rounding then decides."""
    noise = np.random.default_rng(0).random(IMAGES[: len(labels)].shape, np.float32)
    found = []
    for surface in victim.surfaces(list(IMAGES[: len(labels)])):
        own = (torch.tensor(part[surface.rows], device=victim.device) for part in (noise, labels))
        found.append(surface.gradient(*own).cpu().numpy())
    return np.concatenate(found)


def use(folder: Path, victims: Path, out: Path, device: str, precision: str) -> None:
    """Write all that the victims give on `device`."""
    shared = [f"--model={victims}/text", f"--device={device}"]
    for name, search in ATTACKS:
        files = [f"--data={folder}/attack.csv", f"--out={out}/{name}, {search}.csv"]
        kind = [f"--attack={name}", f"--search={search}", f"--search-precision={precision}"]
        app(["attack", *kind, *files, *shared], standalone_mode=False)
    attacked, found = pd.read_csv(victims / "saliency, exact.csv").adversarial_text, {}
    for name, own in GUARDS.items():
        if out == victims:
            files = [f"--data={folder}/fit.csv", f"--out={out}/{name}", "--max-texts=300"]
            models = [*shared, f"--language-model={folder}/language"]
            app(["fit", *files, *models, f"--search-precision={own}"], standalone_mode=False)
        verdicts = Guard.load(victims / name, device=device).scan([*TEST.text[:300], *attacked])
        found[f"{name} scores"] = [verdict.score for verdict in verdicts]
        found[f"{name} flags"] = [verdict.flagged for verdict in verdicts]

    text = EmbeddedVictim.load(victims / "text", device, precision)
    texts, labels = [*TEST.text[:236], *LONG], TEST.label[:300].to_numpy()
    gradients = text.gradients(texts, labels)
    found["text gradients"] = np.concatenate([gradient.norms for gradient in gradients])
    found["text search's logits"] = text.search(texts).logits
    found["screen, short texts"] = screened_gains(text, texts[:64], labels[:64])
    found["screen, long texts"] = screened_gains(text, texts[-8:], labels[-8:])
    cases = {"text": (text, texts, labels, EmbeddingPGD(budgets=[0.1]))}
    for name in VGGS:
        victim = ImageVictim.load(victims / name, device, precision)
        cases[name] = (victim, list(IMAGES[:300]), DIGITS.target[:300], PixelPGDSign(budgets=[2]))
        found[f"{name} gradients"] = pixel_gradients(victim, DIGITS.target[:300])
    for name, (victim, inputs, labels, attack) in cases.items():
        clean, rows = victim.outputs(inputs), pd.DataFrame({"id": range(300), "label": labels})
        learned = attack.learn(victim, inputs, labels)
        records, perturbed = run_perturbation(attack, victim, inputs, rows, learned)
        perturbed = perturbed[records.id.argsort().to_numpy()]  # Batches differ between devices.
        found[f"{name} logits"], found[f"{name} embeddings"] = clean.logits, clean.embeddings
        found[f"{name} is right"] = clean.predictions == labels
        found[f"{name} logits after PGD"] = perturbed.logits
        found[f"{name} is right after PGD"] = perturbed.predictions == labels
    (out / "arrays").mkdir()
    for name, values in found.items():
        np.save(out / f"arrays/{name}.npy", values)


def run(folder: str, name: str, device: str, precision: str, victims: str | None = None) -> None:
    if name.startswith("loose"):
        torch.use_deterministic_algorithms = lambda _: None
    (out := Path(folder, name)).mkdir()
    if not victims:
        train(Path(folder), out, device, interrupt=name == "resumed")
    use(Path(folder), Path(folder, victims or name), out, device, precision)


def side_by_side(folder: Path, *runs: tuple[str, ...]) -> None:
    started = []
    for arguments in runs:
        with (folder / f"{arguments[0]}.log").open("w") as log:
            command = [sys.executable, __file__, "--run", folder, *arguments]
            started.append(subprocess.Popen(command, stdout=log, stderr=log))
    if any([process.wait() for process in started]):  # noqa: C419  All must have ended.
        sys.exit(f"a run failed: see its log in {folder}")


def differing_files(first: Path, second: Path) -> dict[str, object]:
    """A guard's card is left out, as it names the run's folder."""
    names = [path.relative_to(first) for path in sorted(first.rglob("*.*"))]
    names = [name for name in names if name.name != "guard.json"]
    other = [name for name in names if (first / name).read_bytes() != (second / name).read_bytes()]
    return {"files": len(names), "differing": list(map(str, other))}


def agreement(reference: Path, other: Path) -> dict[str, str]:
    found = {}
    for path in sorted(reference.glob("arrays/*.npy")):
        expected, values = np.load(path), np.load(other / "arrays" / path.name)
        if expected.dtype == bool:
            same = f"{(expected == values).sum()} of {len(values)} the same"
            found[path.stem] = f"{same}; true of {expected.sum()} and {values.sum()}"
        else:
            error = np.linalg.norm(values - expected) / np.linalg.norm(expected)
            found[path.stem] = f"error {error:.1e}, at most {np.abs(values - expected).max():.1e}"
    for name in map(", ".join, ATTACKS):
        tables = [pd.read_csv(run / f"{name}.csv") for run in (reference, other)]
        tried = tables[0].prediction == tables[0].label
        same = (tables[0] == tables[1]).all(axis=1)[tried].sum()
        fooled = [
            int((table.adversarial_prediction != table.label)[tried].sum()) for table in tables
        ]
        found[name] = f"{same} of {tried.sum()} rows the same; fooled {fooled[0]} and {fooled[1]}"
    return found


def main(folder: Path, tokenizer: str = TOKENIZER) -> None:
    device = choose_device().type
    folder.mkdir(parents=True)
    prepare(folder, tokenizer)
    # The loose runs do not ask for deterministic kernels, and show that the check can fail.
    names = ("first", "second", "resumed", "loose", "loose_again")
    side_by_side(folder, *((name, device, "auto") for name in names))
    side_by_side(folder, ("cpu", "cpu", "float32", "first"), ("exact", device, "float32", "first"))
    found = {
        "two runs": differing_files(folder / "first", folder / "second"),
        "a run and a resumed one": differing_files(folder / "first", folder / "resumed"),
        "two loose runs": differing_files(folder / "loose", folder / "loose_again"),
        "the CPU and this device in float32": agreement(folder / "cpu", folder / "exact"),
        "the CPU and this device as it is by default": agreement(folder / "cpu", folder / "first"),
    }
    print(json.dumps(found, indent=1))
    sys.exit(bool(found["two runs"]["differing"] or found["a run and a resumed one"]["differing"]))


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        run(*sys.argv[2:])
    else:
        main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
