"""Attacks on embeddings and pixels: their bounds, foolbox, and naive loops."""

import foolbox
import numpy as np
import pandas as pd
import pytest
import torch
from tiny import AWKWARD_TEXTS, make_rows, save_classifier
from torch.nn.functional import cross_entropy

from residue.attacks.pgd import EmbeddingPGD, EmbeddingPGDSign, PixelPGD, PixelPGDSign
from residue.attacks.pixel_substitution import PixelSubstitution
from residue.attacks.registry import ATTACKS
from residue.attacks.tensor.perturbing import perturb, run_perturbation
from residue.victims.batch_parts import BatchParts
from residue.victims.image.vgg import Vgg
from residue.victims.image.victim import ImageVictim
from residue.victims.surface import Surface
from residue.victims.text.embedded import EmbeddedVictim

NAMES = [name for name in ATTACKS.entries if ATTACKS[name].source == "perturbation"]
TEXTS = [*make_rows(14).text, *AWKWARD_TEXTS.values()]
IMAGES = list(np.random.default_rng(0).integers(4, size=(6, 3, 32, 32), dtype=np.uint8) * 85)


@pytest.fixture(scope="module")
def texts(classifier_folder):
    return EmbeddedVictim.load(classifier_folder, "cpu", "float32")


@pytest.fixture(scope="module")
def images():
    torch.manual_seed(0)
    model = Vgg(classes=5, width=1 / 16, pretrained=False, levels=4)
    for _ in range(30):  # Batch norm needs its statistics, or the gradient vanishes.
        model(torch.tensor(np.stack(IMAGES)).float())
    return ImageVictim(model, "cpu", "float32")


def changed(attack, victim, inputs, budget, learned=None):
    labels = victim.outputs(inputs).predictions
    found = {}
    for rows, _, batch in perturb(attack, victim, inputs, labels, budget, learned):
        found.update(zip(rows, batch, strict=True))
    return [found[row] for row in range(len(inputs))]


@pytest.mark.parametrize("name", NAMES)
def test_each_keeps_to_its_bounds_and_raises_the_loss(name, texts, images):
    kind = ATTACKS[name]
    victim, inputs, budgets = (
        (images, IMAGES, [2, 20]) if kind.needs_images else (texts, TEXTS, [0.01, 0.1])
    )
    before = victim.outputs(inputs)
    labels, attack = before.predictions, kind(budgets=budgets)
    learned = attack.learn(victim, inputs, labels)
    rows = pd.DataFrame({"id": range(len(inputs)), "label": labels})
    records, outputs = run_perturbation(attack, victim, inputs, rows, learned)

    assert sorted(zip(records.id, records.budget, strict=True)) == [
        (i, n) for i in rows.id for n in budgets
    ]
    assert outputs.loss(labels[records.id]).mean() > before.loss(labels).mean()
    if kind.continuous:
        assert (records.linf <= records.budget * 1.0001).all()
    if kind.needs_images:
        attacked = np.stack(changed(attack, victim, inputs, 20, learned))
        assert 0 <= attacked.min() <= attacked.max() <= 255


class Logits(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, batch):
        return self.model(batch)[1]


def test_sign_pgd_on_pixels_matches_foolbox(images):
    batch = torch.tensor(np.stack(IMAGES)).float()
    labels = torch.tensor(images.outputs(IMAGES).predictions)
    model = foolbox.PyTorchModel(Logits(images.model).eval(), (0, 255), device="cpu")
    reference = foolbox.attacks.LinfPGD(rel_stepsize=0.25, steps=5, random_start=False)
    _, expected, _ = reference(model, batch, labels, epsilons=4)
    found = np.stack(changed(PixelPGDSign(steps=5), images, IMAGES, 4))
    # A gradient next to zero may round to either sign.
    assert (found == expected.numpy()).mean() > 0.99
    assert (found != batch.numpy()).mean() > 0.5


@pytest.mark.parametrize("kind", [EmbeddingPGD, EmbeddingPGDSign])
def test_pgd_on_embeddings_matches_a_naive_loop_on_single_texts(kind, texts):
    model, some = texts.model, TEXTS[:6]
    found = changed(kind(steps=3), texts, some, 0.05, {"0.05": 0.2})
    for text, own, logits in zip(some, found, texts.outputs(found).logits, strict=True):
        clean = model.bert.embeddings(texts.tokenizer(text, return_tensors="pt").input_ids)

        def predict(embedded):
            return model.classifier(model.bert.pooler(model.bert.encoder(embedded)[0]))

        change = torch.zeros_like(clean, requires_grad=True)
        for _ in range(3):
            loss = cross_entropy(predict(clean + change), predict(clean).argmax(1))
            (gradient,) = torch.autograd.grad(loss, change)
            step = 0.2 * gradient if kind is EmbeddingPGD else 0.0125 * gradient.sign()
            change = (change + step).clamp(-0.05, 0.05).detach().requires_grad_()
        assert torch.isclose(own.change, change[0], atol=1e-4).float().mean() > 0.99
        np.testing.assert_allclose(logits, predict(clean + own.change)[0], atol=1e-4)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_pgd_at_a_reduced_precision_raises_the_loss_as_far(precision, texts):
    if precision == "int8" and not texts.has_int8:
        pytest.skip("this processor has no int8")
    labels = (before := texts.outputs(TEXTS)).predictions

    def gain(victim):
        found = changed(EmbeddingPGDSign(), victim, TEXTS, 0.01)
        return (texts.outputs(found).loss(labels) - before.loss(labels)).mean()

    assert gain(texts.at_precision(precision)) == pytest.approx(gain(texts), rel=0.05)
    assert gain(texts.at_precision(precision)) != gain(texts)


