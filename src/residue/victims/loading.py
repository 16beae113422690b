"""Load Hugging Face models, with no remote code and no pickle beyond plain tensors."""

from pathlib import Path
from typing import Any

import torch
import transformers

from residue.core.errors import ResidueError, first_line
from residue.victims.hub_kernels import forbid_hub_kernels

NO_LIMIT = 10**9  # A tokenizer without a limit gives a number above this.
USUAL_LIMIT = 512


def load_tokenizer(source: str | Path) -> Any:
    tokenizer = from_pretrained(transformers.AutoTokenizer, source)
    if not tokenizer.is_fast:
        raise ResidueError(f"the tokenizer of {source} cannot map its tokens to places in a text")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ResidueError(f"{source} has no tokenizer: save one there with save_pretrained")
    return tokenizer


def load_classifier(source: str | Path, **config: Any) -> tuple[Any, list[str]]:
    """Return the model in float32, and the names of the weights that `source` lacked."""
    model, report = from_pretrained(
        transformers.AutoModelForSequenceClassification,
        source,
        dtype=torch.float32,
        weights_only=True,
        output_loading_info=True,
        **config,
    )
    return model, sorted(report["missing_keys"])


def token_limit(model: Any, tokenizer: Any) -> int:
    """The longest input that the model can read. Some, such as XLNet, state no limit."""
    positions = getattr(model.config, "max_position_embeddings", 0)
    # RoBERTa and its kin count positions from just after the padding index.
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1)
    stated = (positions - padding - 1, tokenizer.model_max_length)
    return min((limit for limit in stated if 0 < limit < NO_LIMIT), default=USUAL_LIMIT)


def from_pretrained(kind: Any, source: str | Path, **options: Any) -> Any:
    forbid_hub_kernels()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(source, trust_remote_code=False, **options)
    except Exception as error:  # A damaged folder fails in many libraries, each in its own way.
        cause = first_line(error)
        raise ResidueError(f"cannot load the model {source}: {cause}") from error
