import numpy as np
import pytest
import torch

from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.images import train_vgg
from residue.victims.training.settings import ImageSettings, TrainingSettings


class Killed(Exception):
    pass


class Doomed(Checkpoint):
    def save_if_due(self, model, optimizer, steps):
        super().save_if_due(model, optimizer, steps)
        if steps == 3:
            raise Killed


def train(checkpoint):
    """With dropout, augmentation, batch norm and a schedule: each has a state to lose."""
    model = train_vgg(
        np.random.default_rng(0).integers(0, 256, (16, 3, 32, 32), np.uint8),
        np.arange(16) % 2,
        classes=2,
        weights=None,
        network=ImageSettings(width=0.03),
        settings=TrainingSettings(learning_rate=1e-2, batch_size=4, schedule="linear"),
        seed=0,
        device=torch.device("cpu"),
        checkpoint=checkpoint,
    )
    return model.state_dict()


@pytest.fixture
def data(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").write_text("one")
    with pytest.raises(Killed):
        train(Doomed(tmp_path / "checkpoint", [tmp_path / "model"], "settings", minutes=0))
    return tmp_path / "model"


def test_a_resumed_training_ends_with_the_same_weights(tmp_path, data, caplog):
    with caplog.at_level("INFO", "residue"):
        resumed = train(Checkpoint(tmp_path / "checkpoint", [data], "settings", minutes=5))
    assert "resuming from the checkpoint at step 3" in caplog.text
    assert "training steps: 5/5" in caplog.text
    torch.testing.assert_close(resumed, train(None), rtol=0, atol=0)


@pytest.mark.parametrize(("content", "settings"), [("two", "settings"), ("one", "others")])
def test_other_inputs_or_settings_start_afresh(tmp_path, data, content, settings):
    (data / "weights").write_text(content)
    assert Checkpoint(tmp_path / "checkpoint", [data], settings, minutes=5).restore(None, None) == 0
    assert not (tmp_path / "checkpoint").exists()
