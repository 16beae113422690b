"""Find a user's own classifier, and check what it is before its weights are fetched."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from residue.core.busy import advice
from residue.core.errors import ResidueError, first_line
from residue.core.hub import look_up, refuse_adapter
from residue.user_files.files import Labelled
from residue.user_files.labels import Classes, LabelsAre, match_classes, match_sets
from residue.victims.outputs import MOST_LABELS
from residue.victims.own.graders import refuse_grader
from residue.victims.own.pipelines import check_pipeline, pipeline_limit

if TYPE_CHECKING:
    from residue.victims.text.victim import TextVictim

logger = logging.getLogger("residue")


@dataclass(frozen=True)
class Answers:
    """What a classifier can say."""

    names: list[str]  # Of its classes or labels. One logit gives two classes.
    multi_label: bool  # As in `Outputs`.
    as_sets: bool  # Whether an answer is any number of `names`.

    def matched(self, data: Labelled | None, labels_are: LabelsAre = "auto") -> Classes:
        """What the labels in a file mean to the model, if there are any."""
        if data is None:
            return Classes([], self.names, self.as_sets)
        if self.as_sets:
            return match_sets(data, self.names)
        return match_classes(data, self.names, labels_are)


@dataclass(frozen=True)
class OwnModel:
    """A user's classifier, checked but perhaps not yet loaded."""

    name: str  # By which to find it again: a hub name, an absolute path, or else empty.
    answers: Answers
    _location: str = ""
    _loaded: tuple[Any, Any] | None = None
    max_tokens: int | None = None  # A pipeline's own limit, or 0 for one that has none.

    @staticmethod
    def find(given: Any, tokenizer: Any = None) -> "OwnModel":
        """From a name, a folder, a pipeline, or a model and its tokenizer, alone or as a pair."""
        if isinstance(given, str | Path):
            location, folder = locate_model(str(given)), Path(given).expanduser()
            import transformers

            from residue.victims.loading.pretrained import from_pretrained

            config = from_pretrained(transformers.AutoConfig, location)
            _check_architectures(config.architectures or [], config, location)
            name = str(folder.resolve() if folder.exists() else given)
            return OwnModel(name, _answers(config, location), location)
        model, tokenizer = _unpacked(given, tokenizer)
        # A subclass of the owner's is their own code, which they have chosen to load.
        kinds = (
            kind.__name__
            for kind in type(model).__mro__
            if kind.__module__.startswith("transformers")
        )
        _check_architectures([next(kinds)], model.config, "the model")
        folder = Path(model.name_or_path)
        name = (
            str(folder.resolve()) if model.name_or_path and folder.exists() else model.name_or_path
        )
        answers, limit = _answers(model.config, "the model"), None
        if _is_pipeline(given):
            check_pipeline(given)
            limit = pipeline_limit(given)
        return OwnModel(name, answers, _loaded=(model, tokenizer), max_tokens=limit)

    def load(self, device: str, search_precision: str, texts: Sequence[str] = ()) -> "TextVictim":
        """`auto` is tried on `texts`. A loaded model stays on its device, and is not changed."""
        import torch

        from residue.victims.loading.pretrained import (
            check_tokenizer,
            load_tokenizer,
            load_trained,
            twin,
        )
        from residue.victims.text.precision import quickest
        from residue.victims.text.victim import TextVictim

        if self._loaded:
            model, tokenizer = twin(self._loaded[0], torch.float32), deepcopy(self._loaded[1])
            check_tokenizer(tokenizer, "the model")
            model.config.return_dict = True
            device = str(model.device) if device == "auto" else device
        else:
            logger.info("loading %s", self.name)
            model, tokenizer = load_trained(self._location), load_tokenizer(self._location)
        if self.max_tokens:
            tokenizer.model_max_length = self.max_tokens
        victim = TextVictim(model, tokenizer, device, search_precision, self.answers.multi_label)
        if texts:
            refuse_grader(victim, texts, self.name or "the model")
        if search_precision == "auto":
            victim = quickest(victim, texts)
        if texts:
            logger.info("searching in %s", victim.search_precision)
        return victim


def class_names(location: str) -> list[str]:
    """For a study, whose victims choose one of several classes."""
    answers = OwnModel.find(location).answers
    if answers.multi_label:
        kind = "is a multi-label model" if answers.as_sets else "has one logit"
        raise ResidueError(
            f"{location} {kind}, and a study needs one of several classes to be chosen. "
            "`residue attack` and `residue fit` take such a model"
        )
    return answers.names


def _is_pipeline(given: Any) -> bool:
    return hasattr(given, "tokenizer") and hasattr(given, "task")


def _unpacked(given: Any, tokenizer: Any) -> tuple[Any, Any]:
    import transformers

    if isinstance(given, tuple) and len(given) == 2:
        given, tokenizer = given
    elif _is_pipeline(given):
        given, tokenizer = given.model, given.tokenizer
    if not isinstance(given, transformers.PreTrainedModel):
        raise ResidueError(
            f"the model is a {type(given).__name__}: give a name, a folder, a pipeline, or a model "
            "of transformers with its tokenizer"
        )
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise ResidueError("a loaded model needs its tokenizer too: give tokenizer=...")
    return given, tokenizer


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
            f"({cause}). {advice(error, 'Check the name and the connection, or give a folder.')}"
        ) from error
    refuse_adapter(name, (file.rfilename for file in info.siblings or []))
    return name


def _check_architectures(kinds: Sequence[str], config: Any, location: str) -> None:
    import transformers
    from transformers.models.auto.modeling_auto import (
        MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES as CLASSIFIERS,
    )

    for kind in kinds:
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


def _answers(config: Any, location: str) -> Answers:
    """As a pipeline of transformers reads them: one logit is a yes or no, unless it is a score."""
    if config.problem_type == "regression":
        raise ResidueError(
            f"{location} is a regression model, and an attack needs a class to change. If its "
            "logit is a yes or no, set its config's problem_type to multi_label_classification"
        )
    if set(config.id2label) != set(range(config.num_labels)):
        raise ResidueError(f"id2label in the config of {location} must count from 0, with no gaps")
    names = [str(config.id2label[number]) for number in range(config.num_labels)]
    if len(names) == 1:
        return Answers([f"not {names[0]}", names[0]], multi_label=True, as_sets=False)
    as_sets = config.problem_type == "multi_label_classification"
    if as_sets and len(names) > MOST_LABELS:
        raise ResidueError(f"{location} has {len(names)} labels, and the limit is {MOST_LABELS}")
    return Answers(names, as_sets, as_sets)
