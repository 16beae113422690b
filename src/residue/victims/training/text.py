"""Fine-tune a pretrained encoder into a victim."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy, mse_loss

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.victims.loading.pretrained import (
    check_vocabulary,
    load_pretrained,
    load_tokenizer,
    token_limit,
)
from residue.victims.text.architectures import known_anatomy
from residue.victims.training.checkpoints import Checkpoint
from residue.victims.training.optimising import optimise
from residue.victims.training.settings import TrainingSettings

BATCHES_SORTED_TOGETHER = 50


def fine_tune(
    pretrained: Path,
    texts: Sequence[str],
    labels: Sequence[float],
    *,
    classes: Sequence[str],
    max_tokens: int,
    settings: TrainingSettings,
    seed: int,
    device: torch.device,
    out: Path,
    checkpoint: Checkpoint | None = None,
) -> None:
    """Train every weight with AdamW, and save a plain Hugging Face classifier in `out`.

    With one class it is a regression, trained on the squared error.
    """
    torch.manual_seed(seed)
    tokenizer = load_tokenizer(pretrained)
    model = load_pretrained(
        pretrained,
        id2label=dict(enumerate(classes)),
        label2id={name: number for number, name in enumerate(classes)},
        problem_type="regression" if len(classes) == 1 else "single_label_classification",
    )
    check_vocabulary(model, tokenizer)
    head = known_anatomy(model).head_out
    if len(classes) == 1:
        # From zero, a short run at a low rate would be spent on reaching the mean grade.
        torch.nn.init.constant_(head.bias, float(np.mean(labels)))
    if max_tokens > (limit := token_limit(model, tokenizer)):
        raise ResidueError(f"max_tokens is {max_tokens}, but {pretrained} reads at most {limit}")
    tokenizer.model_max_length = max_tokens
    tokens = tokenizer(list(texts), truncation=True)["input_ids"]
    batches = plan_batches([len(ids) for ids in tokens], settings, seed)

    targets = torch.tensor(labels, device=device)

    def loss_of(rows: list[int]) -> torch.Tensor:
        batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
        logits = model(**batch.to(device)).logits.float()
        if len(classes) == 1:
            return mse_loss(logits[:, 0], targets[rows].float())
        return cross_entropy(logits, targets[rows].long())

    optimise(model, batches, loss_of, settings, device, checkpoint)
    with atomic(out) as temporary:
        model.save_pretrained(temporary)
        tokenizer.save_pretrained(temporary)


def plan_batches(lengths: Sequence[int], settings: TrainingSettings, seed: int) -> list[list[int]]:
    """The rows of every step. Texts of like length share a batch, or half of it is padding."""
    random = np.random.default_rng(seed)
    size = settings.batch_size
    pool = size * BATCHES_SORTED_TOGETHER
    plan = []
    for _ in range(settings.epochs):
        rows = random.permutation(len(lengths)).tolist()
        for start in range(0, len(rows), pool):
            rows[start : start + pool] = sorted(rows[start : start + pool], key=lengths.__getitem__)
        plan += [rows[at : at + size] for at in random.permutation(range(0, len(rows), size))]
    return plan
