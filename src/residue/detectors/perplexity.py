"""Flag the texts that a language model finds unlikely."""

from collections.abc import Sequence

import numpy as np

from residue.detectors.base import MeasuredDetector
from residue.detectors.features import Features
from residue.detectors.instruments import Instruments


class Perplexity(MeasuredDetector):
    needs = ("text",)

    model: str = "openai-community/gpt2"

    @property
    def models(self) -> dict[str, str]:
        return {"model": self.model}

    def measure(self, texts: Sequence[str], instruments: Instruments) -> np.ndarray:
        from residue.victims.text.language_model import mean_surprisal

        folder = instruments.model_folders["model"]
        return mean_surprisal(folder, texts, instruments.device)[:, None]

    def score(self, inputs: Features) -> np.ndarray:
        """The logarithm of the perplexity."""
        return inputs.measures[:, 0]
