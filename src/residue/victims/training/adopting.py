"""Take a model that is already fine-tuned as a study's victim."""

from collections.abc import Sequence
from pathlib import Path

from residue.core.atomic import atomic
from residue.core.errors import ResidueError
from residue.tables.labels import meaning
from residue.tables.source import quote
from residue.victims.architectures import known_anatomy
from residue.victims.loading import load_classifier, load_tokenizer, token_limit


def adopt(folder: Path, name: str, classes: Sequence[str], max_tokens: int, out: Path) -> None:
    """Save it with its weights unchanged, if its classes can be the task's. One is a regression."""
    (model, missing), tokenizer = load_classifier(folder), load_tokenizer(folder)
    if missing:
        raise ResidueError(f"fine_tuned is set, but {name} is no classifier: it lacks {missing[0]}")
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
