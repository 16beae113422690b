"""A victim kept as its difference from the pretrained model, in PEFT's format for a LoRA adapter.

Each matrix's difference is cut to a low rank after a full fine-tuning. Training an adapter instead
would change the geometry of the embedding, which is what the study is about. Biases, normalisations
and new layers are kept whole.
"""

import warnings
from pathlib import Path
from typing import Any

import peft
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from residue.core.atomic import atomic
from residue.victims.loading.pretrained import load_pretrained, load_tokenizer, load_trained

ADAPTER, WEIGHTS = "adapter", "adapter_model.safetensors"
_KEPT = ("id2label", "label2id", "problem_type")


def cut(fine_tuned: Path, pretrained: Path, name: str, rank: int, out: Path) -> None:
    """Save the cut victim as a plain classifier, with the adapter that gives it in a subfolder."""
    full = load_trained(fine_tuned)
    start, again = (_start(pretrained, full.config) for _ in range(2))
    matrices = [
        place
        for place, layer in start.named_modules()
        # A layer that starts at random differs between two loads.
        if isinstance(layer, nn.Linear | nn.Embedding)
        and torch.equal(layer.weight, again.get_submodule(place).weight)
    ]
    whole = [
        place
        for place, layer in start.named_modules()
        if place not in matrices and list(layer.parameters(recurse=False))
    ]
    differences = {
        place: (full.get_submodule(place).weight - start.get_submodule(place).weight).detach()
        for place in matrices
    }
    settings = peft.LoraConfig(
        r=rank, lora_alpha=rank, target_modules=matrices, modules_to_save=whole, bias="lora_only"
    )
    adapted = peft.get_peft_model(full, settings)
    adapted.peft_config["default"].base_model_name_or_path = name
    for place, difference in differences.items():
        _set_factors(full.get_submodule(place), difference, rank)
    with atomic(out) as temporary:
        folder = temporary / ADAPTER
        adapted.save_pretrained(str(folder), save_embedding_layers=False)
        (folder / "README.md").unlink()
        halved = {key: own.half() for key, own in load_file(folder / WEIGHTS).items()}
        save_file(halved, folder / WEIGHTS, {"format": "pt"})
        full.config.save_pretrained(folder)
        restore(folder, pretrained, load_tokenizer(fine_tuned).model_max_length, temporary)


def restore(adapter: Path, pretrained: Path, max_tokens: int, out: Path) -> None:
    """Add the adapter to the pretrained model, and save that as a plain classifier."""
    from transformers import AutoConfig

    start = _start(pretrained, AutoConfig.from_pretrained(adapter, trust_remote_code=False))
    with warnings.catch_warnings(action="ignore"):  # That it is not the hub's copy of the model.
        model = peft.PeftModel.from_pretrained(start, adapter, torch_device="cpu")
    model.merge_and_unload().save_pretrained(out)
    tokenizer = load_tokenizer(pretrained)
    tokenizer.model_max_length = max_tokens
    tokenizer.save_pretrained(out)


def _start(pretrained: Path, config: Any) -> Any:
    return load_pretrained(pretrained, **{key: getattr(config, key) for key in _KEPT})


@torch.no_grad()
def _set_factors(layer: Any, difference: torch.Tensor, rank: int) -> None:
    """The nearest difference of that rank. A matrix of a lower rank leaves the rest at zero."""
    if isinstance(layer.base_layer, nn.Embedding):
        into, out_of = layer.lora_embedding_A["default"], layer.lora_embedding_B["default"]
        difference = difference.T
    else:
        into, out_of = layer.lora_A["default"].weight, layer.lora_B["default"].weight
    left, sizes, right = torch.linalg.svd(difference, full_matrices=False)
    roots = sizes[:rank].sqrt()
    out_of.zero_()[:, : len(roots)] = left[:, :rank] * roots
    into.zero_()[: len(roots)] = right[:rank] * roots[:, None]
