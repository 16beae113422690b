"""What `worker` can be asked to do."""

import logging
import resource
import sys
from functools import lru_cache
from importlib import metadata
from typing import Any

import tokenizers
import torch
import transformers
from textattack.attack_results import FailedAttackResult, SkippedAttackResult
from textattack.constraints import PreTransformationConstraint
from textattack.constraints.semantics.sentence_encoders import SentenceEncoder
from textattack.shared import AttackedText, attacked_text
from textattack.shared.utils import set_seed, words_from_text

from residue.attacks.base import words_to_edit
from residue.attacks.textattack.files import Files
from residue.attacks.textattack.recipes import Recipe
from residue.attacks.textattack.wrapper import VictimWrapper
from residue.core.errors import ResidueError
from residue.core.keyed import keyed_integer
from residue.core.progress import Progress
from residue.victims.text.victim import TextVictim

logger = logging.getLogger("residue")

PACKAGES = ("nltk", "textattack", "tokenizers", "torch", "transformers")
# This many errors before any result are a broken recipe, not awkward texts.
ERRORS_TO_GIVE_UP = 10

# For each candidate, TextAttack splits each word of the text again, twice.
_split = lru_cache(4096)(words_from_text)
attacked_text.words_from_text = lambda text: list(_split(text))


class OnlyEditableWords(PreTransformationConstraint):
    """Allows those of TextAttack's words that are, whole, words that our own attacks may edit."""

    def __init__(self, victim: TextVictim) -> None:
        self.victim = victim
        self._spans = lru_cache(1)(self._find_spans)  # A search asks again for each word it tries.

    def _find_spans(self, text: str) -> set[tuple[int, int]]:
        return {(word.start, word.end) for word in words_to_edit(self.victim, [text])[0]}

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        text = current_text.text
        allowed, end = set(), 0
        for number, word in enumerate(current_text.words):
            start = text.index(word, end)  # As TextAttack finds the word that it replaces.
            end = start + len(word)
            if (start, end) in self._spans(text):
                allowed.add(number)
        return allowed


def build_attack(recipe: Recipe, model: VictimWrapper, files: Files) -> Any:
    search = recipe.build(model, files)
    goal = search.goal_function
    goal.query_budget = recipe.max_queries or goal.query_budget
    goal.batch_size = sys.maxsize  # Our victim does the batching.
    search.pre_transformation_constraints.append(OnlyEditableWords(model.victim))
    return search


def attack(
    recipe: Recipe,
    files: Files,
    victim: str,
    examples: list[dict[str, Any]],
    seed: int,
    device: str,
    precision: str,
) -> dict[str, Any]:
    """Each example's attacked text, or its own if the attack failed, and the queries spent."""
    model = VictimWrapper.load(victim, device, precision)
    search = build_attack(recipe, model, files)
    goal = search.goal_function

    progress = Progress("texts attacked", len(examples))
    results: list[tuple[str, int]] = []
    errors = 0
    for example in examples:
        text = example["text"]
        set_seed(keyed_integer(seed, example["id"]) % 2**32)
        goal.num_queries = 0
        try:
            text = _attack_one(search, text, int(example["label"]))
        except (AssertionError, IndexError, ValueError) as error:
            # Around Chinese, for one, TextAttack loses count of the words as it edits.
            errors += 1
            if errors == len(results) + 1 == ERRORS_TO_GIVE_UP:
                raise
            logger.warning("%s is left unchanged: TextAttack raised %r", example["id"], error)
        search.clear_cache()
        results.append((text, goal.num_queries))
        progress.advance()

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    on_gpu = model.victim.device.type == "cuda"
    packages = PACKAGES + ("tensorflow",) * recipe.needs_tensorflow
    return {
        "results": results,
        "errors": errors,
        "precision": model.victim.search_precision,
        "peak_memory_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
        "gpu": torch.cuda.get_device_name(model.victim.device) if on_gpu else None,
        "packages": {name: metadata.version(name) for name in packages},
    }


def fill_cache(recipe: Recipe, files: Files) -> dict[str, Any]:
    """Build the recipe and take one step of it, since some parts download on first use."""
    text = AttackedText("Alice found the old film in London quite moving")
    try:
        search = recipe.build(_stand_in(), files)
        for constraint in search.constraints:
            if isinstance(constraint, SentenceEncoder):
                constraint.encode([text.text])
        search.get_transformations(text, original_text=text)
    except OSError as error:
        raise ResidueError(
            f"TextAttack cannot download what this recipe needs ({' '.join(str(error).split())}). "
            "textfooler, bae and bae_insert need only the model hub and data_dir, unless "
            "`unchanged` is set"
        ) from error
    return {}


def _attack_one(search: Any, text: str, label: int) -> str:
    if AttackedText.SPLIT_TOKEN in text:
        logger.warning("a text with %s is left unchanged", AttackedText.SPLIT_TOKEN)
        return text  # TextAttack would drop all that follows it.
    result = search.attack(text, label)
    if isinstance(result, FailedAttackResult | SkippedAttackResult):
        return text
    return result.perturbed_result.attacked_text.text


def _stand_in() -> VictimWrapper:
    """A recipe cannot be built without a victim, but its downloads do not depend on which."""
    one_word = tokenizers.Tokenizer(tokenizers.models.WordLevel({"[UNK]": 0}, "[UNK]"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=one_word)
    config = transformers.BertConfig(hidden_size=12, intermediate_size=12, num_hidden_layers=1)
    model = transformers.BertForSequenceClassification(config)
    return VictimWrapper(TextVictim(model, tokenizer, "cpu", "float32"))