@pytest.mark.parametrize(("kind", "budget"), [(EmbeddingPGD, 0.1), (PixelPGD, 12)])
def test_the_raw_step_is_chosen_for_the_papers_mean_error(kind, budget, texts, images):
    victim, inputs = (images, IMAGES) if kind.needs_images else (texts, TEXTS)
    attack, labels = kind(budgets=[budget]), victim.outputs(inputs).predictions
    rows = pd.DataFrame({"id": range(len(inputs)), "label": labels})
    records, _ = run_perturbation(
        attack, victim, inputs, rows, attack.learn(victim, inputs, labels)
    )
    assert records.linf.mean() / budget == pytest.approx(0.8, abs=0.05)


class Slopes:
    """A regression on one value. Each input is the slope of its own score."""

    device = torch.device("cpu")

    def surfaces(self, inputs):
        slopes, room = torch.tensor(inputs)[:, None], torch.full((len(inputs), 1), torch.inf)
        rows = range(len(inputs))
        yield Surface(
            rows, -room, room, lambda part, moved: slopes[part] * moved, list, BatchParts()
        )


def test_the_raw_step_suits_all_inputs_though_the_first_few_are_unlike_the_rest():
    slopes, labels = np.geomspace(1, 1e-4, 128).tolist(), np.zeros(128)
    rate = EmbeddingPGD(budgets=[0.1], calibration_inputs=8).learn(Slopes(), slopes, labels)["0.1"]
    reached = np.minimum(10 * rate * np.array(slopes), 0.1)
    assert reached.mean() == pytest.approx(0.08, abs=0.005)


def test_against_a_regression_pgd_raises_every_score(tmp_path):
    victim = EmbeddedVictim.load(save_classifier(tmp_path, "electra", ["grade"]), "cpu", "float32")
    after = victim.outputs(changed(EmbeddingPGDSign(), victim, TEXTS, 0.01)).predictions
    assert (after > victim.outputs(TEXTS).predictions).all()


def test_pixel_substitution_matches_a_naive_loop(images):
    for image, found in zip(IMAGES, changed(PixelSubstitution(), images, IMAGES, 40), strict=True):
        batch = torch.tensor(image[None]).float().requires_grad_()
        logits = images.model(batch)[1]
        cross_entropy(logits, logits.argmax(1)).backward()
        gradient, expected = batch.grad.flatten().numpy(), image.flatten().astype(float)
        moved = 0
        for place in np.argsort(-np.abs(gradient)):
            new = expected[place] + 85 * np.sign(gradient[place])
            if moved < 40 and 0 <= new <= 255:
                expected[place], moved = new, moved + 1
        np.testing.assert_array_equal(found.flatten(), expected)
        assert set(np.unique(found)) == {0, 85, 170, 255}


def test_an_attack_that_leaves_its_budget_is_stopped(images):
    class Greedy(PixelPGDSign):
        def change(self, surface, labels, budget, learned):
            return surface.up

    with pytest.raises(ValueError, match="left the valid range or the budget"):
        changed(Greedy(), images, IMAGES, 4)


def test_the_raw_step_does_not_rest_on_its_first_guess():
    slopes, labels = np.geomspace(1, 1e-6, 64).tolist(), np.zeros(64)
    attack = EmbeddingPGD(budgets=[0.1])
    rates = [
        attack.learn_at(0.1, {"0.1": guess}, Slopes(), slopes, labels)["0.1"]
        for guess in np.geomspace(1, 1e4, 9)
    ]
    grid = np.geomspace(1, 1e4, 4000)
    reached = np.minimum(10 * grid[:, None] * slopes, 0.1).mean(1)
    np.testing.assert_allclose(rates, grid[np.searchsorted(reached, 0.08)], rtol=0.05)


def test_a_victim_without_gradients_gets_finite_steps_at_every_budget():
    rates = EmbeddingPGD(budgets=[6, 12, 24, 48]).learn(Slopes(), [0.0] * 4, np.zeros(4))
    assert torch.tensor(list(rates.values())).isfinite().all()
