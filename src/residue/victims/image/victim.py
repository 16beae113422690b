"""A victim for images. An input is an array [3, 32, 32] of values from 0 to 255."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from residue.core.devices import autocast, choose_device, gradient_precision
from residue.core.progress import Progress
from residue.victims.batch_parts import BatchParts
from residue.victims.image.pixels import pixels
from residue.victims.image.vgg import Vgg
from residue.victims.outputs import Outputs
from residue.victims.products import quick_products
from residue.victims.surface import Surface

BATCH_IMAGES = {"cpu": 128, "cuda": 1024}


class ImageVictim:
    def __init__(self, model: Vgg, device: str = "auto", search_precision: str = "auto") -> None:
        self.device = choose_device(device)
        self.model = model.to(self.device).eval().requires_grad_(False)
        self.search_precision = gradient_precision(search_precision, self.device)
        self.batch_parts = BatchParts()

    @classmethod
    def load(
        cls, source: str | Path, device: str = "auto", search_precision: str = "auto"
    ) -> "ImageVictim":
        return cls(Vgg.load(source), device, search_precision)

    @staticmethod
    def inputs_of(rows: pd.DataFrame) -> list[np.ndarray]:
        return list(pixels(rows))

    @torch.no_grad()
    def outputs(self, inputs: Sequence[np.ndarray], progress: Progress | None = None) -> Outputs:
        """In float32."""
        classes, width = self.model.out.weight.shape
        parts = [Outputs(np.empty((0, width), np.float32), np.empty((0, classes), np.float32))]
        for rows, images in self._batches(inputs):
            parts += self.batch_parts.map(len(rows), partial(self._forward, images))
            if progress:
                progress.advance(len(rows))
        return Outputs.join(parts)

    def surfaces(self, inputs: Sequence[np.ndarray]) -> Iterator[Surface]:
        return (self._surface(rows, images) for rows, images in self._batches(inputs))

    def _forward(self, images: Tensor, part: slice) -> Outputs:
        with quick_products(self.device):
            results = self.model(images[part])
        return Outputs(*(result.float().cpu().numpy() for result in results))

    def _surface(self, rows: range, images: Tensor) -> Surface:
        def logits(part: slice, change: Tensor) -> Tensor:
            with autocast(self.device, self.search_precision):
                return self.model(images[part] + change)[1]

        def changed(change: Tensor) -> list[np.ndarray]:
            return list((images + change).cpu().numpy())

        level = 255 / (self.model.levels - 1) if self.model.levels else 0
        return Surface(rows, -images, 255 - images, logits, changed, self.batch_parts, level)

    def _batches(self, inputs: Sequence[np.ndarray]) -> Iterator[tuple[range, Tensor]]:
        size = BATCH_IMAGES[self.device.type]
        for start in range(0, len(inputs), size):
            images = torch.from_numpy(np.stack(inputs[start : start + size]))
            yield range(start, start + len(images)), images.to(self.device).float()
