"""How unlikely a causal language model finds texts."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from residue.core.devices import choose_device
from residue.core.errors import ResidueError
from residue.core.progress import Progress
from residue.victims.batch_parts import BatchParts
from residue.victims.batching import batch_by_length
from residue.victims.loading.pretrained import from_pretrained, load_tokenizer, token_limit
from residue.victims.products import quick_products

# Each token has a logit for the whole vocabulary, so batches are smaller than a victim's.
BATCH_TOKENS = {"cpu": 512, "cuda": 4096}
IGNORED = -100


@lru_cache(1)
def _load(folder: str | Path, device: torch.device) -> tuple[Any, Any]:
    tokenizer = load_tokenizer(folder)
    model = from_pretrained(
        transformers.AutoModelForCausalLM, folder, dtype=torch.float32, weights_only=True
    )
    if not getattr(model.config, "is_decoder", True):
        raise ResidueError(f"{folder} is not a causal language model")
    return model.to(device).eval(), tokenizer


@torch.no_grad()
def mean_surprisal(folder: str | Path, texts: Sequence[str], device_name: str) -> np.ndarray:
    """The mean negative log-likelihood of each text's tokens, the first too. Empty, it is 0."""
    device = choose_device(device_name)
    model, tokenizer = _load(folder, device)
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    limit = token_limit(model, tokenizer) - 1
    encoded = tokenizer(list(texts), add_special_tokens=False, truncation=True, max_length=limit)
    tokens = [torch.tensor([start, *ids]) for ids in encoded["input_ids"]]

    def measure(rows: list[int], part: slice) -> None:
        # Padding comes last, where a causal model's earlier tokens cannot see it.
        ids = pad_sequence([tokens[row] for row in rows[part]], True, IGNORED).to(device)
        targets = ids.roll(-1, 1).index_fill(1, torch.tensor(-1, device=device), IGNORED)
        with quick_products(device):
            logits = model(input_ids=ids.clamp_min(0), use_cache=False).logits
        losses = cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="none")
        counts = (targets != IGNORED).sum(1).clamp_min(1)
        means[rows[part]] = (losses.view_as(targets).sum(1) / counts).cpu().numpy()

    means, batch_parts = np.zeros(len(texts)), BatchParts()
    progress = Progress("texts read by the language model", len(texts))
    for rows in batch_by_length([len(ids) for ids in tokens], BATCH_TOKENS[device.type], 0.15):
        batch_parts.map(len(rows), partial(measure, rows))
        progress.advance(len(rows))
    return means
