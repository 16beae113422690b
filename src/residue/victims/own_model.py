"""Find a user's own classifier, and check what it is before its weights are fetched."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from residue.core.errors import ResidueError, first_line
from residue.core.hub import look_up, refuse_adapter
from residue.tables.files import Labelled
from residue.tables.labels import Classes, LabelsAre, match_classes
from residue.victims.importing import import_transformers

if TYPE_CHECKING:
    from residue.victims.text import TextVictim

logger = logging.getLogger("residue")


def load_own(
    name: str, data: Labelled, labels_are: LabelsAre, device: str, search_precision: str
) -> tuple["TextVictim", Classes]:
    """The model, ready to search `data`, and what the labels there mean to it."""
    location = locate_model(name)
    import_transformers()
    classes = match_classes(data, class_names(location), labels_are)

    from residue.victims.quickest import quickest
    from residue.victims.text import TextVictim

    logger.info("loading %s", name)
    victim = TextVictim.load(location, device, search_precision)
    if search_precision == "auto":
        victim = quickest(victim, data.texts)
    logger.info("searching in %s", victim.search_precision)
    return victim, classes


def locate_model(name: str) -> str:
    """A folder, or a name that the hub has just answered for: loading one retries for minutes."""
    from huggingface_hub import try_to_load_from_cache
    from huggingface_hub.utils import validate_repo_id

    folder = Path(name).expanduser()
    if folder.exists():
        refuse_adapter(name, (file.name for file in folder.glob("*.json")))
        if not (folder / "config.json").is_file():
            raise ResidueError(f"{name} has no config.json: give a folder made by save_pretrained")
        return str(folder)
    try:
        validate_repo_id(name)
    except ValueError:
        raise ResidueError(f"the model {name} is neither a folder nor a hub name") from None
    try:
        info = look_up(name, "main", "model")
    except ResidueError as error:
        if isinstance(cached := try_to_load_from_cache(name, "config.json"), str):
            logger.info("no answer from the hub for %s: using the cached copy", name)
            return str(Path(cached).parent)
        cause = first_line(error.__cause__)
        raise ResidueError(
            f"the model {name} is not a folder, is not cached, and cannot be had from the hub "
            f"({cause}): check the name and the connection, or give a folder"
        ) from error
    refuse_adapter(name, (file.rfilename for file in info.siblings or []))
    return name


def class_names(location: str) -> list[str]:
    """Refuses a model that does not choose one of several classes."""
    import transformers
    from transformers.models.auto.modeling_auto import (
        MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES as CLASSIFIERS,
    )

    from residue.victims.loading import from_pretrained

    config = from_pretrained(transformers.AutoConfig, location)
    for kind in config.architectures or []:
        # TensorFlow's and Flax's classes are the same models.
        if (kind := kind.removeprefix("TF").removeprefix("Flax")) in CLASSIFIERS.values():
            continue
        if hasattr(transformers, kind) or config.model_type not in CLASSIFIERS:
            raise ResidueError(
                f"{location} is a {kind}, not a trained classifier of texts: fine-tune it first"
            )
        raise ResidueError(
            f"{location} is a {kind}, whose code is its owner's and is not run here. If that "
            f"predicts just as {CLASSIFIERS[config.model_type]} does, put this name under "
            "architectures in its config.json"
        )
    need = "and the attack needs one of several classes to be chosen: give such a model"
    if config.problem_type == "multi_label_classification":
        raise ResidueError(f"{location} is a multi-label model, {need}")
    if config.problem_type == "regression" or config.num_labels < 2:
        raise ResidueError(f"{location} is a regression model, {need}")
    if set(config.id2label) != set(range(config.num_labels)):
        raise ResidueError(f"id2label in the config of {location} must count from 0, with no gaps")
    return [str(config.id2label[number]) for number in range(config.num_labels)]
