"""Every path for CUDA, on a pretend card. In float32 it must give what the CPU gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from made_up import appended_mix
from pretend_gpu import pretend_cards
from tiny import AWKWARD_TEXTS, CLASSES, make_rows, save_classifier
from tiny_recipes import as_predicted, save_files, save_masked_model, tools_with

from residue import Guard
from residue.attacks.registry import ATTACKS
from residue.attacks.search.runner import run_attack
from residue.attacks.tensor.perturbing import run_perturbation
from residue.core.devices import choose_device
from residue.detectors.base import FittingData, MeasuredDetector, TokenDetector
from residue.detectors.registry import DETECTORS
from residue.guard.division import FEWEST_TO_FIT
from residue.text.edits import Edit, Question
from residue.victims import queued
from residue.victims.image.vgg import Vgg
from residue.victims.image.victim import ImageVictim
from residue.victims.text.embedded import EmbeddedVictim
from residue.victims.text.fast import packed, screen
from residue.victims.text.victim import TextVictim
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.images import train_vgg
from residue.victims.training.settings import ImageSettings, TrainingSettings
from residue.victims.training.text import fine_tune

CARD = "cuda:1"
ROWS = make_rows(4)
TEXTS = [*ROWS.text, AWKWARD_TEXTS["empty"], AWKWARD_TEXTS["too long"]]
IMAGES = (85 * np.random.default_rng(0).integers(4, size=(4, 3, 32, 32))).astype(np.uint8)
PRECISIONS = ["float32", "bfloat16"]

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*Overriding a previously registered kernel")


def on_card(work):
    with pretend_cards() as cards:
        found = work(CARD)
    assert cards.calls
    return found


def assert_as_on_the_cpu(work, precision="float32"):
    """bfloat16 rounds otherwise in other batches, so there it need only be near."""
    for found, expected in zip(on_card(work), work("cpu"), strict=True):
        share = 1e-3 if precision == "float32" else 0.2
        assert np.linalg.norm(found - expected) <= share * np.linalg.norm(expected)


def passes(folder, precision="float32"):
    def work(device):
        victim = TextVictim.load(folder, device, precision)
        norms = [own.norms for own in victim.gradients(TEXTS, [1] * len(TEXTS))]
        found = [victim.outputs(TEXTS).logits, victim.search(TEXTS).logits, np.concatenate(norms)]
        for new in ["car", "zxq", ""] if victim.screener else []:  # Of one, three and no pieces.
            questions = [Question(text, 1, [Edit(0, 3, new)]) for text in ROWS.text]
            found.append(np.array(victim.screener.losses(questions, [np.ones(32)])))
        return found

    return work


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "gpt2"])
def test_passes_gradients_and_the_screen(tmp_path, family, precision):
    folder = save_classifier(tmp_path, family, spread=0.1)
    assert_as_on_the_cpu(passes(folder, precision), precision)


@pytest.mark.parametrize(
    ("owner", "name", "fault", "message"),
    [
        (packed, "send", lambda array, _: torch.from_numpy(array), "on one device"),
        (screen, "send", lambda array, _: torch.from_numpy(array).to("cuda"), "on one device"),
        (queued.Arriving, "has_arrived", lambda own: not setattr(own, "_event", None), "finite"),
        (queued.Arriving, "__init__", lambda _, *tensors: tensors[0].numpy(), "on the host"),
        (screen, "_product", torch.matmul, "Triton"),
        (screen, "_product", lambda a, b: a * b if a.shape[-1] == 1 else a @ b, "Triton"),
    ],
    ids=["on the host", "on another card", "read early", "not fetched", "bmm", "bmm in a gradient"],
)
def test_the_card_catches_a_fault(classifier_folder, monkeypatch, owner, name, fault, message):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(Exception, match=message):
        on_card(passes(classifier_folder))


@pytest.mark.parametrize(("device", "precision"), [("cuda", "float32"), (CARD, "bfloat16")])
def test_the_precision_suits_the_card_that_is_named(classifier_folder, device, precision):
    with pretend_cards():
        assert TextVictim.load(classifier_folder, device).search_precision == precision


@pytest.fixture(scope="module")
def files(tmp_path_factory, wordnet):
    return save_files(tmp_path_factory.mktemp("data"), wordnet)


@pytest.mark.parametrize("search", ["exact", "screened"])
@pytest.mark.parametrize(
    "name", ["saliency", "pwws", "neighbours", "universal_concatenation", "textfooler", "bae"]
)
def test_searches(classifier_folder, victim, wordnet, files, name, search):
    examples = as_predicted(victim, [*ROWS.text[:2], " and ".join(ROWS.text[:3])])

    def work(device):
        own = TextVictim.load(classifier_folder, device, "float32")
        tools = tools_with(files, own, wordnet, search)
        attack = ATTACKS[name](budgets=[1])
        return run_attack(attack, examples, replace(tools, learned=attack.learn(examples, tools)))

    assert on_card(work).text.tolist() == work("cpu").text.tolist()


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["embedding_pgd", "pixel_pgd_sign", "pixel_substitution"])
def test_perturbations(classifier_folder, name, precision):
    attack = ATTACKS[name](budgets=[1], **({"steps": 2} if "pgd" in name else {}))
    inputs = list(IMAGES if attack.needs_images else ROWS.text)
    rows = pd.DataFrame({"id": range(len(ROWS)), "label": ROWS.label})

    def work(device):
        torch.manual_seed(0)
        if attack.needs_images:
            victim = ImageVictim(Vgg(3, 0.02, False, 4), device, precision)
        else:
            victim = EmbeddedVictim.load(classifier_folder, device, precision)
        learned = attack.learn(victim, inputs, rows.label.to_numpy())
        records, _ = run_perturbation(attack, victim, inputs, rows, learned)
        return victim.outputs(inputs).logits, records.sort_values("id").iloc[:, -1].to_numpy()

    assert_as_on_the_cpu(work, precision)


MEASURED = [name for name in DETECTORS.entries if issubclass(DETECTORS[name], MeasuredDetector)]


@pytest.mark.parametrize("name", [name for name in MEASURED if name != "second_look"])
def test_detectors_that_run_a_model(make_instruments, monkeypatch, name):
    monkeypatch.setattr("residue.detectors.token_probe.FEWEST_STEPS", 5)  # They are on the CPU.

    def work(device):
        detector, instruments = DETECTORS[name](), replace(make_instruments(TEXTS), device=device)
        if isinstance(detector, TokenDetector):
            texts = make_rows(12).text.tolist()
            detector.fit(FittingData(appended_mix(texts, " yonder"), None, 0, instruments))
        return [detector.measure(TEXTS, instruments)]

    assert_as_on_the_cpu(work)


def test_a_guard_that_is_fitted_on_a_card_scores_the_same_on_the_cpu(classifier_folder, tmp_path):
    def fit(device):
        options = {"budget": 1, "max_texts": FEWEST_TO_FIT, "attacked_texts": 3, "device": device}
        options["language_model"] = save_masked_model(tmp_path / "language")
        Guard.fit(str(classifier_folder), make_rows(90).text, **options).save(tmp_path / "guard")

    def scan(device):
        verdicts = Guard.load(tmp_path / "guard", device=device).scan(TEXTS)
        return [np.array([verdict.score for verdict in verdicts])]

    on_card(fit)
    assert_as_on_the_cpu(scan)


@pytest.mark.parametrize("kind", ["text", "images"])
def test_training_and_resuming(classifier_folder, tmp_path, kind):
    def train(device, epochs):
        shared = {
            "settings": TrainingSettings(batch_size=2, epochs=epochs),
            "seed": 0,
            "device": choose_device(device),
            "checkpoint": Checkpoint(tmp_path / "saved", [], None, 0),
        }
        out, labels = tmp_path / str(epochs), ROWS.label.to_numpy()
        if kind == "text":
            shape = {"classes": CLASSES, "max_tokens": 16, "out": out}
            fine_tune(classifier_folder, ROWS.text, labels, **shape, **shared)
            return TextVictim.load(out, "cpu").outputs(TEXTS).logits
        shape = {"classes": 3, "weights": None, "network": ImageSettings(width=0.02)}
        train_vgg(IMAGES, labels, **shape, **shared).save(out)
        return ImageVictim.load(out, "cpu").outputs(list(IMAGES)).logits

    first, resumed = on_card(lambda device: [train(device, epochs) for epochs in (1, 2)])
    assert np.isfinite(resumed).all()
    assert (first != resumed).any()
