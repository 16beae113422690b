"""torchvision's VGG-16 for 32 x 32 images, at any width."""

from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from residue.core.atomic import atomic
from residue.core.errors import ResidueError, first_line
from residue.core.storage import JsonFormat

SHAPE = JsonFormat("the shape of a VGG", 2)

# The means and spreads of ImageNet's channels, which pretrained weights expect.
MEAN = (123.675, 116.28, 103.53)
SPREAD = (58.395, 57.12, 57.375)
HIDDEN, FIRST_HIDDEN = 4096, "classifier.0.weight"
# By whether it is pretrained: a narrow network has less to spare.
DROPOUT = {True: 0.5, False: 0.2}


class Vgg(nn.Module):
    """From pixel values between 0 and 255 to the last hidden layer and the logits.

    With ImageNet's weights it computes what torchvision's network does. There, pooling repeats each
    1 x 1 feature 49 times, and all 49 of its weights take the same step of Adam. Here one weight,
    their mean, stands for them. From scratch it needs batch norm, and counts each feature once.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, classes: int, width: float, pretrained: bool, levels: int | None) -> None:
        from torchvision.models.vgg import cfgs, make_layers

        super().__init__()
        self.shape = {
            "classes": classes,
            "width": width,
            "pretrained": pretrained,
            "levels": levels,
        }
        self.levels = levels
        layers = [size if size == "M" else max(1, round(size * width)) for size in cfgs["D"]]
        hidden, self.repeats = max(1, round(HIDDEN * width)), 7 * 7 if pretrained else 1
        self.features = make_layers(layers, batch_norm=not pretrained)
        self.classifier = nn.Sequential(
            *(nn.Linear(layers[-2], hidden), nn.ReLU(), nn.Dropout(DROPOUT[pretrained])),
            *(nn.Linear(hidden, hidden), nn.ReLU(), nn.Dropout(DROPOUT[pretrained])),
        )
        self.out = nn.Linear(hidden, classes)
        self.register_buffer("mean", torch.tensor(MEAN)[:, None, None], persistent=False)
        self.register_buffer("spread", torch.tensor(SPREAD)[:, None, None], persistent=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        images = ((images - self.mean) / self.spread).contiguous(memory_format=torch.channels_last)
        features = self.features(images).flatten(1)
        embeddings = self.classifier(features * self.repeats)
        return embeddings, self.out(embeddings)

    def start_from(self, path: str | Path) -> None:
        """Take all but the last layer from a file of torchvision's, or a folder of timm's."""
        try:
            weights = (
                _as_torchvisions(safetensors.torch.load_file(Path(path, "model.safetensors")))
                if Path(path).is_dir()
                else torch.load(path, map_location="cpu", weights_only=True)
            )
            own = {name: weights[name] for name in self.state_dict() if not name.startswith("out.")}
            self.load_state_dict(self._folded(own), strict=False)
        except Exception as error:  # A wrong or damaged file fails in many ways.
            cause = first_line(error)
            raise ResidueError(f"{path} does not hold this VGG-16's weights: {cause}") from error

    def save(self, folder: Path) -> None:
        weights = {name: tensor.contiguous() for name, tensor in self.state_dict().items()}
        with atomic(folder) as temporary:
            SHAPE.write(temporary / "vgg.json", self.shape)
            safetensors.torch.save_file(weights, temporary / "model.safetensors")

    @classmethod
    def load(cls, folder: str | Path) -> "Vgg":
        model = cls(**SHAPE.read(Path(folder, "vgg.json")))
        weights = safetensors.torch.load_file(Path(folder, "model.safetensors"))
        model.load_state_dict(model._folded(weights))
        return model

    def _folded(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """torchvision's files, and ours of version 1, have a weight for each repeat."""
        repeats = weights[FIRST_HIDDEN].unflatten(
            1, (self.get_parameter(FIRST_HIDDEN).shape[1], -1)
        )
        return {**weights, FIRST_HIDDEN: repeats.mean(2)}


def _as_torchvisions(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """timm keeps the two hidden layers as convolutions, under other names."""
    for theirs, ours in (("pre_logits.fc1", "classifier.0"), ("pre_logits.fc2", "classifier.3")):
        weights[f"{ours}.weight"] = weights[f"{theirs}.weight"].flatten(1)
        weights[f"{ours}.bias"] = weights[f"{theirs}.bias"]
    return weights
