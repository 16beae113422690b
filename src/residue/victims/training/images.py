"""Train a VGG-16 into a victim."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from residue.victims.image.vgg import Vgg
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.optimising import optimise
from residue.victims.training.settings import ImageSettings, TrainingSettings


def train_vgg(
    images: np.ndarray,
    labels: np.ndarray,
    *,
    classes: int,
    weights: str | None,
    network: ImageSettings,
    settings: TrainingSettings,
    seed: int,
    device: torch.device,
    checkpoint: Checkpoint | None = None,
) -> Vgg:
    torch.manual_seed(seed)
    model = Vgg(classes, network.width, weights is not None, network.levels)
    if weights:
        model.start_from(weights)
    inputs, targets = (
        torch.from_numpy(images).to(device),
        torch.tensor(labels, device=device).long(),
    )
    # Batches of nearly equal size: batch norm cannot take a last one of a single image.
    count = max(1, len(images) // settings.batch_size)
    epochs = (torch.randperm(len(images)).tensor_split(count) for _ in range(settings.epochs))

    def loss_of(rows: Tensor) -> Tensor:
        batch = augment(inputs[rows], network.shift, network.flip)
        return cross_entropy(model(batch.float())[1].float(), targets[rows])

    batches = [rows for epoch in epochs for rows in epoch]
    optimise(model, batches, loss_of, settings, device, checkpoint)
    return model


def augment(images: Tensor, shift: int, flip: bool) -> Tensor:
    """Move each image by up to `shift` pixels, over black, and mirror half. No value is blended."""
    count, _, side, _ = images.shape
    down, across = torch.randint(2 * shift + 1, (2, count, 1)) + torch.arange(side)
    if flip:
        across = torch.where(torch.rand(count, 1) < 0.5, across.flip(1), across)
    padded = pad(images, [shift] * 4).permute(0, 2, 3, 1)
    moved = padded[torch.arange(count)[:, None, None], down[:, :, None], across[:, None, :]]
    return moved.permute(0, 3, 1, 2)
