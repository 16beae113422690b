import numpy as np
import pandas as pd
import pytest
import torch
from made_up import features
from safetensors.torch import save_file
from sklearn.metrics import top_k_accuracy_score
from torchvision.models.vgg import VGG, cfgs, make_layers

from residue.core.errors import ResidueError
from residue.stats.bootstrap import Bootstrap
from residue.study.datasets.images import encode_png, make_digits, quantise, read_images
from residue.study.datasets.samples import sample_inputs
from residue.study.evaluation.impact import top5_accuracy
from residue.victims.image.pixels import pixels
from residue.victims.image.vgg import Vgg
from residue.victims.image.victim import ImageVictim
from residue.victims.training.images import augment, train_vgg
from residue.victims.training.settings import ImageSettings, TrainingSettings

IMAGES = np.random.default_rng(0).integers(256, size=(3, 3, 32, 32), dtype=np.uint8)


def test_images_are_read_as_the_hub_stores_them(tmp_path):
    cells = [{"bytes": encode_png(image), "path": None} for image in IMAGES]
    pd.DataFrame({"img": cells, "fine_label": [2, 0, 1]}).to_parquet(tmp_path / "rows")
    rows = read_images(tmp_path / "rows", "img", "fine_label")
    np.testing.assert_array_equal(pixels(rows), IMAGES)
    assert rows.label.tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"no image", "row 1: 'image' holds no image"), (encode_png(IMAGES[0, :, :8]), "is 32 x 8")],
    ids=["not an image", "another size"],
)
def test_a_bad_image_is_refused_with_its_row(content, message, tmp_path):
    pd.DataFrame({"image": [content], "label": [0]}).to_parquet(tmp_path / "rows")
    with pytest.raises(ResidueError, match=message):
        read_images(tmp_path / "rows", "image", "label")


def test_quantising_takes_the_nearest_level():
    assert list(quantise(bytes([0, 42, 43, 127, 128, 212, 213, 255]), 4)) == [
        0,
        0,
        85,
        85,
        170,
        170,
        255,
        255,
    ]


def test_training_images_that_recur_in_test_are_not_attacked():
    inputs = pd.DataFrame(
        {"split": ["train", "train", "test"], "text": None, "image": [b"a", b"b", b"a"]}
    )
    assert sample_inputs(inputs, "train").image.tolist() == [b"b"]


def test_augmenting_gives_a_crop_of_the_padded_image_or_its_mirror():
    torch.manual_seed(0)
    padded = np.pad(IMAGES[0], ((0, 0), (1, 1), (1, 1)))
    crops = [padded[:, top : top + 32, left : left + 32] for top in range(3) for left in range(3)]
    found = augment(torch.tensor(IMAGES[:1]).expand(300, -1, -1, -1), shift=1, flip=True)
    expected = {crop.tobytes() for one in crops for crop in (one, one[:, :, ::-1])}
    assert {image.numpy().tobytes() for image in found} == expected


def save_as_timm_does(weights, folder):
    own = {name: weight for name, weight in weights.items() if name.startswith("features")}
    for name, place, side in (("fc1", 0, 7), ("fc2", 3, 1)):
        weight = weights[f"classifier.{place}.weight"]
        own[f"pre_logits.{name}.weight"] = weight.reshape(len(weight), -1, side, side)
        own[f"pre_logits.{name}.bias"] = weights[f"classifier.{place}.bias"]
    folder.mkdir()
    save_file(own, folder / "model.safetensors")


