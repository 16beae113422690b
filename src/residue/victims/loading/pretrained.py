"""Load Hugging Face models, with no remote code and no pickle beyond plain tensors."""

import copy
import re
from pathlib import Path
from typing import Any

import torch
import transformers

from residue.core.errors import ResidueError, first_line
from residue.core.hub import refuse_adapter
from residue.victims.loading.hub_kernels import forbid_hub_kernels

NO_LIMIT = 10**9  # A tokenizer without a limit gives a number above this.
USUAL_LIMIT = 512
# Parts of pretraining, which a classifier's checkpoint may still hold though nothing runs them.
LEFT_OVER = re.compile(r"pooler|predictions|embeddings_project|lm_head|^cls\.|^vocab_")


def load_tokenizer(source: str | Path) -> Any:
    check_tokenizer(tokenizer := from_pretrained(transformers.AutoTokenizer, source), source)
    return tokenizer


def check_tokenizer(tokenizer: Any, source: str | Path) -> None:
    if not tokenizer.is_fast:
        raise ResidueError(
            f"the tokenizer of {source}, a {type(tokenizer).__name__}, cannot map its tokens to "
            "places in a text: save a PreTrainedTokenizerFast that gives the same tokens with the "
            "model, or choose a model that has a fast tokenizer"
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ResidueError(f"{source} has no tokenizer: save one there with save_pretrained")


def load_trained(source: str | Path, name: str | None = None) -> Any:
    """A classifier that has all of the weights in `source`, and no others."""
    model, untrained, unused = _load(source)
    if untrained:
        raise ResidueError(
            f"{name or source} is not a trained classifier: it lacks {untrained[0]} in the shape "
            "that its config.json gives. Fine-tune it, and save it with save_pretrained"
        )
    if unused := [key for key in unused if key.endswith(".weight") and not LEFT_OVER.search(key)]:
        raise ResidueError(
            f"{name or source} holds {unused[0]}, which the {type(model).__name__} of its "
            "config.json has no place for, so that would give other answers: give a model that "
            "was trained as that class, with its own config.json"
        )
    return model


def load_pretrained(source: str | Path, **config: Any) -> Any:
    """A classifier whose encoder is that of `source`. Its head may be new."""
    model, untrained, _ = _load(source, **config)
    for key in untrained:
        if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key:
            raise ResidueError(
                f"{source} lacks {key} in the shape that its config.json gives, so its encoder "
                "would start at random: give a folder made by save_pretrained"
            )
    return model


def _load(source: str | Path, **config: Any) -> tuple[Any, list[str], list[str]]:
    """The model in float32, its weights that did not load, and those that `source` has to spare."""
    model, report = from_pretrained(
        transformers.AutoModelForSequenceClassification,
        source,
        dtype=torch.float32,
        weights_only=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        return_dict=True,
        **config,
    )
    # Transformers 4 lists their names, and 5 their shapes too.
    mismatched = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    return model, sorted([*report["missing_keys"], *mismatched]), sorted(report["unexpected_keys"])


def twin(model: Any, dtype: torch.dtype) -> Any:
    """A model with modules of its own, which shares each weight that is of this type already."""
    weights = {
        id(weight): torch.nn.Parameter(weight.detach().to(dtype), requires_grad=False)
        for weight in model.parameters()
    }
    return copy.deepcopy(model, weights).to(dtype)


def check_vocabulary(model: Any, tokenizer: Any) -> None:
    if len(tokenizer) > (rows := len(model.get_input_embeddings().weight)):
        raise ResidueError(
            f"the tokenizer has the token {tokenizer.convert_ids_to_tokens(rows)!r}, for which the "
            "model has no embedding: save the model with the tokenizer that it was trained with, "
            "or call resize_token_embeddings before training"
        )


def token_limit(model: Any, tokenizer: Any) -> int:
    """The longest input that the model can read. Some, such as XLNet, state no limit."""
    positions = getattr(model.config, "max_position_embeddings", 0)
    # RoBERTa and its kin count positions from just after the padding index.
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1)
    stated = (positions - padding - 1, tokenizer.model_max_length)
    return min((limit for limit in stated if 0 < limit < NO_LIMIT), default=USUAL_LIMIT)


def from_pretrained(kind: Any, source: str | Path, **options: Any) -> Any:
    forbid_hub_kernels()
    refuse_adapter(source, (file.name for file in Path(source).glob("*.json")))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(source, trust_remote_code=False, **options)
    except Exception as error:  # A damaged folder fails in many libraries, each in its own way.
        cause = first_line(error)
        raise ResidueError(f"cannot load the model {source}: {cause}") from error
