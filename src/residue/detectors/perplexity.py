"""Flag the texts that a language model finds unlikely."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from residue.detectors.base import Detector
from residue.detectors.features import Features

if TYPE_CHECKING:
    from residue.detectors.instruments import Instruments


class Perplexity(Detector):
    needs = ("text",)
    costly = True

    model: str = "openai-community/gpt2"

    @property
    def models(self) -> dict[str, str]:
        return {"model": self.model}

    def measure(self, texts: Sequence[str], instruments: "Instruments") -> np.ndarray:
        from residue.victims.language_model import mean_surprisal

        folder = instruments.model_folders["model"]
        return mean_surprisal(folder, texts, instruments.device)[:, None]

    def score(self, inputs: Features) -> np.ndarray:
        """The logarithm of the perplexity."""
        return inputs.measures[:, 0]
