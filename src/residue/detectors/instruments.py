"""The models and data that a detector may use. Each is loaded when it is first asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from residue.text.wordnet import WordNet
from residue.text.words import count_words


@dataclass(frozen=True)
class Instruments:
    load: Callable[[str | Path, str, str], Any]  # A victim, from its folder, device and precision.
    victim_folder: str | Path
    training_texts: Callable[[], Iterable[str]]
    wordnet_folder: str | Path
    peer_folders: Sequence[str | Path]
    model_folders: Mapping[str, str | Path]  # By the keys of `MeasuredDetector.models`.
    device: str
    seed: int
    # For a measured text that was trained on, or is an attack of one that was: that training text.
    sources: Mapping[str, str] = field(default_factory=dict)
    # Of the victim's gradients, its quick `search` and the members of `uncertainty`.
    precision: str = "float32"

    @cached_property
    def victim(self) -> Any:
        return self.load(self.victim_folder, self.device, self.precision)

    @cached_property
    def peers(self) -> list[Any]:
        return [self.load(folder, self.device, "float32") for folder in self.peer_folders]

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet(self.wordnet_folder)

    @cached_property
    def word_counts(self) -> Counter[str]:
        return count_words(self.training_texts())
