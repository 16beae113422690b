"""The models and data that a costly detector may use. Each is loaded when it is first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from residue.data.wordnet import WordNet
from residue.storage import read_table
from residue.victims.text import TextVictim


@dataclass(frozen=True)
class Instruments:
    victim_folder: str | Path
    inputs_file: str | Path
    wordnet_folder: str | Path
    peer_folders: Sequence[str | Path]
    model_folders: Mapping[str, str | Path]  # By the keys of `Detector.models`.
    device: str
    seed: int

    @cached_property
    def victim(self) -> TextVictim:
        return TextVictim.load(self.victim_folder, self.device)

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet(self.wordnet_folder)

    def training_texts(self) -> list[str]:
        return read_table(self.inputs_file).query("split == 'train'").text.tolist()

    def peers(self) -> Iterator[TextVictim]:
        """One at a time, to spare memory."""
        return (TextVictim.load(folder, self.device) for folder in self.peer_folders)
