"""Our victim as TextAttack's model. Its own wrapper pads every query to 512 tokens."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper

from residue.core.devices import has_bfloat16
from residue.victims.loading.pretrained import load_tokenizer, load_trained
from residue.victims.text.companions import load_complete
from residue.victims.text.victim import TextVictim

SPECIAL_TOKENS = ("bos", "cls", "eos", "mask", "pad", "sep", "unk")


class VictimWrapper(HuggingFaceModelWrapper):
    def __init__(self, victim: TextVictim) -> None:
        super().__init__(victim.model, victim.tokenizer)
        self.victim = victim

    @classmethod
    def load(cls, folder: str | Path, device: str, precision: str) -> "VictimWrapper":
        model = load_trained(folder)
        return cls(TextVictim(model, load_saved_tokenizer(Path(folder)), device, precision))

    def __call__(self, texts: list[str]) -> torch.Tensor:
        """Probabilities in float64: in float32, a confident victim's candidates all tie."""
        return torch.from_numpy(self.victim.search(texts).logits).double().softmax(1)

    def load_helper(self, kind: Any, folder: Path) -> tuple[Any, Any]:
        """Another model that the search uses, and its tokenizer, beside the victim."""
        device = self.victim.device
        reduced = self.victim.search_precision != "float32" and has_bfloat16(device)
        model = load_complete(kind, folder, torch.bfloat16 if reduced else torch.float32)
        return model.to(device), load_saved_tokenizer(folder)


def load_saved_tokenizer(folder: Path) -> Any:
    """Transformers 4 cannot read every tokenizer config of 5, but both read `tokenizer.json`."""
    listed = folder / "tokenizer_config.json"
    config = json.loads(listed.read_text("utf-8")) if listed.is_file() else {}
    if "backend" not in config or not (folder / "tokenizer.json").is_file():
        return load_tokenizer(folder)
    keys = ["model_max_length", "truncation_side", *(f"{name}_token" for name in SPECIAL_TOKENS)]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"),
        model_input_names=["input_ids", "attention_mask"],
        **{key: config[key] for key in keys if isinstance(config.get(key), str | int)},
    )
