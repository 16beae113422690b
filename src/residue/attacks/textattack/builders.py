"""TextAttack's recipes, built by TextAttack, with only the named parts then exchanged."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np
import transformers
from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.attack_recipes import bae_garg_2019, textfooler_jin_2019
from textattack.constraints.pre_transformation import StopwordModification
from textattack.constraints.semantics import WordEmbeddingDistance
from textattack.constraints.semantics.sentence_encoders import UniversalSentenceEncoder
from textattack.shared import WordEmbedding
from textattack.transformations import WordSwap
from textattack.transformations.word_swaps.word_swap_embedding import recover_word_case

from residue.attacks.textattack.files import read_neighbours
from residue.attacks.textattack.masked import InsertingSearch, MaskedSwap, SwapOrInsert
from residue.attacks.textattack.similarity import MeanPooledEncoder
from residue.attacks.textattack.wrapper import VictimWrapper


class NeighbourSwap(WordSwap):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.table = read_neighbours(path)

    def _get_replacement_words(self, word: str) -> list[str]:
        return [recover_word_case(near, word) for near in self.table.get(word.lower(), [])]


def build_named(recipe: str, victim: VictimWrapper) -> Attack:
    return resolve_name(ATTACK_RECIPE_NAMES[recipe]).build(victim)


def build_textfooler(victim: VictimWrapper, neighbours: Path) -> Attack:
    """With NLTK's stop words, and a table of neighbours in place of the vectors and their check."""
    no_vectors, usual = WordEmbedding(np.empty((0, 0)), {}, {}), StopwordModification()
    with (
        patch.object(WordEmbedding, "counterfitted_GLOVE_embedding", lambda: no_vectors),
        patch.object(textfooler_jin_2019, "StopwordModification", lambda **_: usual),
    ):
        attack = build_named("textfooler", victim)
    kept = [one for one in attack.constraints if not isinstance(one, WordEmbeddingDistance)]
    return _rebuild(attack, kept, NeighbourSwap(neighbours), attack.search_method)


def build_bae(victim: VictimWrapper, language_model: Path, window: int | None) -> Attack:
    model, tokenizer = victim.load_helper(transformers.AutoModelForMaskedLM, language_model)
    swap = partial(MaskedSwap, model, tokenizer, window)
    with patch.object(bae_garg_2019, "WordSwapMaskedLM", swap):
        return build_named("bae", victim)


def add_insertions(bae: Attack) -> Attack:
    for constraint in bae.constraints:
        # They match words by place, and after an insertion the original's places are wrong.
        constraint.compare_against_original = False
    search = InsertingSearch(bae.search_method.wir_method)
    return _rebuild(bae, bae.constraints, SwapOrInsert(bae.transformation), search)


def replace_encoder(
    attack: Attack, victim: VictimWrapper, encoder: Path, similarity: float
) -> Attack:
    """TextAttack loads its encoder on first use, so TensorFlow is never imported."""
    [old] = (one for one in attack.constraints if isinstance(one, UniversalSentenceEncoder))
    attack.constraints[attack.constraints.index(old)] = MeanPooledEncoder(
        *victim.load_helper(transformers.AutoModel, encoder),
        threshold=similarity,
        compare_against_original=old.compare_against_original,
        window_size=old.window_size,
        skip_text_shorter_than_window=old.skip_text_shorter_than_window,
    )
    return attack


def _rebuild(attack: Attack, constraints: list[Any], transformation: Any, search: Any) -> Attack:
    constraints = [*attack.pre_transformation_constraints, *constraints]
    return Attack(attack.goal_function, constraints, transformation, search)
