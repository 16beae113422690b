"""A GPU that runs out of memory, played by a hook that refuses large batches."""

import numpy as np
import pytest
import torch
from tiny import make_rows, save_language_model

from residue.attacks.pgd import EmbeddingPGDSign, PixelPGDSign
from residue.attacks.tensor.perturbing import perturb
from residue.core.errors import ResidueError
from residue.victims.image.vgg import Vgg
from residue.victims.image.victim import ImageVictim
from residue.victims.text.embedded import EmbeddedVictim
from residue.victims.text.language_model import mean_surprisal
from residue.victims.text.victim import TextVictim
from residue.victims.training.optimising import optimise
from residue.victims.training.settings import TrainingSettings

ROWS = make_rows(24)
TEXTS, LABELS = ROWS.text.tolist(), ROWS.label.to_numpy()


def room_for(most, refused=None, kind=(torch.nn.Embedding, torch.nn.Conv2d)):
    def refuse(module, inputs):
        if isinstance(module, kind) and len(inputs[0]) > most:
            if refused is not None:
                refused.append(len(inputs[0]))
            raise torch.OutOfMemoryError("CUDA out of memory")

    return torch.nn.modules.module.register_module_forward_pre_hook(refuse)


def assert_unchanged_by_little_memory(compute, **options):
    expected, refused = compute(), []
    with room_for(3, refused, **options):
        np.testing.assert_allclose(compute(), expected, atol=1e-3)
    assert refused
    return refused


def test_outputs_go_on_and_later_batches_start_small(classifier_folder):
    victim = TextVictim.load(classifier_folder, "cpu", "float32")
    refused = assert_unchanged_by_little_memory(lambda: victim.outputs(TEXTS[:1] * 24).logits)
    assert refused == [24, 12, 6]
    with room_for(3, refused):
        victim.outputs(TEXTS[:1] * 24)
    assert len(refused) == 3


def test_the_search_and_its_gradients_go_on(classifier_folder):
    def compute():
        searching, ranking = (TextVictim.load(classifier_folder, "cpu", "float32") for _ in "ab")
        norms = [one.norms for one in ranking.gradients(TEXTS, LABELS)]
        return np.concatenate([searching.search(TEXTS).logits.ravel(), *norms])

    assert_unchanged_by_little_memory(compute)


@pytest.mark.parametrize("kind", ["texts", "images"])
def test_perturbations_go_on(classifier_folder, kind):
    def compute():
        if kind == "texts":
            victim = EmbeddedVictim.load(classifier_folder, "cpu", "float32")
            attack, inputs = EmbeddingPGDSign(steps=1), TEXTS
        else:
            torch.manual_seed(0)
            victim = ImageVictim(Vgg(3, 0.03, False, None), "cpu", "float32")
            attack, inputs = PixelPGDSign(steps=1), list(torch.rand(8, 3, 32, 32).numpy() * 255)
        batches = perturb(attack, victim, inputs, LABELS, 0.01, {})
        changed = [one for _, _, batch in batches for one in batch]
        victim.batch_parts.parts = 1
        return victim.outputs(changed).logits

    assert_unchanged_by_little_memory(compute)


def test_the_language_model_goes_on(tmp_path):
    folder = save_language_model(tmp_path)
    assert_unchanged_by_little_memory(lambda: mean_surprisal(folder, TEXTS, "cpu"))


def test_training_takes_the_same_steps_from_parts_of_each_batch():
    def compute():
        torch.manual_seed(0)
        model, targets = torch.nn.Embedding(5, 2), torch.randn(30, 2)
        batches = list(torch.randperm(30).split(10))

        def loss_of(rows):
            return ((model(rows % 5) - targets[rows]) ** 2).mean()

        optimise(model, batches, loss_of, TrainingSettings(learning_rate=0.1), torch.device("cpu"))
        return model.weight.detach().numpy()

    assert_unchanged_by_little_memory(compute)


def test_no_room_for_one_input_is_an_error_that_says_so(classifier_folder):
    victim = TextVictim.load(classifier_folder, "cpu")
    with room_for(0), pytest.raises(ResidueError, match="too little free memory for even one"):
        victim.outputs(TEXTS)
