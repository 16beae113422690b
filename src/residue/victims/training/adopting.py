"""Take a model that is already fine-tuned as a study's victim."""

from collections.abc import Sequence
from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.user_files.labels import meaning
from residue.user_files.source import quote
from residue.victims.loading.pretrained import load_tokenizer, load_trained, token_limit
from residue.victims.text.architectures import known_anatomy


def adopt(folder: Path, name: str, classes: Sequence[str], max_tokens: int, out: Path) -> None:
    """Save it with its weights unchanged, if its classes can be the task's. One is a regression."""
    model, tokenizer = load_trained(folder, name), load_tokenizer(folder)
    known_anatomy(model)
    own = [str(model.config.id2label[number]) for number in range(model.config.num_labels)]
    theirs, ours = list(map(meaning, own)), list(map(meaning, classes))
    if len(own) != len(classes) or (theirs != ours and set(theirs) == set(ours)):
        raise ResidueError(
            f"{name} has the classes {quote(*own)}, and the task has {quote(*classes)}: "
            "they must be as many, and in the same order"
        )
    if max_tokens > (limit := token_limit(model, tokenizer)):
        raise ResidueError(f"max_tokens is {max_tokens}, but {name} reads at most {limit}")
    tokenizer.model_max_length = max_tokens
    with atomic(out) as temporary:
        model.save_pretrained(temporary)
        tokenizer.save_pretrained(temporary)
