"""TextAttack's recipes, built by TextAttack."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import transformers
from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.attack_recipes import bae_garg_2019

from residue.attacks.textattack.masked import InsertingSearch, MaskedSwap, SwapOrInsert
from residue.attacks.textattack.wrapper import VictimWrapper


def build_named(recipe: str, victim: VictimWrapper) -> Attack:
    return resolve_name(ATTACK_RECIPE_NAMES[recipe]).build(victim)


def build_bae(victim: VictimWrapper, language_model: Path, inserts: bool) -> Attack:
    model, tokenizer = victim.load_helper(transformers.AutoModelForMaskedLM, language_model)
    with patch.object(bae_garg_2019, "WordSwapMaskedLM", partial(MaskedSwap, model, tokenizer)):
        bae = build_named("bae", victim)
    if not inserts:
        return bae
    for constraint in bae.constraints:
        # They match words by place, and after an insertion the original's places are wrong.
        constraint.compare_against_original = False
    return Attack(
        bae.goal_function,
        [*bae.pre_transformation_constraints, *bae.constraints],
        SwapOrInsert(bae.transformation),
        InsertingSearch(bae.search_method.wir_method),
    )