def narrow_torchvision():
    """With no last layer, and a 32nd as wide. Its own classifier has a fixed, and vast, size."""
    torch.manual_seed(0)
    reference = VGG.__new__(VGG)
    torch.nn.Module.__init__(reference)
    reference.features = make_layers([size if size == "M" else size // 32 for size in cfgs["D"]])
    reference.avgpool = torch.nn.AdaptiveAvgPool2d(7)
    reference.classifier = torch.nn.Sequential(
        *(torch.nn.Linear(16 * 49, 128), torch.nn.ReLU(), torch.nn.Dropout()),
        *(torch.nn.Linear(128, 128), torch.nn.ReLU(), torch.nn.Dropout()),
    )
    for weight in reference.features.parameters():
        torch.nn.init.normal_(weight, std=0.2)
    return reference.eval()


def embeddings_of(model):
    batch = torch.tensor(IMAGES).float()
    if isinstance(model, Vgg):
        return model.eval()(batch)[0]
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
    return model((batch / 255 - mean) / spread)


def assert_same_embeddings(model, reference):
    torch.testing.assert_close(embeddings_of(model), embeddings_of(reference), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("save", [torch.save, save_as_timm_does])
def test_with_pretrained_weights_it_is_torchvisions_network(tmp_path, save):
    model, reference = Vgg(7, width=1 / 32, pretrained=True, levels=None), narrow_torchvision()
    save(reference.state_dict(), tmp_path / "weights")
    model.start_from(tmp_path / "weights")
    assert_same_embeddings(model, reference)
    with pytest.raises(ResidueError, match="does not hold this VGG-16's weights"):
        Vgg(classes=7, width=1 / 16, pretrained=True, levels=None).start_from(tmp_path / "weights")


def test_adam_trains_its_hidden_layers_as_it_does_torchvisions(tmp_path):
    model, reference = Vgg(7, width=1 / 32, pretrained=True, levels=None), narrow_torchvision()
    torch.save(reference.state_dict(), tmp_path / "weights")
    model.start_from(tmp_path / "weights")
    before = embeddings_of(model)
    for one in (model, reference):
        optimizer = torch.optim.AdamW(one.classifier.parameters(), 1e-3, eps=1e-12)
        for _ in range(3):
            optimizer.zero_grad()
            (embeddings_of(one) - 1).square().sum().backward()
            optimizer.step()
    assert (embeddings_of(model) - before).abs().max() > 0.1
    assert_same_embeddings(model, reference)


def test_a_pretrained_victim_of_version_1_still_opens(tmp_path):
    reference = narrow_torchvision()
    last = {"out.weight": torch.zeros(7, 128), "out.bias": torch.zeros(7)}
    save_file(reference.state_dict() | last, tmp_path / "model.safetensors")
    (tmp_path / "vgg.json").write_text(
        '{"residue_format": 1, "classes": 7, "width": 0.03125, "pretrained": true, "levels": null}'
    )
    Vgg.load(tmp_path).save(tmp_path / "again")
    assert_same_embeddings(Vgg.load(tmp_path / "again"), reference)


def test_a_narrow_network_learns_two_digits_and_survives_saving(tmp_path):
    splits = {}
    for name, rows in make_digits().items():
        rows[rows.label < 2].to_parquet(tmp_path / name)
        splits[name] = read_images(tmp_path / name, "image", "label")
    model = train_vgg(
        pixels(splits["train"]),
        splits["train"].label.to_numpy(),
        classes=2,
        weights=None,
        network=ImageSettings(width=1 / 16, flip=False),
        settings=TrainingSettings(learning_rate=3e-3, batch_size=16, epochs=4, schedule="linear"),
        seed=0,
        device=torch.device("cpu"),
    )
    model.save(tmp_path / "victim")
    victim = ImageVictim.load(tmp_path / "victim", "cpu")
    outputs = victim.outputs(victim.inputs_of(splits["test"]))
    assert (outputs.predictions == splits["test"].label).mean() > 0.95
    np.testing.assert_allclose(
        model.out(torch.tensor(outputs.embeddings)).detach(), outputs.logits, atol=1e-4
    )


def test_top5_accuracy_matches_scikit_learn():
    logits, labels = np.random.default_rng(0).normal(size=(60, 12)), np.arange(60) % 12
    found = top5_accuracy(features(logits=logits, labels=labels), Bootstrap(100)).draws[0]
    assert found == pytest.approx(top_k_accuracy_score(labels, logits, k=5))
